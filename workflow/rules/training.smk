wildcard_constraints:
    experiment="|".join(CONFIG.sections),
    study=r"\w+",
    training=r"[\w-]+-[0-9a-f]{16}",
    first=r"\d+",
    last=r"\d+",


rule train:
    """Train a batch of seeds of one method. The folder's name hashes its settings and code."""
    output:
        "<results>/jobs/{training}/{first}-{last}.nc",
    log:
        "<logs>/train/{training}/{first}-{last}.log",
    benchmark:
        "<logs>/train/{training}/{first}-{last}.tsv"
    priority: 1  # the short jobs of other rules fill the cores at the end
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, attempt: 1500 * attempt,
        runtime=lambda wildcards, attempt: 30 * attempt,
        dataset_batches=lambda wildcards: BATCH_COUNTS[training(wildcards).name],
    params:
        experiment=lambda wildcards: training(wildcards).experiment,
        settings=lambda wildcards: training(wildcards).settings,
        code_hash=lambda wildcards: training(wildcards).code_hash,
        base_seed=lambda wildcards: training(wildcards).base_seed,
    script:
        "../scripts/train.py"


rule gather:
    """Join an experiment's batches into its dataset."""
    input:
        batches=lambda w: batch_files(batches(w.experiment)),
        key=lambda w: key(f"gather/{w.experiment}", code("pipeline.gather"), batches(w.experiment)),
    output:
        "<results>/{experiment}.nc",
    log:
        "<logs>/gather/{experiment}.log",
    benchmark:
        "<logs>/gather/{experiment}.tsv"
    conda:
        ENVIRONMENT
    script:
        "../scripts/gather.py"


rule prune:
    """List the batches that neither these settings nor those of config.yaml use."""
    log:
        "<logs>/prune.log",
    conda:
        ENVIRONMENT
    params:
        store=str(STORE),
        used=kept_batches,
        remove_files=False,
    script:
        "../scripts/prune.py"


rule prune_listed:
    """Remove the batches that `prune` listed, unless a run is in progress."""
    log:
        "<logs>/prune_listed.log",
    conda:
        ENVIRONMENT
    params:
        store=str(STORE),
        used=kept_batches,
        remove_files=True,
    script:
        "../scripts/prune.py"

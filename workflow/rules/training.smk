wildcard_constraints:
    experiment="|".join(plan.runs),
    training=r"\w+-[0-9a-f]{16}",
    first=r"\d+",
    last=r"\d+",


rule train:
    """Train a batch of seeds. The folder's name is a hash of the settings and the code."""
    output:
        plan.path("results/jobs/{training}/{first}-{last}.nc"),
    log:
        plan.path("logs/train/{training}/{first}-{last}.log"),
    benchmark:
        plan.path("logs/train/{training}/{first}-{last}.tsv")
    priority: precedence
    conda:
        ENVIRONMENT
    threads: slots
    resources:
        mem_mb=lambda wildcards: training_of(wildcards).megabytes,
        runtime=30,
    params:
        order=order(train_job),
    shell:
        RUN


rule gather:
    """Join an experiment's batches into its dataset."""
    input:
        inputs(gather_job),
    output:
        plan.path("results/{experiment}.nc"),
    log:
        plan.path("logs/gather/{experiment}.log"),
    benchmark:
        plan.path("logs/gather/{experiment}.tsv")
    conda:
        ENVIRONMENT
    threads: slots
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        order=order(gather_job),
    shell:
        RUN


use rule gather as timing with:
    input:
        inputs(timing_job),
    output:
        plan.path("results/timings/{experiment}.json"),
    log:
        plan.path("logs/timing/{experiment}.log"),
    benchmark:
        plan.path("logs/timing/{experiment}.tsv")
    params:
        order=order(timing_job),


rule prune:
    """Remove the batches that the current settings and code do not use."""
    log:
        plan.path("logs/prune.log"),
    run:
        prune_unused()

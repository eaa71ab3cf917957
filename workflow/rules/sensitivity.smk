rule gather_sweep:
    """Join a study's readings into a dataset with a dimension for each choice."""
    input:
        batches=study_batches,
        key=study_key("gather_sweep", "pipeline.gather"),
    output:
        "<results>/sweeps/{study}.nc",
    log:
        "<logs>/sweeps/{study}.log",
    benchmark:
        "<logs>/sweeps/{study}.tsv"
    conda:
        ENVIRONMENT
    params:
        study=lambda wildcards: declaration(wildcards.study),
        sources=lambda wildcards: sources(wildcards.study),
    script:
        "../scripts/gather_sweep.py"


rule plot_sweep:
    """Plot a study's score against its choices, with intervals over seeds."""
    input:
        "<results>/sweeps/{study}.nc",
        key=lambda w: key(f"plot_sweep/{w.study}", code("sensitivity.sweep"), WIDTH),
    output:
        multiext("<reports>/sweeps/{study}", ".png", ".pdf", ".csv"),
    log:
        "<logs>/sweeps/{study}.plot.log",
    conda:
        ENVIRONMENT
    params:
        width=WIDTH,
    script:
        "../scripts/plot_sweep.py"


rule judge_study:
    """Judge each reading of a study by its experiment's own claims."""
    input:
        batches=study_batches,
        key=study_key("judge_study", "sensitivity.study"),
    output:
        "<results>/sensitivity/studies/{study}.json",
    log:
        "<logs>/sensitivity/studies/{study}.log",
    benchmark:
        "<logs>/sensitivity/studies/{study}.tsv"
    conda:
        ENVIRONMENT
    params:
        study=lambda wildcards: declaration(wildcards.study),
        sources=lambda wildcards: sources(wildcards.study),
    script:
        "../scripts/judge_study.py"


checkpoint choose_favourites:
    """Draw up the curves. Which readings run again on fresh seeds is known only after this."""
    input:
        studies=expand("<results>/sensitivity/studies/{study}.json", study=STUDIES),
        claims="<reports>/claims.json",
        key=lambda wildcards: key("curves", code("sensitivity.curves"), list(STUDIES)),
    output:
        "<results>/sensitivity/curves.json",
    log:
        "<logs>/sensitivity/curves.log",
    benchmark:
        "<logs>/sensitivity/curves.tsv"
    conda:
        ENVIRONMENT
    script:
        "../scripts/choose_favourites.py"


rule sensitivity_report:
    """Judge the favourite readings on fresh seeds, and write the study's page and summary."""
    input:
        studies=expand("<results>/sensitivity/studies/{study}.json", study=STUDIES),
        curves="<results>/sensitivity/curves.json",
        batches=fresh_batches,
        key=lambda wildcards: key("sensitivity", sensitivity_facts()),
    output:
        page="<reports>/sensitivity.html",
        summary="<reports>/sensitivity.json",
        dataset="<results>/sensitivity.nc",
    log:
        "<logs>/sensitivity/report.log",
    benchmark:
        "<logs>/sensitivity/report.tsv"
    conda:
        ENVIRONMENT
    params:
        fresh=fresh_sources,
        studies={name: declaration(name) for name in STUDIES},
        stamp=stamp,
        changes=lambda wildcards: changes(),
    script:
        "../scripts/sensitivity_report.py"

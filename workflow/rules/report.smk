rule judge:
    """Compute every statistic, and give every claim its verdict."""
    input:
        datasets=list(CHOSEN.values()),
        key=lambda wildcards: key("judge", code("analysis.judge", CHOSEN), list(CHOSEN)),
    output:
        claims="<reports>/claims.json",
        summaries="<reports>/summaries.json",
    log:
        "<logs>/judge.log",
    benchmark:
        "<logs>/judge.tsv"
    conda:
        ENVIRONMENT
    script:
        "../scripts/judge.py"


rule judge_experiment:
    """Judge one experiment's claims, for its own `verify`."""
    input:
        datasets=["<results>/{experiment}.nc"],
        key=lambda w: key(
            f"judge_experiment/{w.experiment}", code("analysis.judge", [w.experiment])
        ),
    output:
        claims="<results>/judged/{experiment}/claims.json",
        summaries="<results>/judged/{experiment}/summaries.json",
    log:
        "<logs>/judge/{experiment}.log",
    conda:
        ENVIRONMENT
    script:
        "../scripts/judge.py"


rule index:
    """Write the report, with every figure that any rule draws, and the verdicts as tables."""
    input:
        datasets=list(CHOSEN.values()),
        figures=lambda wildcards: figure_files(CHOSEN, other_figures(CHOSEN)),
        statistics=["<reports>/claims.json", "<reports>/summaries.json"],
        key=report_key,
    output:
        page="<reports>/index.html",
        tables=["<reports>/claims.csv", "<reports>/claims.tex"],
    log:
        "<logs>/index.log",
    benchmark:
        "<logs>/index.tsv"
    conda:
        ENVIRONMENT
    params:
        facts=lambda wildcards: report_facts(),
    script:
        "../scripts/index.py"


# The rules below have no output, so they run whenever they are asked for.
rule verify:
    """Compare every variable and verdict with the reference."""
    input:
        list(CHOSEN.values()),
        statistics=["<reports>/claims.json", "<reports>/summaries.json"],
    log:
        "<logs>/verify.log",
    conda:
        ENVIRONMENT
    params:
        reference=lambda wildcards: reference(CHOSEN),
        base_seed=CONFIG.general.seed,
        settings=SETTINGS,
        datasets=CHOSEN,
        writes=False,
    script:
        "../scripts/verify.py"


rule update_reference:
    """Write this run's digests and verdicts as the reference."""
    input:
        list(CHOSEN.values()),
        statistics=["<reports>/claims.json", "<reports>/summaries.json"],
    log:
        "<logs>/update_reference.log",
    conda:
        ENVIRONMENT
    params:
        reference=lambda wildcards: str(own_reference()),
        base_seed=CONFIG.general.seed,
        settings=SETTINGS,
        datasets=CHOSEN,
        writes=True,
    script:
        "../scripts/verify.py"


for experiment in CONFIG.sections:

    rule:
        """Compare this experiment alone with the reference."""
        name:
            f"verify_{experiment}"
        input:
            DATASETS[experiment],
            statistics=[f"<results>/judged/{experiment}/{n}.json" for n in ("claims", "summaries")],
        log:
            f"<logs>/verify/{experiment}.log",
        conda:
            ENVIRONMENT
        params:
            reference=lambda wildcards, name=experiment: reference([name]),
            base_seed=CONFIG.general.seed,
            settings=SETTINGS,
            datasets={experiment: DATASETS[experiment]},
            writes=False,
        script:
            "../scripts/verify.py"

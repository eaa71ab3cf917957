use rule gather as judge with:
    input:
        inputs(lambda wildcards: plan.judge),
    output:
        plan.path("reports/claims.json"),
        plan.path("reports/summaries.json"),
    log:
        plan.path("logs/judge.log"),
    benchmark:
        plan.path("logs/judge.tsv")
    params:
        order=order(lambda wildcards: plan.judge),


use rule gather as index with:
    input:
        inputs(lambda wildcards: plan.report),
    output:
        plan.path("reports/index.html"),
    log:
        plan.path("logs/index.log"),
    benchmark:
        plan.path("logs/index.tsv")
    params:
        order=order(lambda wildcards: plan.report),


# These two always run, because they have no output and no benchmark file, which would count as one.
for name in ("verify", "update_reference"):

    rule:
        name:
            name
        input:
            inputs(lambda wildcards, name=name: getattr(plan, name)),
        log:
            plan.path(f"logs/{name}.log"),
        conda:
            ENVIRONMENT
        resources:
            mem_mb=1000,
            runtime=5,
        params:
            order=order(lambda wildcards, name=name: getattr(plan, name)),
        shell:
            RUN

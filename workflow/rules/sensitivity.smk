use rule gather as judge_study with:
    input:
        inputs(study_job),
    output:
        plan.path("results/sensitivity/studies/{study}.json"),
    log:
        plan.path("logs/sensitivity/studies/{study}.log"),
    benchmark:
        plan.path("logs/sensitivity/studies/{study}.tsv")
    params:
        order=order(study_job),


checkpoint choose_favourites:
    """Draw up the curves. Which readings run again on fresh seeds is known only after this."""
    input:
        inputs(lambda wildcards: studies.choose),
    output:
        plan.path("results/sensitivity/curves.json"),
    log:
        plan.path("logs/sensitivity/curves.log"),
    benchmark:
        plan.path("logs/sensitivity/curves.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        order=order(lambda wildcards: studies.choose),
    shell:
        RUN


use rule gather as sensitivity_report with:
    input:
        inputs(sensitivity_job),
    output:
        plan.path("reports/sensitivity.html"),
        plan.path("reports/sensitivity.json"),
        plan.path("results/sensitivity.nc"),
    log:
        plan.path("logs/sensitivity/report.log"),
    benchmark:
        plan.path("logs/sensitivity/report.tsv")
    params:
        order=order(sensitivity_job),

from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config.yaml"


report: "workflow/report.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/sensitivity.smk"


rule all:
    """Train every experiment, draw every figure and write the report."""
    default_target: True
    input:
        plan.path("reports/index.html"),


rule sensitivity:
    """Judge every claim under many readings of its paper."""
    input:
        plan.path("reports/sensitivity.html"),


for experiment in plan.runs:

    rule:
        name:
            experiment
        input:
            plan.products_of(experiment),


# Only training goes to a cluster. `localrule:` would not do, because `use rule` drops it.
workflow.localrules(*(rule.name for rule in workflow.rules if rule.name != "train"))

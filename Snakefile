from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/lee_anderson.smk"
include: "workflow/rules/gottwald.smk"
include: "workflow/rules/control.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/sensitivity.smk"


rule all:
    """Train every experiment, draw every figure and write the report."""
    default_target: True
    input:
        "<reports>/index.html",


rule sensitivity:
    """Judge every claim under many readings of its paper."""
    input:
        "<reports>/sensitivity.html",


for experiment in CONFIG.sections:

    rule:
        """Train this experiment and draw its figures."""
        name:
            experiment
        input:
            f"<results>/{experiment}.nc",
            figures_from(experiment),


for target, study in sweep_targets().items():

    rule:
        """Train this study's readings, and give their dataset and plot."""
        name:
            target
        input:
            f"<results>/sweeps/{study}.nc",
            f"<reports>/sweeps/{study}.png",


keep_short_jobs_local()

# Check the config, make the plan, and connect its jobs to the rules.

import os
import sys
from pathlib import Path

from snakemake.utils import available_cpu_count


def prepend(variable, folder):
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.getenv(variable)]))


# Jobs use this Python and, in a checkout, this checkout's source, whatever else is installed.
HOME = Path(workflow.basedir).absolute()
prepend("PATH", Path(sys.executable).parent)
if (HOME / "src" / "neuraltd").is_dir():
    sys.path.insert(0, str(HOME / "src"))
    prepend("PYTHONPATH", HOME / "src")

from neuraltd.errors import UserError
from neuraltd.pipeline.plan import Plan
from neuraltd.pipeline.prune import prune
from neuraltd.config.validation import refuse_repeated_keys
from neuraltd.pipeline.sensitivity_plan import SensitivityPlan

ENVIRONMENT = str(HOME / "envs" / "environment.yaml")

# One thread for every BLAS: how a sum is split among threads changes its last bits.
RUN = (
    "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 "
    "python -P -m neuraltd.pipeline.job <<< {params.order:q} 2>&1 | tee {log:q}"
)


def plainly(function, *arguments):
    """Call `function`. What the user can put right ends the run with its message alone."""
    try:
        return function(*arguments)
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(1)


for file in workflow.configfiles:
    plainly(refuse_repeated_keys, file)
plan = plainly(Plan, config, HOME)
studies = SensitivityPlan(plan)


def force(job):
    if any(argument.partition("=")[0] == "--report" for argument in sys.argv):
        if "--report-after-run" not in sys.argv:  # --report alone takes whatever files it finds
            raise UserError(f"{job.outputs[0]} is missing or out of date. Run the workflow first.")
    workflow.dag.forcefiles.update(job.outputs)


def inputs(job_of):
    """A rule's input function. It also forces the job if its files are not provably current."""

    def inputs_of(wildcards):
        job = plainly(job_of, wildcards)
        if workflow.is_main_process and job.stale:
            plainly(force, job)
        return job.inputs

    return inputs_of


def order(job_of):
    """A rule's one parameter: its slice of the settings, and the hash of its code."""
    return lambda wildcards: job_of(wildcards).order


def slots(wildcards):
    """Cores to reserve for a one-thread job, so that no more jobs run than the machine has cores."""
    return max(1, (workflow._cores or 1) // available_cpu_count()) if workflow.local_exec else 1


def training_of(wildcards):
    return plan.trainings[wildcards.training]


def precedence(wildcards):
    """Train in the config's order. The short jobs of other rules fill the cores at the end."""
    return len(plan.runs) - list(plan.runs).index(training_of(wildcards).experiment)


def train_job(wildcards):
    return training_of(wildcards).job(int(wildcards.first), int(wildcards.last))


def gather_job(wildcards):
    return plan.gather(wildcards.experiment)


def figure_job(wildcards):
    return plan.figure(wildcards.figure)


def timing_job(wildcards):
    return plan.timing(wildcards.experiment)


def study_job(wildcards):
    return studies.study(wildcards.study)


def sensitivity_job(wildcards):
    checkpoints.choose_favourites.get()
    return studies.report()


def figure(experiment, name):
    """The outputs of a rule that draws the function `name` of an experiment's analysis.py."""
    plainly(plan.add_figure, experiment, name)
    png, *others = plan.figure_files(f"{{figure,{name}}}")
    caption = os.path.abspath(plan.figure_files(name)[-1])
    return [report(png, caption=caption, category=experiment, labels={"figure": name}), *others]


def prune_unused():
    print(prune(plan.store, [*plan.runs.values(), *plan.probes.values(), *studies.all_trainings]))

# The checked config, and the functions with which the rules name their inputs.

import os
import shlex
import sys
from functools import cache
from pathlib import Path
from typing import get_args

from snakemake.logging import logger
from snakemake.utils import available_cpu_count, update_config


def prepend(variable, folder):
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.getenv(variable)]))


# Jobs use this Python and, in a checkout, this checkout's source, whatever else is installed.
HOME = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent.parent
prepend("PATH", Path(sys.executable).parent)
if shlex.quote(sys.executable) != sys.executable:  # Snakemake starts scripts without quoting it
    sys.executable = Path(sys.executable).name
if (HOME / "src" / "neuraltd").is_dir():
    sys.path.insert(0, str(HOME / "src"))
    prepend("PYTHONPATH", HOME / "src")
# One thread for every BLAS: how a sum is split among threads changes its last bits.
os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")})
os.environ.update(VECLIB_MAXIMUM_THREADS="1")

from neuraltd import plugins
from neuraltd.config.checked import checked
from neuraltd.config.schema import schema_of, settings_in
from neuraltd.config.validation import read_config
from neuraltd.errors import UserError
from neuraltd.pipeline import keys
from neuraltd.pipeline.batches import is_intact, require_room, size_of_scores
from neuraltd.pipeline.figures import declared_figures, figures_of
from neuraltd.pipeline.progress import Progress
from neuraltd.pipeline.prune import hold
from neuraltd.pipeline.train import library_versions
from neuraltd.pipeline.trainings import trainings_of, versions
from neuraltd.records import read_json
from neuraltd.sources import PACKAGE, checksum, code_hash, digest, module_of, source
from neuraltd.verify.reference import changed_settings, matching_reference


def plainly(function, *arguments):
    """Call `function`. What the user can put right ends the run with its message alone."""
    try:
        return function(*arguments)
    except (UserError, SyntaxError) as error:
        sys.exit(str(error))


def over_defaults(*layers):
    defaults = plainly(read_config, HOME / "config.yaml")
    for overrides in layers:
        update_config(defaults, overrides)
    return defaults


for file in workflow.configfiles:
    plainly(read_config, file)
config.update(complete := over_defaults(config))
CONFIG = plainly(checked, complete)

OUTDIR = Path(CONFIG.general.outdir).expanduser()
RESULTS, REPORTS, LOGS = (str(OUTDIR / name) for name in ("results", "reports", "logs"))
STORE = Path(RESULTS, "jobs")
DATASETS = {name: f"{RESULTS}/{name}.nc" for name in CONFIG.sections}
CHOSEN = {name: DATASETS[name] for name in CONFIG.chosen}
STUDIES = [n for n, s in CONFIG.studies.items() if s.experiment in CHOSEN and s.seed is None]
SETTINGS = {n: s.model_dump(mode="json", exclude={"batch"}) for n, s in CONFIG.sections.items()}
ENVIRONMENT = str(HOME / "envs" / "jobs.yaml")
DRAW = str(HOME / "workflow" / "scripts" / "draw.py")
WIDTH = CONFIG.general.figure_width
FIRST_FRESH_SEED = 10_000  # beyond every seed that a section may ask for


pathvars:
    results=RESULTS,
    reports=REPORTS,
    logs=LOGS,


# Batches

TRAININGS = {}  # by the names of their folders
BATCH_COUNTS = {}  # of the largest dataset that each is part of


def batches(experiment, section=None, first_seed=0, seed=None):
    """The names of an experiment's batches, under its own settings or those of a reading."""
    section = section or CONFIG.sections[experiment]
    seed = CONFIG.general.seed if seed is None else seed
    plainly(require_room, experiment, size_of_scores(section))
    trainings = trainings_of(experiment, section, seed, first_seed)
    names = plainly(lambda: [name for training in trainings for name in training.batches])
    for training in trainings:
        TRAININGS[training.name] = training
        BATCH_COUNTS[training.name] = max(len(names), BATCH_COUNTS.get(training.name, 0))
    return names


@cache
def reading_batches(study, first_seed=0):
    """The names of the batches of each of a study's readings."""
    experiment, seed = CONFIG.studies[study].experiment, CONFIG.studies[study].seed
    return [batches(experiment, r.settings, first_seed, seed) for r in CONFIG.readings[study]]


def used_batches(settings=CONFIG):
    """Every batch that a config's experiments and studies could ask for."""
    base = settings.general.seed
    runs = [(name, section, 0, base) for name, section in settings.sections.items()]
    for name, study in settings.studies.items():
        seed = base if study.seed is None else study.seed
        for reading in settings.readings[name]:
            runs += [(study.experiment, reading.settings, at, seed) for at in (0, FIRST_FRESH_SEED)]
    return {name for run in runs for name in batches(*run)}


def kept_batches(wildcards):
    """What pruning keeps: the batches of this command, of config.yaml, and of its config files."""
    kept, own = used_batches(), [Path("config.yaml")] * Path("config.yaml").exists()
    for files in (own, [*own, *workflow.config_settings.configfiles]):
        kept |= used_batches(plainly(checked, over_defaults(*map(read_config, files))))
    return sorted(kept)


def training(wildcards):
    """The training that a folder's name stands for. On a cluster's node, none is known yet."""
    if wildcards.training not in TRAININGS:
        used_batches()
    if wildcards.training not in TRAININGS:
        sys.exit(f"No settings and source give {wildcards.training}. Have they changed?")
    return TRAININGS[wildcards.training]


def batch_files(names):
    """Batches as inputs. A damaged one is set aside, so that Snakemake trains it again."""
    hold(STORE)
    files = [STORE / name for name in names]
    script = Path(DRAW).with_name("train.py").stat().st_mtime
    for file in filter(Path.exists, files):
        if not is_intact(file):
            logger.warning(f"{file} is damaged, so it is set aside as {file.name}.damaged.")
            file.rename(f"{file}.damaged")
        elif file.stat().st_mtime <= script:  # a checkout or a reinstallation must not retrain it
            file.touch()
    return list(map(str, files))


def sources(study, first_seed=0):
    """Each reading's choices and batches."""
    return [
        {"choices": reading.choices, "batches": [str(STORE / name) for name in names]}
        for reading, names in zip(CONFIG.readings[study], reading_batches(study, first_seed))
    ]


def study_batches(wildcards):
    return batch_files(name for names in reading_batches(wildcards.study) for name in names)


def declaration(study):
    return CONFIG.studies[study].model_dump(mode="json")


# Keys

KEYS = {}  # of the jobs that this command needs


def key_file(job, *facts):
    return Path(RESULTS, ".keys", job, digest(*facts))


def key(job, *facts):
    """An input that makes a job run unless its files were made from these very facts."""
    file = KEYS[job] = key_file(job, *facts)
    if keys.is_current(file):
        return ancient(str(file))
    keys.renew(file)
    return str(file)


@cache
def plugin_texts():
    """The plug-ins' names and strings, on which labels and colours depend."""
    files = [file for kind in get_args(plugins.Kind) for file in plugins.files(kind).values()]
    return digest([(file.stem, sorted(source(file).strings)) for file in files])


@cache
def marks(experiment):
    """The source of each setting, from which verdicts know what was tuned."""
    return [setting.source for setting in settings_in(schema_of(type(CONFIG.sections[experiment])))]


def code(module, experiments=()):
    """What a job of analysis depends on: its module, and these experiments' own two."""
    folders = [plugins.experiments()[name] for name in experiments]
    own = [module_of(folder / part) for folder in folders for part in ("run.py", "analysis.py")]
    facts = plainly(code_hash, f"neuraltd.{module}", *own), versions("numpy", "matplotlib")
    return *facts, list(map(marks, experiments)), plainly(plugin_texts) if experiments else None


def page_code(module):
    """A page also shows templates and the descriptions of settings, so every byte counts."""
    folders = [PACKAGE / "report", PACKAGE / "tasks", *plugins.experiments().values()]
    files = [file for folder in folders for file in sorted(folder.rglob("[!.]*.*"))]
    return code(module, CHOSEN), [checksum(file) for file in files if file.suffix != ".pyc"]


def study_key(job, module):
    def of(wildcards):
        name = wildcards.study
        facts = code(module, [CONFIG.studies[name].experiment]), declaration(name)
        return key(f"{job}/{name}", facts, reading_batches(name))

    return of


# Figures

DRAWN = {}  # the experiment of each @figure that has a rule


def figure_key(experiment, name):
    """The key of a rule that draws the function `name` of an experiment's analysis.py."""
    if experiment not in CONFIG.sections or name in DRAWN:
        sys.exit(f"The rule for figure {name} needs a name of its own, and a known experiment.")
    DRAWN[name] = experiment
    return lambda wildcards: key(f"draw/{name}", code("analysis.draw", [experiment]), WIDTH)


def category(wildcards, input):
    """Snakemake asks for this only when it makes its own report, from whatever files it finds."""
    if stale := [job for job, file in KEYS.items() if not keys.is_current(file)]:
        sys.exit(f"The results of {stale[0]} are missing or out of date. Run the workflow first.")
    return Path(input[0]).stem


def figure(name):
    """The outputs of a rule that draws a @figure, which are its pictures, numbers and caption."""
    kinds = "png", "pdf", "csv", "narrow.png"
    png, pdf, csv, narrow = (f"{REPORTS}/figures/{name}.{kind}" for kind in kinds)
    caption = f"{RESULTS}/captions/{name}.rst"
    shown = report(png, os.path.abspath(caption), category, labels={"figure": name})
    return [shown, pdf, csv, caption, narrow]


def drawn_figures(experiments):
    """The experiment and picture of each @figure of these experiments."""
    for experiment in experiments:
        for name in declared_figures(plugins.experiments()[experiment] / "analysis.py"):
            if DRAWN.get(name) != experiment:
                sys.exit(f"{experiment}: no rule draws @figure {name}. Add one, or remove it.")
    return {n: [e, f"{REPORTS}/figures/{n}.png"] for n, e in DRAWN.items() if e in experiments}


def other_figures(experiments):
    """The figures of every other rule that needs no dataset beyond these experiments'."""
    found = figures_of(workflow.rules, Path(REPORTS, "figures"), DATASETS, DRAWN)
    return [figure for figure in found if set(figure["experiments"]) <= set(experiments)]


def figure_files(experiments, others):
    drawn = [str(file) for name in drawn_figures(experiments) for file in figure(name)]
    return drawn + [file for figure in others for file in figure["files"]]


def figures_from(experiment):
    return lambda wildcards: figure_files(
        [experiment], [figure for figure in other_figures([experiment]) if figure["experiments"]]
    )


# The report and the reference


def own_reference():
    """Only the committed outdirs, . and quick, have their references in reports/."""
    name = CONFIG.general.reference
    committed = OUTDIR.resolve() == Path(*name.split(".")[1:-1]).resolve()
    return Path("reports" if committed else REPORTS, name)


def reference(experiments):
    """The nearest reference. Other settings are refused now, and not after all the training."""
    name = Path("reports", CONFIG.general.reference)
    file = next((file for file in (own_reference(), name) if file.exists()), HOME / name)
    plainly(matching_reference, file, {name: SETTINGS[name] for name in experiments})
    return str(file)


def changes():
    """How these settings differ from the package's."""
    settings = {name: SETTINGS[name] for name in CHOSEN}
    return changed_settings(HOME / "reports" / "expected.json", CONFIG.general.seed, settings)


def sensitivity_facts():
    studies = [(declaration(name), reading_batches(name)) for name in STUDIES]
    programs = page_code("sensitivity.report"), code("sensitivity.curves")
    return programs, studies, [batches(name) for name in CHOSEN], changes()


@cache
def report_facts():
    """What index.html shows besides its input files."""
    summary = Path(REPORTS, "sensitivity.json")
    own = summary.exists() and keys.is_current(key_file("sensitivity", sensitivity_facts()))
    summary = summary if own else os.path.relpath(HOME / "docs" / "sensitivity.json")
    return {
        "config": None if complete == over_defaults() else complete,
        "jobs": {name: len(batches(name)) for name in CHOSEN},
        "changes": changes(),
        "datasets": CHOSEN,
        "figures": drawn_figures(CHOSEN),
        "other_figures": other_figures(CHOSEN),
        "sensitivity": {"summary": str(summary), "own": own},
    }


def report_key(wildcards):
    summary = checksum(report_facts()["sensitivity"]["summary"])
    return key("index", page_code("report.main"), report_facts(), summary)


def fresh_sources(wildcards):
    """The favourite reading of each claim, on fresh seeds. It is known once the curves are."""
    curves = read_json(checkpoints.choose_favourites.get().output[0])
    return {
        curve["id"]: sources(best["study"], FIRST_FRESH_SEED)[best["reading"]]
        for curve in curves
        if (best := curve["favourite"])
    }


def fresh_batches(wildcards):
    files = {file for source in fresh_sources(wildcards).values() for file in source["batches"]}
    return batch_files(sorted(Path(file).relative_to(STORE) for file in files))


def stamp(wildcards):
    facts = {"key": digest(sensitivity_facts()), "code_hash": code("sensitivity.report", CHOSEN)[0]}
    return facts | {"base_seed": CONFIG.general.seed, "library_versions": library_versions()}


def closing_message():
    from neuraltd.report.closing import message

    if "index" not in KEYS:
        return ""
    return f"\n{message(f'{REPORTS}/claims.json')}\n\nThe report is {REPORTS}/index.html"


logger.addHandler(Progress(logger.info, closing_message))


# Targets


def sweep_targets():
    """Each study is the target `sweep_NAME`, and also `NAME` unless that is taken."""
    taken = {other.name for other in workflow.rules}
    free = {name: name for name in CONFIG.studies if name not in taken}
    return {f"sweep_{name}": name for name in CONFIG.studies} | free


def keep_short_jobs_local():
    """Of our rules, only `train` goes to a cluster. At most --local-cores jobs run here at once."""
    for own in workflow.rules:
        if Path(str(own.snakefile)).resolve().is_relative_to(HOME.resolve() / "workflow"):
            if own.name.endswith("train"):  # the executor is not known until the jobs are planned
                own.resources["local_cores"] = lambda wildcards: int(workflow.local_exec)
            else:
                workflow.localrules(own.name)
                own.resources["local_cores"] = 1
    limit = workflow.resource_settings.local_cores or available_cpu_count()
    workflow.global_resources["local_cores"] = limit

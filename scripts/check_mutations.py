"""Measure what `verify` catches at quick scale.

    envs/run python scripts/check_mutations.py              # the named faults
    envs/run python scripts/check_mutations.py --random 30  # small mutations, drawn from a seed

Each fault is written alone into a scratch copy of the project, which then runs `verify`.
"""

import argparse
import ast
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from neuraltd.config.checked import checked
from neuraltd.pipeline.trainings import trainings_of

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "src" / "neuraltd"
Mutation = tuple[str, str, str]  # its name, its file, and that file's new text

# Each fault's file, the right text, the wrong text, and an experiment that should show it.
FAULTS = {
    "h dropped": ("core/rules/greedy_gq.py", "correction - h)", "correction)", "two_state"),
    "the correction's sign flipped": (
        *("core/rules/greedy_gq.py", "(td - correction", "(td + correction", "two_state"),
    ),
    "the target's gradient dropped": (
        *("core/optimisers/newton_full.py", "batch.full", "batch.semi", "baird"),
    ),
    "the importance weights dropped": (
        *("engine/td_minimisation.py", "if transitions.importance is None", "if True", "baird"),
    ),
    "the search cut to zero iterations": (
        *("engine/box_search.py", "range(1, iterations + 1)", "range(1, 1)", "octopus"),
    ),
    "a muscle constant changed by 10%": (
        *("core/arm.py", "DAMPING = 0.1, 0.04,", "DAMPING = 0.11, 0.04,", "octopus"),
    ),
    "−10 at the goal": (
        *("core/environments/octopus.py", "arm.GOAL_REWARD", "-arm.GOAL_REWARD", "octopus"),
    ),
    "the goal is not terminal for the learner": (
        *("engine/episodes.py", "> 0, 0.0, net.gamma[:])", "> 2, 0.0, net.gamma[:])", "octopus"),
    ),
    "solved at 95": ("analysis/two_state.py", "SOLVED = 195.0", "SOLVED = 95.0", "two_state"),
    "clockwise reversed": ("tasks/arm.py", "arctan2(y, x", "arctan2(-y, x", "octopus"),
    "ε held at 1 from episode 11": (
        "core/exploration.py",
        "return final ** (episode / episodes)",
        "return np.where(episode < 10, final ** (episode / episodes), 1.0)",
        "two_state",
    ),
    "every statistic undefined": (
        *("analysis/statistics.py", "if np.isnan(value):", "if True:", "two_state"),
    ),
}

# Where random mutations go: the science, the engine's drivers, the experiments and the judging.
AREAS = [
    "core/**/*.py",
    *(f"engine/{name}.py" for name in ("driver", "episodes", "td_minimisation")),
    "tasks/*.py",
    "experiments/*/*.py",
    *(f"analysis/{n}.py" for n in ("claims", "statistics", "verdicts", "two_state", "evaluation")),
]
SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
FLIPS = {ast.Lt: ast.Gt, ast.Gt: ast.Lt, ast.LtE: ast.Gt, ast.GtE: ast.Lt}


def named() -> Iterator[tuple[Mutation, list[str]]]:
    for name, (file, right, wrong, experiment) in FAULTS.items():
        source = (PACKAGE / file).read_text(encoding="utf-8")
        if source.count(right) != 1:
            sys.exit(f"{file} no longer holds {right!r} exactly once: update FAULTS")
        yield (name, file, source.replace(right, wrong)), [f"verify_{experiment}"]


def sites(node: ast.AST) -> Iterator[ast.expr]:
    """The operations that compute results. Code that draws is left out: `verify` sees no figure."""
    if isinstance(node, ast.FunctionDef) and re.search(r"\b(Axes|Figure)\b", ast.unparse(node)):
        return
    if isinstance(node, ast.BinOp) and type(node.op) in SWAPS:
        yield node
    if isinstance(node, ast.Compare) and type(node.ops[0]) in FLIPS:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from sites(child)


def targets_for(file: Path) -> list[str]:
    """First two experiments that use a file, each alone, which is quicker; then all."""
    sections = checked(yaml.safe_load((ROOT / "config.yaml").read_bytes())).sections
    users = [
        name
        for name, section in sections.items()
        if name == file.parent.name or any(file in t.files for t in trainings_of(name, section, 0))
    ]
    return [*(f"verify_{name}" for name in users[:2]), "verify"]


def drawn(count: int, seed: int) -> Iterator[tuple[Mutation, list[str]]]:
    files = sorted({file for area in AREAS for file in PACKAGE.glob(area)})
    everywhere = [(f, at) for f in files for at, _ in enumerate(sites(ast.parse(f.read_bytes())))]
    for file, at in random.Random(seed).sample(everywhere, count):
        tree, relative = ast.parse(file.read_bytes()), file.relative_to(PACKAGE)
        node = list(sites(tree))[at]
        before = ast.unparse(node)
        if isinstance(node, ast.BinOp):
            node.op = SWAPS[type(node.op)]()
        else:
            node.ops[0] = FLIPS[type(node.ops[0])]()
        name = f"{relative}:{node.lineno}: {before} → {ast.unparse(node)}"
        yield (name, str(relative), ast.unparse(tree)), targets_for(file)


def outcome(project: Path, target: str) -> str:
    command = ["snakemake", target, "--cores", "all", "--configfile", "workflow/quick.yaml"]
    result = subprocess.run(["timeout", "600", *command], cwd=project, capture_output=True)
    output = (result.stdout + result.stderr).decode()
    if first := re.search(r"the first difference from \S+: (.*)", output):
        return f"caught: {first[1]}"
    return "caught: a job fails" if result.returncode else "SURVIVED"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what `verify` catches at quick scale.")
    parser.add_argument("--random", type=int, metavar="COUNT")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    mutations = list(drawn(options.random, options.seed) if options.random else named())
    with tempfile.TemporaryDirectory() as scratch:
        project, caught = Path(scratch), 0
        for folder in ("src", "workflow", "envs", "docs"):
            shutil.copytree(ROOT / folder, project / folder)
        (project / "reports").mkdir()
        for file in ("Snakefile", "config.yaml", "reports/expected.quick.json"):
            shutil.copy(ROOT / file, project / file)
        if outcome(project, "verify") != "SURVIVED":
            sys.exit("verify fails with no fault at all")
        for (name, file, text), targets in mutations:
            (project / "src/neuraltd" / file).write_text(text, encoding="utf-8")
            outcomes = (outcome(project, target) for target in targets)
            result = next((found for found in outcomes if found != "SURVIVED"), "SURVIVED")
            print(f"{name}\n    {result}", flush=True)
            shutil.copy(PACKAGE / file, project / "src/neuraltd" / file)
            # A named fault must be named by `verify`: a crash would show only a mistyped fault.
            caught += result != "SURVIVED" and bool(options.random or "job fails" not in result)
    print(f"verify caught {caught} of {len(mutations)}")
    sys.exit(caught < len(mutations))


if __name__ == "__main__":
    main()

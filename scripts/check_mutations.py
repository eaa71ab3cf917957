"""Show that `verify` fails on each of six faults: envs/run python scripts/check_mutations.py

Each fault is written into a scratch copy of the project, which then runs `verify` at quick scale.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ["snakemake", "verify", "--cores", "8", "--configfile", "workflow/quick.yaml"]
FAULTS = {
    "h dropped": ("engine/greedy_gq.py", " h = agents.h[:] *", " h = 0.0 * agents.h[:] *"),
    "the correction's sign flipped": (
        "engine/greedy_gq.py",
        "correction = agents.hidden_correction[:]",
        "correction = -agents.hidden_correction[:]",
    ),
    "the target's gradient dropped": (
        "engine/td_minimisation.py",
        "target_gradient=bool(optimiser.target_gradient)",
        "target_gradient=False",
    ),
    "the importance weights dropped": (
        "engine/td_minimisation.py",
        "if transitions.importance is None else",
        "if True else",
    ),
    "the search cut to zero iterations": (
        "engine/action_search.py",
        "range(1, iterations + 1)",
        "range(1, 1)",
    ),
    "a muscle constant changed by 10%": (
        "core/environments/octopus_model.py",
        "DAMPING = 0.1, 0.04,",
        "DAMPING = 0.11, 0.04,",
    ),
}


def verify(project: Path) -> tuple[int, str]:
    result = subprocess.run(COMMAND, cwd=project, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def caught(project: Path, name: str) -> bool:
    """Whether `verify` fails by naming what moved. A crash does not count."""
    relative, right, wrong = FAULTS[name]
    file = project / "src" / "neuraltd" / relative
    source = file.read_text(encoding="utf-8")
    if source.count(right) != 1:
        sys.exit(f"{relative} no longer holds {right!r} exactly once: update FAULTS")
    file.write_text(source.replace(right, wrong), encoding="utf-8")
    status, output = verify(project)
    file.write_text(source, encoding="utf-8")
    moved = re.findall(r"^  (?:probe|statistic) (\w+)\.", output, re.MULTILINE)
    found = f"{len(moved)} checks moved, in {', '.join(dict.fromkeys(moved))}"
    print(f"{name}: {found if moved else 'NOT CAUGHT'}", flush=True)
    return status != 0 and bool(moved)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        for folder in ("src", "workflow", "envs"):
            shutil.copytree(ROOT / folder, project / folder)
        (project / "reports").mkdir()
        for file in ("Snakefile", "config.yaml", "reports/expected.quick.json"):
            shutil.copy(ROOT / file, project / file)
        status, output = verify(project)
        if status:
            sys.exit(f"{output}\nverify fails with no fault at all")
        print("no fault: passes", flush=True)
        results = [caught(project, name) for name in FAULTS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()

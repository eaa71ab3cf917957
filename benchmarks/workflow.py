"""Time the workflow through the real command, each case in a scratch folder.

envs/run python -m benchmarks.workflow          # the cases below
envs/run python -m benchmarks.workflow OUTDIR   # where a finished run's time went
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
QUICK = ["--configfile", str(ROOT / "workflow" / "quick.yaml")]


def two_state(settings: str, *options: str) -> list[str]:
    return ["two_state", *options, "--config", f"two_state={{{settings}}}"]


COLD = {
    "`quick.yaml`, cold, `--cores 8`": QUICK,
    "`quick.yaml`, cold, `--cores 2`": [*QUICK, "--cores", "2"],
}
WARM = {
    "`two_state`, 1 seed": two_state("seeds: 1"),
    "`two_state`, 100 seeds": two_state("seeds: 100"),
    "`two_state`, 1,000 seeds": two_state("seeds: 1000"),
    "`two_state`, 100 seeds, 7 units": two_state("hidden: 7"),
    "`two_state`, 10 seeds, 200 units": two_state("seeds: 10, hidden: 200"),
    "Planning 1,000 jobs": two_state("methods: [td], seeds: 1000, batch: 1", "--dry-run"),
    "Planning 10,000 jobs": two_state("methods: [td], seeds: 10000, batch: 1", "--dry-run"),
}


def measure(name: str, arguments: list[str], cold: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = ["snakemake", "--snakefile", str(ROOT / "Snakefile"), "--cores", "8", *arguments]
        environment = os.environ | ({"NUMBA_CACHE_DIR": f"{folder}/cache"} if cold else {})
        quiet = subprocess.DEVNULL
        start = time.perf_counter()
        run = subprocess.Popen(command, cwd=folder, env=environment, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(run.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{name} failed")
        if cold:
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
            again = time.perf_counter() - start
        disk = sum(file.stat().st_size for file in Path(folder).rglob("*.nc"))
    memory = usage.ru_maxrss / 1e3
    print(f"| {name} | {seconds:.1f} s | {memory:.0f} MB | {disk / 1e6:.1f} MB |", flush=True)
    if cold:
        print(f"| The same again, with nothing to do | {again:.1f} s | | |")


def profile(outdir: Path) -> None:
    """Sum the benchmark files, training by experiment and the rest by rule. Figures have none."""
    jobs = defaultdict(list)
    for file in (outdir / "logs").rglob("*.tsv"):
        rule, *rest = file.relative_to(outdir / "logs").with_suffix("").parts
        name = f"train {rest[0].partition('-')[0]}" if rule == "train" else rule
        (row,) = csv.DictReader(file.read_text().splitlines(), delimiter="\t")
        jobs[name].append((float(row["s"]), float(row["max_rss"].replace("NA", "0"))))
    print("| Rule | Jobs | Seconds | Longest | Most memory |\n|---|---|---|---|---|")
    for name, rows in sorted(jobs.items(), key=lambda item: -sum(s for s, _ in item[1])):
        seconds, memory = zip(*rows, strict=True)
        cells = f"{len(rows)} | {sum(seconds):.0f} | {max(seconds):.0f} s | {max(memory):.0f} MB"
        print(f"| {name} | {cells} |")


def main() -> None:
    if sys.argv[1:]:
        return profile(Path(sys.argv[1]))
    print("| Run | Wall time | Largest process | Datasets |\n|---|---|---|---|")
    for name, arguments in (COLD | WARM).items():
        measure(name, arguments, cold=name in COLD)


if __name__ == "__main__":
    main()

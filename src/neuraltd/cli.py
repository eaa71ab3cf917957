"""The `neuraltd` command, which runs the workflow that the package carries."""

import argparse
import os
import sys
from pathlib import Path

from neuraltd.sources import PACKAGE


def workflow_home() -> Path:
    """The folder of the Snakefile: inside an installed wheel, or at the top of a checkout."""
    return next(
        folder
        for folder in (PACKAGE / "_workflow", PACKAGE.parent.parent)
        if (folder / "Snakefile").exists()
    )


def main() -> None:
    parser = argparse.ArgumentParser("neuraltd", description="Replicate two papers on neural TD.")
    reproduce = parser.add_subparsers(required=True, dest="command").add_parser(
        "reproduce",
        allow_abbrev=False,
        help="run the workflow in this folder",
        usage="neuraltd reproduce [--quick] [--slurm] [Snakemake's arguments]",
        description="Write results/ and reports/ here. Other arguments go to Snakemake.",
    )
    reproduce.add_argument("--quick", action="store_true", help="at small scale, under quick/")
    reproduce.add_argument("--slurm", action="store_true", help="with the Slurm profile")
    reproduce.add_argument(
        "--configfile", "--configfiles", nargs="+", action="extend", default=[], help="overrides"
    )
    ours, theirs = parser.parse_known_args()
    home = workflow_home()
    configs = [home / "workflow" / "quick.yaml"] * ours.quick + ours.configfile
    command = [sys.executable, "-P", "-m", "snakemake"]
    command += ["--configfile", *map(str, configs)] if configs else []
    command += ["--profile", str(home / "workflow" / "profiles" / "slurm")] if ours.slurm else []
    command += ["--snakefile", str(home / "Snakefile"), "--cores", "all", *theirs]
    os.execv(sys.executable, command)

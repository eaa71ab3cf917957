"""The `neuraltd` command, which runs the workflow in the working folder."""

import argparse
import sys
from pathlib import Path

from snakemake import cli

from neuraltd.sources import HOME, SNAKEFILE


def snakemake_arguments(arguments: list[str]) -> list[str]:
    """What `neuraltd` passes on to Snakemake. It says which of this folder's files it uses."""
    parser = argparse.ArgumentParser("neuraltd", description="Replicate two papers on neural TD.")
    reproduce = parser.add_subparsers(required=True, dest="command").add_parser(
        "reproduce",
        allow_abbrev=False,
        help="run the workflow in this folder",
        usage="neuraltd reproduce [--quick] [--slurm] [Snakemake's arguments]",
        description="Write results/ and reports/ here, with this folder's Snakefile and"
        " config.yaml if it has them. Other arguments go to Snakemake.",
    )
    reproduce.add_argument("--quick", action="store_true", help="at small scale, under quick/")
    reproduce.add_argument("--slurm", action="store_true", help="with the Slurm profile")
    reproduce.add_argument(
        "--configfile", "--configfiles", nargs="+", action="extend", default=[], help="overrides"
    )
    ours, theirs = parser.parse_known_args(arguments)
    snakefiles = [file for file in ("Snakefile", "workflow/Snakefile") if Path(file).is_file()][:1]
    configs = [file for file in ["config.yaml"] if Path(file).is_file()]
    if snakefiles + configs:
        print(f"Using this folder's {' and '.join(snakefiles + configs)}.", file=sys.stderr)
    configs += [str(HOME / "workflow" / "quick.yaml")] * ours.quick + ours.configfile
    command = ["--configfile", *configs] if configs else []
    command += ["--profile", str(HOME / "workflow" / "profiles" / "slurm")] if ours.slurm else []
    command += ["--snakefile", *(snakefiles or [SNAKEFILE]), *theirs]
    _, given = cli.parse_args(command)  # with what a profile sets
    return command if given.cores or given.jobs else ["--cores", "all", *command]


def main() -> None:
    cli.main(snakemake_arguments(sys.argv[1:]))

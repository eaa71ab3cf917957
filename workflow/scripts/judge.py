from pathlib import Path

from neuraltd.analysis.judge import main
from neuraltd.pipeline.job import job

with job(snakemake):
    datasets = {Path(file).stem: file for file in snakemake.input.datasets}
    main(datasets, snakemake.output.claims, snakemake.output.summaries)

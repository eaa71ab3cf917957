from pathlib import Path

from neuraltd.pipeline.job import job
from neuraltd.pipeline.prune import list_unused, remove_listed

with job(snakemake):
    act = remove_listed if snakemake.params.remove_files else list_unused
    act(Path(snakemake.params.store), set(snakemake.params.used))

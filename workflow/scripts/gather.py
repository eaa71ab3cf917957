from neuraltd.pipeline.gather import joined
from neuraltd.pipeline.job import job
from neuraltd.storage import save

with job(snakemake):
    save(joined(snakemake.input.batches), snakemake.output[0])

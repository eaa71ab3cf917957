from neuraltd.pipeline.gather import swept
from neuraltd.pipeline.job import job
from neuraltd.storage import save

with job(snakemake):
    data = swept(snakemake.wildcards.study, snakemake.params.study, snakemake.params.sources)
    save(data, snakemake.output[0])

from neuraltd.pipeline.job import job
from neuraltd.sensitivity.study import main

with job(snakemake):
    params = snakemake.params
    main(snakemake.wildcards.study, params.study, params.sources, snakemake.output[0])

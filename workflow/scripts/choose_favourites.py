from neuraltd.pipeline.job import job
from neuraltd.sensitivity.curves import main

with job(snakemake):
    main(list(snakemake.input.studies), snakemake.input.claims, snakemake.output[0])

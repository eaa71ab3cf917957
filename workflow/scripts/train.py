from neuraltd.pipeline.job import job
from neuraltd.pipeline.train import main

with job(snakemake):
    params, wildcards = snakemake.params, snakemake.wildcards
    indices = range(int(wildcards.first), int(wildcards.last) + 1)
    batches = snakemake.resources.dataset_batches
    main(params.experiment, params.settings, params.base_seed, indices, batches, *snakemake.output)

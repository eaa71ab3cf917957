from neuraltd.pipeline.job import job
from neuraltd.pipeline.train import main
from neuraltd.seeds import Seeds

with job(snakemake):
    params, wildcards = snakemake.params, snakemake.wildcards
    seeds = Seeds(params.base_seed, range(int(wildcards.first), int(wildcards.last) + 1))
    batches = snakemake.resources.dataset_batches
    main(params.experiment, params.settings, params.code_hash, seeds, batches, *snakemake.output)

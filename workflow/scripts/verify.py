from neuraltd.pipeline.job import job
from neuraltd.verify import check, update

with job(snakemake):
    params, statistics = snakemake.params, list(snakemake.input.statistics)
    main = update.main if params.writes else check.main
    main(params.reference, params.base_seed, params.settings, params.datasets, statistics)

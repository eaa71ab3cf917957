from neuraltd.pipeline.job import job
from neuraltd.report.main import main

with job(snakemake):
    main(
        statistics=list(snakemake.input.statistics),
        output=snakemake.output.page,
        tables=list(snakemake.output.tables),
        **snakemake.params.facts,
    )

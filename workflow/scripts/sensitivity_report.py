from neuraltd.pipeline.job import job
from neuraltd.sensitivity.report import main

with job(snakemake):
    files = {"curves": snakemake.input.curves, "judged": list(snakemake.input.studies)}
    main(**files, **snakemake.params, **snakemake.output)

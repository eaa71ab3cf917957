import json

from neuraltd.pipeline.job import job
from neuraltd.sensitivity.sweep import main
from neuraltd.storage import load_runs

with job(snakemake):
    dataset, outputs = snakemake.input[0], list(snakemake.output)
    attrs = load_runs(dataset).attrs
    main(dataset, attrs["score"], json.loads(attrs["swept"]), outputs, snakemake.params.width)

from pathlib import Path

from neuraltd.analysis.draw import main
from neuraltd.pipeline.job import job

with job(snakemake):
    dataset, outputs = snakemake.input[0], list(snakemake.output)
    main(Path(dataset).stem, Path(outputs[0]).stem, dataset, outputs, snakemake.params.width)

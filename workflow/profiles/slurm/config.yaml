# snakemake --profile workflow/profiles/slurm
# Training jobs go to the cluster. The other rules take seconds, and run where Snakemake does.
executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
retries: 1
rerun-incomplete: true

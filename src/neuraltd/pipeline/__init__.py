"""The plan behind the Snakefile, and the jobs that its rules run."""

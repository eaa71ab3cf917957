# Snakemake reads this by itself. All jobs take one core, so its default scheduler, which solves an
# integer program each time that one ends, would only cost time.
scheduler: greedy

from matplotlib.figure import Figure

from neuraltd import load_runs

values = load_runs(snakemake.input[0]).final_weights.mean("seed")
figure = Figure(figsize=(5, 3), layout="constrained")
values.plot.line(x="state", ax=figure.subplots(), marker="o")
figure.savefig(snakemake.output[0], dpi=150)

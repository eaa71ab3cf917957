"""One folder per experiment: run.py trains it, and analysis.py draws and judges it."""

"""What an experiment's analysis.py builds on: statistics, claims and the plot style."""

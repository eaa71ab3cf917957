"""Gottwald et al., Figs. 1b and 1c: four methods on a fixed batch of mountain-car steps."""

"""Gottwald et al., Fig. 2: error on unseen steps, by architecture and sample size."""

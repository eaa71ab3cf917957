"""Gottwald et al., Fig. 1a: how fast approximate Newton converges on Baird's star."""

"""Ours: the methods of Gottwald et al. against later ones, on two harder problems."""

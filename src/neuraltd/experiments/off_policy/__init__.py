"""Gottwald et al., Fig. 3: off-policy evaluation on mountain car, against Monte Carlo."""

"""Gottwald et al., Fig. 4: policy iteration on cartpole."""

"""Activations of the value network, one to a file."""

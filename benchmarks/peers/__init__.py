"""Tuned JAX versions of the hot loops: the speed to beat, and a second opinion on values."""

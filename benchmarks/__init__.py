"""Our kernels against tuned JAX, on one core, on the same work."""

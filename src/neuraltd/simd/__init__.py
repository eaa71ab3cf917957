"""Explicit vectors for numba, their storage, and the general numerics built on them."""

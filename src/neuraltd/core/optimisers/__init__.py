"""Optimisers for policy evaluation, one to a file."""

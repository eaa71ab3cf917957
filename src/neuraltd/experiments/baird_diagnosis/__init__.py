"""Ours: what sets the rate and the limit of approximate Newton on Baird's star."""

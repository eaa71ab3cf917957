"""Specification curves: every claim under many readings of its paper."""

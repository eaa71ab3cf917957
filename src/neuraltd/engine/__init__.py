"""Runs the core fast. It holds no science of its own."""

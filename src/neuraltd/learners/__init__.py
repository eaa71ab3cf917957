"""The learning rules of both papers."""

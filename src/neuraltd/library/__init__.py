"""The public API: Gymnasium environments, and both learners on your own problems."""

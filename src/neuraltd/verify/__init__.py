"""Compare a run with the committed reference."""

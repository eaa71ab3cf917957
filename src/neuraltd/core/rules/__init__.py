"""Learning rules for control, one to a file."""

"""What the rules of the workflow are built from, and what their scripts call."""

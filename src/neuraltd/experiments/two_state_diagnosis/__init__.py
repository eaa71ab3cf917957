"""What decides whether Algorithm 1 solves the two-state model, and a change of ours."""

"""Three methods on the two-state model (Lee & Anderson, Fig. 3)."""

"""The paper's rules and later ones on the two-state model."""

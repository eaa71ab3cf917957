"""The paper's rules and later ones on Baird's counterexample."""

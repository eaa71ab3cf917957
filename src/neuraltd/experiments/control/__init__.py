"""The paper's rules and later ones on the octopus arm."""

"""The two-state model under every pair of correction step sizes (Lee & Anderson, Fig. 4)."""

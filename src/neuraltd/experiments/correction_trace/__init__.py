"""The size of each term of Algorithm 1 during training (Lee & Anderson, Fig. 5)."""

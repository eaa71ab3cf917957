"""Ours: the objective, the optimiser and the coverage of off-policy evaluation, one by one."""

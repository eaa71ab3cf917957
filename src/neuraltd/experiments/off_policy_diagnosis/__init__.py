"""Ours: does the off-policy result carry over to a harder problem, and which change breaks it?"""

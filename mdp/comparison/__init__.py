"""Comparing solvers: runs, their store, statistics and reports."""

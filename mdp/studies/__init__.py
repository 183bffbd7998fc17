"""Studies: Pareto fronts, tuning, and comparisons of solvers."""

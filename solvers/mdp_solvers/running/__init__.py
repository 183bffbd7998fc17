"""Running solvers: on one problem, on a batch, in threads, and for a Pareto front."""

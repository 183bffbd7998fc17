"""The contract: a solver, its budget, its run and its result, and solvers by name."""

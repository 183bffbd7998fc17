"""Other libraries' algorithms as solvers."""

"""How to search: the solver contract, budgets, results, and a module for each algorithm."""

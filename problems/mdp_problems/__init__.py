"""What to optimise: the problem contract, objectives and distances."""

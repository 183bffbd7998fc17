"""The contract: a problem, its state, the subset that a search holds, and problems by name."""

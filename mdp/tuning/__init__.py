"""Tuning a solver's parameters, or λ, with Optuna."""

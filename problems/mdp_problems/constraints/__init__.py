"""Pinned and excluded items, quotas, budgets, spacing and slots."""

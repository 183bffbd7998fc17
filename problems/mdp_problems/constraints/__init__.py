"""Pinned items, excluded items and quotas."""

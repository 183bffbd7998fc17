"""Limits on how many users get an item, met by shadow prices."""

"""Distances between items, from a matrix or from vectors."""

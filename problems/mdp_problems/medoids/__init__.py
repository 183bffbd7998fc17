"""Picks that stand for the rest."""

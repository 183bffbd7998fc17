"""Measuring the accuracy and diversity of lists, and the diversity of whole systems."""

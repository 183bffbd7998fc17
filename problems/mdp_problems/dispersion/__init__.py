"""The classic problems, max-sum and max-min, and the gains that they share."""

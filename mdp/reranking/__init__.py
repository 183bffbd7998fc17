"""Re-ranking one list, a table of lists, or a file of any size."""

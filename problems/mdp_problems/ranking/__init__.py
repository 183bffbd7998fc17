"""Re-ranking: one list or a batch, relevance, and the measures of diversity."""

"""From public data sets to a recommender's candidates."""

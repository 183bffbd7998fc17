"""The MDSR paper's objective, on which the figures that compare solvers are taken."""

PAPERS_OBJECTIVE = {"relevance": "rank", "n_categories": "all"}

"""One file for each algorithm that proves nothing."""

"""What a table means, for Python and the command line alike."""

"""The built-in measures of a list's diversity."""

"""The calibrated Herfindahl audit of a whole system."""

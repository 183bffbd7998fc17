"""How far floating-point results are trusted. All but `TINY` are relative to the numbers' size."""

EPSILON = 2.0**-52  # the gap between 1 and the next float64
DISTANCE_NOISE = 1e-13  # two ways to compute one distance differ by less than this
SUM_NOISE = 1e-12  # and two ways to add up one score by less than this
LOOSE_NOISE = 1e-9  # a margin for long chains of steps, and for numbers that others computed
CANCELLATION = 2.0**24  # terms this much larger than their sum leave it under nine good digits
TINY = 1e-300  # stands in for a divisor of 0

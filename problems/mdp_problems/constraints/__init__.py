"""What a subset must keep to: pins, exclusions, slots, and rules on labels and sums."""

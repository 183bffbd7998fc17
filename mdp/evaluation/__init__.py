"""The accuracy and diversity of recommendation lists."""

"""Showing users' text on a terminal."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, so that the text cannot drive the terminal."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)

"""What the command says, and how it takes the text that was typed."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence

from ..terminal import printable

_MOST_NAMES = 6


def say(message: str) -> None:
    """Print a message as one line on standard error."""
    print("mdp:", printable(" ".join(message.split())), file=sys.stderr)


def described(
    name: str, rows: int, roles: Mapping[str, Sequence[Hashable]], columns: Iterable[Hashable]
) -> str:
    """A table in words, such as "a.csv: 3 rows, user=userId, item=movieId, unused=title"."""
    used = {column for own in roles.values() for column in own}
    roles = {**roles, "unused": [column for column in columns if column not in used]}
    listed = (f"{role}={_few(own)}" for role, own in roles.items() if own)
    return ", ".join([f"{name}: {rows:,} rows", *listed])


def _few(names: Sequence[Hashable]) -> str:
    if len(names) <= _MOST_NAMES:
        return "+".join(map(str, names))
    return f"{names[0]}+{names[1]}+...+{names[-1]} ({len(names):,} columns)"


def typed(argument: str) -> str:
    """Decode an argument's accented letters, which Python does not do in an ASCII locale."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")

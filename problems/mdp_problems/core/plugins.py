"""Finding things by name, among the built-in ones and other packages' entry points."""

from collections.abc import Mapping
from typing import Any

from ..checks import one_of


def find(kind: str, name: str, built_in: Mapping[str, Any]) -> Any:
    """The `kind` called `name`. Plug-ins register in the entry-point group `mdp.<kind>s`."""
    if name in built_in:
        return built_in[name]
    from importlib.metadata import entry_points

    installed = {entry.name: entry for entry in entry_points(group=f"mdp.{kind}s")}
    return one_of(kind, name, {**built_in, **installed}).load()

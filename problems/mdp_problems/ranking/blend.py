"""A weighted mean of measures, as users write it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..checks import number
from .measure import Catalogue

_TERM = re.compile(r"(?:([\d.]+(?:e-?\d+)?)\s*\*)?\s*([^*:]+?)\s*(?::\s*(.+))?")


@dataclass(frozen=True, eq=False)
class Term:
    """One measure of a `Blend`.

    Args:
        measure: A name or a plug-in, as for `measure=`.
        weight: Only its ratio to the other terms' counts.
        of: Labels or vectors that it reads in place of the usual ones; for `rerank`, the name of
            a column of `items`. A plug-in gets them as its categories.

    Example:
        >>> import mdp
        >>> print(mdp.Term("coverage", 2, of="department"))
        2*coverage:department
    """

    measure: str | Callable[..., Any]
    weight: float = 1
    _: KW_ONLY
    of: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.measure, str) and not callable(self.measure):
            raise ValueError(f"a term's measure is a name or a plug-in, not {self.measure!r}")
        number("a term's weight", self.weight, 0, 1e300)

    def __str__(self) -> str:
        weight = "" if self.weight == 1 else f"{self.weight:.15g}*"
        source = "" if self.of is None else f":{self.of if isinstance(self.of, str) else '...'}"
        return f"{weight}{getattr(self.measure, '__name__', self.measure)}{source}"


class Blend:
    """Diversity as the weighted mean of several measures, for `measure=`.

    Each is a `Term`, or a measure's name for one of weight 1. `measure=` also takes a blend as
    the text that it prints as.

    Example:
        >>> import mdp
        >>> by_shop = mdp.Term("coverage", 2, of=["A", "A", "B"])
        >>> blend = mdp.Blend("coverage", by_shop)
        >>> mdp.diversify([3, 2, 1], 2, categories=["x", "x", "x"], measure=blend).selected
        array([0, 2])
        >>> print(mdp.Blend("max-sum", mdp.Term("coverage", 2, of="shop")))
        max-sum + 2*coverage:shop
    """

    def __init__(self, *terms: Term | str | Callable[..., Any]) -> None:
        given: Iterable[Term] = (x if isinstance(x, Term) else Term(x) for x in terms)
        self.terms = [term for term in given if term.weight]
        if not self.terms:
            raise ValueError("a blend needs a term with a weight above 0")

    def own_data(self, read: Callable[[Term], Catalogue]) -> dict[int, Catalogue]:
        """For `Catalogue.terms`."""
        return {index: read(term) for index, term in enumerate(self.terms) if term.of is not None}

    def __str__(self) -> str:
        return " + ".join(map(str, self.terms))

    def __repr__(self) -> str:
        return f"Blend({str(self)!r})"


def as_blend(measure: Any) -> Blend | None:
    """None for a single measure on the usual categories or vectors."""
    if not isinstance(measure, str):
        return measure if isinstance(measure, Blend) else None
    is_blend = "+" in measure or "*" in measure or ":" in measure
    return Blend(*map(_parsed, measure.split("+"))) if is_blend else None


def _parsed(text: str) -> Term:
    if not (found := _TERM.fullmatch(text.strip())):
        raise ValueError(f"a blend's term is [WEIGHT*]MEASURE[:COLUMN], not {text.strip()!r}")
    weight, measure, column = found.groups()
    return Term(measure, float(weight or 1), of=column)

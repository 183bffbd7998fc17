"""What `mdp solve` prints."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mdp
from mdp_problems.dispersion.radius_problem import RadiusProblem
from mdp_problems.problem import Problem
from mdp_solvers.core.result import Result, relative_gap

from ..wording import counted

if TYPE_CHECKING:
    from .item_rows import ItemRows

_FEW, _MANY = 20, 1000  # picks: to list beside a file of them, and to fill a screen


def gap_of(problem: Problem, value: float, reference: float | None) -> float | None:
    """The shortfall as a share of the reference, or None without a reference to divide by."""
    if reference is None or (reference == 0 and value != 0):
        return None
    return float(relative_gap(value, reference, problem.lower_is_better))


def report_of(problem: Problem, result: Result, items: ItemRows) -> dict[str, Any]:
    labels = items.labels

    def named(selected: Any) -> dict[str, Any]:
        ids = None if labels is None else labels.iloc[selected].tolist()
        return {"selected": items.indices(selected).tolist(), "ids": ids}

    known = mdp.best_known(problem)
    bound = result.bound if math.isfinite(result.bound) else None
    # Under a radius, the bound is all items or one, and a gap to it would say nothing.
    reference = None if isinstance(problem, RadiusProblem) and not result.optimal else bound
    if known:
        reference = (
            result.value if abs(result.value - known.value) <= known.tolerance else known.value
        )
    return {
        "problem": repr(problem),
        "solver": result.solver,
        "value": result.value,
        "lower_is_better": result.lower_is_better,
        "optimal": result.optimal,
        "bound": bound,
        "best_known": known and known.value,
        "best_known_source": known and known.source,
        "gap": gap_of(problem, result.value, reference),
        "seconds": result.seconds,
        "iterations": result.iterations,
        "evaluations": result.evaluations,
        **named(result.selected),
        "runners_up": [{"value": value, **named(x)} for x, value in result.best_subsets[1:]],
    }


def as_text(report: dict[str, Any], problem: Problem, saved_in: Path | None) -> str:
    """The picks are all listed, unless a file has them."""
    ending = ", interrupted" if report["interrupted"] else ""
    steps = counted(report["iterations"], "iteration")
    search = f"{report['solver']}, {steps} in {report['seconds']:.2f} s"
    if report["evaluations"] is not None:
        search += f" ({counted(report['evaluations'], 'evaluation')})"
    lines = {
        "problem": report["problem"],
        "search": search + ending,
        "value": f"{report['value']:.12g}" + (" (optimal)" if report["optimal"] else ""),
    }
    if report["bound"] is not None and not report["optimal"]:
        lines["bound"] = f"{report['bound']:.12g}"
    if report["best_known"] is not None:
        lines["best known"] = f"{report['best_known']:.12g} ({report['best_known_source']})"
    if report["gap"] is not None:
        lines["gap"] = f"{report['gap']:.4%}"
    count, is_in_a_file = len(report["selected"]), saved_in not in (None, Path("-"))
    if saved_in or count > _MANY or problem.min_k is not None:
        lines["chosen"] = f"{count:,} of {problem.n:,}" + (
            f", in {saved_in}" if is_in_a_file else ""
        )

    def listed(picks: list[Any], separator: str) -> str:
        shown = [*picks[:_FEW], "..."] if saved_in and count > _FEW else picks
        return separator.join(map(str, shown))

    lists = {"selected": listed(report["selected"], " ")}
    if report["ids"]:
        lists["ids"] = listed(report["ids"], ", ")
    for place, other in enumerate(report["runners_up"], 2):
        items = ", ".join(map(str, other["ids"] or other["selected"]))
        lists[f"no. {place}"] = f"{other['value']:.12g}: {items}"
    # A long list goes first, or it would push the rest off the screen.
    lines = lists | lines if count > _MANY and not saved_in else lines | lists
    return "\n".join(f"{name:<11}{text}" for name, text in lines.items())

"""A table of runs as users bring it: from `compare`, joined, from a store or from a file."""

from typing import Any

import numpy as np
import pandas as pd

from .references import Reference, against, judged
from .runs import Limits, Record, at_deadline

_RUN = ["problem", "solver", "seed"]
_VERDICT = ["reference", "reference_source", "gap", "success", "time_to_target"]


def judged_table(table: pd.DataFrame, *needed: str) -> pd.DataFrame:
    """With one reference for each problem, and with the columns that the caller needs."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(f"the runs must be a table from compare, not {type(table).__name__}")
    if table.empty:
        raise ValueError("the table has no runs")
    table = table.reset_index(drop=True)
    _require(table, "problem", "solver")
    if "limits" in table:
        table = _from_store(table)
    elif "reference" in table:
        table = _with_common_references(table)
    _require(table, "gap", *needed)
    return table


def _require(table: pd.DataFrame, *columns: str) -> None:
    if missing := [name for name in columns if name not in table]:
        raise ValueError(f"the runs lack the column {missing[0]!r}, which compare's table has")


def has_failed(table: pd.DataFrame) -> pd.Series:
    return table["error"].notna() & (table["error"] != "")  # from a CSV file, no error is NaN


def has_absolute_gap(table: pd.DataFrame) -> pd.Series:
    """Nothing is a share of a reference of 0."""
    return table.get("reference", pd.Series(np.nan, table.index)) == 0


def on_one_scale(table: pd.DataFrame) -> pd.DataFrame:
    """The runs whose gaps can be averaged: those with relative gaps, if there are any."""
    return table[~has_absolute_gap(table)] if are_shares(table) else table


def are_shares(table: pd.DataFrame) -> bool:
    """Whether the gaps of `on_one_scale` are relative."""
    is_absolute = has_absolute_gap(table)
    return bool(not is_absolute.any() or table["gap"][~is_absolute].notna().any())


def _with_common_references(table: pd.DataFrame) -> pd.DataFrame:
    """Each part of a joined table comes judged by its own best run."""
    for problem, runs in table.groupby("problem", sort=False):
        is_lower = _is_minimised(problem, runs) if "lower_is_better" in runs else False
        if runs["reference"].nunique() > 1:
            _require(table, "value", "seconds", *_VERDICT)
            rows = against(_common_reference(problem, runs, is_lower), _records(runs), is_lower)
            verdicts = pd.DataFrame(rows, runs.index)[_VERDICT]
            # The others stand, since the table does not say how a published value was rounded.
            changed = runs.index[runs["reference"] != verdicts["reference"]]
            table.loc[changed, _VERDICT] = verdicts.loc[changed]
    return table


def _is_minimised(problem: Any, runs: pd.DataFrame) -> bool:
    if runs["lower_is_better"].nunique() > 1:
        raise ValueError(f"some runs minimise {problem!r} and others maximise it; label them apart")
    return bool(runs["lower_is_better"].any())


def _common_reference(problem: Any, runs: pd.DataFrame, is_lower: bool) -> Reference:
    best = Reference.exact(runs["reference"].agg("min" if is_lower else "max"), "best run")
    fixed = runs[runs["reference_source"] != "best run"]
    if fixed.empty:
        return best
    low, high = fixed["reference"].min(), fixed["reference"].max()
    if high - low > best.tolerance:
        raise ValueError(
            f"the runs on {problem!r} have the references {low:.12g} and {high:.12g}; compare them"
            " with the same references, or label different problems apart"
        )
    is_beaten = best.value not in (low, high) and (fixed["reference_source"] == "published").all()
    return best if is_beaten else Reference.exact(low, fixed["reference_source"].min())


def _records(runs: pd.DataFrame) -> list[Record]:
    """A file has no history, so its runs count as having had their value only at the end."""
    records: list[Any] = runs.to_dict("records")
    for run in records:
        if not np.iterable(run.get("history")) or isinstance(run["history"], str):
            run["history"] = [(np.fmin(run["time_to_target"], run["seconds"]), run["value"])]
    return records


def _from_store(table: pd.DataFrame) -> pd.DataFrame:
    """Judge the runs of `load_runs` as `compare` would without references of the user's."""
    if "gap" in table:
        raise ValueError("runs from load_runs cannot be joined to a table from compare")
    if len(repeated := table[table.duplicated(_RUN)]):
        problem, solver, seed = repeated[_RUN].iloc[0]
        raise ValueError(
            f"the store has several runs of {solver} on {problem!r} with seed {seed}, of different"
            " limits, parameters or code; select one of each, or call compare with the store"
        )
    _require(table, "lower_is_better")
    rows: list[Record] = []
    for problem, runs in table.groupby("problem", sort=False):
        if runs["lower_is_better"].isna().any():
            raise ValueError(f"the runs on {problem!r} do not say whether lower_is_better")
        published = next((Reference(*x) for x in runs.get("published", ()) if np.iterable(x)), None)
        records = list(map(_within_limits, runs.to_dict("records")))
        rows += judged(records, _is_minimised(problem, runs), published)
    return pd.DataFrame(rows).drop(columns="limits")


def _within_limits(record: Any) -> Record:
    limits = Limits(**{name: x for name, x in record["limits"].items() if name != "target"})
    if not isinstance(record.get("history_evaluations"), list):
        record["history_evaluations"] = None
    return at_deadline(record, limits.seconds) | {"budget": str(limits), "clock": limits.clock}

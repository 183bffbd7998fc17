"""`mdp rerank`."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import mdp

from . import options
from .constraints import ListConstraintArgs, table_in
from .exposure import ExposureArgs
from .messages import say


@dataclass
class _Search(options.SearchArgs):
    threads: options.Threads = None
    scheduler: options.Scheduler = None
    order: options.Order = "ranked"


def rerank(
    *,
    candidates: options.Candidates,
    items: options.Items = None,
    output: Annotated[
        options.Output, "A .csv, .tsv, .parquet or .trec. Default: CSV on stdout."
    ] = None,
    k: options.ListLength = 10,
    min_k: Annotated[
        int | None, "Let a list be as short as this where the constraints hold it back."
    ] = None,
    diversity: options.Diversity = None,
    search: _Search,
    lists: options.ListArgs,
    scores: Annotated[Path | None, "An npy file, to go with one of ids."] = None,
    query: Annotated[
        Path | None, "In place of scores: an npy file of one vector, or a table of user and vector."
    ] = None,
    existing: Annotated[
        options.Ids,
        "An item shown before, which the lists keep away from. Repeatable; or a table of"
        " item and optionally user, such as an earlier output.",
    ] = None,
    constraints: ListConstraintArgs,
    exposure: ExposureArgs,
) -> None:
    """Turn each user's candidates into a list of k that is both relevant and varied."""
    import pandas as pd

    from ..files.output import write_table
    from ..reranking.options import RerankOptions
    from .rerank_inputs import RerankInputs

    marks = {"existing": existing, "include": constraints.include, "exclude": constraints.exclude}
    slots = constraints.slots()
    paths = {
        "candidates": candidates,
        "items": items,
        **lists.paths,
        "scores": scores,
        "query": query,
        "prices": exposure.prices,
        **{name: table_in(ids) for name, ids in marks.items()},
        **{f"slot {place}": table_in([item]) for place, item in slots.items()},
    }
    infeasible, save_prices = constraints.infeasible, exposure.save_prices
    outputs = {"--output": output, "--infeasible": infeasible, "--save-prices": save_prices}
    _check_outputs(outputs, paths.values())

    settings = search.settings() | lists.objective(diversity) | constraints.settings()
    settings |= {**marks, "exposure": exposure.limits(), "save_prices": save_prices, "min_k": min_k}
    asked = RerankOptions(**settings, slots=slots or None, prices=exposure.prices)
    given = RerankInputs(lists.reading, paths, asked)
    # Replace the names of files by what the files hold.
    settings |= given.shared | {
        **{name: given.marked(name, ids) for name, ids in marks.items()},
        **constraints.settings(given.labels),
        "slots": {place: given.slotted(place, item) for place, item in slots.items()} or None,
        "query": given.query(),
        "prices": given.table("prices", ("item", "shadow_price")) if exposure.prices else None,
    }
    given.finish()

    if given.streams:
        attrs = mdp.rerank_file(candidates, given.catalogue, output, k, **settings).attrs
    else:
        chosen = mdp.rerank(given.candidates, given.catalogue, k, **settings)
        attrs, chosen.attrs = chosen.attrs, {}
        write_table(chosen.drop(columns=given.added), output)
    if "gap" in attrs and not lists.reading.quiet:
        say(f"the lists keep the limits on exposure, within {attrs['gap']:.3%} of the best that do")
    if infeasible:
        reasons = attrs["infeasible"] | attrs.get("relaxed", {})
        write_table(pd.DataFrame(reasons.items(), columns=["user", "reason"]), infeasible)


def _check_outputs(outputs: dict[str, Path | None], inputs: Collection[Path | None]) -> None:
    from ..files.output import check_table_destination

    written: dict[Path, str] = {}
    for option, path in outputs.items():
        if path:
            check_table_destination(path, inputs)
            if (other := written.setdefault(path.resolve(), option)) != option:
                raise ValueError(f"{other} and {option} name the same file")

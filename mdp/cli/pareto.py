"""`mdp pareto`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import mdp

from ..terminal import printable
from . import options
from .named_items import located


@dataclass
class _Search(options.SearchArgs):
    solver: Annotated[str, "nsga2, or for coverage exact."] = "nsga2"
    seconds: options.Seconds = None


def pareto(
    *,
    candidates: options.Candidates,
    items: options.Items = None,
    user: Annotated[str | None, "Whose list, if there are several."] = None,
    k: options.ListLength = 10,
    search: _Search,
    max_loss: Annotated[
        float | None, "Pick the most diverse within this share of relevance, not the knee."
    ] = None,
    plot: Annotated[Path | None, "Draw the front into this PNG, SVG or PDF."] = None,
    lists: options.ListArgs,
    as_json: options.AsJson = False,
) -> None:
    """Show one list's whole trade-off between relevance and diversity."""
    from ..files.output import check_destination, replacing
    from ..reranking.options import RerankOptions
    from ..reranking.user_lists import UserLists
    from ..tables.columns import Table
    from .rerank_inputs import RerankInputs

    paths = {"candidates": candidates, "items": items, **lists.paths}
    if plot:
        check_destination(plot, paths.values())
    given = RerankInputs(lists.reading, paths)
    given.finish()
    table = given.candidates
    users = Table("candidates", table, given.renamed).complete("user")
    if user is not None:
        codes, _, (own_code,) = located([user], users)
        if (table := table[codes == own_code]).empty:
            raise ValueError(f"{candidates} has no user {user!r}")
    elif (count := users.nunique()) > 1:
        raise ValueError(f"{candidates} has {count:,} users; name one with --user")
    settings = search.settings()
    shared = RerankOptions(solver=settings["solver"], **given.shared, **lists.objective())
    own = UserLists(table, given.catalogue, k, shared)
    front = mdp.pareto(own.lists, **settings)
    pick, ids = front.knee() if max_loss is None else front.most_diverse(max_loss), own.item_ids(0)
    if plot:
        with replacing(plot) as draft:
            front.plot().savefig(draft, format=plot.suffix[1:] or "png")
    points = [
        {
            "relevance": x,
            "diversity": y,
            "items": [ids[i] for i in row],
            "picked": row == pick.tolist(),
        }
        for row, x, y in zip(front.selected.tolist(), front.relevance, front.diversity, strict=True)
    ]
    if as_json:
        report = {"hypervolume": front.hypervolume, "optimal": front.optimal, "front": points}
        print(json.dumps(report, default=str))
        return
    print(f"Hypervolume {front.hypervolume:.6f}; * is the pick\n  relevance  diversity  items")
    for point in points:
        mark, listed = "*" if point["picked"] else " ", " ".join(map(str, point["items"]))
        print(f"{mark} {point['relevance']:9.4f}  {point['diversity']:9.4f}  {printable(listed)}")

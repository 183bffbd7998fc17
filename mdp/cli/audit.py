"""`mdp audit`."""

import json
import math
from pathlib import Path
from typing import Annotated

from typer import Argument

import mdp

from ..terminal import printable
from . import options

_OUTPUTS = "users.csv", "categories.csv", "audit.png"
_MOST_ROWS = 30


def audit(
    *,
    log: Annotated[Path, Argument(help="Visits or lists: user, item, and an optional weight.")],
    items: Annotated[Path | None, Argument(help="item, and categories joined by |.")] = None,
    keywords: Annotated[
        Path | None, "Instead of ITEMS: a table of category and keyword, for URLs."
    ] = None,
    dataset: Annotated[bool, "LOG is MovieLens, CiaoDVD, Last.fm or a Sogou log."] = False,
    min_visits: Annotated[int, "Leave out users with fewer."] = 1,
    random_graph: Annotated[str, "uniform or shuffle."] = "uniform",
    samples: Annotated[int | None, "How many random graphs."] = None,
    seed: options.Seed = 0,
    output: Annotated[options.Output, f"A folder for {', '.join(_OUTPUTS)}."] = None,
    reading: options.CategoryReadingArgs,
    as_json: options.AsJson = False,
) -> None:
    """Measure a whole system's diversity with the calibrated Herfindahl index."""
    from ..data.urls import keywords_in
    from ..files.output import check_destination, replacing, write_table
    from ..tables.columns import Table
    from .inputs import Inputs

    inputs = Inputs(reading, log=log, items=items, keywords=keywords)
    renamed = inputs.renamed
    if (items and keywords) or not (items or keywords or dataset):
        raise ValueError("give either ITEMS or --keywords")
    if output:
        output.mkdir(parents=True, exist_ok=True)
        for name in _OUTPUTS:
            check_destination(output / name, inputs.paths.values())
    if dataset:
        visits, catalogue = mdp.load_dataset(log)
        found = {role: role for role in ("user", "item", "weight") if role in visits}
        inputs.note(str(log), len(visits), found, visits)
    else:
        visits = inputs.table("log", ("user", "item"), ("weight",))
    if items:
        catalogue = inputs.table("items", ("item", "categories"))
    elif keywords:
        urls = Table(str(log), visits, renamed).column("item")
        listed = Table(str(keywords), inputs.table("keywords", ("categories", "keyword")), renamed)
        catalogue = mdp.classify_urls(urls, keywords_in(listed)).rename(columns=renamed)
        if catalogue.empty:
            raise ValueError(f"no URL in {log} has the keywords of exactly one category")
    inputs.finish()
    result = mdp.audit(
        visits,
        catalogue,
        random_graph=random_graph,
        samples=samples,
        seed=seed,
        min_visits=min_visits,
        columns=renamed,
        category_separator=reading.category_separator,
    )
    categories = result.categories.assign(items=result.sizes)
    categories = categories.sort_values("items", ascending=False, kind="stable")
    if output:
        users_file, categories_file, picture = (output / name for name in _OUTPUTS)
        with replacing(picture) as draft:
            result.plot().savefig(draft, dpi=100)
        write_table(result.users.reset_index(), users_file)
        write_table(categories.reset_index(), categories_file)
    if as_json:
        system = None if math.isnan(result.system) else result.system
        rows = json.loads(categories.reset_index().to_json(orient="records"))
        print(json.dumps({"system": system, "users": len(result.users), "categories": rows}))
    else:
        print(printable(categories[:_MOST_ROWS].to_string(float_format="{:.3f}".format)))
        print(result)

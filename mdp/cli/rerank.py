"""`mdp rerank`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import mdp
from mdp_problems.ranking.blend import as_blend

from . import constraints, exposure, options


def rerank(
    candidates: options.Candidates,
    items: options.Items = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .csv, .tsv, .parquet or .trec. Default: CSV on stdout."),
    ] = None,
    k: options.ListLength = 10,
    diversity: options.Diversity = None,
    solver: options.SolverName = "auto",
    parameters: options.Parameters = None,
    seed: options.Seed = 0,
    iterations: options.Iterations = None,
    threads: Annotated[int | None, Option(help="Default: all cores.")] = None,
    scheduler: options.Scheduler = None,
    order: options.Order = "ranked",
    relevance: options.Relevance = None,
    n_categories: options.CategoryCount = None,
    measure: options.Measure = None,
    vectors: options.Vectors = None,
    metric: options.Metric = None,
    history: options.History = None,
    scores: Annotated[Path | None, Option(help="An npy file, to go with one of ids.")] = None,
    query: Annotated[
        Path | None,
        Option(
            help="In place of scores: an npy file of one vector, or a table of user and vector."
        ),
    ] = None,
    existing: Annotated[
        list[str] | None,
        Option(
            metavar="ID",
            help="An item shown before, which the lists keep away from. Repeatable; or a table of"
            " item and optionally user, such as an earlier output.",
        ),
    ] = None,
    include: constraints.Include = None,
    exclude: constraints.Exclude = None,
    at_least: constraints.AtLeast = None,
    at_most: constraints.AtMost = None,
    budget: constraints.Budgets = None,
    spacing: constraints.Spacings = None,
    slot: constraints.Slots = None,
    relax: constraints.Relax = False,
    infeasible: constraints.Infeasible = None,
    exposure_at_least: exposure.AtLeast = None,
    exposure_at_most: exposure.AtMost = None,
    prices: exposure.Prices = None,
    save_prices: exposure.SavePrices = None,
    column: options.Columns = None,
    category_separator: options.CategorySeparator = None,
    quiet: options.Quiet = False,
) -> None:
    """Turn each user's candidates into a list of k that is both relevant and varied."""
    import pandas as pd

    from ..files.output import check_table_destination, write_table
    from ..planning.limits import columns_named_by
    from .rerank_inputs import RerankInputs

    configured = options.configured_solver(solver, parameters)
    budgets, spacings = constraints.budgets_in(budget), constraints.spacings_in(spacing)
    slots = constraints.slots_in(slot)
    paths = {
        "candidates": candidates,
        "items": items,
        "vectors": vectors,
        "history": history,
        "scores": scores,
        "query": query,
        "prices": prices,
        "existing": constraints.table_in(existing),
        "include": constraints.table_in(include),
        "exclude": constraints.table_in(exclude),
        **{f"slot {place}": constraints.table_in([item]) for place, item in slots.items()},
    }
    outputs = {"--output": output, "--infeasible": infeasible, "--save-prices": save_prices}
    written: dict[Path, str] = {}
    for option, path in outputs.items():
        if path:
            check_table_destination(path, paths.values())
            if (other := written.setdefault(path.resolve(), option)) != option:
                raise ValueError(f"{other} and {option} name the same file")
    grouped_by = constraints.quota_columns(at_least, at_most) + [x.groups for x in spacings]
    rules = (
        include,
        exclude,
        grouped_by,
        budgets,
        slots,
        exposure_at_least,
        exposure_at_most,
        prices,
    )
    exposures = exposure.exposures(exposure_at_least, exposure_at_most)
    labels, limits = columns_named_by(exposures)
    terms = blend.terms if (blend := as_blend(measure)) else []
    summed = [x.values for x in budgets]
    given = RerankInputs(
        column,
        category_separator,
        quiet,
        paths,
        may_stream=True,
        grouped_by=grouped_by + summed,
        summed=summed + limits,
        item_columns=labels + limits + [term.of for term in terms if term.of],
        may_be_bare=any(rules) or diversity == 0,
    )
    objective = options.objective_options(diversity, measure, relevance, n_categories, metric)
    settings: dict[str, Any] = given.shared | {
        **objective._asdict(),
        "solver": configured,
        "seed": seed,
        "threads": threads,
        "scheduler": scheduler,
        "iterations": iterations,
        "order": order,
        "existing": given.marked("existing", existing),
        "include": given.marked("include", include),
        "exclude": given.marked("exclude", exclude),
        "quotas": [*given.quotas(at_least, at_most), *budgets] or None,
        "spacing": spacings or None,
        "slots": {place: given.slotted(place, item) for place, item in slots.items()} or None,
        "query": given.query(),
        "exposure": exposures,
        "prices": given.table("prices", ("item", "shadow_price")) if prices else None,
        "save_prices": save_prices,
        "on_infeasible": "relax" if relax else "skip" if infeasible else "raise",
    }
    given.finish()
    if given.streams:
        attrs = mdp.rerank_file(candidates, given.catalogue, output, k, **settings).attrs
    else:
        lists = mdp.rerank(given.candidates, given.catalogue, k, **settings)
        attrs, lists.attrs = lists.attrs, {}
        write_table(lists.drop(columns=given.added), output)
    if not quiet:
        exposure.say_gap(attrs)
    if infeasible:
        reasons = attrs["infeasible"] | attrs.get("relaxed", {})
        write_table(pd.DataFrame(reasons.items(), columns=["user", "reason"]), infeasible)

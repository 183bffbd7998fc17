"""Constraints: quality against brute force, and time against the same call without them.

Name any of the tables to make only those: quotas, lists, rules, relaxed, pages.
"""

import sys
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mdp
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder, median_seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cases import BLEND, KINDS, random_builder, random_constraints, random_page
from oracles import constrained_optimum, meets, page_miss, page_optimum

CASES = 200


def small_cases(kind):
    rng, rows = np.random.default_rng(2027), []
    while len(rows) < CASES:
        n, k = int(rng.integers(10, 17)), int(rng.integers(3, 6))
        build, constraints = random_builder(kind, n, k, rng), random_constraints(n, k, rng)
        problem = build()
        if (best := constrained_optimum(problem, constraints)) is None:
            continue
        bound = problem.constrained(**constraints)
        result = mdp.solve(bound)
        jobs = {
            "free": partial(mdp.solve, problem),
            "bound": partial(mdp.solve, bound),
            "free call": lambda build=build: mdp.solve(build()),
            "bound call": lambda build=build, given=constraints: mdp.solve(build(**given)),
        }
        rows.append(
            median_seconds(jobs, 3)
            | {"ok": meets(result.selected, **constraints), "best": result.value >= best - 1e-9}
        )
    total = pd.DataFrame(rows).sum()
    return {
        "violations": int(CASES - total["ok"]),
        "optimal": f"{total['best'] / CASES:.1%}",
        "solve ÷ free": total["bound"] / total["free"],
        "whole call ÷ free": total["bound call"] / total["free call"],
    }


def small_pages(kind, relaxes=False):
    """Budgets, spacing and slots among the other constraints. Infeasible cases count too."""
    rng, counts = np.random.default_rng(2027), Counter()
    while counts["feasible"] < CASES:
        n, k = int(rng.integers(8, 15)), int(rng.integers(3, 7))
        build, rules = random_builder(kind, n, k, rng), random_page(n, k, rng, kind.islower())
        best, given = (
            page_optimum(build(), rules, relaxes),
            {"on_infeasible": "relax"} if relaxes else {},
        )
        if relaxes and not (best and best[0]):  # only cases in which the quotas must give way
            continue
        try:
            result = mdp.solve(build(**rules, **given))
        except mdp.InfeasibleError:
            counts["falsely infeasible" if best else "infeasible"] += 1
            continue
        counts["feasible"] += 1
        counts["violations"] += not best or page_miss(result.selected.tolist(), **rules) > best[0]
        counts["false proofs"] += bool(best) and result.bound < best[1] - 1e-9
        counts["optimal"] += bool(best) and result.value >= best[1] - 1e-9
    faults = "infeasible", "falsely infeasible", "violations", "false proofs"
    return {name: counts[name] for name in faults} | {"optimal": f"{counts['optimal'] / CASES:.1%}"}


def pages():
    """100 → 10 with a brand cap, spacing, a slot for an item that is no candidate, and a budget."""
    folder, rng = data_folder() / "ml-1m-userknn", np.random.default_rng(0)
    candidates = pd.read_parquet(folder / "candidates.parquet")[:200_000]
    items = pd.read_csv(folder / "items.csv")
    items["brand"] = rng.zipf(1.3, len(items)) % 30
    items["department"] = rng.integers(8, size=len(items))
    items["price"] = rng.lognormal(3, 0.8, len(items)).round(2)
    vectors = rng.standard_normal((len(items), 384), np.float32)
    is_on_sale = ~items["item"].isin(candidates["item"]) & (items["price"] < 20)
    layout = {"spacing": mdp.Spacing("brand"), "slots": {3: items["item"][is_on_sale].iloc[0]}}
    blend = {"measure": "coverage:department + coverage + max-sum", "vectors": vectors}
    rows, users = {}, candidates["user"].nunique()
    for name, objective in ("coverage", {}), ("blend", blend):
        rerank = partial(mdp.rerank, candidates, items, threads=1, **objective)
        for limit in 300, 200, 120:
            quotas = [mdp.Quota("brand", at_most=3), mdp.Budget("price", at_most=limit)]
            jobs = {"free": rerank, "bound": partial(rerank, quotas=quotas, **layout)}
            free, bound = median_seconds(jobs, 3).values()
            rows[name, limit] = {"µs": bound / users * 1e6, "÷ free": bound / free}
    return rows


def movielens():
    folder = data_folder() / "ml-1m-userknn"
    candidates, items = (
        pd.read_parquet(folder / "candidates.parquet")[:200_000],
        pd.read_csv(folder / "items.csv"),
    )
    titles = mdp.load_dataset(data_folder() / "ml-1m").items.set_index("item")["title"]
    items["decade"] = titles.str[-5:-2][items["item"]].to_numpy() + "0s"
    rng = np.random.default_rng(0)
    items["studio"] = rng.integers(30, size=len(items))
    vectors = rng.standard_normal((len(items), 384), np.float32)
    studio = mdp.Quota("studio", at_most=1)
    decades = mdp.Quota("decade", at_least={"1970s": 1}, at_most=4)
    settings = {
        "1 a studio": [studio],
        "decades": [decades],
        "both, 4 a genre": [studio, decades, mdp.Quota("categories", at_most=4)],
    }
    rows = {}
    for measure in "coverage", "max-sum":
        given = {"measure": measure, "vectors": vectors}
        rerank = partial(
            mdp.rerank, items=items, threads=1, on_infeasible="skip", **given, **PAPERS_OBJECTIVE
        )
        for name, quotas in settings.items():
            feasible = candidates[
                candidates["user"].isin(rerank(candidates, quotas=quotas)["user"])
            ]
            jobs = {
                "free": partial(rerank, feasible),
                "bound": partial(rerank, feasible, quotas=quotas),
            }
            free, bound = median_seconds(jobs, 3).values()
            users = feasible["user"].nunique()
            rows[measure, name] = {
                "users": users,
                "µs": bound / users * 1e6,
                "÷ free": bound / free,
            }
    return rows


TABLES = {
    "quotas": lambda: {kind: small_cases(kind) for kind in KINDS},
    "lists": movielens,
    "rules": lambda: {kind: small_pages(kind) for kind in (*KINDS, BLEND)},
    "relaxed": lambda: {kind: small_pages(kind, True) for kind in ("coverage", "max-sum")},
    "pages": pages,
}
for category in mdp.SkippedUsersWarning, mdp.RelaxedWarning:
    warnings.simplefilter("ignore", category)
for name in sys.argv[1:] or TABLES:
    print(pd.DataFrame.from_dict(TABLES[name](), "index").round(2).to_string(), flush=True)

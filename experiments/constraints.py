"""Constraints: quality against brute force, and time against the same call without them."""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mdp
from papers_objective import PAPERS_OBJECTIVE
from timing import data_folder, median_seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cases import KINDS, random_builder, random_constraints
from oracles import constrained_optimum, meets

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
    warnings.simplefilter("ignore", mdp.SkippedUsersWarning)
    for measure in "coverage", "max-sum":
        given = {"vectors": vectors} if measure == "max-sum" else {}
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


for table in {kind: small_cases(kind) for kind in KINDS}, movielens():
    print(pd.DataFrame.from_dict(table, "index").round(2).to_string())

"""The best lists under limits on exposure, by a MILP and without any of the product's code."""

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array


def with_worths(candidates, items, k):
    """The candidates, which are in rank order, with their terms of the paper's objective."""
    table = candidates.merge(items, how="left", on="item")
    sizes, places = (
        table.groupby("user")["item"].transform("size"),
        table.groupby("user").cumcount(),
    )
    table["length"] = np.minimum(sizes, k)
    table["worth"] = 0.5 * (sizes - places) / sizes / table["length"]
    table["label"] = table["categories"].str.split("|")
    return table, 0.5 / items["categories"].str.split("|").explode().nunique()


def total_value(lists, candidates, items, k):
    table, label_worth = with_worths(candidates, items, k)
    chosen = table.merge(lists[["user", "item"]])
    covered = chosen.explode("label").dropna(subset="label").drop_duplicates(["user", "label"])
    return chosen["worth"].sum() + label_worth * len(covered)


def best_total(candidates, items, k, limits, each_list=(), gap=0.0):
    """None if there are no such lists.

    `limits` has a column, and the least and the most places of each label as a number or a Series.
    `each_list` has a column and the most items of one label in one list.
    """
    table, label_worth = with_worths(candidates, items, k)
    labels = table.explode("label").dropna(subset="label")
    pairs = labels.groupby(["user", "label"]).ngroup().to_numpy()
    n, m = len(table), pairs.max() + 1

    def sums(codes, columns, rows):
        return coo_array((np.ones(len(codes)), (codes, columns)), (rows, n + m))

    users = table["user"].factorize()[0]
    lengths = table["length"].groupby(users).first()
    covers = sums(np.arange(m), n + np.arange(m), m) - sums(pairs, labels.index, m)
    constraints = [
        LinearConstraint(sums(users, np.arange(n), len(lengths)), lengths, lengths),
        LinearConstraint(covers, ub=0),
    ]
    for column, least, most in limits:
        names = pd.Index(pd.concat([items[column], table[column]]).dropna().unique())
        codes = names.get_indexer(table[column])
        has = sums(codes[codes >= 0], np.flatnonzero(codes >= 0), len(names))
        least, most = (pd.Series(limit, names, float) for limit in (least, most))
        constraints.append(LinearConstraint(has, least.fillna(0), most.fillna(np.inf)))
    for column, most in each_list:
        codes = table.groupby(["user", column]).ngroup().to_numpy()
        constraints.append(LinearConstraint(sums(codes, np.arange(n), codes.max() + 1), ub=most))
    solution = milp(
        -1e4 * np.r_[table["worth"], np.full(m, label_worth)],  # above the solver's tolerances
        constraints=constraints,
        integrality=np.arange(n + m) < n,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": gap},
    )
    return -solution.fun / 1e4 if solution.success else None

"""`diversify`, `rerank` and the command give the same lists, and the same kind of complaint."""

import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest

import mdp

pytestmark = pytest.mark.usefixtures("interpreted")
MEASURES = ["coverage", "herfindahl", "max-sum", "max-min", "log-det", "coverage + max-sum"]
# Each interface has its own words for an item or a user, but all name the cause.
CAUSES = {
    "infeasible": "cannot be met|to be included|two slots|is for slot|there is a slot",
    "score": "score",
    "vector": "NaN",
    "price": "no finite value",
    "diversity": "diversity must be",
    "measure": "unknown measure",
    "k": "k must be",
    "relaxed": "no list meets|break a constraint",
    "unpriced": "no value under a budget",
    "blank": "no category or vector",
}


def cause_of(message):
    return next((name for name, words in CAUSES.items() if re.search(words, message)), message)


def random_case(rng):
    """Items, with ties among their scores, and options. A third of the cases have a fault."""
    n = int(rng.integers(5, 12))
    items = pd.DataFrame({"item": [f"i{row}" for row in range(n)]})
    items["score"] = rng.integers(rng.choice([2, 6, 1000]), size=n).astype(float)
    items["genres"] = ["|".join(rng.choice(list("abcde"), rng.integers(1, 3))) for _ in range(n)]
    items["brand"], items["price"] = rng.choice(list("WXYZ"), n), rng.integers(1, 9, n) / 2
    vectors, rows = rng.normal(size=(n, 4)).round(2), rng.permutation(n).tolist()
    drawn = {
        "exclude": rows[:1],
        "include": rows[1:2] if rng.random() < 0.9 else rows[:1],
        "existing": rows[2:4],
        "slot": (int(rng.integers(1, 3)), rows[rng.integers(5)]),
        "at_most": int(rng.integers(1, 3)),
        "budget": int(rng.integers(3, 10)),
        "apart": int(rng.integers(2, 4)),
        "on_infeasible": "relax",
        "order": "diverse",
    }
    options = {name: value for name, value in drawn.items() if rng.random() < 0.3}
    options |= {"k": int(rng.integers(2, 5)), "measure": str(rng.choice(MEASURES))}
    options["diversity"] = float(rng.choice([0.3, 0.5, 0.8]))
    fault = rng.integers(24)
    if fault < 8 and "slot" in options:  # with two faults, either could be named first
        options["slot"] = 1, rows[4]
    if fault < 8 and "include" in options:
        options["include"] = rows[1:2]
    match fault:
        case 0:
            items.loc[rows[-1], "score"] = np.nan
        case 1:
            items.loc[rows[-1], "score"], vectors[rows[-1]] = -np.inf, np.nan
        case 2:
            vectors[rows[-1], 0] = np.inf
        case 3:
            items.loc[rows[-1], "price"], options["budget"] = np.nan, 9
        case 4:
            items.loc[rows[-1], "genres"], vectors[rows[-1]] = "", 0
        case 5:
            options["diversity"] = 1.5
        case 6:
            options["measure"] = "covrage"
        case 7:
            options["k"] = 0
    return items, vectors, options


def in_python(options, name_of, column):
    """The arguments, given how an interface names an item and a column."""
    given = dict(options)
    for name in {"exclude", "include", "existing"} & set(given):
        given[name] = list(map(name_of, given[name]))
    if slot := given.pop("slot", None):
        given["slots"] = {slot[0]: name_of(slot[1])}
    if apart := given.pop("apart", None):
        given["spacing"] = mdp.Spacing(column("brand"), apart)
    given["quotas"] = []
    if most := given.pop("at_most", None):
        given["quotas"].append(mdp.Quota(column("brand"), at_most=most))
    if most := given.pop("budget", None):
        given["quotas"].append(mdp.Budget(column("price"), at_most=most))
    return given


def as_arguments(options):
    spellings = {
        "k": lambda k: ["-k", k],
        "slot": lambda slot: ["--slot", f"{slot[0]}=i{slot[1]}"],
        "at_most": lambda most: ["--at-most", f"brand={most}"],
        "budget": lambda most: ["--budget", f"price={most}"],
        "apart": lambda apart: ["--spacing", f"brand={apart}"],
        "on_infeasible": lambda _: ["--relax"],
    }
    for name, value in options.items():
        if name in spellings:
            yield from spellings[name](value)
        else:
            for one in [f"i{row}" for row in value] if isinstance(value, list) else [value]:
                yield from (f"--{name}", one)


def outcome(call):
    """The ids and the causes of the warnings, or None and the cause of the error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            ids = list(call())
        except ValueError as error:
            return None, {cause_of(str(error))}
    return normalised(ids, [str(warning.message) for warning in caught])


def normalised(ids, messages):
    """A batch skips the one user whose pins cannot hold, where a single list has an error."""
    if skipped := [message for message in messages if "were skipped" in message]:
        return None, set(map(cause_of, skipped))
    return ids, set(map(cause_of, messages))


@pytest.mark.parametrize("seed", range(200))
def test_three_interfaces_agree(seed, folder, cli):
    items, vectors, options = random_case(np.random.default_rng(seed))
    candidates, catalogue = items[["item", "score"]].assign(user="u"), items.drop(columns="score")

    def one_list():
        given = in_python(options, int, items.get)
        found = mdp.diversify(items["score"], categories=items["genres"], vectors=vectors, **given)
        return items["item"][found.selected]

    def table():
        given = in_python(options, "i{}".format, str)
        return mdp.rerank(candidates, catalogue, vectors=vectors, **given)["item"]

    candidates.to_csv("candidates.csv", index=False)
    catalogue.to_csv("items.csv", index=False)
    np.save("vectors.npy", vectors)
    files = "candidates.csv", "items.csv", "--vectors", "vectors.npy"
    code, out, messages = cli("rerank", *files, *as_arguments(options))
    if code:
        command = None, {cause_of(messages[-1])}
    else:
        command = normalised(pd.read_csv(io.StringIO(out))["item"].tolist(), messages)
    assert outcome(one_list) == outcome(table) == command
    assert command[1] <= set(CAUSES)

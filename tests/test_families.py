"""One kernel of each family, compiled, against the same source as plain Python.

`make test-public` and `make test-lowest` run these in place of every solver on every problem.
"""

import numpy as np
import pytest

import mdp
from mdp.synthetic import recommendations

pytestmark = pytest.mark.slow
RNG = np.random.default_rng(0)
SCORES, VECTORS, LABELS = RNG.random(14), RNG.normal(size=(14, 5)), RNG.integers(9, size=(14, 2))
BITS, PRICES = RNG.random((14, 70)) < 0.3, RNG.integers(9, size=14)


def listed(**options):
    given = {"categories": LABELS.tolist(), "vectors": VECTORS}
    return mdp.diversify(SCORES, 4, **given, **options).selected


def page():
    quotas = [mdp.Quota(LABELS[:, 0] % 3, at_most=1), mdp.Budget(PRICES, at_most=14)]
    rules = {"quotas": quotas, "spacing": mdp.Spacing(LABELS[:, 1]), "slots": {2: 5}}
    with pytest.warns(mdp.RelaxedWarning):
        return listed(existing=[0], on_infeasible="relax", order="diverse", **rules)


def solved(problem, solver):
    return mdp.solve(problem, solver, iterations=30).selected


def measured():
    candidates, items = recommendations(users=6, items=30, length=10)
    lists = mdp.rerank(candidates, items, 3, exposure=mdp.Exposure(at_most=2))
    scores = mdp.evaluate(lists, candidates[::2], items).mean().round(9)
    return [*lists["item"], *scores, *mdp.recommend(candidates[["user", "item"]], n=2)["item"]]


FAMILIES = {
    "tables, plans and metrics": measured,
    "category mass": lambda: listed(measure="herfindahl", solver="grasp"),
    "log-det": lambda: listed(measure="log-det"),
    "a page": page,
    "a matrix": lambda: solved(mdp.MaxSum(np.add.outer(PRICES, PRICES) % 7, 4), "memetic"),
    "proof of max-sum": lambda: solved(mdp.MaxSum.from_vectors(VECTORS, 4), "exact"),
    "proof of max-min": lambda: solved(mdp.MaxMin.from_vectors(VECTORS[:, :2], 4), "exact"),
    "bits": lambda: solved(mdp.MaxMin.from_vectors(BITS, 4, "tanimoto"), "drop-add"),
    "equity": lambda: solved(mdp.MinDiff.from_vectors(VECTORS, 4), "annealing"),
    "a population": lambda: solved(mdp.MaxSum.from_vectors(VECTORS, 4), "genetic"),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_compiled_code_equals_plain_python(name, monkeypatch):
    compiled = list(FAMILIES[name]())
    monkeypatch.setattr(
        "mdp_problems.compiling.Kernel.version_for", lambda self, *_, **__: self.function
    )
    assert compiled == list(FAMILIES[name]())

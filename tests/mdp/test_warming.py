"""First requests, each set in a process of its own."""

import os
import subprocess
import sys
import warnings

import numba
import numpy as np
import pytest

import mdp
from mdp.synthetic import recommendations

REQUESTS = """
import mdp, numpy as np, pandas as pd
rng = np.random.default_rng(0)
scores, embeddings = rng.random(50), rng.normal(size=(50, 384))
few, many = rng.integers(9, size=(50, 2)).tolist(), rng.integers(900, size=(50, 4)).tolist()
candidates = pd.DataFrame({"user": np.arange(50) % 3, "item": range(50), "score": scores})
items = pd.DataFrame({"item": range(50), "categories": few, "brand": list("ab") * 25})

for categories in few, many:
    mdp.diversify(scores, 8, categories=categories)
    mdp.diversify(scores.tolist(), 8, categories=categories)
for dtype in np.float16, np.float32, np.float64, np.int8, bool:
    mdp.diversify(scores.astype(np.float32), 8, vectors=(9 * embeddings).astype(dtype))
mdp.diversify(scores, 8, vectors=embeddings.tolist())
mdp.diversify(query=embeddings[0], vectors=embeddings.astype(np.float32))
mdp.diversify(scores, 8, vectors=np.asfortranarray(embeddings))
mdp.rerank(candidates, items, 5)
mdp.rerank(candidates.sort_values(["user", "score"], ascending=False), None, 5, vectors=embeddings)
"""
FURTHER_REQUESTS = """
from scipy.sparse import csr_array
mdp.diversify(scores, 8, vectors=csr_array(embeddings * (embeddings > 1)))
mdp.diversify(scores, 8, categories=few, existing=[1, 2])
mdp.rerank(candidates, items, 5, existing=candidates[:4])
mdp.diversify(scores, 8, categories=few, seconds=0)
mdp.diversify(scores, 8, categories=many, include=[3], quotas=mdp.Quota(items.brand, at_most=4))
mdp.rerank(candidates, items, 5, exclude=candidates[:4], quotas=mdp.Quota("brand", at_most=3))
"""


def python(code, **variables):
    command, variables = [sys.executable, "-c", code], os.environ | variables
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_small_first_requests_do_not_wait_for_the_compiler(tmp_path):
    python(REQUESTS, NUMBA_CACHE_DIR=str(tmp_path), MDP_INTERPRET_SECONDS="600")
    assert [path for path in tmp_path.glob("mdp/*") if path.suffix != ".seconds"] == []


@pytest.mark.slow
def test_after_a_warmup_no_request_needs_another_kernel():
    warmup = """
from mdp.cli import main
from mdp_problems.compiling import cache
needed, read = set(), cache.read
cache.read = lambda name: needed.add(name) or read(name)
assert main(["warmup"]) == main(["warmup", "--measure", "coverage", "--constraints"]) == 0
assert main(["warmup", "--measure", "coverage", "--existing"]) == 0
assert main(["warmup", "--measure", "max-sum", "--sparse"]) == 0
warmed = set(needed)
"""
    report = "print(bool(warmed), *needed - warmed)"
    assert python(warmup + REQUESTS + FURTHER_REQUESTS + report) == "True"


@pytest.mark.slow
def test_a_warmup_covers_the_rules_of_a_page(monkeypatch):
    """By the types that each kernel is called with, so that nothing need compile."""
    needed = set()

    def note(kernel, *arguments, **_):
        needed.add((kernel.function.__name__, *map(numba.typeof, arguments)))
        return kernel.function

    monkeypatch.setattr("mdp_problems.compiling.Kernel.version_for", note)
    monkeypatch.setattr("mdp.warming.stop_interpreting", lambda: None)
    mdp.warmup("coverage", budgets=True, spacing=True, relax=True, prices=True)
    warmed = set(needed)
    candidates, items = recommendations(users=3, items=30, length=12)
    candidates["shop"], items["price"] = np.arange(36) % 3, np.arange(30, dtype=np.float32)
    budget, one_each = mdp.Budget("price", at_most=60), mdp.Quota("shop", at_most=1)
    for rules in (
        {"quotas": budget},
        {"slots": {2: 7}},
        {"spacing": mdp.Spacing("shop", 4), "quotas": [budget, one_each]},
    ):
        with warnings.catch_warnings(action="ignore", category=mdp.RelaxedWarning):
            mdp.rerank(candidates, items, 5, on_infeasible="relax", **rules)
    mdp.diversify([3, 2, 1], 3, spacing=mdp.Spacing(list("aab")), slots={1: 1})
    mdp.rerank(candidates, items, 5, prices={7: 0.1}, quotas=budget)
    mdp.diversify([3, 2, 1], 2, categories=list("aab"), prices=[0, 1, 0])
    assert [name for name, *_ in needed - warmed] == []

"""First requests, each set in a process of its own."""

import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import mdp

OPTIONS = ["constraints", "budgets", "spacing", "relax", "existing", "prices", "sparse"]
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
def test_a_second_process_neither_interprets_nor_compiles(tmp_path):
    job = """
import mdp, mdp.synthetic
from mdp_problems.compiling import interpreter
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    mdp.rerank(*mdp.synthetic.recommendations(users=300), exclude=[0], solver="greedy")
print(bool(compiles.buffer), interpreter._spent > 0)
"""
    settings = {"NUMBA_CACHE_DIR": str(tmp_path), "MDP_INTERPRET_SECONDS": "1"}
    assert [python(job, **settings) for _ in range(2)] == ["True True", "False False"]


def random_vectors(n, rng):
    """Of any number type, width and layout, or as lists."""
    dtype = rng.choice(["f2", "f4", "f8", ">f4", "i1", "u1", "i4", "i8", "?"])
    numbers = rng.integers(1, rng.choice([2, 9]), (n, 2 * rng.choice([1, 3, 20, 70])))
    vectors = (numbers * (rng.random(numbers.shape) < 0.8)).astype(dtype)
    vectors[:, 0] = 1
    read_only = vectors.copy()
    read_only.flags.writeable = False
    forms = vectors, np.asfortranarray(vectors), vectors[:, ::2], read_only, vectors.tolist()
    return forms[rng.integers(len(forms))]


def random_request(rng, claims):
    """Scores, columns by item, and the options of a call that a warm-up claims to cover."""
    n, labels = int(rng.choice([4, 9, 30])), int(rng.choice([2, 20, 100, 1000]))
    scores = rng.integers(50, size=n).astype(rng.choice(["f4", "f8", "i4"]))
    columns = {
        "categories": rng.integers(2, 2 + labels, size=(n, rng.choice([1, 4]))).tolist(),
        "brand": rng.integers(rng.choice([2, 9]), size=n),
        "price": rng.integers(9, size=n).astype(rng.choice(["f4", "f8", "i8"])),
    }
    is_used = {name: name in claims and rng.random() < 0.5 for name in OPTIONS}
    options = {"k": int(rng.integers(1, 5)), "diversity": rng.choice([0, 0.5, 0.5])}
    options["vectors"] = random_vectors(n, rng)
    if is_used["sparse"]:
        options["vectors"] = csr_array(np.array(options["vectors"], "f4"))
    if is_used["existing"]:
        options["existing"] = [0]
    if is_used["prices"]:
        options["prices"] = pd.Series(rng.random(n))
    if is_used["relax"]:
        options["on_infeasible"] = "relax"
    if is_used["spacing"] and rng.random() < 0.5:
        options["slots"] = {1: n - 1}
    rules = []
    if is_used["constraints"]:
        options["exclude"] = [1]
        rules += [mdp.Quota(columns["brand"], at_most=1)] * rng.integers(2)
    if is_used["budgets"] or ("slots" in options and rng.random() < 0.5):
        rules.append(mdp.Budget(columns["price"], at_most=12))
    if is_used["spacing"] and rng.random() < 0.5:
        options["spacing"] = mdp.Spacing(columns["brand"])
    return scores, columns["categories"], options | {"quotas": rules}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("measure", "claims"),
    [
        ("coverage + max-sum", OPTIONS),
        ("coverage", OPTIONS[:-1]),
        ("max-sum", ["spacing"]),
        ("log-det", ["existing"]),
        ("max-min", ["budgets", "relax"]),
        ("herfindahl", ["constraints", "prices"]),
    ],
)
def test_a_warmup_covers_all_that_it_claims(measure, claims, kernel_calls):
    mdp.warmup(measure, **dict.fromkeys(claims, True))
    warmed, rng, answered = set(kernel_calls), np.random.default_rng(0), 0
    for _ in range(60):
        scores, categories, options = random_request(rng, claims)
        table = pd.DataFrame({"user": "ann", "item": range(len(scores)), "score": scores})
        items = table[["item"]].assign(categories=categories)
        with suppress(mdp.InfeasibleError):
            mdp.diversify(scores, categories=categories, measure=measure, **options)
            mdp.rerank(table, items, measure=measure, threads=1, **options)
            answered += 1
    assert answered > 30
    assert [name for name, *_ in kernel_calls - warmed] == []

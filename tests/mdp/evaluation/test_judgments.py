"""Graded relevance, the order of lists, and TREC's files."""

import json
from pathlib import Path

import ir_measures
import numpy as np
import pandas as pd
import pytest

import mdp

LISTS = pd.DataFrame({"user": "u", "item": ["a", "b"]})


def judged(grades, name="relevance"):
    return pd.DataFrame({"user": "u", "item": list("abc")[: len(grades)], name: grades})


@pytest.fixture
def evaluate(cli, folder):
    def run(*arguments):
        code, out, messages = cli("evaluate", *arguments, "--json")
        assert code == 0, messages
        report = json.loads(out)
        return report | {name: figures["mean"] for name, figures in report["metrics"].items()}

    return run


def test_grades_count_and_zero_is_no_hit():
    assert mdp.evaluate(LISTS, judged([0, 0, 1]))["precision"]["u"] == 0
    assert round(mdp.evaluate(LISTS, judged([1, 3]))["ndcg"]["u"], 3) == 0.797
    assert mdp.evaluate(LISTS, judged([1, 3], "rating"))["ndcg"]["u"] == 1
    with pytest.raises(ValueError, match="could be graded relevance"):
        mdp.evaluate(LISTS, judged([0, 0, 1], "score"))


@pytest.mark.parametrize(("name", "keys"), [("similarity", [0.1, 0.9]), ("distance", [0.9, 0.1])])
def test_lists_are_ordered_by_similarity_or_distance(name, keys):
    assert mdp.evaluate(LISTS.assign(**{name: keys}), LISTS[1:], k=1)["precision"]["u"] == 1


@pytest.mark.parametrize(
    "qrels",
    ["q 0 c 1\n", "q 1 c 1\nq 2 c 0\nq 2 a 0\n", "query-id\tcorpus-id\tscore\nq\tc\t1\nq\ta\t0\n"],
    ids=["trec", "subtopics", "beir"],
)
def test_a_run_is_ordered_by_its_scores(evaluate, folder, qrels):
    report = evaluate("ranks-all-zero.trec", folder("qrels", qrels), "-k", 1)
    assert (report["precision"], report["recall"]) == (1, 1)


@pytest.mark.parametrize("seed", range(4))
def test_generated_runs_score_as_in_ir_measures(evaluate, seed):
    rng, k = np.random.default_rng(seed), [1, 5, 10, 50][seed]
    run, qrels = [], []
    for query in range(40):
        for document in rng.permutation(60)[: rng.integers(1, 30)]:
            score = rng.integers(-2, 4) / 2 + rng.choice([0, 1e-10])  # ties, and near ones
            run.append(f"q{query} Q0 d{document} {rng.integers(30)} {score} name\n")
        for document in rng.permutation(60)[: rng.integers(1, 25)]:
            grade = rng.integers(-1, 4) if query % 10 else 0
            qrels.append(f"q{query} 0 d{document} {grade}\n")
    Path("run").write_text("".join(rng.permutation(run)))
    Path("qrels").write_text("".join(qrels))
    evaluate("run", "qrels", "-k", k, "-o", "users.csv")
    ours = pd.read_csv("users.csv", index_col="user")
    names = {
        ir_measures.P @ k: "precision",
        ir_measures.R @ k: "recall",
        ir_measures.nDCG @ k: "ndcg",
    }
    files = ir_measures.read_trec_qrels("qrels"), ir_measures.read_trec_run("run")
    theirs = list(ir_measures.iter_calc(names, *files))
    assert len(theirs) == ours.size == 120
    for query, measure, value in theirs:
        assert ours.loc[query, names[measure]] == pytest.approx(value, abs=1e-12)


def test_test_users_without_a_list_are_counted(cli, evaluate, folder):
    files = folder("l.csv", "user,item\nu,a\n"), folder("t.csv", "user,item\nu,a\nv,a\nw,b\n")
    assert evaluate(*files)["users_without_list"] == 2
    assert "2 test user(s) have no list" in cli("evaluate", *files)[1]


def test_vectors_on_the_command_line(evaluate, folder):
    LISTS.to_csv("l.csv", index=False)
    folder("v.csv", "id,x,y\nb,0.0,1.5\nz,1,1\na,2.0,0.0\n")
    assert evaluate("l.csv", "l.csv", "l.csv", "--vectors", "v.csv")["intra_list_distance"] == 1
    options = "--vectors", "v.csv", "--metric", "euclidean"
    assert evaluate("l.csv", "l.csv", "l.csv", *options)["intra_list_distance"] == 2.5


@pytest.mark.parametrize("k", [1, 5, 20])
def test_subtopics_score_as_in_ir_measures(evaluate, folder, k):
    rng, run, qrels = np.random.default_rng(k), [], []
    for query in range(30):
        run += [f"q{query} Q0 d{x} 0 {-at} name\n" for at, x in enumerate(rng.permutation(25)[:20])]
        for pair in rng.permutation(100)[: rng.integers(1, 50)]:
            qrels.append(f"q{query} {pair % 5} d{pair // 5} {rng.integers(3)}\n")
    files = folder("run", "".join(run)), folder("qrels", "".join(qrels))
    judgments = list(ir_measures.read_trec_qrels("qrels"))
    found = ir_measures.iter_calc(
        [ir_measures.alpha_nDCG @ k], judgments, ir_measures.read_trec_run("run")
    )
    theirs = {query: value for query, _, value in found}
    items = folder("items.csv", "item,categories\n" + "".join(f"d{x},a\n" for x in range(25)))
    for given in files, (*files, items):
        evaluate(*given, "-k", k, "-o", "users.csv")
        ours = pd.read_csv("users.csv", index_col="user")["alpha_ndcg"]
        assert ours.to_dict() == pytest.approx(theirs)
    lists, test = pd.DataFrame(ir_measures.read_trec_run("run")), pd.DataFrame(judgments)
    for table in test, test.rename(columns={"iteration": "subtopic"}):
        assert mdp.evaluate(lists, table, k=k)["alpha_ndcg"].to_dict() == pytest.approx(theirs)


def test_rounds_of_judging_are_no_subtopics(evaluate, folder):
    report = evaluate("ranks-all-zero.trec", folder("qrels", "q 4.5 c 2\nq 1 a 0\n"), "-k", 1)
    assert (report["precision"], report["recall"], "alpha_ndcg" in report) == (1, 1, False)

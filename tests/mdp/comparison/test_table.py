import io

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import mdp
from mdp.comparison.description import readable_summary
from mdp.comparison.identity import described

pytestmark = pytest.mark.usefixtures("interpreted")


class Total(mdp.Problem):
    n, k = 12, 1

    def __init__(self, lower_is_better=False):
        self.lower_is_better = lower_is_better

    def value(self, selected):
        return float(sum(selected))


class Picks(mdp.Solver):
    def __init__(self, item):
        self.item = item

    def search(self, problem, rng):
        yield [self.item]


def runs_of(*items, problems=None, iterations=1, **options):
    solvers = {f"item {item}": Picks(item) for item in items}
    problems = problems or {"p": Total()}
    return mdp.compare(problems, solvers, seeds=2, iterations=iterations, **options)


def through_csv(runs):
    return pd.read_csv(io.StringIO(runs.drop(columns=["history", "history_evaluations"]).to_csv()))


@pytest.mark.parametrize("kept", [pd.DataFrame, through_csv])
@pytest.mark.parametrize(
    ("is_lower", "gaps"),
    [(False, {"item 8": 0, "item 2": 0.75}), (True, {"item 2": 0, "item 8": 3})],
)
def test_a_joined_table_has_one_reference(is_lower, gaps, kept):
    joined = pd.concat([kept(runs_of(x, problems={"p": Total(is_lower)})) for x in (2, 8)])
    summary = mdp.summarize(joined)
    assert list(summary["mean_gap"].items()) == list(gaps.items())
    assert summary["success_rate"].tolist() == [1, 0]
    assert mdp.significance(joined).pairs["better"].tolist() == [summary.index[0]]
    assert joined["gap"].tolist() == [0] * 4


def test_a_given_reference_holds_for_all_parts_unless_they_disagree():
    given = runs_of(2, references={"p": 4})
    assert mdp.summarize(pd.concat([given, runs_of(8)]))["mean_gap"].tolist() == [-1, 0.5]
    with pytest.raises(ValueError, match="references 4 and 5"):
        mdp.summarize(pd.concat([given, runs_of(8, references={"p": 5})]))


@pytest.mark.parametrize(("item", "gaps"), [(8, [0, 0.75]), (1, [0.5, 0.75])])
def test_a_published_reference_holds_until_it_is_beaten(item, gaps):
    published = runs_of(2, references={"p": 4}).assign(reference_source="published")
    assert mdp.summarize(pd.concat([published, runs_of(item)]))["mean_gap"].tolist() == gaps


def test_a_store_is_judged_as_compare_does(tmp_path):
    options = {"problems": {"up": Total(), "down": Total(True)}, "store": tmp_path / "runs.db"}
    runs = runs_of(2, 8, **options)
    pd.testing.assert_frame_equal(
        mdp.summarize(mdp.load_runs(options["store"])), mdp.summarize(runs)
    )
    mdp.write_report(mdp.load_runs(options["store"]), tmp_path / "r.tex")
    assert "% Budget of a run: 1 iteration\n" in (tmp_path / "r.tex").read_text()
    runs_of(2, iterations=2, **options)
    with pytest.raises(ValueError, match="several runs of item 2"):
        mdp.summarize(mdp.load_runs(options["store"]))


def test_a_file_of_runs_with_a_reference_of_zero_is_reported(tmp_path):
    runs = through_csv(runs_of(0, 11, problems={"p": Total(True)}))
    mdp.write_report(runs, tmp_path / "r.html")
    page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
    facts = "2 solvers, 1 problem)", "Mean gap (absolute)", "11.000 abs."
    assert [fact for fact in facts if fact not in page.text] == []
    assert ("1100" in page.text, len(page.find_all("img"))) == (False, 2)
    with pytest.raises(ValueError, match="history"):
        mdp.convergence_plot(runs)
    with pytest.raises(ValueError, match="lack the column 'gap'"):
        mdp.summarize(runs.drop(columns="gap"))


def test_absolute_gaps_are_not_averaged_with_shares():
    runs = runs_of(0, 11, problems={"up": Total(), "down": Total(True)})
    summary = readable_summary(runs).set_index("Solver")
    assert summary["Mean gap (%)"].to_dict() == {"item 0": 100, "item 11": 0}
    assert summary["Mean rank"].tolist() == [1.5, 1.5]


def test_references_from_a_file(tmp_path):
    (path := tmp_path / "refs.csv").write_text("problem,reference\np,4\n")
    assert runs_of(2, references=str(path))["gap"].tolist() == [0.5, 0.5]


def test_a_function_is_described_by_its_name():
    assert described(mdp.Deap(runs_of)).startswith("Deap(algorithm=runs_of, ")

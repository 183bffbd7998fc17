import itertools
import platform
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hatchling.builders.wheel import WheelBuilder

import mdp

NAMES = [
    "<script>$\\x{_&</script>",
    "[a]*%#~^^41 | b",
    "_λ=0.5 -- é",
    "\\input{x}\n\n\\end{tabular}",
    "a name that goes on and on, well past the width of any column",
]


class Sampling(mdp.Solver):
    def search(self, problem, rng):
        while True:
            yield rng.choice(problem.n, problem.k, replace=False)


class Broken(mdp.Solver):
    def search(self, problem, rng):
        raise RuntimeError(NAMES[0])


@pytest.fixture(scope="class")
def runs(interpreted):
    points = np.random.default_rng(0).random((len(NAMES), 12))
    problems = {name: mdp.MaxSum.from_vectors(x, 3) for name, x in zip(NAMES, points, strict=True)}
    solvers = dict.fromkeys(NAMES, Sampling()) | {"greedy": "greedy", "broken": Broken()}
    return mdp.compare(problems, solvers, seeds=[4, 9], evaluations=50)


class TestReports:
    def test_the_page_states_its_setup_and_keeps_text_as_text(self, runs, tmp_path):
        mdp.write_report(runs, tmp_path / "r.html")
        page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
        assert (page.find("script"), len(page.find_all("img"))) == (None, 3)
        facts = NAMES[0], "Seeds: 4, 9", "50 evaluations", platform.system(), np.__version__
        assert [fact for fact in facts if fact not in page.text] == []

    def test_a_tex_file_is_one_bare_table(self, runs, tmp_path):
        mdp.write_report(runs, tmp_path / "r.tex")
        lines = (tmp_path / "r.tex").read_text("utf-8").splitlines()
        table = [line for line in lines if not line.startswith("%")]
        assert (table[0], table[-1]) == (r"\begin{tabular}{lrrrrrrr}", r"\end{tabular}%")
        assert "% Budget of a run: 50 evaluations" in lines
        assert any(r"\$\textbackslash{}x\{\_\&" in line for line in table)

    def test_every_file_of_a_folder_keeps_text_as_text(self, runs, tmp_path):
        text, escaped = r"\x{<<1>>}%", r"\textbackslash{}x\{\textless{}\textless{}1\textgreater{}"
        named = runs.assign(problem=text + runs["problem"], solver=text + " " + runs["solver"])
        mdp.write_report(named.assign(parameters=text, machine=text), tmp_path)
        for name in "setup", "summary", "problems", "tests":
            source = (tmp_path / f"mdp-{name}.tex").read_text("utf-8")
            assert (escaped in source, r"\x{" in source) == (True, False)

    def test_a_solver_that_skipped_a_problem_has_an_empty_cell(self, runs, tmp_path):
        runs = runs[runs["solver"].isin(["greedy", "broken"])]
        runs = runs[(runs["problem"] != NAMES[-1]) | (runs["solver"] == "greedy")]
        for name in "r.html", "paper":
            mdp.write_report(runs, tmp_path / name)
        page = BeautifulSoup((tmp_path / "r.html").read_bytes(), "html.parser")
        cells = page.find("h2", string="By problem").find_next("table").find_all("td")
        assert (cells[3].text, cells[-1].text) == ("failed (0)", "")
        assert r"& -- & -- \\" in (tmp_path / "paper/mdp-problems.tex").read_text("utf-8")

    @pytest.mark.slow
    @pytest.mark.skipif(
        not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="no LaTeX"
    )
    def test_the_folder_compiles_and_prints_every_name(self, runs, tmp_path):
        (tmp_path / "report.tex").write_text("mine")
        mdp.write_report(runs, tmp_path)
        log = subprocess.check_output(["pdflatex", "-halt-on-error", "mdp-report"], cwd=tmp_path)
        text = subprocess.check_output(["pdftotext", "mdp-report.pdf", "-"], cwd=tmp_path).decode()
        assert b"Overfull" not in log
        assert [name for name in NAMES if " ".join(name.split()) not in text] == []
        assert (tmp_path / "report.tex").read_text() == "mine"

    @pytest.mark.parametrize(
        "plot", [mdp.convergence_plot, mdp.time_to_target_plot, mdp.critical_difference_plot]
    )
    def test_no_label_overprints_another_or_is_cut_off(self, runs, plot):
        figure = plot(runs)
        figure.draw_without_rendering()
        axes = figure.axes[0]
        texts = [*axes.texts, *(x for legend in figure.legends for x in legend.get_texts())]
        for axis in axes.xaxis, axes.yaxis:
            low, high = sorted(axis.get_view_interval())
            texts += [x.label1 for x in axis.get_major_ticks() if low <= x.get_loc() <= high]
        boxes = [text.get_window_extent() for text in texts if text.get_visible()]
        assert len(boxes) > len(NAMES)
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())

    @pytest.mark.parametrize("solvers", [["broken"], ["greedy"], ["greedy", "broken"]])
    def test_the_smallest_comparisons_have_reports(self, runs, solvers, tmp_path):
        mdp.write_report(runs[runs["solver"].isin(solvers)].head(len(solvers)), tmp_path / "paper")
        problems = (tmp_path / "paper/mdp-problems.tex").read_text("utf-8")
        assert ("failed" in problems, r"\textbf" in problems) == (
            "broken" in solvers,
            "greedy" in solvers,
        )

    def test_other_names_are_refused(self, runs):
        with pytest.raises(ValueError, match="a report is a folder, or"):
            mdp.write_report(runs, Path("report.pdf"))


def test_the_wheel_holds_both_templates(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[3])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert {f"mdp/comparison/templates/report.{kind}.jinja" for kind in ("html", "tex")} <= names

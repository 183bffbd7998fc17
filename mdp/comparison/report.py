"""A comparison as a self-contained HTML page, or as a LaTeX table."""

import base64
import html
import io
import os
from pathlib import Path

import pandas as pd

from ..files.output import replacing
from .statistics import significance, summarize

_HEADINGS = {
    "mean_gap": "Mean gap (%)",
    "worst_gap": "Worst gap (%)",
    "success_rate": "Success (%)",
    "solved": "Problems solved",
    "expected_seconds": "Expected time (s)",
    "failed": "Failed runs",
    "mean_rank": "Mean rank",
}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #ddd }
tr > :first-child { text-align: left }
img { width: 36rem; max-width: 100% }
"""


def write_report(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a result of `compare` to a `.html` or `.tex` file.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.write_report(runs, "report.tex")
    """
    path = Path(path)
    check_report_name(path)
    text = _latex(table) if path.suffix.lower() == ".tex" else _page(table)
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def check_report_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".tex"):
        raise ValueError(f"a report's name ends in .html or .tex, unlike {path}")


def readable_summary(table: pd.DataFrame) -> pd.DataFrame:
    summary = summarize(table)
    summary[["mean_gap", "worst_gap", "success_rate"]] *= 100
    return summary.rename(columns=_HEADINGS).reset_index(names="Solver")


def _latex(table: pd.DataFrame) -> str:
    summary = readable_summary(table)
    # LaTeX would read a leading bracket or star as an argument of the line break before it.
    styled = summary.style.hide().format("{:.3g}", list(summary.select_dtypes(float)), na_rep="--")
    styled = styled.format("{{{}}}", ["Solver"], escape="latex")
    return styled.format_index(escape="latex", axis=1).to_latex(hrules=True)


def _page(table: pd.DataFrame) -> str:
    from .plots import convergence_plot, time_to_target_plot

    def grid(frame: pd.DataFrame) -> str:
        return frame.to_html(index=False, border=0, na_rep="", float_format="{:.3g}".format)

    pictures = []
    for title, plot in ("Convergence", convergence_plot), ("Time to target", time_to_target_plot):
        plot(table).savefig(buffer := io.BytesIO(), format="png", dpi=130)
        data = base64.b64encode(buffer.getvalue()).decode()
        pictures.append(f'<img alt="{title}" src="data:image/png;base64,{data}">')
    tests, failures = (
        significance(table),
        table.loc[table["error"] != "", ["problem", "solver", "seed", "error"]],
    )
    by_problem = 100 * table.pivot_table("gap", "problem", "solver", sort=False)
    by_problem = by_problem.rename_axis(columns=None).reset_index(allow_duplicates=True)
    setup = table[["solver", "parameters"]].drop_duplicates()
    installed = {f"{name} {number}" for own in table["versions"] for name, number in own.items()}
    friedman = "needs three solvers" if pd.isna(tests.friedman_p) else f"p = {tests.friedman_p:.3g}"
    counts = table[["solver", "problem", "seed"]].nunique()
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Solver comparison</title><style>{_STYLE}</style>
<h1>Solver comparison</h1>
<p>{counts["solver"]} solvers, {counts["problem"]} problems, {counts["seed"]} seeds.
The reference is the published value, or else the best that any run found. Expected time is all time
spent over the runs that reached it, as a geometric mean over the problems solved.</p>
{grid(readable_summary(table))}
<p>{"".join(pictures)}</p>
<h2>Tests on the gaps, paired by {tests.blocks}</h2>
<p>Friedman: {friedman}. Wilcoxon for each pair, with Holm's correction:</p>
{grid(tests.pairs)}
<h2>Mean gap (%) by problem</h2>
{grid(by_problem)}
{"<h2>Failed runs</h2>" + grid(failures) if len(failures) else ""}
<h2>Setup</h2>
{grid(setup)}
<p>{html.escape(", ".join(sorted(installed)))}</p>
</html>
"""

"""A comparison as a self-contained HTML page."""

import base64
import io
from html import escape

import pandas as pd
from matplotlib.figure import Figure

from . import description
from .plots import plots_of
from .statistics import by_problem, significance

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 75rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
table { display: block; overflow-x: auto }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #ddd }
tr > :first-child { text-align: left }
img { width: 36rem; max-width: 100%; vertical-align: top }
"""


def page(table: pd.DataFrame) -> str:
    tests, failures = significance(table), description.failures(table)
    facts = description.setup(table).items()
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Solver comparison</title><style>{_STYLE}</style>
<h1>Solver comparison</h1>
<p>{"<br>".join(f"<b>{heading}:</b> {escape(text)}" for heading, text in facts)}</p>
{_grid(description.readable_summary(table))}
<p>{description.SUMMARY_NOTE}</p>
<p>{"".join(_picture(*named) for named in plots_of(table).items())}</p>
<h2>Tests</h2>
<p>{description.tests_note(tests)}</p>
{_grid(description.readable_pairs(tests))}
<h2>By problem</h2>
<p>{description.PROBLEMS_NOTE}</p>
{_by_problem(table)}
{"<h2>Failed runs</h2>" + _grid(failures) if len(failures) else ""}
<h2>Solvers</h2>
{_grid(table[["solver", "parameters"]].drop_duplicates())}
</html>
"""


def _grid(frame: pd.DataFrame) -> str:
    return frame.to_html(index=False, border=0, na_rep="", float_format=description.rounded)


def _picture(name: str, figure: Figure) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    data = base64.b64encode(buffer.getvalue()).decode()
    return f'<img alt="{name} plot" src="data:image/png;base64,{data}">'


def _by_problem(table: pd.DataFrame) -> str:
    def entry(cell: pd.Series) -> str:
        gap, marks = description.marked_gap(cell)
        return f"{f'<b>{gap}</b>' if cell['is_best'] else gap}{marks} ({cell['hits']})"

    entries = by_problem(table).apply(entry, axis=1).unstack(sort=False)
    grid = pd.concat([description.references(table).map("{:.8g}".format), entries], axis=1)
    grid = grid.rename(index=_escaped, columns=_escaped).rename_axis(index=None, columns=None)
    return grid.to_html(border=0, na_rep="", escape=False)


def _escaped(name: object) -> str:
    return escape(str(name))

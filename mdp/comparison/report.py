"""Writing a comparison's report."""

import base64
import io
import os
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..files.output import replacing
from .description import ReportContent, rounded
from .latex import latex_file
from .table import judged_table

_PREFIX = "mdp-"  # so that no file of the user's paper is replaced
_LATEX_FILES = "setup", "summary", "problems", "tests", "report"
_HTML = Environment(
    loader=PackageLoader("mdp.comparison"), undefined=StrictUndefined, autoescape=True
)


def write_report(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a result of `compare` as a `.html` page, a `.tex` summary table, or a folder.

    A folder, which is any name without a suffix, gets LaTeX tables and PDF figures for a paper,
    and `mdp-report.tex`, a document that shows them all.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([5, 0, 9, 1], k=2)
        >>> runs = mdp.compare([problem], ["greedy", "tabu"], seeds=2, iterations=10)
        >>> mdp.write_report(runs, "report.tex")
    """
    path = Path(path)
    table = judged_table(table, "seed", "value", "reference", "success", "error", "parameters")
    content = ReportContent(table)
    if names_folder(path):
        _write_folder(content, path)
    elif path.suffix.lower() == ".tex":
        _write(latex_file("summary", content, _PREFIX), path)
    else:
        page = _HTML.get_template("report.html.jinja")
        _write(page.render(content=content, rounded=rounded, png=_png), path)


def names_folder(path: Path) -> bool:
    """False for a page or a table, and a ValueError if the name suits no report."""
    if path.suffix.lower() in (".html", ".tex"):
        return False
    if not path.is_dir() and (path.suffix or path.exists()):
        raise ValueError(f"a report is a folder, or its name ends in .html or .tex, unlike {path}")
    return True


def _write(text: str, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def _png(figure: Any) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    return base64.b64encode(buffer.getvalue()).decode()


def _write_folder(content: ReportContent, folder: Path) -> None:
    import matplotlib as mpl

    texts = {name: latex_file(name, content, _PREFIX) for name in _LATEX_FILES}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        _write(text, folder / f"{_PREFIX}{name}.tex")
    with mpl.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
        for name, figure in content.figures.items():
            with replacing(folder / f"{_PREFIX}{name}.pdf") as draft:
                figure.savefig(draft)

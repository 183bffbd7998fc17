"""Writing a comparison's report."""

import os
from pathlib import Path

import pandas as pd

from ..files.output import replacing
from . import latex
from .table import judged_table

_PREFIX = "mdp-"  # so that no file of the user's paper is replaced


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
    if names_folder(path):
        _write_folder(table, path)
    elif path.suffix.lower() == ".tex":
        _write(latex.summary(table), path)
    else:
        from .page import page

        _write(page(table), path)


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


def _write_folder(table: pd.DataFrame, folder: Path) -> None:
    import matplotlib as mpl

    from .plots import plots_of

    figures = {f"{_PREFIX}{name}.pdf": figure for name, figure in plots_of(table).items()}
    texts = latex.parts(table, list(figures), _PREFIX)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        _write(text, folder / name)
    with mpl.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
        for name, figure in figures.items():
            with replacing(folder / name) as draft:
                figure.savefig(draft)

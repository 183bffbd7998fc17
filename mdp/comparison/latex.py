"""A comparison as LaTeX. The tables are bare, for the floats and captions of the user's paper."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ..terminal import printable
from . import description
from .statistics import Significance, by_problem, significance

_SOLVERS_ACROSS = 4
_LINES_DOWN = 36  # below a table's head, so that it fits on a page
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
    " upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)


def _greek_letter(name: str) -> str:
    case = "CAPITAL" if name.istitle() else "SMALL"
    return unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")


_SPELLINGS = str.maketrans(
    {symbol: "\\" + symbol for symbol in "#$%&_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[*"}  # or an argument of the line break before it
    | {symbol: symbol + "{}" for symbol in "-`"}  # or part of a ligature
    | {_greek_letter(name): f"$\\{name}$" for name in _GREEK.split()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "≤": r"$\le$",
        "≥": r"$\ge$",
    }
)


def _text(text: object) -> str:
    return " ".join(printable(str(text)).split()).translate(_SPELLINGS)


def _name(name: object, width: int = 28, align: str = "l") -> str:
    """On as many lines as it needs."""
    lines = [_text(line) for line in textwrap.wrap(str(name), width)]
    if len(lines) <= 1:
        return "".join(lines)
    top = "t" if align == "l" else "b"
    return rf"\begin{{tabular}}[{top}]{{@{{}}{align}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _number(text: str) -> str:
    """With a true minus sign, and a power of ten in place of an exponent."""
    if text in ("nan", "failed"):
        return "--" if text == "nan" else text
    text = re.sub(r"e\+?(-?)0*(\d+)", r"$\\cdot$10$^{\1\2}$", text.replace("inf", r"$\infty$"))
    return re.sub("^-", "$-$", text)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _tabular(columns: str, head: Sequence[str], *blocks: Sequence[str]) -> str:
    body = [line for block in blocks if block for line in (r"\midrule", *block)]
    lines = rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *head, *body, r"\bottomrule"
    return "\n".join([*lines, r"\end{tabular}"])


def _fitted(tabular: str) -> str:
    """Shrunk only if it is wider than the text."""
    width = r"\ifdim\width>\linewidth\linewidth\else\width\fi"
    return f"\\noindent\\resizebox{{{width}}}{{!}}{{%\n{tabular}}}\n\\par\\medskip\n"


def _pages(rows: Sequence[str]) -> Iterator[list[str]]:
    page: list[str] = []
    lines = 0
    for row in rows:
        height = max(1 + cell.count(r"\\") for cell in row.removesuffix(r"\\").split(" & "))
        if page and lines + height > _LINES_DOWN:
            yield page
            page, lines = [], 0
        page.append(row)
        lines += height
    yield page


def _tabulars(frame: pd.DataFrame, names: int, is_paged: bool = True) -> list[str]:
    """For a frame with some columns of names, and then numbers."""
    rows = [
        _row([*map(_name, row[:names]), *(_number(description.rounded(x)) for x in row[names:])])
        for row in frame.itertuples(index=False)
    ]
    head = _row([_name(heading, 10, "r") for heading in frame.columns])
    columns = ("l" * names).ljust(frame.shape[1], "r")
    return [_tabular(columns, [head], page) for page in (_pages(rows) if is_paged else [rows])]


def summary(table: pd.DataFrame) -> str:
    """One tabular, which needs only booktabs, under the setup as comments."""
    facts = description.setup(table).items()
    comments = "".join(f"% {heading}: {_text(text)}\n" for heading, text in facts)
    return comments + _tabulars(description.readable_summary(table), 1, is_paged=False)[0] + "%\n"


def _problems(table: pd.DataFrame, tests: Significance) -> Iterator[str]:
    """A tabular for every few solvers and every page of problems, the last with the tests."""
    cells, references = by_problem(table), description.references(table)
    ranking = list(dict.fromkeys([*tests.mean_ranks.index, *table["solver"]]))
    for first in range(0, len(ranking), _SOLVERS_ACROSS):
        solvers = ranking[first : first + _SOLVERS_ACROSS]
        head = [
            _row(["", "", "", *(_across(_name(solver, 14, "c")) for solver in solvers)]),
            "".join(rf"\cmidrule(lr){{{4 + 2 * x}-{5 + 2 * x}}}" for x in range(len(solvers))),
            _row(["Problem", *references.columns, *["Gap", "Hits"] * len(solvers)]),
        ]
        rows = [
            _row(
                [
                    _name(problem),
                    *(_number(f"{value:.8g}") for value in values),
                    *(_gap_and_hits(cells, (problem, solver)) for solver in solvers),
                ]
            )
            for problem, *values in references.itertuples()
        ]
        *pages, last = _pages(rows)
        columns = "lrr" + "rr" * len(solvers)
        yield from (_tabular(columns, head, page) for page in pages)
        yield _tabular(columns, head, last, list(_test_rows(tests, solvers)))


def _across(content: str) -> str:
    return rf"\multicolumn{{2}}{{c}}{{{content}}}"


def _gap_and_hits(cells: pd.DataFrame, key: tuple[Any, Any]) -> str:
    if key not in cells.index:
        return "-- & --"
    cell: Any = cells.loc[key]
    gap, marks = description.marked_gap(cell)
    gap = rf"\textbf{{{_number(gap)}}}" if cell["is_best"] else _number(gap)
    marks = marks and r"\rlap{$^{" + marks.replace("†", r"\dagger") + "}$}"
    return f"{gap}{marks} & {cell['hits']}"


def _test_rows(tests: Significance, solvers: list[str]) -> Iterator[str]:
    if len(tests.mean_ranks) < 2:
        return
    pairs, best = description.readable_pairs(tests), tests.mean_ranks.index[0]
    against = pairs[pairs["Solver"] == best].set_index("Against")
    for heading, values in (
        ("Mean rank", tests.mean_ranks),
        ("Holm's p against the best rank", against["Holm's p"]),
        ("A12 of the best rank against it", against["A12"]),
    ):
        numbers = (_across(_number(description.rounded(x))) for x in values.reindex(solvers))
        yield _row([rf"\multicolumn{{3}}{{l}}{{{heading}}}", *numbers])


def _setup(table: pd.DataFrame) -> str:
    solvers = table[["solver", "parameters"]].drop_duplicates().itertuples(index=False)
    lines = [
        rf"\noindent\textbf{{{_text(heading)}:}} {_text(text)}\par"
        for heading, text in (*description.setup(table).items(), *solvers)
    ]
    return "\n".join([r"{\raggedright", *lines, "}\n"])


def parts(table: pd.DataFrame, figures: Sequence[str], prefix: str) -> dict[str, str]:
    """Files by name: four to `\\input`, and a document that shows them and the figures."""
    tests = significance(table)
    shown = (
        rf"\noindent\includegraphics[width=\linewidth]{{{name}}}\par\bigskip" for name in figures
    )
    document = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{lmodern,booktabs,graphicx}",
        r"\begin{document}",
        rf"\section*{{Solver comparison}}\input{{{prefix}setup}}",
        rf"\subsection*{{Summary}}{_text(description.SUMMARY_NOTE)}\par\medskip",
        _fitted(rf"\input{{{prefix}summary}}\unskip"),
        rf"\subsection*{{By problem}}{_text(description.PROBLEMS_NOTE)}\par\medskip",
        rf"\input{{{prefix}problems}}",
        rf"\subsection*{{Tests}}{_text(description.tests_note(tests))}\par\medskip",
        rf"\input{{{prefix}tests}}",
        r"\subsection*{Figures}",
        *shown,
        "\\end{document}\n",
    ]
    texts = {
        "setup": _setup(table),
        "summary": summary(table),
        "problems": "".join(map(_fitted, _problems(table, tests))),
        "tests": "".join(map(_fitted, _tabulars(description.readable_pairs(tests), 2))),
        "report": "\n".join(document),
    }
    return {f"{prefix}{name}.tex": text for name, text in texts.items()}

"""The LaTeX template, and the filters with which it spells text and numbers."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..terminal import printable
from .description import ReportContent, ReportSection

_NAME_WIDTH = 28  # characters on a line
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


class _Latex(str):
    """Source that is ready to typeset. The template escapes every other value."""


def _escaped(value: object) -> _Latex:
    if isinstance(value, _Latex):
        return value
    return _Latex(" ".join(printable(str(value)).split()).translate(_SPELLINGS))


def _name(name: object, width: int = _NAME_WIDTH, align: str = "l") -> _Latex:
    """On as many lines as it needs."""
    lines = [_escaped(line) for line in textwrap.wrap(str(name), width)]
    text, top = r"\\".join(lines), "t" if align == "l" else "b"
    stacked = rf"\begin{{tabular}}[{top}]{{@{{}}{align}@{{}}}}{text}\end{{tabular}}"
    return _Latex(stacked if len(lines) > 1 else text)


def _number(text: str) -> _Latex:
    """With a true minus sign, and a power of ten in place of an exponent. A dash if it is empty."""
    text = re.sub(r"e\+?(-?)0*(\d+)", r"$\\cdot$10$^{\1\2}$", text.replace("inf", r"$\infty$"))
    return _Latex(re.sub("^-", "$-$", text) or "--")


def _cells(cells: Iterable[object]) -> _Latex:
    return _Latex(" & ".join(map(_escaped, cells)))


def _pages(section: ReportSection) -> Iterator[list[list[str]]]:
    page: list[list[str]] = []
    lines = 0
    for row in section.rows:
        height = max(len(textwrap.wrap(name, _NAME_WIDTH)) or 1 for name in row[: section.names])
        if page and lines + height > _LINES_DOWN:
            yield page
            page, lines = [], 0
        page.append(row)
        lines += height
    yield page


# Jinja's usual delimiters are made of braces, which LaTeX is full of.
_TEMPLATES = Environment(
    block_start_string="<%",
    block_end_string="%>",
    variable_start_string="<<",
    variable_end_string=">>",
    comment_start_string="<#",
    comment_end_string="#>",
    loader=PackageLoader("mdp.comparison"),
    undefined=StrictUndefined,
    finalize=_escaped,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(latex=_Latex, name=_name, number=_number, cells=_cells, pages=_pages)


def latex_file(name: str, content: ReportContent, prefix: str) -> str:
    """The text of the file that the template has a macro of this name for."""
    template = _TEMPLATES.get_template("report.tex.jinja")
    macros = template.make_module({"content": content, "prefix": prefix})
    return str(getattr(macros, name)())

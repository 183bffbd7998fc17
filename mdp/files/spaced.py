"""Points with spaces between their columns, as NumPy, R, scanners and GloVe write them."""

import re
from statistics import mode

from ..tables.numbers import is_number
from .lines import all_lines, first_lines

_CELL = re.compile(r'"((?:[^"]|"")*)"(?![^ \t])|([^ \t]+)')
_DECIMAL_COMMAS = re.compile(r"-?\d+(,\d+)?( +-?\d+(,\d+)?)+")
_HAS_OTHER_LAYOUT = re.compile(r"[\t;,|]|[\])}]$")  # separators, or a printed vector


def is_spaced(text: str, name: str) -> bool:
    """Whether most of the first lines have a number, and only spaces between their cells."""
    lines = [line for line in first_lines(text) if not line.startswith("#")]
    spaced = [line for line in lines if _has_spaced_numbers(line)]
    if not spaced or 2 * len(spaced) < len(lines):
        return False
    if " " not in lines[0] and not is_number(lines[0]):  # one word heads a single column
        return False
    if not all(map(is_number, spaced)):
        return True
    # Each line could also be one number with grouped thousands.
    if len({len(line.split()) for line in lines}) > 1:
        return False
    if is_number(lines[0]):
        raise ValueError(
            f"{name}: {lines[0]!r} could be one number or several; give --spaces or --no-spaces"
        )
    return True


def _has_spaced_numbers(line: str) -> bool:
    first, _, rest = line.partition(" ")
    if _DECIMAL_COMMAS.fullmatch(line):
        return True
    if "\t" in line and "." in line.split()[0] and _is_all_numbers(line):  # tabs among the spaces
        return not all(is_number(cell.strip()) for cell in line.split("\t") if cell.strip())
    # In GloVe's files, the word that starts a line may itself be a comma or a semicolon.
    if not rest or _HAS_OTHER_LAYOUT.search(rest if first in ",;" else line):
        return False
    return any(map(is_number, line.split()))


def with_tabs(text: str) -> str:
    """The same lines as tab-separated text, in which comments are blank."""
    lines = all_lines(text.rstrip())
    widths = [len(_cells(line)) for line in first_lines(text) if not line.startswith("#")]
    width, is_above_rows = mode(widths[::-1] or [1]), True
    sizes = [str(len(lines) - 1)], [str(len(lines) - 1), str(width - 1)]
    if lines[0].split() in sizes and len(lines) > 1 and not lines[1].split(" ")[0].isdecimal():
        lines[0] = ""  # a cloud may start with its number of points, and word2vec with its shape
    for number, line in enumerate(lines):
        cells = _cells(line)
        if line.startswith("#") and not (len(cells) == width and all(map(is_number, cells[1:]))):
            names, below = _cells(line.lstrip("# ")), "".join(lines[number + 1 : number + 2])
            is_header = is_above_rows and len(names) == width and _is_all_numbers(below)
            cells = names if is_header else []  # NumPy writes its header as a comment
        is_above_rows = is_above_rows and not cells
        lines[number] = "\t".join(cells)
    return "\n".join(lines)


def _is_all_numbers(line: str) -> bool:
    return bool(line) and all(map(is_number, line.split()))


def _cells(line: str) -> list[str]:
    """Split a line at spaces, and quote the cells for TSV. An unpaired quotation mark is text."""
    if line.isascii() and '"' not in line:
        return line.split()
    return [
        '"{}"'.format(bare.replace('"', '""') or quoted) if bare[:1] in '"' else bare
        for quoted, bare in _CELL.findall(line)
    ]

"""How labels are written: several in one text, in any letter case, or as a word for none."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

# As `label_key` spells them. For a quota, "NA" can be a region and "unknown" a brand.
NO_LABEL = frozenset({"", "nan", "<na>", "null", "n/a", "#n/a", "\\n"})
NO_CATEGORY = NO_LABEL | {"na", "none", "-", "unknown", "(no genres listed)"}

_COLLECTIONS = {set, frozenset, list, tuple}
_PRINTED = re.compile(r"\[(.*)\]|\{(.*)\}|c?\((['\"].*)\)|set\(\)", re.DOTALL)
_QUOTED = r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\""""
_NAME_KEYS = "name", "label", "description", "title"


@lru_cache(4096, typed=True)
def label_key(label: Any) -> str:
    """The same for all spellings of one label, such as "Nike" and "NIKE", or 7 and 7.0."""
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    text = "" if label is None else str(_decoded(label))
    return unicodedata.normalize("NFKC", text).strip().casefold()


def labels_of_each(entries: list[Any], separator: str | None) -> list[Any]:
    """A collection of labels for each entry. Without a separator, text must not be in doubt."""
    kinds = set(map(type, entries))
    if kinds <= _COLLECTIONS:
        return entries
    if bytes in kinds or np.bytes_ in kinds:
        return labels_of_each(list(map(_decoded, entries)), separator)
    if separator == "":
        raise ValueError("category_separator is empty")
    if separator is None:
        _refuse_doubtful(entries if kinds == {str} else [x for x in entries if isinstance(x, str)])
    split = _split if kinds == {str} else _labels
    return [split(entry, separator or "|") for entry in entries]


def name_in(label: Any) -> Any:
    """The label itself, or the name in a record such as {"id": 5, "name": "Drama"}."""
    if not isinstance(label, Mapping):
        return label
    for key in _NAME_KEYS:
        if key in label:
            return label[key]
    raise ValueError(f"the category {label!r} has none of the keys {', '.join(_NAME_KEYS)}")


def _decoded(label: Any) -> Any:
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else label


def _refuse_doubtful(texts: list[str]) -> None:
    whole = "".join(texts)
    if "|" in whole or not ("," in whole or ";" in whole):
        return
    for text in texts:
        if ("," in text or ";" in text) and not _PRINTED.fullmatch(text.strip()):
            raise ValueError(
                f"{text!r} could be one category or several; name the separator with"
                " category_separator= or --category-separator ('|' keeps it whole)"
            )


def _labels(entry: Any, separator: str) -> Iterable[Hashable]:
    if isinstance(entry, str):
        return _split(entry, separator)
    if hasattr(entry, "tolist"):
        entry = entry.tolist()
    if isinstance(entry, Mapping) and not set(entry).isdisjoint(_NAME_KEYS):
        return [name_in(entry)]
    if isinstance(entry, Mapping):  # flags or weights by label
        return [label for label, flag in entry.items() if flag]
    return list(entry) if isinstance(entry, Iterable) else [entry]


@lru_cache(4096)
def _split(text: str, separator: str) -> tuple[str, ...]:
    printed = _PRINTED.fullmatch(text.strip())
    if printed and f"]{separator}" not in text:
        return tuple(_members("".join(printed.groups("")), separator))
    return tuple(label.strip() for label in text.split(separator))


def _members(inside: str, separator: str) -> list[str]:
    """From what is between the brackets, as Python, NumPy, JSON, R or a database prints a list."""
    if re.match(rf"\s*\{{?\s*(?:{_QUOTED})\s*:", inside):
        for key in _NAME_KEYS:
            if names := re.findall(rf"""['"]{key}['"]\s*:\s*(?:{_QUOTED})""", inside):
                return ["".join(name) for name in names]
        raise ValueError(f"the categories {inside!r} have none of the keys {', '.join(_NAME_KEYS)}")
    if re.fullmatch(r"[\d\s]*", inside):
        return inside.split()
    inside = re.sub(rf"np\.\w+\((\d+|{_QUOTED})\)", r"\1", inside)
    unquoted = rf"([^,\s{re.escape(separator)}][^,{re.escape(separator)}]*)"
    return ["".join(parts).strip() for parts in re.findall(f"{_QUOTED}|{unquoted}", inside)]

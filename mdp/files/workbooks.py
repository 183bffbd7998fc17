"""The sheet of a workbook that holds the table, as text."""

import csv
import io
import re
import zipfile
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np
import python_calamine as calamine

from .delimited import Rating, sniff

_LEAST_ROUNDED = 1e15  # a spreadsheet keeps 15 digits


def read_sheet(data: bytes, name: str, rating: Rating) -> tuple[str, str]:
    """The only visible sheet with cells, or the only one with the best header.

    Returns:
        The file's name with the sheet's, and the cells as tab-separated text.
    """
    sheets = {sheet: _as_text(rows) for sheet, rows in _visible_sheets(data, name).items() if rows}
    if not sheets:
        raise ValueError(f"{name} is empty, apart from any hidden sheets")
    ratings = {sheet: sniff(text, rating).rating for sheet, text in sheets.items()}
    best = [sheet for sheet in sheets if ratings[sheet] == max(ratings.values())]
    if len(best) > 1:
        raise ValueError(f"{name} has several sheets that could be meant, {best}; save one alone")
    name = f"{name} (sheet {best[0]!r})"
    if cell := _formula_without_value(data, best[0]):
        raise ValueError(
            f"{name}: the formula in {cell} has no stored value; recalculate and save the workbook"
            " in a spreadsheet program, or write values instead"
        )
    return name, sheets[best[0]]


def _visible_sheets(data: bytes, name: str) -> dict[str, list[list[Any]]]:
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            sheet.name: _rows(workbook, sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
        }
    except calamine.CalamineError as error:
        raise ValueError(f"{name} is not a workbook that can be read: {error}") from None


def _rows(workbook: calamine.CalamineWorkbook, name: str) -> list[list[Any]]:
    """A merged cell fills its range, but not in a row with nothing else, such as a title's."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # in an ods file
        sheet, ranges = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    stored = sheet.to_python(skip_empty_area=False)
    rows = list(map(list, stored))
    for (top, left), (bottom, right) in ranges:
        for row in range(top, min(bottom + 1, len(rows))):
            if any(cell != "" for cell in stored[row][:left] + stored[row][right + 1 :]):
                for column in range(left, min(right + 1, len(rows[row]))):
                    rows[row][column] = stored[top][left]
    return rows


def _as_text(rows: list[list[Any]]) -> str:
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(map(_spelt, row) for row in rows)
    return text.getvalue()


def _spelt(cell: Any) -> Any:
    """A sheet stores every number as a float. An exponent marks one that may have lost digits."""
    if type(cell) not in (int, float):
        return cell
    if abs(cell) >= _LEAST_ROUNDED:
        return np.format_float_scientific(cell, trim="0")
    return int(cell) if cell % 1 == 0 else cell


def _formula_without_value(data: bytes, sheet: str) -> str | None:
    """The address of a formula that was never calculated: its writer stored nothing, or zeros."""
    with suppress(zipfile.BadZipFile, KeyError, ElementTree.ParseError):  # it is not an xlsx file
        archive = zipfile.ZipFile(io.BytesIO(data))
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        content = archive.read(_part_of(sheet, workbook, archive))
        if not re.search(rb"[<:]f[ />]", content):
            return None
        formulas = ElementTree.fromstring(content).findall(".//{*}c[{*}f]")
        values = {cell.get("r", "a cell"): cell.findtext("{*}v") for cell in formulas}
        is_uncalculated = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        if is_uncalculated and set(values.values()) == {"0"}:
            return next(iter(values))
        for cell in formulas:
            value = cell.findtext("{*}v")
            if value is None or (not value and cell.get("t") != "str"):  # text may be empty
                return cell.get("r", "a cell")
    return None


def _part_of(sheet: str, workbook: ElementTree.Element, archive: zipfile.ZipFile) -> str:
    """The name of the file in the archive that holds a sheet."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    parts = {
        entry.get("name"): targets[value]
        for entry in workbook.iterfind(".//{*}sheet")
        for key, value in entry.items()
        if key.endswith("}id")
    }
    return parts[sheet][1:] if parts[sheet].startswith("/") else f"xl/{parts[sheet]}"

"""What a sheet shows is what is read."""

import zipfile

import openpyxl
import pytest

HEADER = ["id", "score", "brand"]


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_merged_cell_fills_its_range_but_a_title_stays_one(cli, folder):
    book = workbook(["Shoes"], HEADER, ["a", 3, "Acme"], ["b", 2], ["c", 1, "Zed"])
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("C3:C4")
    book.save("t.xlsx")
    out = cli("rerank", "t.xlsx", "-k", 2, "--at-most", "brand=1", "--diversity", 0)[1]
    assert [line[0] for line in out.splitlines()[1:]] == ["a", "c"]
    assert "a, c" in cli("solve", "t.xlsx", "-k", 2, "--ignore", "brand")[1]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_the_visible_sheet_is_read_and_named(cli, folder, state):
    book = workbook(["user", "id", "score", "genre"], ["u", "old", "=1+1", "x"])
    book.active.sheet_state = state
    book.active = shown = book.create_sheet("Now")
    shown.append(["id", "score", "genre"])
    shown.append(["new", 1, "x"])
    book.save("t.xlsx")
    _, out, messages = cli("rerank", "t.xlsx", "-k", 1, with_notices=True)
    assert out.splitlines()[1].startswith("new,")
    assert messages[0].startswith("mdp: read t.xlsx (sheet 'Now')")


@pytest.mark.parametrize(
    ("stored", "is_read"), [(b"<v/>", False), (b"<v>0</v>", False), (b"<v>9</v>", True)]
)
def test_a_formula_needs_its_value(cli, folder, stored, is_read):
    workbook(["id", "score", "genre"], ["a", 3, "x"], ["b", "=B2*3", "y"]).save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as old, zipfile.ZipFile("t.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v />", b"<v/>").replace(b"<v></v>", b"<v/>")
            new.writestr(name, content.replace(b"<v/>", stored))
    _, out, messages = cli("rerank", "t.xlsx", "-k", 1)
    assert "b,1,9" in out if is_read else "formula in B3 has no stored value" in messages[0]


@pytest.mark.parametrize("verb", ["rerank", "solve"])
def test_long_ids_must_be_text(cli, folder, verb):
    ids = [1234567890123456789, 2234567890123456789, 3234567890123456789]
    for name, kind in ("numbers.xlsx", int), ("texts.xlsx", str):
        rows = [[kind(x), x % 7, f"g{x}"] for x in ids]
        workbook(["id", "score", "genre"], *rows).save(name)
    assert "over 15 digits" in cli(verb, "numbers.xlsx", "-k", 3)[2][0]
    assert str(ids[0]) in cli(verb, "texts.xlsx", "-k", 3)[1]


def test_an_ods_file_is_read_though_its_merged_cells_are_unknown(cli, folder):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>"
        for row in (["id", "score", "genre"], ["a", 1, "x"], ["b", 2, "y"])
    )
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="One">{rows}</table:table>')
    assert cli("rerank", "t.ods", "-k", 1)[1].splitlines()[1].startswith("b,")

"""Tables of points and of distances, for `mdp solve`."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.spatial.distance import pdist, squareform

import mdp

TREES = squareform([1.02, 9.06, 8.06, 5.59, 8.04, 7.43, 4.61, 7.81, 4.27, 4.61])


@pytest.fixture
def solve(cli, folder):
    def run(name, *options, k=2):
        code, out, messages = cli("solve", name, "-k", k, "--json", *options)
        return messages[0] if code else json.loads(out)

    return run


def test_a_header_of_numbers_is_no_point(solve):
    assert solve("numeric-header.csv")["ids"] == ["s1", "s4"]
    assert solve("default-header.csv")["problem"] == "MaxSum(n=3, k=2)"


@pytest.mark.parametrize(
    "name", ["matrix-numeric-header.csv", "pair-list.csv", "lower-triangle.phy"]
)
def test_distances_in_other_layouts(solve, name):
    report = solve(name, k=3)
    assert (report["problem"], report["value"]) == ("MaxSum(n=5, k=3)", pytest.approx(24.93))


def test_more_layouts_of_the_same_distances(solve, folder):
    names, below = list("abcde"), np.tril_indices(5, -1)
    matrix = pd.DataFrame(TREES, names, names)
    matrix.where(np.tri(5, dtype=bool)).to_csv("lower.csv")
    matrix.where(~np.tri(5, dtype=bool)).to_csv("upper.csv")
    pd.DataFrame(TREES, range(11, 16), range(11, 16)).to_csv("numbered.csv")
    folder("square.phy", "5\n" + matrix.to_csv(sep=" ", header=False))
    np.save("rdkit.npy", TREES[below])
    np.savetxt("pairs.csv", np.column_stack([*below, TREES[below]]), "%g", ",")
    for arguments in (
        *(["lower.csv"], ["upper.csv"], ["numbered.csv"], ["square.phy"]),
        *(["rdkit.npy", "--lower-triangle"], ["pairs.csv", "--pairs"]),
    ):
        assert solve(*arguments, k=3)["value"] == pytest.approx(24.93), arguments
    assert "--lower-triangle" in solve("rdkit.npy")
    assert "--pairs or --metric" in solve("pairs.csv")


@pytest.mark.parametrize("name", ["id-column.csv", "index-column.csv", "row-names.tsv"])
def test_an_id_is_no_coordinate(solve, name):
    report = solve(name)
    assert (sorted(report["selected"]), round(report["value"], 4)) == ([0, 1], 0.9055)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("matrix-with-total.csv", "distance matrix of 5 items with a further row"),
        ("empty-cell.csv", "column 'column 1', line 1: '' is not a number"),
        ("embedding-and-year.csv", "name the columns to use with --coordinates"),
        ("units.csv", "column 'price', line 2: '$10' is not a number"),
    ],
)
def test_samples_that_are_refused(solve, name, message):
    assert message in solve(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("400,500,600\n.1,.2,.3\n.2,.5,.1\n.7,.7,.1\n.9,.1,.1\n", "--header or --no-header"),
        ("oops,2.5,1.5,4\n1,2,3,4\n3,1,2,2\n", "--header or --no-header"),
        ("id,x\na,1.5\nb,2\nc,4\nTotal,7.5\n", "sums up the others"),
        ("x\n0,5\n1,5\n2,25\n", "decimal commas"),
        ("1.5,2\n1,2,3\n4,5,6\n7,8,8\n0,1,2\n", "line 1: 2 cells"),
        ("code,x\n11,0.5\n25,0.1\n31,0.7\n99,0.2\n", "could be ids or a coordinate"),
        ("a,b,distance\np,q,1\nq,r,2\nr,s,3\ns,p,4\n", "the pair 'p' and 'r' has no distance"),
        ("a,b,similarity\np,q,1\nq,r,2\nr,p,3\n", "two ids and a distance"),
    ],
)
def test_what_a_file_does_not_settle_is_refused(solve, folder, text, message):
    assert message in solve(folder("t.csv", text))


def test_rows_longer_than_the_part_that_is_sniffed(solve, monkeypatch):
    monkeypatch.setattr("mdp.files.delimited._HEAD_CHARACTERS", 1000)
    np.savetxt("wide.csv", points := np.random.default_rng(0).normal(size=(4, 30)), delimiter=",")
    assert solve("wide.csv")["value"] == pytest.approx(pdist(points).max())


def test_options_settle_it(solve, folder):
    assert solve("embedding-and-year.csv", "--coordinates", "embedding")["value"] == 2
    assert solve("units.csv", "--ignore", "price")["value"] == pytest.approx(0.3)
    folder("t.csv", "400,500\n0.5,0.5\n3.5,4.5\n1.5,1.5\n")
    assert solve("t.csv", "--header")["value"] == 5
    assert solve("t.csv", "--no-header")["problem"] == "MaxSum(n=4, k=2)"


@pytest.mark.usefixtures("interpreted")
def test_truth_values_and_bit_strings_are_coordinates(solve):
    farthest = pdist(pd.read_csv("booleans.csv").astype(float)).max()
    assert solve("booleans.csv")["value"] == pytest.approx(farthest)
    report = solve("bit-strings.csv", "--metric", "jaccard", "--objective", "max-min")
    assert (report["value"], "m3" in report["ids"]) == (1, True)


@pytest.mark.parametrize("name", ["cosine.npy", "cosine.csv"])
def test_rounding_on_the_diagonal_leaves_a_matrix(solve, name):
    points = np.random.default_rng(0).normal(size=(6, 40)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    matrix = 1 - points @ points.T
    matrix[0, 0], matrix[0, 1] = 1e-7, matrix[0, 1] + 1e-7
    np.save("cosine.npy", matrix)
    np.savetxt("cosine.csv", matrix, delimiter=",")
    assert solve(name)["value"] == pytest.approx(matrix.max())


def test_the_command_says_what_it_read(cli, folder):
    folder("t.csv", "name,town,x,y\na,Rome,0.5,1\nb,Oslo,2,3\nc,Bern,2,4\n")
    assert cli("solve", "t.csv", "-k", 2, with_notices=True)[2] == [
        "mdp: read t.csv: 3 rows, id=name, coordinates=x+y, unused=town"
    ]
    assert cli("solve", "t.csv", "-k", 2, "--quiet", with_notices=True)[2] == []


def test_triangles_and_pairs_in_python():
    assert (mdp.from_lower_triangle([row[:at] for at, row in enumerate(TREES)]) == TREES).all()
    rows, columns = np.indices(TREES.shape).reshape(2, -1)
    pairs = pa.table({"distance": TREES.ravel(), "from": rows, "to": columns})
    assert (mdp.from_pairs(pairs).to_numpy() == TREES).all()
    with pytest.raises(ValueError, match="the pair 0 and 1 has two distances"):
        mdp.from_pairs(pd.DataFrame({"a": 0, "b": 1, "d": [1, 2]}))


CLOUD = np.array([[90.5, 0.5, 0.5], *([x + 0.5, 0.5, 0.5] for x in range(5))])


@pytest.mark.parametrize("name", ["t.csv", "t.txt", "t.xyz", "t.txt.gz", "t", "-"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"header": "x y z"},
        {"header": "Scan 7, 2024\nin metres", "footer": "end"},
        {"fmt": "%9.2f"},
    ],
)
def test_what_savetxt_writes(solve, monkeypatch, name, options):
    np.savetxt(name, CLOUD, **options)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
    report = solve(name)
    assert (report["problem"], report["value"]) == ("MaxSum(n=6, k=2)", 90)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("0 0\n3 4\n1 1\n", None),
        ("0,0 0,5\n3,0 4,5\n1,5 1,5\n", None),
        ("x y\n100 200\n103 204\n101 201\n", None),
        ('"x" "y"\n"New York" 0 0\n"b" 3 4\n"c" 1 1\n', ["New York", "b"]),
        ('the 1 1\n, 1 2\n" 0 0\n2008 3 4\n# 2 2\n( 2 1\nof 1 0\n', ['"', "2008"]),
        ("3 2\na 0 0\nb 3 4\nc 1 1\n", ["a", "b"]),
        ("3\n0.5 0\n3.5 4\n1.5 1\n", None),
        ("0.5\t0 7\n3.5\t4 7\n1.5\t1 7\n2.5\t2 7\n", None),
    ],
    ids=["whole", "decimal-commas", "header", "r", "glove", "word2vec", "counted", "some-tabs"],
)
def test_other_text_with_spaces(solve, folder, text, ids):
    report = solve(folder("t.txt", text))
    assert (report["value"], report["ids"] and sorted(report["ids"])) == (5, ids)


def test_spaces_may_group_thousands(solve, folder):
    assert solve("cloud-with-spaces.csv")["value"] == 90
    assert solve(folder("t.csv", "x\n1 200\n4 204\n2 201\n"))["value"] == 3004
    assert "--spaces or --no-spaces" in solve(folder("t.csv", "1 200\n4 204\n2 201\n"))
    assert [solve("t.csv", x)["value"] for x in ("--spaces", "--no-spaces")] == [5, 3004]


def test_a_damaged_instance_is_not_taken_for_a_table(solve, folder):
    assert "2 of 3 pairs" in solve(folder("t.txt", "3 2\n0 1 1\n0 2 1\n"))
    np.savetxt("t.txt", TREES[:2])
    assert "2 of 5 rows" in solve("t.txt")


def test_a_table_of_any_name(solve):
    report = solve("occurrence.txt")  # 1.5° by 0.5° at the equator, where a degree is 111.2 km
    assert (sorted(report["ids"]), round(report["value"])) == (["902", "903"], 176)


def test_stray_quotes_swallow_no_rows(solve, folder):
    report = solve("stray-quotes.tsv", k=4)
    assert sorted(report["ids"]) == ["s1", "s2", "s3", "s4"]
    text = 'id\tx\tnote\n"a\t1\t"b"\nc\t2\t"d\ne\t3\tf"\n'
    assert sorted(solve(folder("t.tsv", text), k=3)["ids"]) == ['"a', "c", "e"]
    assert "line 3: a quotation mark" in solve(folder("t.csv", text.replace("\t", ",")))
    prose = 'x,note\n1.5,"one\ntwo, three"\n4,five\n2,six\n'
    assert solve(folder("t.csv", prose))["problem"] == "MaxSum(n=3, k=2)"


@pytest.mark.parametrize(
    "form", ["%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%m/%d/%y", "%d%b%Y", "%a, %d %b %Y %H:%M"]
)
def test_gower_takes_dates_in_any_spelling(solve, form):
    table = pd.read_csv("month-names.csv")
    table.assign(sown=pd.to_datetime(table["sown"]).dt.strftime(form)).to_csv("t.csv", index=False)
    report = solve("t.csv", "--metric", "gower")
    assert (sorted(report["ids"]), report["value"]) == (["v1", "v3"], pytest.approx(0.9))


@pytest.mark.parametrize("date", ["soon", "30 Mär 2024"])
def test_gower_drops_no_dates_in_silence(solve, folder, date):
    text = Path("month-names.csv").read_text().replace("30 Jun 2024", date)
    assert f"{date!r} is not a date" in solve(folder("t.csv", text), "--metric", "gower")


def test_ids_tell_the_rows_apart(solve, folder):
    assert solve("stores.csv", "--coordinates", "lat", "--coordinates", "lon")["ids"] is None
    folder("t.csv", "region_id,town,shop,x\n1,Rome,a,0.5\n1,Rome,b,2\n2,Oslo,c,1\n")
    assert sorted(solve("t.csv", "--coordinates", "x")["ids"]) == ["a", "b"]


@pytest.mark.parametrize("name", ["missing-places.csv", "na.csv", "t.parquet", "t.json"])
def test_incomplete_rows_are_skipped_on_request(solve, name):
    table = pd.read_csv("missing-places.csv")
    table.to_csv("na.csv", na_rep="NA", index=False)
    table.to_parquet("t.parquet")
    table.to_json("t.json", orient="records")
    assert "--skip-incomplete" in solve(name)
    for options in [], ["--metric", "gower"]:
        report = solve(name, "--skip-incomplete", *options)
        assert (sorted(report["ids"]), sorted(report["selected"])) == (["r1", "r3"], [0, 2])


def test_skipped_rows_keep_their_positions(solve, folder):
    folder("t.csv", "x,kind\n,a\n0.5,a\n9,a\n5,b\n")
    assert solve("t.csv", "--skip-incomplete", "--at-most", "kind=1")["value"] == 4.5
    np.save("t.npy", [[np.nan], [0.5], [9], [5]])
    assert "--skip-incomplete" in solve("t.npy")
    assert sorted(solve("t.npy", "--skip-incomplete", "--include", 3)["selected"]) == [1, 3]
    folder("t.csv", 'id,vector\na,\nb,"[0, 0]"\nc,"[3, 4]"\n')
    assert "--skip-incomplete" in solve("t.csv")
    assert solve("t.csv", "--skip-incomplete")["value"] == 5


@pytest.mark.parametrize("rows", ["a\nb 1\nc -1.000000 2", "a 0 1 -1\nb 1 0 2\nc -1 2 0"])
def test_phylips_infinite_distance_is_named(solve, folder, rows):
    assert "'a' and 'c' have the distance -1" in solve(folder("t.phy", f"3\n{rows}\n"))


def test_gower_refuses_a_row_of_totals(solve, folder):
    folder("t.csv", "id,x,kind\na,1.5,p\nb,2,p\nc,4,q\nTotal,7.5,\n")
    assert "sums up the others" in solve("t.csv", "--metric", "gower")


@pytest.mark.parametrize(
    "names",
    [
        ("stop_lat", "stop_lon"),
        ("Lat_DD", "Long_DD"),
        ("startLat", "startLng"),
        ("INTPTLAT", "INTPTLONG"),
        ("Latitude (N)", "Longitude (E)"),
    ],
)
def test_places_under_longer_names(solve, names):
    stops = pd.read_csv("stops.csv").set_axis(["stop_name", *names], axis=1)
    stops.to_csv("t.csv", index=False)
    assert round(solve("t.csv")["value"], 1) == 1037.1
    swapped = mdp.MaxSum.from_vectors(stops[list(names[::-1])], 2, "great-circle")
    assert round(swapped.value([0, 2]), 1) == 1037.1


def test_other_names_with_those_letters_are_no_places(solve, folder):
    assert solve(folder("t.csv", "latency,long_jump\n0.5,0\n3.5,4\n1,1\n"))["value"] == 5


def test_an_array_file_of_a_single_value_is_refused(cli, folder):
    np.save("one.npy", 1.0)
    assert "holds a single value" in cli("solve", "one.npy", "-k", 2)[2][0]

import gzip
import lzma
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mdp

POINTS = np.array([[0, 0], [3, 4], [6, 0], [0, 9], [1, 1.5]])
MATRIX = squareform(pdist(POINTS))


def lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def triples(base):
    return lines(
        (i + base, j + base, f"{MATRIX[i, j] * 1e6}E-6") for i, j in combinations(range(5), 2)
    )


LAYOUTS = {
    "n k": "5 3\n" + triples(0),
    "n k, 1-based": "5 3\n" + triples(1),
    "n": "5\n" + triples(0),
    "coordinates after": "5\n" + triples(0) + lines(POINTS),
    "points": "5\n2\n" + lines((i, *point) for i, point in enumerate(POINTS)),
    "sparse": "5 11\n1 1 50\n" + triples(1),
    "square": lines(MATRIX),
    "n, square": "5\n" + lines(MATRIX),
}


@pytest.fixture
def load(tmp_path):
    def run(text, name="instance.txt", encode=bytes, **options):
        (tmp_path / name).write_bytes(encode(text.encode()))
        return mdp.load_instance(tmp_path / name, **options)

    return run


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("newline", ["\n", " \r\n\r\n"])
def test_layouts(load, layout, newline):
    problem = load(LAYOUTS[layout].replace("\n", newline), k=3)
    assert problem.distances.dense() == pytest.approx(MATRIX)


def test_absent_sparse_entries_are_zero(load):
    assert load("4 2\n1 2 -7\n4 3 2\n", k=4).value(range(4)) == -5


@pytest.mark.parametrize(("name", "encode"), [("i.txt.gz", gzip.compress), ("i.xz", lzma.compress)])
def test_compressed_files(load, name, encode):
    problem = load(LAYOUTS["n k"], name, encode, objective="max-min")
    assert (type(problem), problem.k) == (mdp.MaxMin, 3)
    with pytest.raises(ValueError, match="cut short"):
        load(LAYOUTS["n k"], name, lambda data: encode(data)[:-20])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_missing_last_line_is_an_error(load, layout):
    with pytest.raises(ValueError, match=r"line \d+: "):
        load("".join(LAYOUTS[layout].splitlines(True)[:-1]), k=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\n0 1 1\n0 2 1\n", "line 3: the file ends after 2 of 3 pairs"),
        ("3 2\n0 1 1\n\n0 2\n1 2 1\n", "line 4: 2 numbers where 3"),
        ("3 2\n0 1 1\n0 3 1\n1 2 1\n", "line 3: items are numbered from 0 to 2"),
        ("3 2\n0 1 1\n0 2 1\n1 0 1\n", "line 4: this pair is also on line 2"),
        ("3 2\n0 1 1\n0 2 x\n1 2 1\n", "line 3: 'x' is not a number"),
        ("3 2\n0 1 1\n0 2 nan\n1 2 1\n", "line 3: 'nan' is not a number"),
        ("3 4\n0 1 1\n0 2 1\n1 2 1\n", "k=4 of only 3"),
        ("3\n0 1 1\n0 2 1\n1 2 1\n", "give k"),
        ("9000000 1\n1 2 1\n", "would need"),
        ("\n", "is empty"),
    ],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(ValueError, match=message):
        load(text)


@pytest.mark.parametrize("name", ["MDG-a_41", "MDG-c_0", "Geo_100_1", "gone/MDG-a_1_n500_m50.txt"])
def test_unknown_names(name):
    with pytest.raises(ValueError, match="neither a file nor a built-in instance"):
        mdp.load_instance(name)


@pytest.mark.parametrize("name", ["MDG-a_7", "mdg-b_20", "MDG-a_22_n2000_m200"])
def test_generated_instances_reach_their_published_values(name):
    problem = mdp.load_instance(name)
    known = mdp.best_known(problem)
    result = mdp.solve(problem, iterations=10**8, target=known.value - known.tolerance)
    assert result.value == pytest.approx(known.value, abs=0.02)
    assert mdp.best_known(mdp.load_instance(name, k=9)) is None


def test_generated_instances_equal_the_files(data):
    for row in pd.read_csv(data / "mdplib/generated_checksums.csv")[::9].itertuples():
        problem = mdp.load_instance(row.instance)
        distances = problem.distances.dense()
        assert row.instance.endswith(f"_n{problem.n}_m{problem.k}")
        assert (distances[0, 1], distances[-2, -1]) == pytest.approx((row.first, row.last))
        assert distances.sum() / 2 == pytest.approx(row.sum_over_pairs, abs=0.2)


@pytest.mark.slow
def test_max_min_proofs_equal_the_published_optima(data):
    paths = sorted((data / "mdplib").glob("*/*_100_*"))
    assert len(paths) == 20
    for problem in map(mdp.load_instance, paths):
        result, known = mdp.solve(problem, "exact"), mdp.best_known(problem)
        assert (result.optimal, result.value) == (True, pytest.approx(known.value, abs=0.005))

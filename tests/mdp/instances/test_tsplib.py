import json

import numpy as np
import pytest

import mdp

POINTS = """NAME : four
COMMENT : a comment: with NODE_COORD_SECTION in it
TYPE : TSP
DIMENSION: 4
EDGE_WEIGHT_TYPE : EUC_2D
FIXED_EDGES_SECTION
1 2
-1
NODE_COORD_SECTION
 1 0 0
 2 3.0e+00 4
 3 -1.5 0
 4 0 2
EOF
"""
MATRIX = [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    "text",
    [
        POINTS,
        POINTS.replace("\n", "\r\n"),
        POINTS.removesuffix("\nEOF\n"),
        "\ufeff\n" + POINTS.replace("\nNODE_COORD_SECTION", "\n\nDISPLAY_DATA_SECTION : "),
    ],
)
def test_coordinates_give_unrounded_distances(folder, text):
    problem = mdp.load_instance(folder("four.txt", text), 3)
    assert problem.value([0, 1, 3]) == pytest.approx(5 + 2 + np.sqrt(13))
    assert mdp.best_known(problem) is None


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "0 1 2 1\n0 3 2 3 0"),
        ("UPPER_ROW", "1 2\n3"),
        ("LOWER_ROW", "1\n2 3"),
        ("UPPER_DIAG_ROW", "0 1 2 0 3 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2\n3 0"),
    ],
)
def test_a_file_without_coordinates_gives_its_matrix(folder, layout, numbers):
    header = f"DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    text = f"{header}EDGE_WEIGHT_SECTION\n{numbers}"
    assert mdp.load_instance(folder("a.tsp", text), 2).distances.dense().tolist() == MATRIX
    with pytest.raises(ValueError, match=r"\d distances where \d are expected"):
        mdp.load_instance(folder("a.tsp", text[:-1]), 2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" 4 0 2\n", "", "line 12: the file ends after 3 of 4 points"),
        ("DIMENSION: 4", "DIMENSION: 3", "line 13: there are more than the 3 points"),
        ("DIMENSION: 4", "DIMENSION: many", "needs a line such as 'DIMENSION: 52'"),
        ("-1.5", "x", "line 12: 'x' is not a number"),
        ("-1.5", "", "line 12: 2 numbers where 3 are expected"),
        ("EUC_2D", "MAN_2D", "MAN_2D is not one of"),
        ("\nNODE_COORD", "\nTOUR", "has neither"),
        ("\n 1 0 0", "\nEOF\n 1 0 0", "NODE_COORD_SECTION is empty"),
    ],
)
def test_faults_are_named(folder, old, new, message):
    with pytest.raises(ValueError, match=message):
        mdp.load_instance(folder("four.tsp", POINTS.replace(old, new)), 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "k", "objective"),
    [
        ("tsplib/bays29.tsp.gz", 15, "max-sum"),
        ("tsplib/fl417.tsp.gz", 42, "max-sum"),
        ("tsplib/pr2392.tsp.gz", 240, "max-sum"),
        ("mdplib/GKD-c/GKD-c_2_n500_m50.txt", 100, "max-sum"),
        ("tsplib/pr2392.tsp.gz", 15, "max-min"),
        ("tsplib/pla85900.tsp.gz", 5, "max-min"),
    ],
)
def test_proofs_equal_the_published_optima(data, name, k, objective):
    problem = mdp.load_instance(data / name, k, objective)
    result, known = mdp.solve(problem, "exact"), mdp.best_known(problem)
    assert (result.optimal, known.proven) == (True, True)
    assert result.value == pytest.approx(known.value, abs=known.tolerance)


@pytest.mark.slow
def test_the_command_compares_with_the_published_value(data, cli):
    path = data / "tsplib/mu1979.tsp.gz"
    _, out, _ = cli("solve", path, "-k", 5, "--objective", "max-min", "--solver", "exact", "--json")
    report = json.loads(out)
    assert (report["best_known"], report["gap"], report["optimal"]) == (3845, 0, True)


def test_a_known_name_with_other_points_has_no_published_value(folder, cli):
    points = "".join(f"{i} {i} {i * i % 17}\n" for i in range(1, 53))
    folder("berlin52.tsp", f"DIMENSION: 52\nNODE_COORD_SECTION\n{points}")
    assert mdp.best_known(mdp.load_instance("berlin52.tsp", 26)) is None
    assert "best known" not in cli("solve", "berlin52.tsp", "-k", 26, "--iterations", 0)[1]


def test_the_true_files_keep_their_published_values(data):
    for name, k in ("berlin52", 26), ("gr96", 48), ("bays29", 15):
        assert mdp.best_known(mdp.load_instance(data / f"tsplib/{name}.tsp.gz", k)).proven
    for name in "Geo/Geo_100_1.txt", "Ran/Ran_100_1.txt", "MDG-a/MDG-a_1_n500_m50.txt":
        assert mdp.best_known(mdp.load_instance(data / "mdplib" / name))


def test_a_file_of_ones_own_has_the_distances_that_it_states(folder):
    places = "DIMENSION: 2\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0 179.30\n2 0 -179.30\n"
    one_degree = np.radians(6371.0088)
    assert mdp.load_instance(folder("a.tsp", places), 2).value([0, 1]) == pytest.approx(one_degree)
    drawn = places.replace("GEO", "EXPLICIT").replace("NODE_COORD", "DISPLAY_DATA")
    folder("a.tsp", drawn + "EDGE_WEIGHT_SECTION\n0 7\n7 0\n")
    assert mdp.load_instance("a.tsp", 2).value([0, 1]) == 7


def test_a_table_is_no_instance(folder):
    with pytest.raises(ValueError, match="if it is a table of points, use `mdp solve`"):
        mdp.load_instance("occurrence.txt", 2)

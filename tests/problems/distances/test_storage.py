"""Packed bits, sparse rows, places and mixed tables, against SciPy and published values."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import mdp
from cases import VECTOR_MEASURES
from mdp_problems.distances.bits import PackedBits

RNG = np.random.default_rng(0)
FLAGS = RNG.random((9, 75)) < 0.3
NUMBERS = FLAGS * RNG.normal(size=FLAGS.shape)
METRICS = ["euclidean", "manhattan", "cosine", "hamming", "jaccard"]
TEXTS = ["".join(map(str, row)) for row in FLAGS.astype(int)]
BITS = [
    FLAGS,
    FLAGS.astype(int),
    TEXTS,
    pd.Series(TEXTS),
    PackedBits(np.packbits(FLAGS, axis=1), 75),
]


def distances_of(vectors, metric, **options):
    return mdp.MaxSum.from_vectors(vectors, 2, metric, **options).distances.dense()


def scipys(vectors, metric):
    vectors = vectors != 0 if metric == "jaccard" else vectors.astype(float)
    return squareform(pdist(vectors, metric.replace("manhattan", "cityblock")))


@pytest.mark.usefixtures("interpreted")
class TestDistances:
    @pytest.mark.parametrize("metric", METRICS)
    @pytest.mark.parametrize("bits", BITS, ids=lambda bits: type(bits).__name__)
    def test_bits_in_every_form(self, bits, metric):
        assert distances_of(bits, metric) == pytest.approx(scipys(FLAGS, metric))
        assert mdp.MaxSum.from_vectors(bits, 2, metric).distances.metric.points.nbytes == 9 * 16

    @pytest.mark.parametrize("metric", METRICS)
    @pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.csc_array])
    def test_sparse_rows(self, kind, metric):
        assert distances_of(kind(NUMBERS), metric) == pytest.approx(scipys(NUMBERS, metric))

    @pytest.mark.filterwarnings("ignore:overflow")  # which only plain Python reports
    @pytest.mark.parametrize("scale", [1e-200, 1e200])
    def test_sparse_rows_of_any_scale(self, scale):
        rows = sparse.csr_array(NUMBERS * scale)
        assert distances_of(rows, "euclidean") / scale == pytest.approx(
            scipys(NUMBERS, "euclidean")
        )
        assert distances_of(rows, "cosine") == pytest.approx(scipys(NUMBERS, "cosine"))

    @pytest.mark.parametrize("measure", VECTOR_MEASURES)
    @pytest.mark.parametrize("given", [TEXTS, sparse.csr_array(FLAGS)], ids=["bits", "sparse"])
    def test_re_ranking_equals_that_of_dense_vectors(self, given, measure):
        found, dense = (
            mdp.diversify(-np.arange(9), 4, vectors=own, measure=measure, diversity=0.9)
            for own in (given, FLAGS.astype(float))
        )
        assert (found.selected.tolist(), found.value) == (
            dense.selected.tolist(),
            pytest.approx(dense.value),
        )

    @pytest.mark.parametrize("given", [TEXTS, sparse.csr_array(FLAGS)], ids=["bits", "sparse"])
    def test_a_plug_in_measure_sees_dense_rows(self, given):
        vectors = mdp.Reranking(range(9), 2, vectors=given).objective.catalogue.vectors
        assert (vectors[[4, 1]] == FLAGS[[4, 1]]).all()
        assert vectors[3].tolist() == FLAGS[3].tolist()

    def test_great_circles_cross_the_date_line(self):
        # Nashville to Los Angeles is 2,886.44 km on a sphere of radius 6,371 km (Rosetta Code).
        airports = [[36.12, -86.67], [33.94, -118.40]]
        assert distances_of(airports, "great-circle")[0, 1] == pytest.approx(2886.44, abs=0.01)
        suva_apia_tokyo = [[-18.14, 178.44], [-13.83, -171.77], [35.68, 139.69]]
        named = pd.DataFrame({"Lon": [13.4, 2.35], "Lat": [52.52, 48.86]})
        assert distances_of(named, "great-circle")[0, 1] == pytest.approx(877, abs=1)
        assert distances_of(suva_apia_tokyo, "great-circle")[0, 1] == pytest.approx(1151, abs=2)

    def test_gower_on_a_mixed_table(self):
        table = pd.DataFrame(
            {
                "price": [10, 20, 50],
                "colour": ["red", "red", None],
                "size": pd.Categorical([1, 2, 3]),
                "since": pd.to_datetime(["2020-01-01", "2020-01-04", "2020-01-05"]),
                "same": 7.0,
            }
        )
        sums = [0.25 + 0 + 1 + 0.75, 1 + 1 + 1, 0.75 + 1 + 0.25]
        assert squareform(distances_of(table, "gower")) == pytest.approx(np.divide(sums, [5, 4, 4]))

    def test_standardized_columns(self):
        points = np.c_[RNG.normal(size=(6, 2)) * [1, 1e6], np.full(6, 0.1)]
        expected = pdist(points[:, :2], "seuclidean", V=points[:, :2].var(axis=0))
        assert squareform(distances_of(points, "euclidean", standardize=True)) == pytest.approx(
            expected
        )

    @pytest.mark.parametrize(
        ("vectors", "metric", "message"),
        [
            (["0101", "011"], "jaccard", "row 1 is not as long"),
            (["0101", "CCO="], "jaccard", "row 1 is text, but not"),
            ([b"\x01", b"\x02"], "jaccard", "mdp.PackedBits"),
            (sparse.csr_array([[1, 0], [0, np.nan]]), "cosine", "row 1 has a NaN"),
            ([[139.7, 35.7], [0, 0]], "great-circle", "latitude in row 0 is 139.7"),
            (np.packbits(FLAGS, axis=1), "tanimoto", "could be counts or packed bits"),
            (list(np.packbits(FLAGS, axis=1)), "jaccard", "could be counts or packed bits"),
            (np.packbits(FLAGS, axis=1).view(np.int8), "hamming", "could be counts or packed bits"),
            (np.eye(3), "great-circle", "not 3 columns"),
            (
                pd.DataFrame({"age": [1, np.inf], "x": "a"}),
                "gower",
                "'age' has no finite number in row 1",
            ),
        ],
    )
    def test_bad_vectors_are_named(self, vectors, metric, message):
        with pytest.raises(ValueError, match=message):
            distances_of(vectors, metric)


def test_rdkits_fingerprints_give_rdkits_distances():
    structures = pytest.importorskip("rdkit.DataStructs")
    fingerprints = list(map(structures.CreateFromBitString, TEXTS))
    expected = structures.BulkTanimotoSimilarity(fingerprints[0], fingerprints, True)
    assert distances_of(fingerprints, "tanimoto")[0] == pytest.approx(expected)
    mixed = mdp.MaxMin.from_vectors(fingerprints, 1, "tanimoto", existing=FLAGS[:1])
    assert [mixed.value([item]) for item in range(9)] == pytest.approx(expected)


def test_rdkits_long_runs_of_zeros():
    structures = pytest.importorskip("rdkit.DataStructs")
    gaps = [0, 127, 128, 16_511, 16_512, 2_113_663, 2_113_664]
    ones = (np.cumsum(gaps) + np.arange(len(gaps))).tolist()
    full, empty = (structures.ExplicitBitVect(ones[-1] + 1) for _ in range(2))
    full.SetBitsFromList(ones)
    stored = mdp.MaxMin.from_vectors([full, empty], 1).distances
    assert [stored[row].nonzero()[0].tolist() for row in (0, 1)] == [ones, []]


def test_sparse_rows_are_never_made_dense():
    rows = sparse.random_array((500, 10**7), density=1e-6, rng=np.random.default_rng(0)).tocsr()
    mdp.solve(mdp.MaxMin.from_vectors(rows[:9], 2, "cosine"), "greedy")
    tracemalloc.start()
    mdp.solve(mdp.MaxMin.from_vectors(rows[9:], 20, "cosine", existing=rows[:9]), "greedy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6  # one dense row would be twenty times that


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("bitorder", ["big", "little"])
def test_bytes_need_their_bit_order_beside_another_form(bitorder):
    rows = list(map(bytes, np.packbits(FLAGS, axis=1, bitorder=bitorder)))
    for vectors, existing in [
        (PackedBits(rows, 75, bitorder=bitorder), TEXTS[:1]),
        (PackedBits(rows), PackedBits(rows[:1])),
    ]:
        problem = mdp.MaxMin.from_vectors(vectors, 1, "tanimoto", existing=existing)
        assert problem.existing == pytest.approx(scipys(FLAGS, "jaccard")[0])
    for vectors, existing in (PackedBits(rows), TEXTS[:1]), (TEXTS, PackedBits(rows)):
        with pytest.raises(ValueError, match="bitorder='little' for RDKit"):
            mdp.MaxMin.from_vectors(vectors, 1, "tanimoto", existing=existing)


def stand_in(name, **answers):
    """An object of a class with this name, whose methods give these answers."""
    kind = STAND_INS.setdefault(name, type(name, (SimpleNamespace,), {}))
    return kind(**{method: lambda answer=answer: answer for method, answer in answers.items()})


STAND_INS = {}


@pytest.mark.usefixtures("interpreted")
def test_sparse_and_count_fingerprints():
    counts = FLAGS * np.random.default_rng(0).integers(1, 5, FLAGS.shape)
    features = [{int(x) << 25: row[x] for x in row.nonzero()[0]} for row in counts]
    bits = [stand_in("SparseBitVect", GetNumBits=2**32 - 1, GetOnBits=x) for x in features]
    counted = [
        stand_in("ULongSparseIntVect", GetLength=2**64 - 1, GetNonzeroElements=x) for x in features
    ]
    min_max = [1 - np.minimum(x, counts[0]).sum() / np.maximum(x, counts[0]).sum() for x in counts]
    for vectors, metric, expected in [
        (bits, "tanimoto", scipys(FLAGS, "jaccard")[0]),
        (counted, "jaccard", scipys(FLAGS, "jaccard")[0]),
        (counted, "cosine", scipys(counts, "cosine")[0]),
        (counted, "tanimoto", min_max),
    ]:
        problem = mdp.MaxMin.from_vectors(vectors, 1, metric, existing=vectors[:1])
        assert problem.existing == pytest.approx(expected)
    candidates = pd.DataFrame({"user": 1, "item": range(9), "score": range(9, 0, -1)})
    items = pd.DataFrame({"item": range(9), "vector": counted})
    expected = mdp.diversify(range(9, 0, -1), 3, vectors=counts, diversity=1).selected.tolist()
    assert mdp.rerank(candidates, items, k=3, diversity=1)["item"].tolist() == expected


@pytest.mark.usefixtures("interpreted")
def test_the_command_takes_bytes_as_counts_when_told(cli, folder):
    np.save("counts.npy", np.array([[200, 0, 0], [200, 200, 0]], np.uint8))
    options = "--metric", "tanimoto", "--no-packed", "--json"
    assert '"value": 0.5,' in cli("solve", "counts.npy", "-k", 2, *options)[1]

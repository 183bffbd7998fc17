"""What every metric states about itself, and two of them against SciPy and brute force."""

import os
import pickle
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

import mdp
import mdp_problems
from mdp_problems.distances import boxes
from mdp_problems.distances.compressed import SparseRows
from mdp_problems.distances.metric import Traits
from mdp_problems.distances.metrics import METRICS
from mdp_problems.distances.vectors import Vectors
from mdp_solvers.exact import max_min, max_sum

RNG = np.random.default_rng(0)
POINTS, FLAGS = RNG.normal(size=(11, 6)), RNG.random((11, 70)) < 0.3
NUMBERS = FLAGS * RNG.normal(size=FLAGS.shape)
# As it is given, and as SciPy takes it.
INPUTS = {
    "dense": (POINTS, POINTS),
    "float32": (POINTS.astype("f4"), POINTS.astype("f4").astype(float)),
    "sparse": (sparse.csr_array(NUMBERS), NUMBERS),
    "bits": (FLAGS, FLAGS * 1.0),
}


def samples(name):
    """Some have the corners of a cube, where false claims show soonest."""
    rng = np.random.default_rng(1)
    for width in [2] if "haversine" in METRICS[name].traits.names else [2, 3, 8]:
        yield rng.normal(size=(20, width))
        yield rng.uniform(-90, 90, (20, width))
        yield rng.integers(-1, 2, (30, width)) * 1.0


def distances_of(vectors, name):
    return Vectors.of(vectors, name).dense()


def is_negative_type(distances):
    centring = np.eye(len(distances)) - 1 / len(distances)
    return np.linalg.eigvalsh(centring @ distances @ centring).max() <= 1e-9 * distances.max()


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("name", METRICS)
class TestEveryMetric:
    def test_what_proofs_rely_on(self, name):
        for points in samples(name):
            vectors = Vectors.of(points, name)
            traits, distances = vectors.traits, vectors.dense()
            assert 0 <= distances.min() <= distances.max() <= traits.highest
            assert traits.has_unit or traits.highest <= 2
            assert not traits.is_negative_type or is_negative_type(distances)
            if traits.stretch < np.inf:
                radii = np.maximum(distances[:, None], distances[None]).min(axis=2)
                assert (distances <= traits.stretch * radii + 1e-9).all()

    def test_its_geometry(self, name):
        for points in samples(name):
            vectors = Vectors.of(points, name)
            traits, distances, rows = vectors.traits, vectors.dense(), vectors[:]
            if traits.is_euclidean:
                assert distances == pytest.approx(squareform(pdist(rows)))
            if traits.is_cosine and vectors.blank_rows() is None:
                assert distances == pytest.approx(squareform(pdist(rows, "cosine")), abs=1e-12)
            if traits.degree is not None:
                assert distances_of(points * 4, name) == pytest.approx(distances * 4**traits.degree)
            if traits.needs_direction:
                lengths = 2.0 ** np.arange(len(points))[:, None]
                assert distances_of(points * lengths, name) == pytest.approx(distances)

    def test_boxes_change_no_pick(self, name, monkeypatch):
        points = np.random.default_rng(2).uniform(-90, 90, (300, 2))
        if not METRICS[name].traits.suits_boxes:
            return

        def picks():
            problem = mdp.MaxMin.from_vectors(points, 8, name)
            # Iterations would not do, since they count the work, which boxes change.
            return mdp.solve(problem, "drop-add", evaluations=8000, seed=0).selected.tolist()

        expected = picks()
        monkeypatch.setattr(boxes, "_FEWEST_ITEMS", 0)
        assert picks() == expected

    def test_its_storages_agree_and_pickle(self, name):
        if SparseRows not in METRICS[name].traits.storages:
            return
        for given, dense in INPUTS["sparse"], INPUTS["bits"]:
            copy = pickle.loads(pickle.dumps(Vectors.of(given, name)))
            assert copy.dense() == pytest.approx(distances_of(dense, name))


def test_the_default_claims_nothing():
    traits = Traits()
    assert (traits.highest, traits.stretch, traits.is_negative_type) == (np.inf, np.inf, False)


def test_a_new_file_is_a_new_metric_and_proves_nothing_false(tmp_path):
    """Cubes break the triangle inequality and are not of negative type."""
    package = shutil.copytree(Path(mdp_problems.__file__).parent, tmp_path / "mdp_problems")
    (package / "distances/metrics/cubes.py").write_text(
        "from ...compiling import compiled\n"
        "from ..metric import Traits\n"
        "from .euclidean import Euclidean\n"
        "@compiled\n"
        "class Cubes(Euclidean):\n"
        "    traits = Traits(('cubes',))\n"
        "    def finish(self, total, one_square, other_square):\n"
        "        return total**1.5\n"
    )
    script = """if True:
        import mdp, numpy as np
        from itertools import combinations
        from mdp_solvers.exact import max_min, max_sum
        max_min.is_tiny = max_sum.is_tiny = lambda problem: False
        points = np.random.default_rng(0).normal(size=(9, 2))
        for kind in mdp.MaxSum, mdp.MaxMin:
            problem = kind.from_vectors(points, 3, "cubes")
            best = max(map(problem.value, combinations(range(9), 3)))
            for iterations in 1, 3000:
                assert mdp.solve(problem, "exact", iterations=iterations).bound >= best - 1e-9
    """
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("name", ["correlation", "chebyshev"])
@pytest.mark.parametrize(("given", "dense"), INPUTS.values(), ids=INPUTS)
class TestAgainstScipy:
    def test_distances(self, name, given, dense):
        assert distances_of(given, name) == pytest.approx(squareform(pdist(dense, name)))

    @pytest.mark.parametrize(("kind", "total"), [(mdp.MaxSum, np.sum), (mdp.MaxMin, np.min)])
    @pytest.mark.parametrize("owned", [0, 2])
    def test_solvers(self, name, given, dense, kind, total, owned, monkeypatch):
        def value(items):
            rows = dense[owned:][list(items)]
            return total([*pdist(rows, name), *cdist(rows, dense[:owned], name).ravel()])

        for module in max_min, max_sum:  # or only the plainest proofs would run
            monkeypatch.setattr(module, "is_tiny", lambda problem: False)
        monkeypatch.setattr(kind, "default_moves", 0)
        problem = kind.from_vectors(given[owned:], 3, name, existing=given[:owned])
        best = max(map(value, combinations(range(problem.n), 3)))
        for solver, iterations in ("greedy", None), ("exact", 2), ("auto", None), ("exact", None):
            result = mdp.solve(problem, solver, iterations=iterations)
            assert result.value == pytest.approx(value(result.selected))
            assert result.bound is None or result.bound >= best - 1e-9
            assert not result.optimal or result.value == pytest.approx(best)
        assert result.optimal

    @pytest.mark.parametrize("measure", ["max-sum", "max-min", "max-sum + facility-location"])
    def test_re_ranking_with_a_query(self, name, given, dense, measure):
        query = np.random.default_rng(3).normal(size=dense.shape[1]) + 3 * dense[4]
        scores = (name == "correlation") - cdist([query], dense, name)[0]
        options = {"metric": name, "measure": measure, "relevance": "raw"}
        found = mdp.diversify(None, 3, vectors=given, query=query, **options)
        expected = mdp.diversify(scores, 3, vectors=dense, **options)
        assert found.selected.tolist() == expected.selected.tolist()
        assert found.value == pytest.approx(expected.value)


@pytest.mark.usefixtures("interpreted")
class TestEdges:
    def test_chebyshev_is_not_of_negative_type(self):
        assert not all(is_negative_type(distances_of(x, "chebyshev")) for x in samples("chebyshev"))

    def test_a_constant_row_has_no_correlation(self):
        points = np.r_[np.full((1, 6), 0.1), POINTS]
        with pytest.warns(mdp.BlankItemsWarning, match="a constant vector, the first in row 0"):
            problem = mdp.MaxMin.from_vectors(points, 4, "correlation")
        assert 0 not in mdp.solve(problem, "greedy").selected
        with pytest.raises(ValueError, match="a query is constant"):
            mdp.diversify(None, 3, vectors=POINTS, query=points[0], metric="correlation")

    @pytest.mark.parametrize(("factor", "shift"), [(1e-300, 0), (5e307, 0), (1, 1e8)])
    def test_correlation_at_any_scale(self, factor, shift):
        found = distances_of(POINTS * factor + shift, "correlation")
        assert squareform(found) == pytest.approx(pdist(POINTS, "correlation"), abs=1e-6)

    def test_a_search_without_hits(self):
        found = mdp.diversify(None, 3, vectors=[], query=POINTS[0], metric="correlation")
        assert not len(found.selected)


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_chebyshev_compiled(form):
    given, dense = INPUTS[form]
    assert distances_of(given, "chebyshev") == pytest.approx(squareform(pdist(dense, "chebyshev")))


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("name", ["correlation", "chebyshev"])
def test_a_table_is_re_ranked_by_the_metric(name):
    scores = np.arange(len(POINTS), 0, -1)
    candidates = pd.DataFrame({"user": "u", "item": range(len(POINTS)), "score": scores})
    items = pd.DataFrame({"item": range(len(POINTS)), "vector": list(POINTS)})
    options = {"metric": name, "measure": "max-min", "diversity": 1, "relevance": "raw"}
    found = mdp.rerank(candidates, items, k=2, solver="tabu", **options)["item"]
    assert pdist(POINTS[found], name) == pytest.approx(pdist(POINTS, name).max())

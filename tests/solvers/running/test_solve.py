import signal
import threading
from itertools import pairwise

import numpy as np
import pytest

import mdp

FOREVER = 10**15


@pytest.fixture(scope="module")
def problem():
    return mdp.MaxSum(np.random.default_rng(0).random(150 * 149 // 2), 30)


def test_the_iteration_limit_is_kept(problem):
    assert mdp.solve(problem, "tabu", iterations=123).iterations == 123


def test_a_time_limit_ends_an_endless_search(problem):
    result = mdp.solve(problem, "tabu", seconds=0.05)
    assert result.seconds >= 0.05
    assert result.value == pytest.approx(problem.value(result.selected))


def test_no_time_at_all_still_gives_a_subset(problem):
    result = mdp.solve(problem, "tabu", seconds=0)
    assert result.value == pytest.approx(problem.value(result.selected))


def test_the_search_ends_at_the_target(problem):
    known = mdp.solve(problem, "tabu", iterations=500)
    again = mdp.solve(problem, "tabu", iterations=FOREVER, target=known.value)
    assert (again.value, again.iterations) == (known.value, known.history[-1].iteration)


def test_the_history_climbs_from_greedy_to_the_result(problem):
    result = mdp.solve(problem, "tabu")
    assert result.history[0].value == pytest.approx(mdp.solve(problem, "greedy").value)
    assert result.history[-1].value == result.value
    for earlier, later in pairwise(result.history):
        assert earlier.value < later.value
        assert 0 <= earlier.seconds <= later.seconds <= result.seconds
    assert not result.optimal


def test_the_seed_decides_the_search(problem):
    first, again, other = (mdp.solve(problem, "tdi-pso", seed=s).value for s in (1, 1, 2))
    assert first == again != other


def test_ctrl_c_raises_with_the_best_so_far(problem):
    def press(seconds, value):
        threading.Thread(target=signal.raise_signal, args=[signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt) as caught:
        mdp.solve(problem, "tabu", iterations=FOREVER, progress=press)
    result = caught.value.result
    assert result.value == pytest.approx(problem.value(result.selected))


def test_an_error_in_a_plain_problem_reaches_the_caller():
    class Broken:
        n, k = 5, 2

        def value(self, selected):
            return float("nan")

    with pytest.raises(ValueError, match="is NaN"):
        mdp.solve(Broken(), seconds=30)


@pytest.mark.parametrize("proposal", [[0, 0, 1], [0, 1], [0, 1, 99], [0.5, 1, 2]])
def test_an_invalid_proposal_is_an_error(proposal):
    class Sloppy:
        def search(self, problem, rng):
            yield proposal

    with pytest.raises(ValueError, match=r"distinct positions|but k is 3"):
        mdp.solve(mdp.MaxSum(np.ones((5, 5)), 3), Sloppy())


@pytest.mark.parametrize("limit", ["seconds", "iterations", "seed", "threads"])
def test_negative_limits_are_named(problem, limit):
    with pytest.raises(ValueError, match=limit):
        mdp.solve(problem, **{limit: -1})

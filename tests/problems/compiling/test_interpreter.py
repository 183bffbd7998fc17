"""Plain Python first, and the switch to compiled code."""

import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from numba.core import event

import mdp
from cases import KINDS, random_builder, random_constraints
from mdp_problems.compiling import Kernel, interpreter, jitable, kernels
from mdp_solvers.core.budget import SearchBudget
from mdp_solvers.running.threads import supervise


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """A process that has run nothing yet, with an empty cache. It lists Numba's compiles."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(interpreter, "_spent", 0.0)
    monkeypatch.setattr(kernels, "_uncompiled", [])
    monkeypatch.setenv("MDP_INTERPRET_SECONDS", "600")
    with event.install_recorder("numba:compile") as recorder:
        yield recorder.buffer


@jitable
def increment(cells):
    cells[0] += 1


def count(cells, steps):
    for _ in range(steps):
        cells[0] += 1
    return cells[0]


def count_by_calls(cells, steps):
    for _ in range(steps):
        increment(cells)
    return cells[0]


def add_two(cells):
    cells[2] += 1
    return cells[0] + cells[1]


def test_a_small_call_is_not_compiled_and_returns_plain_numbers(compiles):
    tracer = sys.gettrace()
    result = Kernel(count)(np.zeros(1, int), 3)
    assert (result, type(result), compiles, sys.gettrace()) == (3, int, [], tracer)


@pytest.mark.parametrize("function", [count, count_by_calls])
def test_a_long_call_starts_again_compiled_from_its_first_state(function, compiles, monkeypatch):
    monkeypatch.setenv("MDP_INTERPRET_SECONDS", "0.01")
    assert Kernel(function)(np.zeros(1, int), 10**8) == 10**8
    assert compiles


def test_short_calls_add_up(compiles, monkeypatch):
    monkeypatch.setenv("MDP_INTERPRET_SECONDS", "0.05")
    kernel, cells = Kernel(count), np.zeros(1, int)
    for _ in range(5000):
        kernel(cells, 100)
    assert cells[0] == 500_000
    assert compiles


def test_slow_calls_add_up_across_processes(compiles, monkeypatch):
    monkeypatch.setattr(interpreter, "_NOTICEABLE", 0)
    Kernel(count)(np.zeros(1, int), 20_000)
    assert not compiles
    monkeypatch.setenv("MDP_INTERPRET_SECONDS", str(interpreter._spent / 2))
    monkeypatch.setattr(interpreter, "_spent", 0.0)
    Kernel(count)(np.zeros(1, int), 1)
    assert compiles


def test_large_arrays_compile_at_once_and_then_small_ones_load_that_code(compiles):
    assert Kernel(count)(np.zeros(2_000_000, int), 1) == 1
    assert compiles
    compiles.clear()
    assert Kernel(count)(np.zeros(1, int), 1) == 1
    assert (compiles, interpreter._spent) == ([], 0)


@pytest.mark.usefixtures("compiles")
def test_narrow_integers_do_not_wrap_around():
    cells = np.array([100, 100, 0], np.int8)
    assert (Kernel(add_two)(cells), cells[2]) == (200, 1)


def test_a_time_limit_ends_plain_python(compiles):
    mdp.solve(mdp.MaxSum(1 - np.eye(3), 2), "greedy", seconds=1)
    compiles.clear()
    Kernel(count)(np.zeros(1, int), 1)
    assert compiles


def test_a_search_that_starts_again_is_timed_from_then(monkeypatch):
    problem = mdp.MaxSum.from_vectors(np.random.default_rng(0).random((60, 3)), 9)
    monkeypatch.setenv("MDP_INTERPRET_SECONDS", "0")
    expected, compiled_at = mdp.solve(problem, "tabu", iterations=20_000), []

    def interpreted_first(kernel, *args, version_for=Kernel.version_for, **promise):
        def compile():
            compiled_at.append(time.perf_counter())
            return version_for(kernel, *args, **promise)

        return interpreter.Interpreted(kernel.function, "search", compile)

    monkeypatch.setattr(Kernel, "version_for", interpreted_first)
    result = mdp.solve(problem, "tabu", iterations=20_000)
    assert result.seconds <= time.perf_counter() - compiled_at[0]
    assert [step[1:] for step in result.history] == [step[1:] for step in expected.history]


def outcome(build, constraints):
    try:
        result = mdp.solve(build(**constraints), iterations=20)
    except mdp.InfeasibleError as error:
        return str(error)
    return result.selected.tolist(), result.optimal, round(result.value, 9)


@pytest.mark.parametrize(
    ("kind", "is_constrained"), [*((kind, False) for kind in KINDS), ("coverage", True)]
)
def test_both_modes_make_the_same_picks(kind, is_constrained, monkeypatch):
    rng = np.random.default_rng(0)
    cases = [
        (random_builder(kind, 20, 5, rng), random_constraints(20, 5, rng) if is_constrained else {})
        for _ in range(6)
    ]
    monkeypatch.setenv("MDP_INTERPRET_SECONDS", "0")
    compiled = [outcome(*case) for case in cases]
    monkeypatch.setattr(Kernel, "version_for", lambda self, *_, **__: self.function)
    assert [outcome(*case) for case in cases] == compiled


@pytest.fixture
def alarm():
    """Call it to have the handler of a signal raise an error after so many seconds."""

    def set_alarm(seconds, error):
        def ring(*_):
            raise error

        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, seconds)

    before = signal.getsignal(signal.SIGALRM)
    yield set_alarm
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("error", [TimeoutError, ArithmeticError, KeyboardInterrupt])
def test_the_callers_exception_passes_the_interpreter(error, alarm, compiles):
    alarm(0.05, error)
    with pytest.raises(error):
        Kernel(count)(np.zeros(1, int), 10**8)
    assert not compiles


@pytest.mark.parametrize("in_a_worker", [False, True])
@pytest.mark.parametrize("error", [TimeoutError, KeyboardInterrupt])
def test_the_callers_exception_passes_the_compiler(
    error, in_a_worker, alarm, compiles, monkeypatch
):
    """Numba's search for an overload would take it for a mismatch, and go on."""
    is_released, build = threading.Event(), kernels.backend.build

    def swallowing_build(*arguments):
        with suppress(BaseException):
            assert is_released.wait(60)
        return build(*arguments)

    monkeypatch.setenv("MDP_INTERPRET_SECONDS", "0")
    monkeypatch.setattr(kernels.backend, "build", swallowing_build)
    call = partial(Kernel(count), np.zeros(1, int), 3)
    alarm(0.3, error)
    with pytest.raises(error):
        supervise([call], 1, SearchBudget()) if in_a_worker else call()
    assert not is_released.is_set()
    is_released.set()
    assert call() == 3

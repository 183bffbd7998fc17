"""SciPy's MILP solver for variables from 0 to 1, made to obey a deadline and Ctrl-C."""

import pickle
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import Any

from ..compiling.arrays import Array
from .deadline import QUICK_SECONDS, Deadline, OutOfTimeError

_SOLVED, _INFEASIBLE = 0, 2
_TICK = 0.05
_MOST_NEARBY = 20_000  # variables; with more, HiGHS overruns its time limit while it sets up
_CHILD = """
import os, pickle, sys
with open(os.dup(1), "wb") as answer:
    os.dup2(2, 1)  # so that nothing which is printed gets into the answer
    import scipy.optimize
    pickle.dump(scipy.optimize.milp(**pickle.load(sys.stdin.buffer)), answer)
"""


def cheapest_choice(costs: Array, deadline: Deadline, **model: Any) -> Array | None:
    """Flags for the variables that are set, or None if there is no solution.

    `model` is the rest of `scipy.optimize.milp`'s arguments. HiGHS cannot be interrupted, so a
    model that takes it more than a moment goes to a process, which can be killed.

    Raises:
        OutOfTimeError: At the deadline.
    """
    from scipy.optimize import milp

    def limited(limit: float) -> dict[str, Any]:
        return {"c": costs, "options": {"mip_rel_gap": 0, "time_limit": max(limit, 1e-9)}, **model}

    seconds, solution = deadline.left(), None
    if len(costs) <= _MOST_NEARBY or seconds <= QUICK_SECONDS:
        solution = milp(**limited(min(seconds, QUICK_SECONDS)))
    if seconds > QUICK_SECONDS and not (solution and solution.status in (_SOLVED, _INFEASIBLE)):
        solution = _solve_in_a_process(limited(seconds), deadline)
    assert solution is not None
    if solution.status == _INFEASIBLE:
        return None
    if solution.status != _SOLVED or solution.x is None:
        raise OutOfTimeError
    is_set: Array = solution.x > 0.5
    return is_set


def _solve_in_a_process(model: dict[str, Any], deadline: Deadline) -> Any:
    """Through files without a name, so that even a kill leaves none behind."""
    command = [sys.executable, "-P", "-c", _CHILD]
    with tempfile.TemporaryFile() as question, tempfile.TemporaryFile() as answer:
        pickle.dump(model, question)
        question.seek(0)
        silent = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=question, stdout=answer, stderr=silent) as child:
            try:
                while child.poll() is None:
                    if not deadline.left():
                        raise OutOfTimeError
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(min(_TICK, deadline.left()))
            finally:
                child.kill()
                child.wait()
        if child.returncode:
            raise ChildProcessError(f"the MILP solver's process ended with {child.returncode}")
        answer.seek(0)
        return pickle.load(answer)

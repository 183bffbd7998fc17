"""SciPy's MILP solver for variables from 0 to 1, made to obey a deadline and Ctrl-C."""

import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..compiling.arrays import Array

QUICK_SECONDS, MILP_SECONDS = 0.25, 20.0
_SOLVED, _INFEASIBLE = 0, 2
_TICK = 0.05
_CHILD = """
import pathlib, pickle, sys, scipy.optimize
path = pathlib.Path(sys.argv[1])
path.write_bytes(pickle.dumps(scipy.optimize.milp(**pickle.loads(path.read_bytes()))))
"""


def cheapest_choice(
    costs: Array, seconds: float, stop_flag: Array | None = None, **model: Any
) -> Array | None:
    """Flags for the variables that are set, or None if there is no solution.

    `model` is the rest of `scipy.optimize.milp`'s arguments. HiGHS cannot be interrupted, so a
    model that takes it more than a moment goes to a process, which can be killed.

    Raises:
        TimeoutError: After `seconds`, or once the flag is set.
    """
    from scipy.optimize import milp

    def limited(limit: float) -> dict[str, Any]:
        return {"c": costs, "options": {"mip_rel_gap": 0, "time_limit": max(limit, 1e-9)}, **model}

    deadline = time.perf_counter() + seconds
    solution: Any = milp(**limited(min(seconds, QUICK_SECONDS)))
    if solution.status not in (_SOLVED, _INFEASIBLE) and seconds > QUICK_SECONDS:
        solution = _solve_in_a_process(limited(seconds), deadline, stop_flag)
    if solution.status == _INFEASIBLE:
        return None
    if solution.status != _SOLVED:
        raise TimeoutError
    is_set: Array = solution.x > 0.5
    return is_set


def _solve_in_a_process(model: dict[str, Any], deadline: float, stop_flag: Array | None) -> Any:
    with tempfile.TemporaryDirectory(prefix="mdp-") as folder:
        (path := Path(folder, "model")).write_bytes(pickle.dumps(model))
        command = [sys.executable, "-P", "-c", _CHILD, str(path)]
        silent = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=silent, stdout=silent, stderr=silent) as child:
            try:
                while child.poll() is None:
                    if time.perf_counter() > deadline or (stop_flag is not None and stop_flag[0]):
                        raise TimeoutError
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_TICK)
            finally:
                child.kill()
                child.wait()
        if child.returncode:
            raise ChildProcessError(f"the MILP solver's process ended with {child.returncode}")
        return pickle.loads(path.read_bytes())

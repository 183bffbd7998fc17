"""Running mdp and outside solvers on equal terms.

An outside solver is a command with any of the fields {file}, {k}, {objective}, {seconds}, {seed}
and {target}. It prints a line `SECONDS VALUE` for each improvement, or at least for its last,
timed without loading. Other lines are ignored.
"""

import re
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mdp

_REPORT = re.compile(r"^([\d.e+-]+)[ \t]+([\d.e+-]+)$", re.MULTILINE)


@dataclass
class Trial:
    problem: mdp.Problem
    seconds: float
    seed: int
    target: float = float("inf")
    file: Path | None = None


# The seconds spent and the best value, both as they stood on reaching the target.
Contestant = Callable[[Trial], tuple[float, float]]


def ours(threads: int) -> Contestant:
    def run(trial: Trial) -> tuple[float, float]:
        limits = {"seconds": trial.seconds, "target": trial.target, "threads": threads}
        result = mdp.solve(trial.problem, seed=trial.seed, **limits)
        known = mdp.best_known(trial.problem)
        if known and result.value > known.value + known.tolerance:
            print(f"Above the published value of {known.instance}: {result}")
        return result.seconds, result.value

    return run


def outside(command: str) -> Contestant:
    def run(trial: Trial) -> tuple[float, float]:
        objective = "max-min" if isinstance(trial.problem, mdp.MaxMin) else "max-sum"
        fields = vars(trial) | {"k": trial.problem.k, "objective": objective}
        words = [word.format(**fields) for word in shlex.split(command)]
        output = subprocess.run(words, check=True, capture_output=True, text=True).stdout
        reports = [(float(seconds), float(value)) for seconds, value in _REPORT.findall(output)]
        reached = [report for report in reports if report[1] >= trial.target]
        if reached:
            return reached[0]
        return max(trial.seconds, reports[-1][0]), max(value for _, value in reports)

    return run

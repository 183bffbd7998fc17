"""A pool of good subsets that are kept apart from each other."""

import numpy as np

from mdp_problems.compiling import compiled
from mdp_problems.compiling.arrays import Array, copy, mark
from mdp_problems.compiling.memory import require_memory
from mdp_problems.problem import Problem


@compiled
class ElitePool:
    members: Array
    scores: Array
    size: Array  # one cell
    marks: Array  # scratch, by item; all false between calls

    def clear(self) -> None:
        self.size[0] = 0

    def is_full(self) -> bool:
        return bool(self.size[0] == len(self.scores))

    def admit(self, items: Array, score: float, radius: int) -> None:
        """Let a subset replace a worse one: a neighbour if it has any, or else the worst.

        Neighbours differ in at most `radius` items.
        """
        mark(self.marks, items, True)
        nearest, least_distance, worst = 0, len(items) + 1, 0
        for member in range(self.size[0]):
            distance = len(items)
            for item in self.members[member, : len(items)]:
                distance -= self.marks[item]
            if distance < least_distance:
                nearest, least_distance = member, distance
            if self.scores[member] < self.scores[worst]:
                worst = member
        mark(self.marks, items, False)
        slot = nearest if least_distance <= radius else worst
        if least_distance > radius and not self.is_full():
            slot = self.size[0]
            self.size[0] += 1
        elif score <= self.scores[slot]:
            return
        copy(items, self.members[slot])
        self.scores[slot] = score


def new_elite_pool(problem: Problem, size: int) -> ElitePool:
    require_memory(8 * size * (problem.k + 1), f"a pool of {size:,} subsets")
    return ElitePool(
        members=np.empty((size, problem.k), np.int64),
        scores=np.empty(size),
        size=np.zeros(1, np.int64),
        marks=np.zeros(problem.n, np.bool_),
    )

"""A pool of good subsets that are kept apart from each other."""

import numpy as np

from mdp_problems.compiling import allocate, compiled, scratch
from mdp_problems.compiling.arrays import Array, copy, mark
from mdp_problems.compiling.memory import require_memory
from mdp_problems.problem import Problem


@compiled
class ElitePool:
    members: Array = scratch("places", "k", dtype=np.int64)
    lengths: Array = scratch("places", dtype=np.int64)  # of the members
    scores: Array = scratch("places")
    size: Array = scratch(1, dtype=np.int64, make=np.zeros)  # how many places are taken
    marks: Array = scratch("n", dtype=np.bool_, make=np.zeros)  # all false between calls

    def clear(self) -> None:
        self.size[0] = 0

    def is_full(self) -> bool:
        return bool(self.size[0] == len(self.scores))

    def admit(self, items: Array, score: float, radius: int) -> None:
        """Let a subset replace a worse one: a neighbour if it has any, or else the worst.

        Neighbours differ in at most `radius` items.
        """
        mark(self.marks, items, True)
        nearest, least_distance, worst = 0, len(self.marks) + 1, 0
        for member in range(self.size[0]):
            distance = max(len(items), self.lengths[member])
            for item in self.members[member, : self.lengths[member]]:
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
        self.lengths[slot], self.scores[slot] = len(items), score


def new_elite_pool(problem: Problem, size: int) -> ElitePool:
    require_memory(8 * size * (problem.k + 1), f"a pool of {size:,} subsets")
    return allocate(ElitePool, places=size, n=problem.n, k=problem.k)

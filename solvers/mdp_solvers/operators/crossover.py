"""Crossover and mutation of subsets, for every algorithm that has a population."""

import numpy as np

from mdp_problems.compiling import compiled, scratch
from mdp_problems.compiling.arrays import Array, copy, mark
from mdp_problems.compiling.rng import Random


@compiled
class Breeder:
    marks: Array = scratch("n", dtype=np.bool_, make=np.zeros)  # all false between calls
    child: Array = scratch("twice_k", dtype=np.int64)  # the result is at its start

    def cross(self, mother: Array, father: Array, random: Random) -> int:
        """Give the child all that its parents share, and a random half of the rest. Return its
        size."""
        k, both = len(father), len(father) + len(mother)
        shared = self.split(father, mother, self.child)
        self.split(mother, father, self.child[k:])
        copy(self.child[k + shared : both], self.child[k:])
        random.draw_to_front(self.child[shared : both - shared], both // 2 - shared)
        return both // 2

    def split(self, items: Array, others: Array, target: Array) -> int:
        """Copy `items`, with those that are also in `others` first, and count these."""
        mark(self.marks, others, True)
        front, back = 0, len(items)
        for item in items:
            if self.marks[item]:
                target[front] = item
                front += 1
            else:
                back -= 1
                target[back] = item
        mark(self.marks, others, False)
        return front

    def mutate(self, items: Array, allowed: Array, random: Random) -> None:
        """Replace a random item by the next one in `allowed` that the subset lacks.

        The scan starts at a random place, but one time in three at the top, which on a ranked
        list wins back relevance.
        """
        mark(self.marks, items, True)
        seat, start = random.below(len(items)), random.below(len(allowed)) * (random.below(3) > 0)
        for step in range(len(allowed)):
            item = allowed[(start + step) % len(allowed)]
            if not self.marks[item]:
                self.marks[items[seat]], items[seat] = False, item
                break
        mark(self.marks, items, False)

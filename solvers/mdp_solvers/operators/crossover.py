"""Crossover and mutation of subsets, for every algorithm that has a population."""

import numpy as np

from mdp_problems.compiling import Kernel, compiled
from mdp_problems.compiling.arrays import Array, copy, mark
from mdp_problems.compiling.rng import Random
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.ranking.lists import ListState, objectives

from ..core.run import Run


@compiled
class Breeder:
    marks: Array  # by item; all false between calls
    child: Array  # room for two subsets, the first being the result

    def cross(self, mother: Array, father: Array, random: Random) -> None:
        """Give the child all that its parents share, and a random half of the rest."""
        k = len(mother)
        shared = self.split(father, mother, self.child)
        self.split(mother, father, self.child[k:])
        copy(self.child[k + shared : 2 * k], self.child[k:])
        random.draw_to_front(self.child[shared : 2 * k - shared], k - shared)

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
        """Replace one item by the first unused allowed one from a random place or from the start.

        On a ranked list, the second kind wins back relevance.
        """
        mark(self.marks, items, True)
        seat, start = random.below(len(items)), random.below(len(allowed)) * (random.below(3) > 0)
        for step in range(len(allowed)):
            item = allowed[(start + step) % len(allowed)]
            if not self.marks[item]:
                self.marks[items[seat]], items[seat] = False, item
                break
        mark(self.marks, items, False)


def new_breeder(n: int, k: int) -> Breeder:
    return Breeder(np.zeros(n, np.bool_), np.empty(2 * k, np.int64))


class Offspring:
    """Whole generations at a time, for algorithms whose main loop is in Python.

    A generation is an array with a subset in each row, in ascending order.
    """

    def __init__(self, state: State, subset: Subset, run: Run, mutation: float) -> None:
        self.state, self.subset, self.run, self.k = state, subset, run, subset.k
        self.mutation = float(mutation)
        self.allowed = np.empty(subset.n, np.int64)
        self.allowed = self.allowed[: _list_contenders(state, subset, self.allowed)]
        self.breeder, self.rng = new_breeder(subset.n, subset.k), np.random.default_rng(run.seed)
        self.random = Random(self.rng.integers(2**63, size=1, dtype=np.uint64))

    def founders(self, count: int) -> Array:
        """The caller's starts, the first k items, and random subsets."""
        drawn = [self.rng.choice(self.allowed, self.k, replace=False) for _ in range(count - 1)]
        return np.sort([*self.run.initial, np.arange(self.k), *drawn][:count], axis=1)

    def children(self, mothers: Array, fathers: Array, mutates: bool = True) -> Array:
        children, mutation = np.empty_like(mothers), self.mutation * mutates
        _breed(self.breeder, mothers, fathers, self.allowed, mutation, self.random, children)
        return np.sort(children, axis=1)

    def evaluations_left(self) -> int:
        return max(self.run.evaluation_limit() - self.run.evaluations(), 0)

    def afford(self, generation: Array) -> Array:
        """Count as many of the first subsets as the budget has evaluations for, and return them."""
        generation = generation[: self.evaluations_left()]
        self.run.afford(len(generation))
        return generation

    def offer(self, generation: Array, values: Array) -> None:
        best_first = np.argsort(-values, kind="stable")
        for index in best_first if self.run.shortlist.is_kept() else best_first[:1]:
            self.run.offer(generation[index], values[index])

    def values(self, generation: Array) -> Array:
        """Minus infinity for those that there was no time for."""
        values = np.full(len(generation), -np.inf)
        _evaluate(self.state, self.subset, generation, values)
        return values


def compile_offspring(state: State, subset: Subset) -> None:
    nobody, random = np.empty((0, subset.k), np.int64), Random(np.zeros(1, np.uint64))
    _list_contenders.version_for(state, subset, subset.items)
    _breed.version_for(new_breeder(0, 0), nobody, nobody, subset.items, 0.0, random, nobody)
    _evaluate.version_for(state, subset, nobody, np.empty(0))
    if isinstance(state, ListState):
        objectives(state, subset, nobody)


@Kernel
def _list_contenders(state: State, subset: Subset, target: Array) -> int:
    subset.clear(state)
    copy(state.contenders(subset), target)
    return len(state.contenders(subset))


@Kernel
def _breed(
    breeder: Breeder,
    mothers: Array,
    fathers: Array,
    allowed: Array,
    mutation: float,
    random: Random,
    children: Array,
) -> None:
    for index in range(len(children)):
        breeder.cross(mothers[index], fathers[index], random)
        copy(breeder.child[: children.shape[1]], children[index])
        for _ in range(children.shape[1]):
            if random.uniform() >= mutation:
                break
            breeder.mutate(children[index], allowed, random)


@Kernel
def _evaluate(state: State, subset: Subset, generation: Array, values: Array) -> None:
    for index in range(len(generation)):
        if not subset.is_interrupted():
            values[index] = state.checked_value(generation[index])

"""Particle swarm optimisation whose moves are team draft interleaving."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mdp_problems.checks import number, whole_number
from mdp_problems.compiling import allocate, compiled, inline, scratch
from mdp_problems.compiling.arrays import Array, copy, fill
from mdp_problems.compiling.memory import require_memory
from mdp_problems.compiling.rng import Random
from mdp_problems.core.rounding import LOOSE_NOISE
from mdp_problems.core.state import State
from mdp_problems.core.subset import Subset
from mdp_problems.problem import Problem

from ..core.effort import affordable
from ..core.run import UNLIMITED, Run
from ..core.solver import BaseSolver, Search
from ..core.space import Between, Range, Shares

_PAPERS_PARTICLES = 30
_WEIGHTS_SLACK = 1e-6  # how far from 1 the weights may sum


@dataclass(frozen=True)
class TdiPso(BaseSolver):
    """The swarm of MDSR (Trotta, Carvalho, Silva and Rocha). An iteration moves every particle.

    The caller's starts become the first particles' own bests, so that the swarm loses no item.

    Args:
        weights: The chances of drafting from the particle, its own best and the swarm's best.
        top_share: The share of particles that start as consecutive blocks of the ranking.
        particles: At least ⌈n/k⌉, since a move only recombines. By default that or 30.
        iterations: The budget when `solve` is given none, if it takes a few seconds at most.

    Example:
        >>> import mdp
        >>> problem = mdp.MaxSum.from_vectors([0, 1, 5, 9], k=2)
        >>> mdp.solve(problem, mdp.TdiPso(weights=(0.2, 0.7, 0.1))).selected
        array([0, 3])
    """

    weights: tuple[float, float, float] = (0.3, 0.3, 0.4)
    top_share: float = 0.4
    particles: int | None = None
    iterations: int = 100

    name = "tdi-pso"
    counts_evaluations = takes_initial = True
    space: ClassVar[dict[str, Range]] = {
        "weights": Shares(("particle", "own_best", "swarm_best")),
        "top_share": Between(0.0, 1.0),
    }

    def __post_init__(self) -> None:
        if np.shape(self.weights) != (3,):
            raise ValueError(f"weights must be three numbers, not {self.weights!r}")
        total = sum(number("each weight", weight, 0, 1) for weight in self.weights)
        if abs(total - 1) > _WEIGHTS_SLACK:
            raise ValueError(f"weights must sum to 1, and {self.weights} do not")
        number("top_share", self.top_share, 0, 1)
        whole_number("iterations", self.iterations)
        if self.particles is not None:
            whole_number("particles", self.particles)

    def default_iterations(self, problem: Problem) -> int:
        particles = self.particles or max(_PAPERS_PARTICLES, problem.n // max(problem.k, 1))
        return min(self.iterations, affordable(particles * (problem.value_cost + 20 * problem.k)))

    def prepare(self, problem: Problem, state: State) -> Search:
        n, k = len(problem.candidates), problem.k
        needed = -(-n // k)
        if self.particles is not None and self.particles < needed:
            raise ValueError(
                f"choosing {k} of {n} needs at least {needed} particles, not {self.particles}"
            )
        least = int(self.particles or _PAPERS_PARTICLES)
        size = max(least, needed)
        require_memory(16 * size * k, f"a swarm of {size:,} particles")
        own, personal, _ = self.weights
        return allocate(
            _Swarm,
            first_cut=round(own * 2**31),
            second_cut=round((own + personal) * 2**31),
            top_share=float(self.top_share),
            least_particles=least,
            size=size,
            n=n,
            k=k,
        )


@compiled
class _Swarm(Search):
    first_cut: int  # the two cuts split the numbers below 2³¹ among the teams, by weight
    second_cut: int
    top_share: float
    least_particles: int
    positions: Array = scratch("size", "k", dtype=np.int64)
    bests: Array = scratch("size", "k", dtype=np.int64)
    best_values: Array = scratch("size")
    teams: Array = scratch(3, "k", dtype=np.int64)  # what is left of the subsets being interleaved
    team_sizes: Array = scratch(3, dtype=np.int64)
    marks: Array = scratch("n", dtype=np.int8, make=np.zeros)  # all zero between calls
    holders: Array = scratch("n", dtype=np.int64)  # how many particles hold each item

    def search(self, state: State, subset: Subset, run: Run) -> None:
        k = subset.k
        particles = max(self.least_particles, -(-subset.n // k))
        self.scatter(subset, particles, run.random)
        fill(self.best_values, -np.inf)
        for particle in range(particles):
            copy(self.positions[particle, :k], self.bests[particle])
            if particle < len(run.initial):
                copy(run.initial[particle], self.bests[particle])
                self.best_values[particle] = state.value(run.initial[particle])
            self.judge(state, run, particle, k)
        run.show_population()
        while run.next_iteration():
            evaluations = run.evaluations()
            for particle in range(particles):
                position = self.positions[particle, :k]
                if not self.agree(position, self.bests[particle], run.best):
                    self.interleave(position, self.bests[particle], run.best, run.random)
                    self.judge(state, run, particle, k)
            run.show_population()
            if run.evaluations() == evaluations and run.evaluation_limit() < UNLIMITED:
                return  # the swarm has collapsed, and would never spend the rest

    def current_members(self) -> Array:
        return self.positions

    @inline
    def judge(self, state: State, run: Run, particle: int, k: int) -> None:
        if run.stopped() or not run.afford(1):
            return
        position = self.positions[particle, :k]
        value = state.value(position)
        run.offer(position, value)
        if value > self.best_values[particle]:
            self.best_values[particle] = value
            copy(position, self.bests[particle])

    @inline
    def agree(self, position: Array, personal: Array, overall: Array) -> bool:
        """Whether all three hold the same items, so that a move would change nothing."""
        for item in position:
            self.marks[item] = 1
        shared = 0
        for seat in range(len(position)):
            shared += self.marks[personal[seat]] & self.marks[overall[seat]]
        for item in position:
            self.marks[item] = 0
        return shared == len(position)

    @inline
    def interleave(self, position: Array, personal: Array, overall: Array, random: Random) -> None:
        """Draft k items into `position`: each time a team by weight, and any item it has left."""
        k, teams, sizes = len(position), self.teams, self.team_sizes
        for seat in range(k):
            teams[0, seat], teams[1, seat] = position[seat], personal[seat]
            teams[2, seat] = overall[seat]
        fill(sizes, k)
        drafted = team = taken = 0
        while drafted < k:
            # An item leaves the other teams only when they draw it, and then they draw again.
            bits = random.bits()
            spin = bits >> 32
            team += (1 - taken) * ((spin >= self.first_cut) + (spin >= self.second_cut) - team)
            seat = ((bits & 0xFFFFFFFF) * sizes[team]) >> 32
            item = teams[team, seat]
            sizes[team] -= 1
            teams[team, seat] = teams[team, sizes[team]]
            taken = int(self.marks[item])
            position[drafted], self.marks[item] = item, 1
            drafted += 1 - taken
        for item in position:
            self.marks[item] = 0

    def scatter(self, subset: Subset, particles: int, random: Random) -> None:
        """Start with blocks of the ranking and random subsets, so that each item is somewhere."""
        n, k = subset.n, subset.k
        blocks = min(int(particles * self.top_share + LOOSE_NOISE), n // k)
        items = subset.items[:n]
        for item in range(n):
            items[item], self.holders[item] = item, 0
        for particle in range(particles):
            if particle >= blocks:
                random.draw_to_front(items, k)
            for seat in range(k):
                item = items[seat] if particle >= blocks else particle * k + seat
                self.positions[particle, seat] = item
                self.holders[item] += 1
        for item in range(n):
            while self.holders[item] == 0:
                particle, seat = blocks + random.below(particles - blocks), random.below(k)
                if self.holders[self.positions[particle, seat]] > 1:
                    self.holders[self.positions[particle, seat]] -= 1
                    self.positions[particle, seat], self.holders[item] = item, 1

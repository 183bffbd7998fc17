"""The options of `rerank`, which `Reranker`, `rerank_file`, `tune` and the command line share."""

import inspect
from dataclasses import dataclass, fields, replace
from typing import Any

from mdp_problems.checks import refuse_unknown
from mdp_problems.constraints.quotas import Quotas, as_quotas
from mdp_problems.constraints.rule import Rule
from mdp_problems.constraints.spacing import Spacings, as_spacings
from mdp_problems.distances.vectors import MetricChoice
from mdp_problems.ranking.blend import Blend, as_blend
from mdp_problems.ranking.objective import MeasureChoice, ObjectiveOptions, reads_vectors
from mdp_solvers.exact import Exact
from mdp_solvers.registry import as_solver

from ..planning.limits import as_exposures, columns_named_by
from ..signatures import listing
from ..tables.columns import Renamed


@dataclass(frozen=True, kw_only=True)
class RerankOptions:
    """`rerank` describes them."""

    min_k: int | None = None
    diversity: float | None = None
    measure: MeasureChoice = None
    relevance: str | None = None
    n_categories: int | str | None = None
    metric: MetricChoice | None = None
    vectors: Any = None
    query: Any = None
    history: Any = None
    existing: Any = None
    include: Any = None
    exclude: Any = None
    quotas: Quotas = None
    spacing: Spacings = None
    slots: Any = None
    exposure: Any = None
    prices: Any = None
    save_prices: Any = None
    on_infeasible: str = "raise"
    solver: Any = "auto"
    seed: int = 0
    iterations: int | None = None
    order: str = "ranked"
    columns: Renamed | None = None
    category_separator: str | None = None
    threads: int | None = None
    scheduler: Any = None
    progress: bool | None = None

    @classmethod
    def of(cls, function: str, given: dict[str, Any]) -> RerankOptions:
        refuse_unknown(function, given, [option.name for option in fields(cls)])
        return cls(**given)

    @property
    def objective(self) -> ObjectiveOptions:
        """As given, with the rest from the solver if that is a tuned file."""
        given = ObjectiveOptions(*(getattr(self, name) for name in ObjectiveOptions._fields))
        return as_solver(self.solver).objective_given(given)

    @property
    def rules(self) -> list[Rule]:
        return [*as_quotas(self.quotas), *as_spacings(self.spacing)]

    @property
    def has_rules(self) -> bool:
        """Whether there is something to solve even without categories or vectors."""
        rules = self.quotas, self.spacing, self.slots, self.prices
        return bool(self.exposure) or any(rule is not None for rule in rules)

    @property
    def wants_vectors(self) -> bool:
        """Whether a column of vectors plays a part, even beside one of categories."""
        measure: Any = self.objective.measure
        if self.query is not None:
            return True
        if measure is None:  # the exact solver takes only coverage
            return not isinstance(as_solver(self.solver), Exact)
        blend = as_blend(measure) or Blend(measure)
        return any(term.of is None and reads_vectors(term.measure) for term in blend.terms)

    @property
    def further_columns(self) -> list[str]:
        """Those of the items that a blend, a constraint or an exposure names."""
        sources = [rule.column for rule in self.rules]
        blend = as_blend(self.objective.measure)
        sources += [term.of for term in blend.terms] if blend else []
        named = [source for source in sources if isinstance(source, str)]
        labels, limits = columns_named_by(as_exposures(self.exposure))
        return named + labels + limits

    def with_objective(self, objective: ObjectiveOptions) -> RerankOptions:
        return replace(self, **objective._asdict())


lists_rerank_options = listing(inspect.signature(RerankOptions).parameters.values())

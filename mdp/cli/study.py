"""What `compare` and `tune` run on: instances, or the lists of a candidates file."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from mdp_problems.problem import Problem

from . import options

if TYPE_CHECKING:
    from .rerank_inputs import RerankInputs

Evaluations = Annotated[int | None, "The subsets and moves that each run may price."]


@dataclass(kw_only=True)
class StudyArgs:
    items: Annotated[Path | None, options.ITEMS_HELP] = None
    k: Annotated[options.K, "Default: the instance's, or 10."] = None
    objective: Annotated[str | None, "For instances, such as max-min, max-mean or covering."] = None
    radius: options.Radius = None
    diversity: options.Diversity = None
    lists: options.ListArgs

    @property
    def list_length(self) -> int:
        return 10 if self.k is None else self.k

    @property
    def paths(self) -> dict[str, Path | None]:
        return {"items": self.items, **self.lists.paths}

    def list_inputs(self, sources: list[Path], **paths: Path | None) -> RerankInputs:
        from .rerank_inputs import RerankInputs

        if self.objective:
            raise ValueError("--objective is for instances; for lists, give --measure")
        if self.radius is not None:
            raise ValueError("--radius is for instances, and not for lists")
        if len(sources) > 1:
            raise ValueError("--items goes with a single candidates file")
        return RerankInputs(self.lists.reading, {"candidates": sources[0], **self.paths, **paths})

    def instances(self, sources: list[Path], **for_lists: object) -> list[Problem]:
        """`for_lists` are the verb's own options that do not apply to instances."""
        reading = self.lists.reading
        given = self.lists.objective(self.diversity) | for_lists | self.paths | vars(reading)
        for name, value in given.items():
            if value is not None and name != "quiet":
                raise ValueError(f"--{name.replace('_', '-')} needs a candidates file and --items")
        return options.instances(sources, self.k, self.objective, self.radius, reading.quiet)

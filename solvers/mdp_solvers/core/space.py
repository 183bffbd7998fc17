"""The values that a solver's parameters may take in a study."""

from dataclasses import dataclass
from typing import Any, Protocol


class Range(Protocol):
    def suggest(self, trial: Any, name: str) -> Any:
        """Draw a value from an Optuna trial."""

    def draws(self, name: str, value: Any) -> dict[str, Any]:
        """The draws that would give this value."""


@dataclass(frozen=True)
class Between:
    """A number in a range; a whole one if both ends are, unless the parameter is a float.

    Example:
        >>> import mdp
        >>> space = {"steps": mdp.Between(1, 100, log=True), "share": mdp.Between(0.0, 1.0)}
        >>> space["steps"].high
        100
    """

    low: float
    high: float
    log: bool = False

    def suggest(self, trial: Any, name: str) -> Any:
        is_whole = isinstance(self.low, int) and isinstance(self.high, int)
        draw = trial.suggest_int if is_whole else trial.suggest_float
        return draw(name, self.low, self.high, log=self.log)

    def draws(self, name: str, value: Any) -> dict[str, Any]:
        return {name: value}


@dataclass(frozen=True)
class OneOf:
    """One of some values.

    Example:
        >>> import mdp
        >>> mdp.OneOf(("first", "best")).choices
        ('first', 'best')
    """

    choices: tuple[Any, ...]

    def suggest(self, trial: Any, name: str) -> Any:
        return trial.suggest_categorical(name, self.choices)

    def draws(self, name: str, value: Any) -> dict[str, Any]:
        return {name: value}


@dataclass(frozen=True)
class Shares:
    """Weights that sum to 1, one for each of some parts.

    Example:
        >>> import mdp
        >>> mdp.Shares(("own", "swarm")).draws("weights", (0.25, 0.75))
        {'weights.own': 0.25, 'weights.swarm': 0.75}
    """

    parts: tuple[str, ...]

    def suggest(self, trial: Any, name: str) -> Any:
        raw = [trial.suggest_float(f"{name}.{part}", 0, 1) for part in self.parts]
        return tuple(weight / sum(raw) if sum(raw) else 1 / len(raw) for weight in raw)

    def draws(self, name: str, value: Any) -> dict[str, Any]:
        return {f"{name}.{part}": weight for part, weight in zip(self.parts, value, strict=True)}


@dataclass(frozen=True)
class OrNone:
    """A range, or None, with which a solver chooses the value itself."""

    values: Range

    def suggest(self, trial: Any, name: str) -> Any:
        is_set = trial.suggest_categorical(f"{name}.is_set", (False, True))
        return self.values.suggest(trial, name) if is_set else None

    def draws(self, name: str, value: Any) -> dict[str, Any]:
        own = {} if value is None else self.values.draws(name, value)
        return {f"{name}.is_set": value is not None, **own}

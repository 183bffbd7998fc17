"""Letting a verb take a group of options as one parameter, which Typer does not."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def with_groups(verb: Callable[..., Any]) -> Callable[..., Any]:
    """Show Typer the fields of each parameter that is a dataclass, in that parameter's place."""

    @wraps(verb)
    def command(**values: Any) -> Any:
        return _call(verb, values)

    options = list(_options_of(verb))
    vars(command)["__signature__"] = Signature(options)
    command.__annotations__ = {option.name: option.annotation for option in options}
    return command


def _options_of(taker: Any) -> Iterator[Parameter]:
    for parameter in signature(taker).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _options_of(parameter.annotation)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _call(taker: Any, values: dict[str, Any]) -> Any:
    arguments = {
        name: _call(x.annotation, values) if is_dataclass(x.annotation) else values[name]
        for name, x in signature(taker).parameters.items()
    }
    return taker(**arguments)

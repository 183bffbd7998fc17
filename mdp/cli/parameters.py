"""Turning a verb's parameters into the ones that Typer reads.

A verb is written as for Typer, with three additions:

- A parameter that is a dataclass stands for its fields, so that verbs can share a group of options.
  The class's `panel`, if it has one, is their heading in the help.
- A text in `Annotated[int, "How many."]` is the option's help.
- A `bool` is a flag without a `--no-` form.
"""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args, get_origin

from typer import Option


def as_command(verb: Callable[..., Any]) -> Callable[..., Any]:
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
            annotation = _for_typer(parameter, getattr(taker, "panel", None))
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY, annotation=annotation)


def _for_typer(parameter: Parameter, panel: str | None) -> Any:
    given = parameter.annotation
    kind, *notes = get_args(given) if get_origin(given) is Annotated else [given]
    option = Option(f"--{parameter.name.replace('_', '-')}")
    for note in notes:
        if isinstance(note, str):
            option.help = note
        else:
            option = copy(note)  # other verbs may share it
    option.rich_help_panel = panel
    return Annotated[kind, option]


def _call(taker: Any, values: dict[str, Any]) -> Any:
    arguments = {
        name: _call(x.annotation, values) if is_dataclass(x.annotation) else values[name]
        for name, x in signature(taker).parameters.items()
    }
    return taker(**arguments)

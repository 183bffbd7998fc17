"""Showing `help` and editors the options that a function only passes on."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any


def listing[F: Callable[..., Any]](options: Iterable[inspect.Parameter]) -> Callable[[F], F]:
    """A decorator that puts these in place of `**options`, unless the function names them."""

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        further = [option for option in options if option.name not in signature.parameters]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *further])
        return function

    return decorate

"""The marks on compiled code: which tuples are records, and which options a function has."""

import dis
import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

Function = Callable[..., Any]


class Record:
    """Marks the classes that `compiled` made."""

    __slots__ = ()


def within[T](values: tuple[object, ...], kind: type[T]) -> Iterator[T]:
    """All values of a kind, also those inside records and other tuples."""
    for value in values:
        if isinstance(value, kind):
            yield value
        if isinstance(value, tuple):
            yield from within(value, kind)


def options[F: Function](**numba_options: Any) -> Callable[[F], F]:
    """Compile one function or method with further Numba options."""

    def attach(function: F) -> F:
        vars(function)["numba_options"] = numba_options
        return function

    return attach


inline = options(forceinline=True)


def apart[F: Function](function: F) -> F:
    """Keep a function out of its callers, each of which would be the slower to compile."""
    vars(function)["is_apart"] = True
    return function


def plain_loops[F: Function](function: F) -> F:
    """Do not vectorise its loops, since they are short or seldom run.

    `PLAIN_LOOPS = True` says the same of a whole module.
    """
    vars(function)["has_plain_loops"] = True
    return function


def has_plain_loops(function: Function) -> bool:
    return "has_plain_loops" in vars(function) or "PLAIN_LOOPS" in function.__globals__


def options_of(function: Function) -> dict[str, Any]:
    """Our own code never allocates, so it goes without reference counting, which would cost more
    than most of its methods do. Plug-ins may allocate, and returning an array needs it too."""
    returns_array = get_annotations(function, format=Format.STRING).get("return") == "Array"
    counts_references = is_plug_in(function) or returns_array
    # Without a word on inlining, a function would get the option of its first caller.
    usual = {"error_model": "numpy", "_nrt": counts_references, "forceinline": False}
    return usual | getattr(function, "numba_options", {})


def is_plug_in(definition: Function) -> bool:
    package = (definition.__module__ or "").partition(".")[0]
    return package not in ("mdp", "mdp_problems", "mdp_solvers")


@cache
def constant_result(function: Function) -> tuple[bool, Any]:
    """Whether it only returns a number or None, as many defaults do, and that. It needs no code."""
    steps = [x for x in dis.get_instructions(function) if x.opname not in ("RESUME", "NOP")]
    names = [step.opname for step in steps]
    is_constant = names in (["LOAD_SMALL_INT", "RETURN_VALUE"], ["LOAD_CONST", "RETURN_VALUE"])
    constant = steps[0].argval
    return (
        (True, constant)
        if is_constant and isinstance(constant, int | float | None)
        else (False, None)
    )


def method_of(tuple_type: Any, name: str) -> Function | None:
    """The method of this name, if Numba's type of a tuple stands for a record with one."""
    cls = getattr(tuple_type, "instance_class", tuple)
    member = getattr(cls, name, None)
    return member if issubclass(cls, Record) and inspect.isfunction(member) else None

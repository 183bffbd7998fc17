"""Telling LLVM where its effort would be wasted."""

import re
from typing import Any

from llvmlite import ir

from .markers import Function, has_plain_loops

_BLOCK = re.compile(r"B(\d+)")  # as Numba names those of a function, by their place in the bytecode


def add_hints(module: Any, source: Function) -> None:
    """To the code that Numba has made of one of our functions.

    LLVM would unroll each loop eight times, and so spend most of a compile on loops over an item's
    three labels. Unlike a function's attributes, a loop's hints stay with it when it is inlined.
    """
    hints = [module.add_metadata(["llvm.loop.unroll.runtime.disable"])]
    if has_plain_loops(source):
        hints.append(module.add_metadata(["llvm.loop.isvectorized", ir.IntType(32)(1)]))
    for function in module.functions:
        if function.blocks and "is_apart" in vars(source):
            function.attributes.add("noinline")
        loops: dict[Any, Any] = {}
        for block in function.blocks:
            for target in block.terminator.operands:
                if isinstance(target, ir.Block) and _is_jump_back(block.name, target.name):
                    if target not in loops:  # the hints of a loop start with themselves
                        loops[target] = ir.MDValue(module, [], str(len(module.metadata)))
                        loops[target].operands = loops[target], *hints
                    block.terminator.set_metadata("llvm.loop", loops[target])


def _is_jump_back(source: str, target: str) -> bool:
    here, there = _BLOCK.match(source), _BLOCK.fullmatch(target)
    return bool(here and there and int(there[1]) <= int(here[1]))

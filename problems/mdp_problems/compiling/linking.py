"""Compiling a kernel and all that it calls as one program.

Numba would optimise each function together with its callees, and make machine code of it that
nothing runs. Leaving both to the kernel halves the time of a first use.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite.binding import Linkage
from numba.core import codegen, compiler


def link_only(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """A dispatcher that other compiled code can call, and Python cannot."""
    dispatcher = numba.njit(no_cpython_wrapper=True, pipeline_class=_LinkOnly, **options)(function)
    dispatcher._insert = lambda *_: None  # there is no entry point to register
    return dispatcher


class _LinkOnly(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _Part(self.state.targetctx.codegen(), "part")
        return super().define_pipelines()


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class WholeProgram(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), "whole")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _Whole(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        # A record is passed as all its fields. From a private function, LLVM drops the unused ones.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()

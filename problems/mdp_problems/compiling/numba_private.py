"""Speed-ups of `numba_public` that use Numba's private parts, for the version that is tested.

Numba would optimise each function, and make machine code of it that nothing runs. Here a kernel and
all that it calls are compiled as one program, and a cache entry loads without setting up the
compiler.
"""

import pickle
from contextlib import nullcontext
from typing import Any

import llvmlite.binding as llvm
import numba
from numba._dispatcher import compute_fingerprint
from numba.core import codegen, compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from .hints import add_hints
from .markers import Function, is_plug_in, options_of
from .passes import FewPasses

fingerprint, for_callees = compute_fingerprint, nullcontext


def callee(function: Function) -> Any:
    dispatcher = _jit(function, no_cpython_wrapper=True, pipeline_class=_LinkOnly)
    dispatcher._insert = lambda *_: None  # there is no entry point to register
    return dispatcher


def link(context: Any, builder: Any, result: Any) -> None:
    context.add_linking_libs([result.library])


def build(function: Function, signature: Any, entry: bytes | None) -> tuple[Function, bytes | None]:
    if entry:
        with global_compiler_lock:
            context = cpu_target.target_context
            rtsys.initialize(context)
            return compiler.CompileResult._rebuild(context, *pickle.loads(entry)).entry_point, None
    dispatcher = _jit(function, nogil=True, pipeline_class=_WholeProgram)
    version, result = dispatcher.compile(signature), dispatcher.overloads[signature]
    holds_addresses = result.library.has_dynamic_globals
    return version, None if holds_addresses else serialize.dumps(result._reduce())


def _jit(function: Function, **more: Any) -> Any:
    return numba.njit(no_cfunc_wrapper=True, **more, **options_of(function))(function)


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        if is_plug_in(self.state.func_id.func):
            return super().define_pipelines()
        return [FewPasses()]


class _LinkOnly(_Pipeline):
    def define_pipelines(self) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _Part(self.state)
        return super().define_pipelines()


class _WholeProgram(_Pipeline):
    def define_pipelines(self) -> Any:
        self.state.library = _Whole(self.state)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _Part(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function as LLVM's text, which stays as it is until a whole program takes it in."""

    def __init__(self, state: Any) -> None:
        super().__init__(state.targetctx.codegen(), state.func_id.func_qualname)
        self.function, self.texts = state.func_id.func, list[str]()
        self.own_names: set[str] = set()

    def add_ir_module(self, module: Any) -> None:
        if not is_plug_in(self.function):
            add_hints(module, self.function)
        self.texts.append(str(module))
        self.own_names |= {own.name for own in module.functions if own.blocks and not own.linkage}

    def finalize(self) -> None:
        self._finalized = True

    def link_into(self, module: Any) -> list[Any]:
        """This function and all that it calls, each once. Return those that the module defines."""
        parts, others = [self], dict[Any, None]()
        for part in parts:
            for library in part._linking_libraries:
                if not isinstance(library, _Part):
                    others[library] = None
                elif library not in parts:
                    parts.append(library)
        module.link_in(_linked([text for part in parts for text in part.texts]))
        for library in others:
            self._reload_init.update(library._reload_init)  # which parallel plug-ins need
            module.link_in(library._get_module_for_linking(), preserve=True)
        return [function for function in module.functions if not function.is_declaration]

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba compiles in its own way, such as a plug-in's `njit` function."""
        for function in self.link_into(module := self._final_module.clone()):
            if function.linkage == llvm.Linkage.external:
                function.linkage = llvm.Linkage.linkonce_odr
        return module


def _linked(texts: list[str]) -> Any:
    """In halves, since a link takes longer the larger the module that it goes into."""
    if len(texts) == 1:
        return llvm.parse_assembly(texts[0])
    module = _linked(texts[: len(texts) // 2])
    module.link_in(_linked(texts[len(texts) // 2 :]))
    return module


class _Whole(_Part):
    def finalize(self) -> None:
        for function in self.link_into(self._final_module):
            if function.name not in self.own_names:
                function.linkage = llvm.Linkage.internal
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)
        self._finalize_final_module()

    _get_module_for_linking = codegen.JITCodeLibrary._get_module_for_linking

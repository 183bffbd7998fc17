"""Speed-ups of `numba_public` that use Numba's private parts, for the versions that are tested.

Numba would optimise each function together with its callees, and make machine code of it that
nothing runs. Here a kernel and all that it calls are compiled as one program, and a cache entry
loads without setting up the compiler.
"""

import pickle
from functools import cache
from typing import Any

import numba
from llvmlite.binding import Linkage
from numba._dispatcher import compute_fingerprint
from numba.core import codegen, compiler, serialize, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import infer_getattr, lower_builtin

from .markers import Function, method_of, options_of

fingerprint = compute_fingerprint


def allow_calls(function: Function) -> None:
    infer_global(function, types.Function(_call_template(function)))


def allow_methods(methods: dict[str, Function]) -> None:
    """`_Methods` resolves any name."""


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


@cache
def _call_template(function: Function) -> Any:
    """Teach Numba to type and lower a call to `function`, as it does for a jitclass method."""

    @cache
    def dispatcher() -> Any:
        callee = _jit(function, no_cpython_wrapper=True, pipeline_class=_LinkOnly)
        callee._insert = lambda *_: None  # there is no entry point to register
        return callee

    def generic(template: Any, args: Any, keywords: Any) -> Any:
        receiver = (template.this,) if hasattr(template, "this") else ()
        plain = tuple(map(types.unliteral, receiver + tuple(args)))
        call = types.Dispatcher(dispatcher()).get_call_type(template.context, plain, keywords)
        return call.as_method() if receiver else call

    @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = dispatcher().overloads[signature.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)

    return type("Call", (AbstractTemplate,), {"key": staticmethod(function), "generic": generic})


@infer_getattr
class _Methods(AttributeTemplate):  # type: ignore[misc]
    key = types.BaseNamedTuple

    def generic_resolve(self, record: Any, name: str) -> Any:
        method = method_of(record, name)
        return method and types.BoundFunction(_call_template(method), record)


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


class _WholeProgram(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), "whole")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _Whole(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        # A record is passed field by field, and LLVM drops unused arguments of internal functions.
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._optimize_final_module()

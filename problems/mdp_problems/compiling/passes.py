"""Numba's front end, cut down to what our own code needs. It uses Numba's private parts."""

from typing import Any, ClassVar

from numba.core import analysis, ir, ir_utils, typed_passes, types, untyped_passes

from .markers import constant_result, method_of
from .pointers import RecordType

_SIMPLE = types.Number, types.Boolean, types.Array, types.SliceType


class FewPasses:
    """In place of a `PassManager`. Our code has no closures, `with` or array expressions."""

    pipeline_name = "few passes"
    exec_times: ClassVar[dict[str, float]] = {}

    def run(self, state: Any) -> None:
        for step in untyped_passes.TranslateByteCode, untyped_passes.FixupArgs:
            step().run_pass(state)
        untyped_passes.IRProcessing().run_pass(state)
        if _fold_constant_tests(state):
            analysis.dead_branch_prune(state.func_ir, state.args)
        for step in untyped_passes.GenericRewrites, untyped_passes.ReconstructSSA:
            step().run_pass(state)
        context, state.typingctx = state.typingctx, _Remembering(state.typingctx)
        typed_passes.NopythonTypeInference().run_pass(state)
        state.typingctx = context
        typed_passes.PreLowerStripPhis().run_pass(state)
        if state.flags.nrt:  # the second marks where each reference ends
            for step in typed_passes.InlineOverloads, typed_passes.IRLegalization:
                step().run_pass(state)
        for step in typed_passes.NativeLowering, typed_passes.NoPythonBackend:
            step().run_pass(state)


def _fold_constant_tests(state: Any) -> bool:
    """Replace a call such as `subset.rules.binds()` by its result, if the types alone tell it.

    What depends on such a test is then not even compiled. Return whether there was any.
    """
    code = state.func_ir

    def type_of(variable: Any) -> Any:
        source = ir_utils.guard(ir_utils.get_definition, code, variable)
        if isinstance(source, ir.Arg):
            return state.args[source.index]
        owner = type_of(source.value) if getattr(source, "op", "") == "getattr" else None
        return owner.kinds.get(source.attr) if isinstance(owner, RecordType) else None

    is_changed = False
    for block in code.blocks.values():
        for assignment in block.find_insts(ir.Assign):
            if getattr(assignment.value, "op", "") != "call":
                continue
            called = ir_utils.guard(ir_utils.get_definition, code, assignment.value.func)
            if getattr(called, "op", "") == "getattr":
                method = method_of(type_of(called.value), called.attr)
                if method and type(result := constant_result(method)[1]) is bool:
                    assignment.value, is_changed = ir.Const(result, assignment.loc), True
    if is_changed:
        code._definitions = ir_utils.build_definitions(code.blocks)
    return is_changed


class _Remembering:
    """A typing context that looks for each operator's overload once, not at each use and round."""

    signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self.context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self.context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        is_operator = (
            getattr(getattr(function, "typing_key", None), "__module__", "") == "_operator"
        )
        if keywords or not is_operator or not all(isinstance(x, _SIMPLE) for x in args):
            return self.context.resolve_function_type(function, args, keywords)
        if (key := (function, *args)) not in self.signatures:
            self.signatures[key] = self.context.resolve_function_type(function, args, keywords)
        return self.signatures[key]

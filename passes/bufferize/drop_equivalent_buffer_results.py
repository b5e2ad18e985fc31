from __future__ import annotations

from collections.abc import Mapping

from pyopt.analysis.callers import all_callers
from pyopt.dialects import func, memref
from pyopt.ir import BaseMemRefType, Op, UnrankedMemRefType, Value
from pyopt.ir.interfaces.functions import dictionaries_or_none
from pyopt.ir.interfaces.slices import without_dims
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter
from pyopt.rewrite.signatures import drop_results


class DropEquivalentBufferResults(Pass, name="drop-equivalent-buffer-results"):
    """Removes each result of a private function that is always one of its buffer arguments; callers use their own."""

    anchor = "builtin.module"
    example = """
        func.func private @set(%m: memref<f32>, %x: f32) -> memref<f32> {
          memref.store %x, %m[] : memref<f32>
          return %m : memref<f32>
        }
        func.func @f(%m: memref<f32>, %x: f32) -> f32 {
          %same = call @set(%m, %x) : (memref<f32>, f32) -> memref<f32>
          %y = memref.load %same[] : memref<f32>
          return %y : f32
        }
    """

    def run(self, op: Op) -> None:
        for function, users in all_callers(op).items():
            calls = [user for user in users if isinstance(user, func.Call)]
            if not isinstance(function, func.Func) or function.visibility != "private" or len(calls) != len(users):
                continue
            returns, results = function.returns, range(len(function.function_type.results))
            found = {at: {memref.uncast(each.operands[at]) for each in returns} for at in results}
            dropped = {
                at: only.index
                for at, values in found.items()
                if len(values) == 1 and _is_buffer_argument(only := values.pop())
            }
            if dropped:
                drop_results(function, dropped)
                for call in calls:
                    _update_call(call, dropped)


def _is_buffer_argument(value: Value) -> bool:
    return value.op is None and value.block.is_entry and isinstance(value.type, BaseMemRefType)


def _update_call(call: func.Call, dropped: Mapping[int, int]) -> None:
    """`dropped` gives, for a result, the argument that it is."""
    rewriter = Rewriter().at(call)
    new = rewriter.insert(call.remade(call.operands, without_dims(call.result_types, dropped)))
    new.res_attrs = dictionaries_or_none(without_dims(call.res_attrs or (), dropped))
    kept = iter(new.results)

    def replacement(result: Value) -> Value:
        if result.index not in dropped:
            return next(kept)
        argument, type = call.operands[dropped[result.index]], result.type.expect(BaseMemRefType)
        if argument.type is type:
            return argument
        # The function may have got from one type to the other by several casts, where no single one would do.
        if not memref.are_cast_compatible(argument.type, type):
            argument = rewriter(memref.Cast(argument, result=UnrankedMemRefType(type.element, type.memory_space)))
        return rewriter(memref.Cast(argument, result=type))

    rewriter.replace(call, [*map(replacement, call.results)])

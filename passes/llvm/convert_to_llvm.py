from __future__ import annotations

import re
from typing import Any

from pyopt.ir import Op
from pyopt.passes.llvm.base import ToLLVM
from pyopt.pipeline import Option
from pyopt.pipeline.options import FixedOption
from pyopt.pipeline.passes import pass_class
from pyopt.rewrite import Lowerings

# The pass that has each dialect's rules.
_PASSES = {
    **{name: f"convert-{name}-to-llvm" for name in ("arith", "cf", "complex", "func", "index", "math", "ub", "vector")},
    "memref": "finalize-memref-to-llvm",
    "omp": "convert-openmp-to-llvm",
}


class Gathered(Lowerings):
    """The rules of the passes for some dialects, each loaded when an op of its dialect is met."""

    def __init__(self, dialects: list[str]) -> None:
        super().__init__()
        self._dialects = dialects

    def all_for(self, op_type: type[Op]) -> tuple[Any, ...]:
        if op_type not in self._found:
            found = pass_class(_PASSES[op_type.dialect]) if op_type.dialect in self._dialects else None
            self._found[op_type] = found.lowerings.all_for(op_type) if found and issubclass(found, ToLLVM) else ()
        return self._found[op_type]


class ConvertToLLVM(ToLLVM, name="convert-to-llvm"):
    """Applies the rules of all the conversions to `llvm` in one walk. `lower-to-llvm` also prepares for them."""

    filter_dialects = Option("", "Convert only these dialects, with commas between.")
    negative_strides = Option(
        False, "Allow for a dynamic stride being negative, which upstream promises LLVM it is not."
    )
    compact = Option(
        False, "Write fewer ops than upstream: share constants, index by array types, and drop unread descriptors."
    )
    allow_pattern_rollback = Option(True, "Has no effect: a rule declines before it changes anything.")
    dynamic = FixedOption(False, "Attributes in the IR do not change how it is converted.")
    example = """
        func.func @f(%buffer: memref<4xf32>) -> f32 {
          %i = arith.constant 1 : index
          %x = memref.load %buffer[%i] : memref<4xf32>
          return %x : f32
        }
    """

    def run(self, op: Op) -> None:
        dialects = re.findall(r"\w+", self.filter_dialects) or [*_PASSES]
        for unknown in set(dialects) - _PASSES.keys():
            raise op.error(f"cannot be converted: the dialect '{unknown}' has no conversion to llvm")
        self.convert(op, Gathered(dialects))
        for each in reversed(op.walk()) if self.compact else ():
            if each.is_pure and len(each.results) == 1 and not each.results[0].users:
                each.erase()

from __future__ import annotations

from collections.abc import Hashable

from pyopt.dialects import func
from pyopt.ir import Op
from pyopt.ir.equivalence import nested_key
from pyopt.pipeline import Pass
from pyopt.pipeline.linking import rename_symbols


class DuplicateFunctionElimination(Pass, name="duplicate-function-elimination"):
    """Keeps only the first of functions that differ in nothing but their names, and refers to it for the others.

    Public ones go too, unless the module is inside another.
    """

    anchor = "builtin.module"
    changes_interface = True
    example = """
        func.func private @one(%x: i32) -> i32 {
          return %x : i32
        }
        func.func private @other(%y: i32) -> i32 {
          return %y : i32
        }
        func.func @f(%x: i32) -> i32 {
          %r = call @other(%x) : (i32) -> i32
          return %r : i32
        }
    """

    def run(self, op: Op) -> None:
        firsts: dict[Hashable, func.Func] = {}
        renamed: dict[str, str] = {}
        for function in op.child_ops:
            if not isinstance(function, func.Func) or function.is_declaration:
                continue
            if op.parent is not None and function.visibility != "private":
                continue
            if (first := firsts.setdefault(_nameless_key(function), function)) is not function:
                renamed[function.sym_name] = first.sym_name
                function.erase()
        rename_symbols(op, renamed)


def _nameless_key(function: func.Func) -> Hashable:
    name, function.sym_name = function.sym_name, "_"
    key = nested_key(function, {})
    function.sym_name = name
    return key

"""The functions whose callers are all in sight."""

from __future__ import annotations

from pyopt.ir import CallLike, FunctionLike, Op, SymbolTable, SymbolTables
from pyopt.ir.interfaces.symbols import symbol_references


def all_callers(root: Op, public_too: bool = False) -> dict[FunctionLike, list[CallLike]]:
    """The calls of each function inside `root` that is hidden from outside, and named by nothing but calls."""
    ops, symbols = root.walk(), SymbolTables()
    hidden = ("private", "nested") if root.parent is None else ("private",)
    calls: dict[FunctionLike, list[CallLike]] = {
        op: [] for op in ops[1:] if isinstance(op, FunctionLike) and (public_too or op.visibility in hidden)
    }
    for op in ops:
        is_call_noted = False
        for reference in symbol_references(op):
            # A table's own attributes may mean a symbol in it, or one beside it.
            for scope in [op, op.parent_op or op] if isinstance(op, SymbolTable) else [op]:
                function = symbols.lookup(scope, reference)
                if not isinstance(function, FunctionLike) or function not in calls:
                    continue
                if isinstance(op, CallLike) and op.called == reference.root and not (reference.nested or is_call_noted):
                    calls[function].append(op)
                    is_call_noted = True
                else:
                    del calls[function]
    return calls

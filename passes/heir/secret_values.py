"""Which values depend on an argument that is marked `secret.secret`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pyopt.dialects import memref
from pyopt.ir import BaseMemRefType, CallLike, FunctionLike, Op, SymbolTables, Value

# A secret value, and whether a caller has passed it in. Then only that call's results are secret, not those of all.
_Secret = tuple[Value, bool]


def secret_values(root: Op) -> set[Value]:
    """It errs towards secret: all that an op gives or holds is, if one thing that it takes is."""
    functions = [each for each in root.find(FunctionLike) if not each.is_declaration]
    pending = [(x, False) for each in functions for x in each.body.args if each.arg_attr(x.index, "secret.secret")]
    found, flow = set[_Secret](), _Flow(root)
    while pending:
        if (secret := pending.pop()) not in found:
            found.add(secret)
            pending += flow.reached(*secret)
    return {value for value, _ in found}


class _Flow:
    def __init__(self, root: Op) -> None:
        symbols = SymbolTables()
        self._symbol_of: dict[Op, Op | None] = {
            **{op: symbols.lookup(op, op.symbol) for op in root.find(memref.GetGlobal)},
            **{op: symbols.lookup(op, op.called) for op in root.find(CallLike) if isinstance(op.called, str)},
        }
        # What the calls of a function give, or the views of a global. Each list is taken once.
        self._results: defaultdict[Op | None, list[_Secret]] = defaultdict(list)
        for op, symbol in self._symbol_of.items():
            self._results[symbol] += [(each, False) for each in op.results]

    def reached(self, value: Value, is_passed: bool) -> Iterator[_Secret]:
        if view := value.defined_by(memref.GetGlobal):
            yield from self._results.pop(self._symbol_of[view], ())
        if value.op and isinstance(value.type, BaseMemRefType):
            yield from ((each, is_passed) for each in _buffers(value.op))
        for user in set(value.users):
            yield from ((each, is_passed) for block in user.successors for each in block.args)
            callee = self._symbol_of.get(user)
            if isinstance(callee, FunctionLike) and not callee.is_declaration:
                yield from (
                    (x, True) for x, each in zip(callee.body.args, user.operands, strict=False) if each is value
                )
            if not isinstance(holder := _holder(user), FunctionLike):
                yield from ((each, is_passed) for each in (*holder.results, *holder.block_args, *_buffers(holder)))
            elif not is_passed and not user.successors:
                yield from self._results.pop(holder, ())


def _buffers(op: Op) -> list[Value]:
    return [each for each in op.operands if isinstance(each.type, BaseMemRefType)]


def _holder(op: Op) -> Op:
    """A terminator, and an op inside one, gives its operands to the op around it."""
    if op.parent_op and op.parent_op.is_terminator:
        return _holder(op.parent_op)
    return op.parent_op if op.is_terminator and op.parent_op else op

"""Which values depend on an argument that is marked `secret.secret`."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.ir import BaseMemRefType, CallLike, FunctionLike, Op, SymbolTables, Value


def secret_values(root: Op) -> set[Value]:
    """It errs towards secret: all that an op gives or holds is, if one thing that it takes is."""
    functions = [each for each in root.find(FunctionLike) if not each.is_declaration]
    pending = [arg for each in functions for arg in each.body.args if each.arg_attr(arg.index, "secret.secret")]
    found, symbols = set[Value](), SymbolTables()
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += [each for user in set(value.users) for each in _reached(user, value, symbols)]
            if value.op and isinstance(value.type, BaseMemRefType):
                pending += _buffers(value.op)
    return found


def _buffers(op: Op) -> list[Value]:
    return [each for each in op.operands if isinstance(each.type, BaseMemRefType)]


def _reached(user: Op, value: Value, symbols: SymbolTables) -> Iterator[Value]:
    for block in user.successors:
        yield from block.args
    callee = symbols.lookup(user, user.called) if isinstance(user, CallLike) and isinstance(user.called, str) else None
    if isinstance(callee, FunctionLike) and not callee.is_declaration:
        yield from (arg for arg, operand in zip(callee.body.args, user.operands, strict=False) if operand is value)
    holder = user.parent_op if user.is_terminator else user
    if holder and not isinstance(holder, FunctionLike):
        yield from (*holder.results, *holder.block_args, *_buffers(holder))

"""Which buffer arguments a caller may let overlap."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import combinations, product
from typing import Any

from pyopt.check.scope import Scope
from pyopt.execute.rules import keeps_apart, owns_buffers
from pyopt.ir import BaseMemRefType, CallLike, MemRefType, NumberType, Op, Type, Value, ViewLike
from pyopt.ir.blocks import inputs_of
from pyopt.ir.registry import OpTable

Pair = tuple[int, int]


def _can_share(type: Type) -> bool:
    return isinstance(type, MemRefType) and isinstance(type.element, NumberType) and bool(type.strides_and_offset())


def _says(table: OpTable[Callable[[Any], bool]], op: Op) -> bool:
    rule = table.get(type(op))
    return rule is not None and rule(op)


def _sources(buffer: Value) -> Iterable[Value]:
    """The buffers that it may be a view of."""
    found = [buffer]
    for each in found:
        owner = each.op or (each.block.parent_op if each.block else None)
        if owner is not None:
            given = [owner.view_source] if isinstance(owner, ViewLike) else inputs_of(owner)
            found += [value for value in given if isinstance(value.type, BaseMemRefType) and value not in found]
    return found


def overlapping_pairs(scope: Scope) -> list[Pair]:
    """Arguments of one element type, unless they are marked, or meet in an op that promises them to be distinct."""
    function = scope.function
    arguments, own = function.body.args, set(function.walk())
    free = [
        at for at, arg in enumerate(arguments) if _can_share(arg.type) and not function.arg_attr(at, "llvm.noalias")
    ]
    pairs = {(a, b) for a, b in combinations(free, 2) if arguments[a].type.scalar is arguments[b].type.scalar}
    promising = [op for op in scope.ops if _says(keeps_apart, op) or _says(owns_buffers, op)] if pairs else []
    has_owner = any(_says(owns_buffers, op) for op in promising)
    if not own.issuperset(promising):
        promising += [op for op in own if isinstance(op, CallLike)]
    for op in own.intersection(promising):
        buffers = [each for each in inputs_of(op) if isinstance(each.type, BaseMemRefType)]
        met = [source.index for each in buffers for source in _sources(each) if source in arguments]
        others = free if _says(owns_buffers, op) or (isinstance(op, CallLike) and has_owner) else met
        pairs -= {*product(met, others), *product(others, met)}
    return sorted(pairs)

"""Inserts new ops at a place in the IR."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol, Self, TypeVar

from pyopt.ir.blocks import Block, CloneMap
from pyopt.ir.builtin.locations import UNKNOWN, Location
from pyopt.ir.core import Op
from pyopt.ir.values import T_co, Value

OpT = TypeVar("OpT", bound=Op)


class _WithResult(Protocol[T_co]):
    """An op, seen by a type checker through the declaration of its result."""

    @property
    def result(self) -> Value[T_co]: ...


class Builder:
    """An insertion point, and the location that ops inserted without one are given."""

    def __init__(self, loc: Location = UNKNOWN) -> None:
        self.loc = loc
        self.block: Block | None = None
        # New ops go before this one; None is the end of the block.
        self.anchor: Op | None = None

    def before(self, op: Op) -> Self:
        self.block, self.anchor = op.parent, op
        return self

    def after(self, definition: Op | Value) -> Self:
        """Just after an op, or the first place where a value can be used."""
        op = definition if isinstance(definition, Op) else definition.op
        self.block, self.anchor = definition.block, op.next if op else definition.block.first
        return self

    def at_start(self, block: Block) -> Self:
        self.block, self.anchor = block, block.first
        return self

    def at_end(self, block: Block) -> Self:
        self.block, self.anchor = block, None
        return self

    @contextmanager
    def excursion(self) -> Iterator[Self]:
        """Comes back to the present insertion point and location afterwards."""
        saved = self.block, self.anchor, self.loc
        try:
            yield self
        finally:
            self.block, self.anchor, self.loc = saved

    @contextmanager
    def inside(self, block: Block) -> Iterator[Self]:
        """Builds at the end of `block` for a while, before its terminator if it has one."""
        with self.excursion():
            yield self.before(block.last) if block.last and block.last.is_terminator else self.at_end(block)

    def insert(self, op: OpT) -> OpT:
        assert self.block is not None, "the builder has no insertion point"
        assert self.anchor is None or self.anchor.parent is self.block, "the op at the insertion point is gone"
        if op.loc is UNKNOWN:
            for each in op.walk() if op.regions else (op,):
                if each.loc is UNKNOWN:
                    each.loc = self.loc
        self.block.insert(op, self.anchor)
        return op

    def __call__(self, op: _WithResult[T_co]) -> Value[T_co]:
        """Inserts an op and returns its only result."""
        inserted: Op = self.insert(op)  # type: ignore[type-var, assignment]
        (result,) = inserted.results
        return result  # type: ignore[return-value]

    def clone(self, op: OpT, mapping: CloneMap | None = None) -> OpT:
        return self.insert(op.clone(mapping))

    def clone_body(self, block: Block, arguments: list[Value], mapping: CloneMap | None = None) -> list[Value]:
        """Copies a block's ops here, with `arguments` for its own; returns what its terminator would yield."""
        mapping = {} if mapping is None else mapping
        mapping.update(zip(block.args, arguments, strict=True))
        for op in block.ops[:-1]:
            self.clone(op, mapping)
        return [mapping.get(operand, operand) for operand in block.terminator.operands]

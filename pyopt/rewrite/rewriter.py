"""Changes the IR on behalf of a rule, so that the driver learns what to look at again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from pyopt.ir.blocks import Block
from pyopt.ir.builder import Builder, OpT
from pyopt.ir.core import Op
from pyopt.ir.values import Value
from pyopt.rewrite.folding import fold_to_values

# What an op's results can be replaced with: values, or the results of another op.
Replacement = Op | Value | Sequence[Value]

# Told of each op that is about to be replaced, and of the values that take its results' place.
Follower = Callable[[Op, Sequence[Value]], None]
follower: ContextVar[Follower | None] = ContextVar("replacement_follower", default=None)


@contextmanager
def following_replacements(follow: Follower) -> Iterator[None]:
    token = follower.set(follow)
    try:
        yield
    finally:
        follower.reset(token)


class Rewriter(Builder):
    """On its own it just makes the changes; each driver overrides the hooks at the end."""

    def at(self, op: Op) -> Rewriter:
        """Builds before `op`, with its location."""
        self.block, self.anchor, self.loc = op.parent, op, op.loc
        return self

    def insert(self, op: OpT) -> OpT:
        super().insert(op)
        self.inserted(op)
        return op

    def folded(self, op: Op) -> Value:
        """Inserts an op of one result, unless it folds; returns the result or what it folds to."""
        self.insert(op)
        values = fold_to_values(op, self)
        if not values:
            return op.results[0]
        self.erase(op)
        return values[0]

    def values_of(self, replacement: Replacement) -> Sequence[Value]:
        """An op that is in no block yet is inserted."""
        if isinstance(replacement, Op):
            return (replacement if replacement.parent else self.insert(replacement)).results
        return (replacement,) if isinstance(replacement, Value) else replacement

    def replace(self, op: Op, replacement: Replacement) -> bool:
        """Replaces the op's results and erases it. Returns True, so that a pattern can end with it."""
        values = self.values_of(replacement)
        assert len(values) == len(op.results), f"{op.name} has {len(op.results)} results, not {len(values)}"
        if follow := follower.get():
            follow(op, values)
        for old, new in zip(op.results, values, strict=True):
            self.replace_uses(old, new)
        return self.erase(op)

    def replace_uses(self, old: Value, new: Value, where: Callable[[Op], bool] | None = None) -> None:
        users = [*old.users] if where is None else [*filter(where, old.users)]
        old.replace_uses(new, where)
        new.name = new.name or old.name
        for user in users:
            self.modified(user)

    def set_operand(self, op: Op, at: int, value: Value) -> bool:
        op.set_operand(at, value)
        return self.modified(op)

    def erase(self, op: Op) -> bool:
        self.erasing(op)
        if self.anchor is op:
            self.anchor = op.next
        op.erase()
        return True

    def move(self, op: Op) -> None:
        """Moves an op to the insertion point."""
        if self.anchor is not op:
            super().insert(op.detach())
            self.moved(op)

    def inline(self, block: Block, arguments: Sequence[Value] = (), keep_terminator: bool = False) -> list[Value]:
        """Moves a block's ops to the insertion point, with `arguments` for its own; returns what it yielded."""
        for old, new in zip(block.args, arguments, strict=True):
            self.replace_uses(old, new)
        last = block.last
        terminator = last if last is not None and last.is_terminator else None
        yielded = [*terminator.operands] if terminator else []
        if terminator and not keep_terminator:
            self.erase(terminator)
        for op in block.ops:
            self.move(op)
        return yielded

    # Hooks.

    def modified(self, op: Op) -> bool:
        """A rule calls this after it changes an op in place. Returns True, so that a pattern can end with it."""
        return True

    def inserted(self, op: Op) -> None:
        """`op` has just been put in a block."""

    def moved(self, op: Op) -> None:
        """`op` has come here from another place."""
        self.inserted(op)

    def erasing(self, op: Op) -> None:
        """`op` is about to be erased."""

"""Ways to be bufferized that ops of several dialects share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from pyopt.dialects.bufferization.buffers import BufferRewriter, BufferTypes
from pyopt.dialects.bufferization.interface import Bufferizable, Carried, OpT, Use, is_tensor
from pyopt.ir import BaseMemRefType, DestinationStyle, Loop, Op, Value

__all__ = ["CountedLoop", "Destination", "Reader", "RegionHolder", "Yielding"]

DestinationT = TypeVar("DestinationT", bound=DestinationStyle)
LoopT = TypeVar("LoopT", bound=Loop)


class Reader(Bufferizable[OpT]):
    """An op that has no tensor results, and takes buffers just as it takes tensors."""

    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.use_buffers(self.op)


class Destination(Bufferizable[DestinationT]):
    """A destination-style op that takes buffers just as it takes tensors, and then has no results."""

    def reads(self, at: int) -> bool:
        return True

    def use(self, at: int) -> Use:
        inits = self.op.init_positions()
        if at not in inits:
            return Use(self.reads(at))
        tied = sum(is_tensor(self.op.operands[earlier]) for earlier in range(inits.start, at))
        return Use(self.reads(at), writes=True, aliases=(self.op.results[tied],))

    def rewrite(self, rewriter: BufferRewriter) -> None:
        op = self.op
        written = [rewriter.buffer(init) for init in op.init_operands if is_tensor(init)]
        rewriter.insert(op.remade([*map(rewriter.buffer, op.operands)], ()))
        rewriter.replace_with_buffers(op, written)


class RegionHolder(Bufferizable[OpT]):
    """An op whose results are what one of its regions yields."""

    def receivers(self, terminator: Op) -> Sequence[Value]:
        """What the last operands of a terminator become."""
        return self.op.results

    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.retype(self.op.results)


class Yielding(Bufferizable[Op]):
    """The terminator of a `RegionHolder`."""

    @cached_property
    def holder(self) -> RegionHolder[Any]:
        parent = self.op.parent_op
        model = self.context.model(parent) if parent else None
        if not isinstance(model, RegionHolder):
            raise self.op.error("yields a tensor to an op that cannot be bufferized")
        return model

    def use(self, at: int) -> Use:
        # A loop's arguments and results are tied to its inits; `carried` keeps that true.
        return Use(aliases=() if isinstance(self.holder.op, Loop) else (self.holder.op.results[at],), pinned=True)

    def rewrite(self, rewriter: BufferRewriter) -> None:
        receivers = self.holder.receivers(self.op)
        rewriter.pass_buffers(self.op, len(self.op.operands) - len(receivers), receivers)


class CountedLoop(RegionHolder[LoopT]):
    """A loop of one block, whose last operands are carried from trip to trip and become its results."""

    def surely_runs(self) -> bool:
        return False

    @cached_property
    def iter_args(self) -> Sequence[Value]:
        return self.op.iter_args

    @property
    def terminator(self) -> Op:
        return self.op.regions[0].block.terminator

    @property
    def first_init(self) -> int:
        return len(self.op.operands) - len(self.op.results)

    def use(self, at: int) -> Use:
        at -= self.first_init
        return Use(not self.surely_runs(), writes=True, aliases=(self.op.results[at],), feeds=(self.iter_args[at],))

    def carried(self) -> Iterable[Carried]:
        pairs = enumerate(zip(self.iter_args, self.op.results, strict=True))
        return [Carried(self.terminator, at, arg, result) for at, (arg, result) in pairs if is_tensor(arg)]

    def buffer_type(self, value: Value, types: BufferTypes) -> BaseMemRefType:
        at = value.index if value.op else value.index - self.iter_args[0].index
        return types.join(
            value, [self.op.operands[self.first_init + at], self.terminator.operands[at], self.iter_args[at]]
        )

    def receivers(self, terminator: Op) -> Sequence[Value]:
        return self.iter_args

    def rewrite(self, rewriter: BufferRewriter) -> None:
        rewriter.pass_buffers(self.op, self.first_init, self.iter_args)
        rewriter.retype([*self.iter_args, *self.op.results])

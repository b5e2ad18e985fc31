"""Ops that transform loops, and the index arithmetic in them."""

from __future__ import annotations

from typing import ClassVar

from pyopt.dialects.transform.base import (
    FUNCTIONAL,
    TARGET_TYPE,
    Consuming,
    InPlace,
    Replacing,
    declare_pattern_sets,
)
from pyopt.dialects.transform.types import OpHandle
from pyopt.ir import BOOL, DENSE_I64S, I64, STRING, Attr, Flag, Operand, Operands, Result, Results


class _Unrolling(Consuming):
    factor = Attr(I64)
    syntax = f"$target {TARGET_TYPE}"

    def verify_types(self) -> None:
        self.check(self.factor > 0, "attribute 'factor' failed to satisfy constraint: its value must be positive")


class LoopUnroll(_Unrolling, name="transform.loop.unroll"):
    """Does `factor` trips of each loop in one."""


class LoopUnrollAndJam(_Unrolling, name="transform.loop.unroll_and_jam"):
    """Unrolls each loop, and lets the copies of each loop inside it share that loop."""


class LoopPeel(Consuming, name="transform.loop.peel"):
    """Splits off the last trip of each `scf.for`, or the first. Gives the loop itself, and then what was split off."""

    peel_front = Attr(BOOL, default=False)
    fail_if_already_divisible = Attr(BOOL, default=False)
    peeled_loop = Result(OpHandle)
    remainder_loop = Result(OpHandle)
    result_name = ("peeled_loop", "remainder_loop")


class LoopPipeline(Replacing, name="transform.loop.pipeline"):
    """Overlaps the trips of each `scf.for`, so that a read starts `read_latency` cycles before it is needed."""

    iteration_interval = Attr(I64, default=1)
    read_latency = Attr(I64, default=10)


class LoopCoalesce(Replacing, name="transform.loop.coalesce"):
    """Makes one loop of each perfect nest."""


class LoopOutline(Consuming, name="transform.loop.outline"):
    """Moves each loop into a new function. Gives the functions and the calls."""

    func_name = Attr(STRING)
    function = Result(OpHandle)
    call = Result(OpHandle)
    result_name = ("function", "call")


class FuseSibling(Replacing, name="transform.loop.fuse_sibling"):
    """Fuses a loop into another with the same bounds."""

    source = Operand(OpHandle)
    consumes: ClassVar[tuple[str, ...]] = ("target", "source")
    syntax = f"$target `into` $source {FUNCTIONAL}"


class _Converting(Consuming):
    transformed = Results(OpHandle)


class ForallToFor(_Converting, name="transform.loop.forall_to_for"):
    """Turns an `scf.forall` into an `scf.for` for each dimension."""


class ForallToParallel(_Converting, name="transform.loop.forall_to_parallel"):
    """Turns an `scf.forall` on buffers into an `scf.parallel`."""


class ParallelToFors(_Converting, name="transform.loop.parallel_for_to_nested_fors"):
    """Turns an `scf.parallel` into a nest of `scf.for`, and gives the outermost."""


class PromoteIfOneIteration(Consuming, name="transform.loop.promote_if_one_iteration"):
    """Replaces each loop of one trip with its body."""

    syntax = f"$target {TARGET_TYPE}"


class TakeAssumedBranch(InPlace, name="transform.scf.take_assumed_branch"):
    """Replaces each `scf.if` with one of its branches, on the word of the schedule."""

    take_else_branch = Flag()
    syntax = f"$target (`take_else_branch` $take_else_branch^)? {FUNCTIONAL}"


class HoistSubsets(InPlace, name="transform.loop.hoist_loop_invariant_subsets"):
    """Makes each loop carry the part of a tensor that every trip takes out and puts back."""


class HoistVectorTransfers(Replacing, name="transform.structured.hoist_redundant_vector_transfers"):
    """Moves out of the loops in each target the reads and writes of a buffer that are the same on all trips."""

    verify_non_zero_trip = Flag()


class HoistVectorBroadcasts(Replacing, name="transform.structured.hoist_redundant_vector_broadcasts"):
    """Moves out of the loops in each target an extract from a carried vector, and the broadcast that is yielded."""


class SimplifyExtrema(Consuming, name="transform.affine.simplify_min_max_affine_ops"):
    """Replaces each `affine.min` and `affine.max` that always picks the same entry with that entry."""

    syntax = f"$target {TARGET_TYPE}"


class SimplifyBoundedExtrema(Consuming, name="transform.affine.simplify_bounded_affine_ops"):
    """The same, where the results of some ops lie within bounds, which include their ends."""

    bounded_values = Operands(OpHandle)
    lower_bounds = Attr(DENSE_I64S)
    upper_bounds = Attr(DENSE_I64S)
    syntax = (
        "$target `with` `[` ($bounded_values^ `:` type($bounded_values))? `]` "
        f"`within` $lower_bounds `and` $upper_bounds {TARGET_TYPE}"
    )

    def verify_types(self) -> None:
        for side, bounds in (("lower", self.lower_bounds), ("upper", self.upper_bounds)):
            count = len(self.bounded_values)
            self.check(len(bounds) == count, f"incorrect number of {side} bounds, expected {count}")


declare_pattern_sets("scf", {"for_loop_canonicalization": "The patterns of `scf-for-loop-canonicalization`."})

"""Where a thread is in the grid, and how threads exchange values and wait for each other."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.arith.reductions import combining_op
from pyopt.dialects.gpu.attributes import DIMENSION, REDUCTION, SHUFFLE_MODE
from pyopt.ir import (
    I32,
    INDEX,
    STRING,
    AnyFloat,
    AnyInteger,
    Attr,
    Body,
    Constraint,
    Flag,
    IsolatedFromAbove,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Pure,
    Result,
    Type,
    VectorType,
    YieldLike,
    i1,
    i32,
    index,
    same_as,
)

_UPPER_BOUND = "(`upper_bound` $upper_bound^)? attr-dict"
_Number = AnyInteger | AnyFloat
_Exchangeable: Constraint[Type] = Constraint(
    "an integer, a float, or a 1-D vector of them",
    lambda type: _Number.accepts(type.element if isinstance(type, VectorType) and type.rank == 1 else type),
)


class IdOp(Pure):
    """A fact about the running thread or the launch."""

    upper_bound = OptionalAttr(INDEX)
    result = Result(index)


class AxisOp(IdOp):
    dimension = Attr(DIMENSION)
    syntax = f"` ` $dimension {_UPPER_BOUND}"

    def result_names(self) -> Sequence[str]:
        return (f"{self.name.partition('.')[2]}_{self.dimension}",)


class ThreadId(AxisOp, name="gpu.thread_id"):
    """The thread's position in its workgroup, along an axis."""


class BlockId(AxisOp, name="gpu.block_id"):
    """The workgroup's position in the grid, along an axis."""


class GlobalId(AxisOp, name="gpu.global_id"):
    """The thread's position in the whole grid, along an axis."""


class BlockDim(AxisOp, name="gpu.block_dim"):
    """The number of threads in a workgroup, along an axis."""


class GridDim(AxisOp, name="gpu.grid_dim"):
    """The number of workgroups, along an axis."""


class LaneId(IdOp, name="gpu.lane_id"):
    """The thread's position in its wave."""

    syntax = _UPPER_BOUND


class _WaveOp(IdOp):
    syntax = f"{_UPPER_BOUND} `:` type($result)"


class SubgroupId(_WaveOp, name="gpu.subgroup_id"):
    """The wave's position in its workgroup."""


class SubgroupSize(_WaveOp, name="gpu.subgroup_size"):
    """The number of threads in a wave."""


class NumSubgroups(_WaveOp, name="gpu.num_subgroups"):
    """The number of waves in a workgroup."""


class Barrier(Op, name="gpu.barrier"):
    """Waits for every thread of the workgroup, and makes their writes visible."""

    syntax = "attr-dict"


class Printf(Op, name="gpu.printf"):
    """Prints from each thread that reaches it, as C's `printf` does."""

    text = Attr(STRING, "format")
    arguments = Operands(_Number | index)
    syntax = "$text attr-dict (`,` $arguments^ `:` type($arguments))?"


class Shuffle(Op, name="gpu.shuffle"):
    """The value that another lane of the wave has, and whether that lane is within `width`."""

    value = Operand(_Exchangeable)
    offset = Operand(i32)
    width = Operand(i32)
    mode = Attr(SHUFFLE_MODE)
    shuffled = Result(same_as(value))
    valid = Result(i1)
    syntax = "` ` $mode $value `,` $offset `,` $width attr-dict `:` type($value)"
    result_name = "shuffleResult", "valid"


class ReduceOp(Op):
    """Combines the values of a group of threads; each of them gets the result."""

    value = Operand(_Exchangeable)
    uniform = Flag()
    result = Result(same_as(value))

    def verify_types(self) -> None:
        kind = REDUCTION.unwrap(self.attrs["op"].expect(REDUCTION.cls)) if "op" in self.attrs else None
        fits = kind is None or combining_op(kind, self.value.type.scalar)
        self.check(fits, f"`{kind}` reduction operation is not compatible with type '{self.value.type}'")


class SubgroupReduce(ReduceOp, name="gpu.subgroup_reduce"):
    """Combines a value over the wave, or over each cluster of its lanes."""

    kind = Attr(REDUCTION, "op")
    cluster_size = OptionalAttr(I32)
    cluster_stride = Attr(I32, default=1)
    syntax = (
        "` ` $kind $value (`uniform` $uniform^)? "
        "(`cluster` `(` `size` `=` $cluster_size^ (`,` `stride` `=` $cluster_stride^)? `)`)? "
        "attr-dict `:` functional-type(operands, results)"
    )

    def verify_types(self) -> None:
        size, stride = self.cluster_size, self.cluster_stride
        self.check(size is not None or stride == 1, "cluster stride can only be specified if cluster size is specified")
        for what, count in (("size", 1 if size is None else size), ("stride", stride)):
            self.check(count > 0 and count & (count - 1) == 0, f"cluster {what} {count} is not a power of two")


class AllReduce(ReduceOp, IsolatedFromAbove, name="gpu.all_reduce"):
    """Combines a value over the workgroup, by a named operation or by its body."""

    value = Operand(_Number)
    kind = OptionalAttr(REDUCTION, "op")
    body = Body(blocks="any")
    syntax = "` ` ($kind^)? $value (`uniform` $uniform^)? $body attr-dict `:` functional-type(operands, results)"

    def verify_regions(self) -> None:
        self.check(bool(self.body.blocks) == (self.kind is None), "expected either an op attribute or a non-empty body")
        if self.body.blocks:
            type = self.value.type
            self.check(self.body.block.arg_types == [type, type], f"expected two region arguments of type '{type}'")
            ends = [block.last for block in self.body.blocks if isinstance(block.last, Yield)]
            self.check(ends and all(end.operand_types == [type] for end in ends), f"expected a gpu.yield of '{type}'")


class Yield(YieldLike, name="gpu.yield"):
    """Ends the body of a reduction."""

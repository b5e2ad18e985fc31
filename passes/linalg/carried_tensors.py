"""A loop bufferizes only if it yields the buffers that it was given, so fusion must leave their updates in place."""

from __future__ import annotations

from pyopt.analysis.aliases import LONGEST_SEARCH
from pyopt.dialects import linalg, tensor
from pyopt.ir import DestinationStyle, Loop, Op, RegionBranch, TensorType, Value

_VIEWS = tensor.Cast, tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape


def is_carried(value: Value, or_part: bool = False) -> bool:
    """Whether a tensor may lie in a buffer that a loop carries; with `or_part`, as a slice of it too."""
    owner = value.block.parent_op
    if not isinstance(value.type, TensorType) or not (isinstance(owner, Loop) or (owner and owner.enclosing(Loop))):
        return False
    for _ in range(LONGEST_SEARCH):
        op = value.op
        if isinstance(op, DestinationStyle):
            value = op.init_operands[value.index]
        elif isinstance(op, _VIEWS) or (or_part and isinstance(op, tensor.ExtractSlice)):
            value = op.operands[0]
        else:
            return isinstance(op or value.block.parent_op, RegionBranch)
    return True


def _updates_carried(op: Op) -> bool:
    if isinstance(op, DestinationStyle):
        return any(is_carried(init, or_part=True) for init in op.init_operands)
    return isinstance(op, RegionBranch) or not op.is_pure


def would_read_too_late(producer: linalg.Generic, consumer: linalg.Generic, position: int) -> bool:
    """Whether the producer reads a carried tensor that is updated before it would be read as part of the consumer."""
    reads = {read for read in zip(producer.operands, producer.indexing_maps, strict=True) if is_carried(read[0], True)}
    is_read_in_body = any(is_carried(value, or_part=True) for value in producer.body.captured_values())
    if not reads and not is_read_in_body:
        return False
    between = producer.next
    for _ in range(LONGEST_SEARCH):
        if between is not None and between is not consumer and not _updates_carried(between):
            between = between.next
    if between is not consumer or not _updates_carried(consumer):
        return between is not consumer
    # The consumer may overwrite the very element that is read.
    maps = {*(map for _, map in reads), producer.indexing_maps[-1], *consumer.indexing_maps[len(consumer.inputs) :]}
    maps.add(consumer.indexing_maps[position])
    is_whole = all(isinstance(value.op, DestinationStyle | None) for value, _ in reads)
    return is_read_in_body or not (is_whole and len(maps) == 1 and maps.pop().is_permutation)

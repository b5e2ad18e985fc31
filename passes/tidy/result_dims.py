"""Asks for the size of an op's result in terms of its operands, so that the question does not keep the op alive."""

from __future__ import annotations

from pyopt.dialects import build, linalg, memref, scf, tensor
from pyopt.ir import DestinationStyle, Mixed, Op, RankedType, Value
from pyopt.rewrite import Patterns, Rewriter

patterns = Patterns()
_Axis = tuple[Value, int]


def _earlier_dim(op: Op, source: Value, dim: int) -> Value | None:
    """A size of a structured op's result that is at hand before `op`. Sharing it, a chain is followed only once."""
    users = source.users if isinstance(source.op, linalg.Structured) else ()
    asked = (user for user in users if isinstance(user, tensor.Dim) and user.constant_dim == dim)
    return next((user.result for user in asked if user.parent is op.parent and user.is_before(op)), None)


def _same_size_in_operand(value: Value, dim: int) -> _Axis | None:
    """For a dynamic size of a structured op's result."""
    producer = value.op
    if not isinstance(producer, linalg.Structured) or value.type.expect(RankedType).shape[dim] is not None:
        return None
    position = producer.init_positions()[value.index]
    loop = producer.indexing_maps[position].positions[dim]
    position, dim = (position, dim) if loop is None else producer.loop_sources[loop]
    return producer.operands[position], dim


def skip_structured_ops(root: Op) -> None:
    """Follows each chain of them once, in whatever order its sizes are asked for."""
    origins: dict[_Axis, _Axis] = {}
    for op in root.find(tensor.Dim):
        if op.constant_dim is None:
            continue
        axis: _Axis = op.source, op.constant_dim
        path = []
        while earlier := origins.get(axis) or _same_size_in_operand(*axis):
            path.append(axis)
            axis = earlier
        origins.update(dict.fromkeys(path, axis))
        if path:
            b = Rewriter().at(op)
            b.replace(op, build.index_value(b, build.size(b, *axis)))


@patterns(tensor.Dim)
def dim_from_operands(op: tensor.Dim, rewriter: Rewriter) -> bool:
    """The size of a result is computed from the operands of the op that gives it."""
    producer, dim = op.source.op, op.constant_dim
    if producer is None or dim is None:
        return False
    if axis := _same_size_in_operand(op.source, dim):
        size = _earlier_dim(op, *axis) or build.size(rewriter, *axis)
    elif isinstance(producer, tensor.InsertSlice) and (dest := tensor.first_destination(op.source, tensor.InsertSlice)):
        size = build.size(rewriter, dest, dim)
    elif tensor.result_size.get(type(producer)):
        size = tensor.size_from_operands(rewriter, op.source, dim)
    else:
        return False
    return rewriter.replace(op, build.index_value(rewriter, size))


@patterns(tensor.Dim)
def dim_of_destination(op: tensor.Dim, rewriter: Rewriter) -> bool:
    """A result that is written into an init has its sizes, and so has a tensor that an `scf.forall` shares."""
    source, loop = op.source, op.source.block.parent_op
    if source.op is None and isinstance(loop, scf.Forall):
        return rewriter.set_operand(op, 0, loop.inits[source.index - loop.rank])
    is_written = isinstance(source.op, DestinationStyle) and not isinstance(source.op, linalg.Structured)
    origin = tensor.first_destination(source, type(source.op)) if is_written else None  # type: ignore[arg-type]
    return origin is not None and rewriter.set_operand(op, 0, origin)


@patterns(memref.Dim)
def dim_of_view(op: memref.Dim, rewriter: Rewriter) -> bool:
    view, dim = op.source.op, op.constant_dim
    if dim is None:
        return False
    size: Mixed
    if isinstance(view, memref.ExpandShape):
        size = view.output_shape[dim]
    elif isinstance(view, memref.CollapseShape):
        size = build.multiply(rewriter, [build.size(rewriter, view.src, each) for each in view.reassociation[dim]])
    elif isinstance(view, memref.AssumeAlignment | memref.MemorySpaceCast):
        size = build.size(rewriter, view.operands[0], dim)
    else:
        return False
    return rewriter.replace(op, build.index_value(rewriter, size))

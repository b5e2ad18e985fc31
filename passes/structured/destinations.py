"""Gives ops a tensor to write into, or a better one than they have."""

from __future__ import annotations

from itertools import product

from pyopt.analysis import Dominance, is_speculatable
from pyopt.dialects import arith, bufferization, build, linalg, memref, tensor
from pyopt.dialects.linalg.bufferize import load_or
from pyopt.ir import Builder, DestinationStyle, MemRefType, Op, Value, constant_int
from pyopt.passes.structured.overlaps import require_separate_outputs
from pyopt.passes.structured.pieces import add_body
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require, require_kind


def _computed(b: Builder, op: tensor.Generate | tensor.Pad, dest: Value) -> linalg.Generic:
    """Sets each element of `dest` to what the op's body gives. A pad's body that may be undefined skips the source."""

    def element(b: Builder, old: Value) -> Value:
        indices: list[Value] = [b(linalg.Index(dim=dim)) for dim in range(op.result.type.rank)]
        if not isinstance(op, tensor.Pad) or all(map(is_speculatable, op.body.block.ops)):
            return b.clone_body(op.body.block, indices)[0]
        inner = [b(arith.SubI(at, build.index_value(b, low))) for at, low in zip(indices, op.low, strict=True)]
        return load_or(b, op.source, [*inner], range(len(inner)), lambda: b.clone_body(op.body.block, indices))

    return b.insert(add_body(linalg.Generic.elementwise([], [dest], loc=op.loc), element))


def filled_with_padding(b: Builder, op: tensor.Pad, dest: Value) -> linalg.Structured:
    """Fills a tensor or a buffer of the padded shape."""
    return b.insert(linalg.Fill.of(op.padding_at(b), dest)) if op.uniform_padding else _computed(b, op, dest)


def padded_sizes(b: Builder, op: tensor.Pad) -> list[Value]:
    """The dynamic ones."""
    return build.index_values(b, [tensor.size_from_operands(b, op.result, dim) for dim in op.result.type.dynamic_dims])


def source_slice(b: Builder, op: tensor.Pad) -> build.Slice:
    """Where the source lies in the result."""
    return build.Slice.of(build.sizes(b, op.source), op.low)


def fill_and_insert(b: Builder, op: tensor.Pad) -> Value:
    """The pad's result, by ops with destinations."""
    filled = filled_with_padding(b, op, build.empty(b, op.result.type, padded_sizes(b, op))).results[0]
    return filled if 0 in op.source.type.shape else build.insert_slice(b, op.source, filled, source_slice(b, op))


def _inserted_one_by_one(b: Builder, op: tensor.FromElements) -> Value:
    shape, result = op.result.type.static_shape, build.empty(b, op.result.type)
    numbers = build.index_values(b, range(max(shape, default=0))) if op.operands else []
    for element, indices in zip(op.operands, product(*(numbers[:size] for size in shape)), strict=True):
        result = build.store(b, element, result, indices)
    return result


@transformation
def to_destination_style(op: Op) -> Op:
    """Rewrites a `tensor.from_elements`, `generate` or `pad` as ops that write into an empty tensor; gives the last."""
    b = Rewriter().at(op)
    if isinstance(op, DestinationStyle):
        return op
    if isinstance(op, tensor.FromElements):
        result = _inserted_one_by_one(b, op)
    elif isinstance(op, tensor.Generate):
        result = _computed(b, op, build.empty(b, op.result.type, op.dynamic_sizes)).results[0]
    elif not isinstance(op, tensor.Pad):
        raise Declined(op, "has no form in destination-passing style")
    elif op.nofold and all(constant_int(each) == 0 for each in (*op.low, *op.high)):
        dest = b(bufferization.AllocTensor(padded_sizes(b, op), result=op.result.type))
        result = b.insert(linalg.Copy([op.source], [dest])).results[0]
    else:
        result = fill_and_insert(b, op)
    b.replace(op, result)
    assert result.op is not None
    return result.op


@transformation
def insert_slice_to_copy(op: tensor.InsertSliceOp) -> linalg.Copy:
    """Spells out the copy that an insertion makes, so that it can be tiled or vectorized."""
    require(op, isinstance(op, tensor.InsertSliceOp), "is no insertion of a slice")
    if isinstance(op.source.op, linalg.Copy):
        return op.source.op
    b = Rewriter().at(op.statement)
    place = b(tensor.ExtractSlice(op.dest, *op.slice, result=op.source.type))
    copy = b.insert(linalg.Copy([op.source], [place]))
    op.source = copy.results[0]
    return copy


@transformation
def copy_to_memref(op: linalg.Copy) -> memref.Copy:
    """Turns a `linalg.copy` between buffers of one element type into a `memref.copy`."""
    require_kind(op, linalg.Copy)
    require(op, all(isinstance(type, MemRefType) for type in op.operand_types), "is not on buffers")
    source, target = op.operands
    require(op, source.type.scalar is target.type.scalar, "converts its elements")
    require_separate_outputs(op)
    b = Rewriter().at(op)
    copy = b.insert(memref.Copy(source, target))
    b.erase(op)
    return copy


def _first_update(value: Value) -> linalg.Structured | None:
    """The op that starts, in an empty tensor, the chain of updates that ends in `value`."""
    while isinstance(value.op, linalg.Structured) and len(value.op.results) == 1 and value.has_one_use:
        if isinstance(value.op.outputs[0].op, tensor.Empty):
            return value.op
        value = value.op.outputs[0]
    return None


@transformation
def reuse_outputs(root: Op) -> None:
    """Computes an input of each elementwise generic inside `root` in its unread output, not in an empty tensor."""
    dominance = Dominance()
    for op in root.find(linalg.Generic):
        for at, (input, map) in enumerate(zip(op.inputs, op.indexing_maps, strict=False)):
            first = _first_update(input) if op.is_all_parallel and map.is_permutation else None
            for position in op.init_positions() if first else ():
                output = op.operands[position]
                is_alike = output.type is input.type and op.indexing_maps[position] is map
                if first and is_alike and not op.body_reads(position) and dominance.dominates(output, first):
                    op.set_operand(at, first.outputs[0])
                    first.set_operand(len(first.operands) - 1, output)
                    op.set_operand(position, input)
                    op.body.args[at].replace_uses(op.body.args[position])
                    break

"""What one operand's type says about a loop, every operand's type comes to say."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import tensor
from pyopt.dialects.linalg import InsOutsOp, Softmax, Structured, indexed_shape
from pyopt.dialects.tensor.canonicalize.casts import before_cast
from pyopt.ir import DestinationStyle, MemRefType, TensorType, Type, Value
from pyopt.ir.verifier import has_valid_types
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern


def accepts(op: DestinationStyle, types: Sequence[Type]) -> bool:
    """Whether the op would be valid on these types. Sizes that disagree are undefined, but invalid once they show."""
    results = [types[at] for at in op.init_positions()][: len(op.results)]
    return has_valid_types(op.create([Value(type) for type in types], results, op.attrs))


def retype(op: DestinationStyle, rewriter: Rewriter, operands: Sequence[Value]) -> list[Value]:
    """Replaces the op by one on operands of other tensor types, and casts its results back. Returns the new results."""
    results = [operands[at].type for at in op.init_positions()]
    new = rewriter.insert(op.remade(operands, results))
    rewriter.replace(op, cast_all(rewriter, new.results, op.result_types))
    return [*new.results]


def cast_all(rewriter: Rewriter, values: Sequence[Value], types: Sequence[Type]) -> list[Value]:
    return [tensor.cast_to(rewriter, *pair) for pair in zip(values, types, strict=True)]


def _with_shared_sizes(op: Structured, types: Sequence[Type]) -> list[Type]:
    maps, sizes = op.indexing_maps, dict[int | None, int]()
    if not all(map.is_projected_permutation() for map in maps):
        return [*types]
    for type, map in zip(types, maps, strict=True):
        pairs = zip(map.positions, indexed_shape(type), strict=True)
        sizes = {loop: size for loop, size in pairs if size is not None} | sizes

    def refined(type: TensorType, loops: Sequence[int | None]) -> Type:
        pairs = zip(loops, type.shape, strict=True)
        return type.replace(shape=tuple([sizes.get(loop) if size is None else size for loop, size in pairs]))

    return [
        refined(type, map.positions) if isinstance(type, TensorType) else type
        for type, map in zip(types, maps, strict=True)
    ]


@pattern(Structured)
def share_static_sizes(op: Structured, rewriter: Rewriter) -> bool:
    """Where loops index dimensions directly, each dimension is cast to the size that another operand gives its loop."""
    if not any(isinstance(type, TensorType) and not type.is_static for type in op.operand_types):
        return False
    sources = [*map(before_cast, op.operands)]
    known = [source.type for source in sources]
    types = _with_shared_sizes(op, known)
    if types == known or not accepts(op, types):
        return False
    retype(op, rewriter, cast_all(rewriter, sources, types))
    return True


@pattern(tensor.Cast)
@fed_by(Structured)
def cast_output_instead(op: tensor.Cast, rewriter: Rewriter) -> bool:
    """cast(op(into x)) -> op(into cast(x)), for a cast that adds sizes and runs whenever the op does."""
    producer = op.source.defined_by(Structured)
    if producer is None or producer.parent is not op.parent or not op.only_refines:
        return False
    number, operands, types = op.source.index, [*producer.operands], producer.operand_types
    position = producer.init_positions()[number]
    types[position] = op.result.type
    types = _with_shared_sizes(producer, types)
    if types == producer.operand_types or not accepts(producer, types):
        return False
    rewriter.at(producer)
    operands[position] = tensor.cast_to(rewriter, operands[position], types[position])
    result = retype(producer, rewriter, cast_all(rewriter, operands, types))[number]
    return rewriter.replace(op, tensor.cast_to(rewriter, result, op.result.type))


@fold(InsOutsOp, Softmax)
def take_buffers_before_casts(op: DestinationStyle) -> Folded:
    """op(memref.cast(x)) -> op(x), unless x has no rank."""
    if op.results:
        return None
    operands = [_before_memref_cast(operand) for operand in op.operands]
    if operands == op.operands or not accepts(op, [each.type for each in operands]):
        return None
    op.set_operands(operands)
    return True


def _before_memref_cast(value: Value) -> Value:
    source = value.op.operands[0] if value.op is not None and value.op.name == "memref.cast" else value
    return source if isinstance(source.type, MemRefType) else value

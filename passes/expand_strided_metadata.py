from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import arith, build, memref
from pyopt.dialects.memref.canonicalize.metadata import known_metadata
from pyopt.ir import MemRefType, Mixed, Op, StridedMemRef, Value, affine_symbols, constant_int
from pyopt.ir.interfaces.slices import with_values, without_dims
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

patterns = Patterns()
patterns.add(memref.ExtractStridedMetadata, known_metadata)
s0, s1 = affine_symbols(2)


class ExpandStridedMetadata(Pass, name="expand-strided-metadata"):
    """Turns subviews and reshapes into index arithmetic and a `memref.reinterpret_cast` of the base buffer.

    A `memref.extract_strided_metadata` is answered from the op that made its buffer, where that is known.
    """

    example = """
        func.func @row(%m: memref<4x?xf32>, %i: index) -> memref<3xf32, strided<[1], offset: ?>> {
          %row = memref.subview %m[%i, 2] [1, 3] [1, 1] : memref<4x?xf32> to memref<3xf32, strided<[1], offset: ?>>
          return %row : memref<3xf32, strided<[1], offset: ?>>
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, patterns)


class _Parts(NamedTuple):
    base: Value
    offset: Mixed
    sizes: Sequence[Mixed]
    strides: Sequence[Mixed]

    def as_stated_by(self, type: MemRefType) -> _Parts:
        """With the type's numbers wherever it has them."""
        pairs = zip(memref.layout_numbers(type), (self.offset, *self.sizes, *self.strides), strict=True)
        offset, *rest = [entry if number is None else number for number, entry in pairs]
        return _Parts(self.base, offset, rest[: type.rank], rest[type.rank :])


def _take_apart(rewriter: Rewriter, buffer: Value) -> _Parts:
    parts = rewriter.insert(memref.ExtractStridedMetadata(buffer))
    return _Parts(parts.base_buffer, parts.offset, parts.sizes, parts.strides).as_stated_by(parts.source.type)


# Views.


def _subview_parts(op: memref.SubView, rewriter: Rewriter, source: _Parts) -> _Parts:
    strides = [build.apply(rewriter, s0 * s1, pair) for pair in zip(op.strides, source.strides, strict=True)]
    start, *terms = affine_symbols(1 + 2 * len(strides))
    position = sum([index * stride for index, stride in zip(terms[::2], terms[1::2], strict=True)], start)
    pairs = [entry for pair in zip(op.offsets, source.strides, strict=True) for entry in pair]
    offset, dropped = build.apply(rewriter, position, [source.offset, *pairs]), op.dropped_dims
    return _Parts(source.base, offset, without_dims(op.sizes, dropped), without_dims(strides, dropped))


def _split_dimension(
    rewriter: Rewriter, size: Mixed, stride: Mixed, parts: Sequence[Mixed]
) -> tuple[Sequence[Mixed], list[Mixed]]:
    """The sizes and strides of the dimensions that one is split into."""
    static = [part for part in parts if isinstance(part, int)]
    known = math.prod(static)
    if len(static) != len(parts) - 1 or known == 0:
        return parts, [build.multiply(rewriter, [stride, *parts[at + 1 :]]) for at in range(len(parts))]
    # A lone dynamic size follows from the source's, which frees the view from its `output_shape` operand.
    lone = next(at for at, part in enumerate(parts) if isinstance(part, Value))
    sizes = [*static[:lone], build.apply(rewriter, s0 // known, [size]), *static[lone:]]
    outer = [s0 * math.prod(static[at + 1 :]) // known * s1 for at in range(lone)]
    inner = [s1 * math.prod(static[at:]) for at in range(lone, len(parts))]
    return sizes, [build.apply(rewriter, expr, [size, stride]) for expr in (*outer, *inner)]


def _expand_parts(op: memref.ExpandShape, rewriter: Rewriter, source: _Parts) -> _Parts:
    shape = op.output_shape
    splits = [
        _split_dimension(rewriter, size, stride, [shape[dim] for dim in group])
        for group, size, stride in zip(op.reassociation, source.sizes, source.strides, strict=True)
    ] or [([1] * len(shape), [1] * len(shape))]
    sizes = [size for each, _ in splits for size in each]
    return _Parts(source.base, source.offset, sizes, [stride for _, each in splits for stride in each])


def _merged_stride(rewriter: Rewriter, source: _Parts, group: Sequence[int], is_contiguous: bool) -> Mixed:
    """That of the innermost dimension whose size is not one, since such a dimension may have any stride."""
    dims = [dim for dim in group if source.sizes[dim] != 1] or group[:1]
    first = max([at for at, dim in enumerate(dims) if is_contiguous or isinstance(source.sizes[dim], int)], default=0)
    stride = source.strides[dims[first]]
    for dim in dims[first + 1 :]:
        size, one, outer, inner = build.index_values(rewriter, (source.sizes[dim], 1, stride, source.strides[dim]))
        stride = rewriter(arith.Select(rewriter(arith.CmpI(size, one, predicate="eq")), outer, inner))
    return stride


def _collapse_parts(op: memref.CollapseShape, rewriter: Rewriter, source: _Parts) -> _Parts:
    groups, is_contiguous = op.reassociation, op.src.type.has_identity_layout
    sizes = [build.multiply(rewriter, [source.sizes[dim] for dim in group]) for group in groups]
    strides = [_merged_stride(rewriter, source, group, is_contiguous) for group in groups]
    return _Parts(source.base, source.offset, sizes, strides)


@patterns(memref.SubView, memref.ExpandShape, memref.CollapseShape)
def view_as_reinterpret_cast(
    op: memref.SubView | memref.ExpandShape | memref.CollapseShape, rewriter: Rewriter
) -> bool:
    type = op.result.type
    # A reinterpret_cast cannot state a negative offset.
    if (memref.strides_of(type).offset or 0) < 0:
        return False
    source = _take_apart(rewriter, op.view_source)
    if isinstance(op, memref.SubView):
        parts = _subview_parts(op, rewriter, source)
    elif isinstance(op, memref.ExpandShape):
        parts = _expand_parts(op, rewriter, source)
    else:
        parts = _collapse_parts(op, rewriter, source)
    base, offset, sizes, strides = parts.as_stated_by(type)
    offset, *sizes = [
        build.index_value(rewriter, entry) if (constant_int(entry) or 0) < 0 else entry for entry in (offset, *sizes)
    ]
    return rewriter.replace(op, memref.ReinterpretCast(base, [offset], sizes, strides, result=type))


# Metadata.


def _fresh_parts(op: memref.ExtractStridedMetadata, rewriter: Rewriter, dynamic: Sequence[Value]) -> _Parts:
    """Of a contiguous buffer that is the whole of its allocation."""
    base, type = op.source, op.source.type
    sizes = with_values(type.shape, dynamic)
    strides: list[Mixed] = [1] * type.rank
    for dim in reversed(range(type.rank - 1)):
        strides[dim] = build.multiply(rewriter, [strides[dim + 1], sizes[dim + 1]])
    if type is not op.base_buffer.type:
        base = rewriter(memref.ReinterpretCast.to(base, memref.base_buffer_type(type)))
    return _Parts(base, 0, sizes, strides)


def _parts_from_producer(op: memref.ExtractStridedMetadata, rewriter: Rewriter) -> _Parts | None:
    match op.source.op:
        case memref.AllocLikeOp() as alloc if op.source.type.has_identity_layout:
            return _fresh_parts(op, rewriter, alloc.dynamic_sizes)
        case memref.GetGlobal() if op.source.type.has_identity_layout:
            return _fresh_parts(op, rewriter, ())
        case memref.ReinterpretCast() as cast if StridedMemRef.accepts(cast.source.type):
            return _Parts(_take_apart(rewriter, cast.source).base, cast.offset, cast.sizes, cast.strides)
        case memref.AssumeAlignment() as assumption:
            return _take_apart(rewriter, assumption.memref)
        case memref.MemorySpaceCast() as cast:
            parts = _take_apart(rewriter, cast.source)
            return parts._replace(base=rewriter(memref.MemorySpaceCast(parts.base, result=op.base_buffer.type)))
        case memref.ExtractStridedMetadata():
            return _Parts(op.source, 0, (), ())
    return None


@patterns(memref.ExtractStridedMetadata)
def metadata_from_producer(op: memref.ExtractStridedMetadata, rewriter: Rewriter) -> bool:
    parts = _parts_from_producer(op, rewriter)
    if parts is None:
        return False
    numbers = build.index_values(rewriter, (parts.offset, *parts.sizes, *parts.strides))
    return rewriter.replace(op, [parts.base, *numbers])


@patterns(memref.ExtractAlignedPointerAsIndex)
def address_of_view(op: memref.ExtractAlignedPointerAsIndex, rewriter: Rewriter) -> bool:
    view = op.source.op
    return isinstance(view, memref.SubView | memref.ReinterpretCast) and rewriter.set_operand(op, 0, view.source)

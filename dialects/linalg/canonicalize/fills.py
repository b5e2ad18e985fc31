"""Moving the elements of a filled tensor around gives a filled tensor."""

from __future__ import annotations

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import tensor
from pyopt.dialects.affine.compose import apply
from pyopt.dialects.linalg import Copy, Fill, Pack, Transpose
from pyopt.ir import AffineDim, AffineSymbol, Value, constant_of
from pyopt.ir.interfaces.slices import Slice
from pyopt.rewrite import Rewriter, fed_by, pattern


def _fill_with(filled: Value, value: Value | None) -> Fill | None:
    """The op that gives `filled`, if it is a fill with the same number as `value`."""
    fill = filled.defined_by(Fill)
    if fill is None or value is None:
        return None
    return fill if (constant_of(fill.value) or fill.value) is (constant_of(value) or value) else None


@pattern(tensor.Extract)
@fed_by(Fill)
def extract_from_fill(op: tensor.Extract, rewriter: Rewriter) -> bool:
    """fill(v)[i] -> v"""
    fill = op.tensor.defined_by(Fill)
    return fill is not None and rewriter.replace(op, fill.value)


@pattern(tensor.CollapseShape, tensor.ExpandShape)
@fed_by(Fill)
def reshape_of_fill(op: tensor.TensorReassociatingOp, rewriter: Rewriter) -> bool:
    """reshape(fill(v into x)) -> fill(v into reshape(x))"""
    fill = op.src.defined_by(Fill)
    if fill is None:
        return False
    return rewriter.replace(op, Fill.of(fill.value, rewriter(op.clone({op.src: fill.output}))))


@pattern(tensor.Concat)
@fed_by(Fill)
def concat_of_fills(op: tensor.Concat, rewriter: Rewriter) -> bool:
    """concat(fill(v into x), fill(v into y)) -> fill(v into concat(x, y))"""
    first = op.operands[0].defined_by(Fill)
    fills = [fill for each in op.operands if first and (fill := _fill_with(each, first.value))]
    if len(fills) < len(op.operands):
        return False
    joined = rewriter(op.clone({fill.result: fill.output for fill in fills}))
    return rewriter.replace(op, Fill.of(fills[0].value, joined))


@pattern(Copy, Transpose)
def copy_of_fill(op: Copy | Transpose, rewriter: Rewriter) -> bool:
    """copy(fill(v) into x) -> fill(v into x), unless the copy converts; and likewise for a transpose."""
    source, target = op.operands
    fill = source.defined_by(Fill)
    if fill is None or fill.value.type is not target.type.scalar:
        return False
    return rewriter.replace(op, Fill.of(fill.value, target))


@pattern(Copy)
def copy_into_fill(op: Copy, rewriter: Rewriter) -> bool:
    """copy(x into fill(v into y)) -> copy(x into y)"""
    fill = op.operands[1].defined_by(Fill)
    return fill is not None and rewriter.set_operand(op, 1, fill.output)


@pattern(Pack)
def pack_of_fill(op: Pack, rewriter: Rewriter) -> bool:
    """pack(fill(v) into x) -> fill(v into x), if any padding is v too."""
    fill = _fill_with(op.source, op.padding_value) if op.padding_value else op.source.defined_by(Fill)
    if fill is None or not op.dest.has_one_use or fill.value.type is not op.dest.type.element:
        return False
    return rewriter.replace(op, Fill.of(fill.value, op.dest))


@pattern(tensor.Pad)
@fed_by(Fill)
def pad_of_fill(op: tensor.Pad, rewriter: Rewriter) -> bool:
    """pad(fill(v), v) -> fill(v into empty)"""
    fill, type = _fill_with(op.source, op.uniform_padding), op.result.type
    if fill is None:
        return False
    empty = rewriter(tensor.Empty.of(tensor.sizes_from_operands(rewriter, op.result), type.element, type.encoding))
    return rewriter.replace(op, tensor.cast_to(rewriter, rewriter(Fill.of(fill.value, empty)), type))


def _spans(slice: Slice) -> list[tuple[int, int] | None]:
    """Along each dimension, the lowest and highest position, if they are static."""
    spans: list[tuple[int, int] | None] = []
    for offset, size, stride in zip(*slice, strict=True):
        if isinstance(offset, int) and isinstance(size, int) and isinstance(stride, int):
            last = offset + (size - 1) * stride
            spans.append((min(offset, last), max(offset, last)))
        else:
            spans.append(None)
    return spans


def _are_disjoint(first: Slice, second: Slice) -> bool:
    return any(a and b and (a[1] < b[0] or b[1] < a[0]) for a, b in zip(_spans(first), _spans(second), strict=True))


@pattern(tensor.InsertSlice)
@fed_by(tensor.Pad)
def insert_pad_into_fill(op: tensor.InsertSlice, rewriter: Rewriter) -> bool:
    """insert(pad(x, v) into fill(v)) -> insert(x into fill(v)), also past other inserts that lie elsewhere."""
    pad, background = op.source.defined_by(tensor.Pad), op.dest
    if pad is None or op.dropped_dims or not all(isinstance(stride, int) for stride in op.strides):
        return False
    for _ in range(LONGEST_SEARCH):
        earlier = background.defined_by(tensor.InsertSlice)
        if earlier is None or not _are_disjoint(earlier.slice, op.slice):
            break
        background = earlier.dest
    if _fill_with(background, pad.uniform_padding) is None:
        return False
    moved = AffineDim(0) * AffineSymbol(0) + AffineDim(1)
    offsets = [apply(rewriter, moved, each) for each in zip(pad.low, op.offsets, op.strides, strict=True)]
    sizes = tensor.mixed_sizes(rewriter, pad.source)
    return rewriter.replace(op, tensor.InsertSlice(pad.source, op.dest, offsets, sizes, op.strides))

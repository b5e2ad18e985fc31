from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import affine, build, memref, vector
from pyopt.dialects.memref.canonicalize.casts import replace_with_cast
from pyopt.dialects.memref.canonicalize.metadata import known_metadata
from pyopt.ir import AffineDim, MemRefType, Mixed, Op, Value, VectorType, constant_int
from pyopt.ir.interfaces.reassociation import group_of
from pyopt.ir.interfaces.slices import Slice, with_dims, without_dims
from pyopt.passes.structured.fold_tensor_subset_ops import positions_in_whole
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

patterns = Patterns()
patterns.add(memref.ExtractStridedMetadata, known_metadata)

View = memref.SubView | memref.ExpandShape | memref.CollapseShape


class FoldMemRefAliasOps(Pass, name="fold-memref-alias-ops"):
    """Makes loads and stores go straight to the buffer under a subview, `expand_shape` or `collapse_shape`.

    It handles those of `memref` and `vector`, and merges a subview of a subview. A vector access is left alone unless
    its elements are neighbours in the source's dimensions too.
    """

    example = """
        func.func @f(%m: memref<8x8xf32>, %i: index) -> f32 {
          %row = memref.subview %m[3, 1] [1, 4] [1, 2] : memref<8x8xf32> to memref<4xf32, strided<[2], offset: 25>>
          %x = memref.load %row[%i] : memref<4xf32, strided<[2], offset: 25>>
          return %x : f32
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, patterns)


def _view_of(buffer: Value) -> View | None:
    """The op that made the buffer, if indices can be carried through it."""
    view = buffer.op
    # An empty buffer has no basis to split or join indices by.
    return view if isinstance(view, View) and 0 not in view.result.type.shape else None


def _source_dim(view: View, dim: int) -> int | None:
    """The dimension of the source in which a step along `dim` of the view is always one step."""
    if isinstance(view, memref.SubView):
        outer = without_dims(range(view.source.type.rank), view.dropped_dims)[dim]
        return outer if constant_int(view.strides[outer]) == 1 else None
    groups = view.reassociation
    if isinstance(view, memref.CollapseShape):
        return groups[dim][0] if len(groups[dim]) == 1 else None
    return group_of(groups, dim) if any(group[-1] == dim for group in groups) else None


def _joined(rewriter: Rewriter, view: memref.ExpandShape, indices: Sequence[Value], in_bounds: bool) -> list[Mixed]:
    sizes, joined = view.output_shape, list[Mixed]()
    for group in view.reassociation:
        digits, basis = [indices[dim] for dim in group], [sizes[dim] for dim in group]
        joined.append(rewriter(affine.LinearizeIndex.of(digits, basis, in_bounds)) if len(group) > 1 else digits[0])
    return joined


def _split(rewriter: Rewriter, view: memref.CollapseShape, indices: Sequence[Value]) -> list[Mixed]:
    dynamic, shape = rewriter.insert(memref.ExtractStridedMetadata(view.src)).sizes, view.src.type.shape
    split: list[Mixed] = []
    for group, index in zip(view.reassociation, indices, strict=True):
        basis = [shape[dim] or dynamic[dim] for dim in group]
        split += rewriter.insert(affine.DelinearizeIndex.of(index, basis)).results if len(group) > 1 else [index]
    return split or [0] * len(shape)


def _access_source(op: Any, buffer: str, view: View, rewriter: Rewriter, in_bounds: bool = False) -> bool:
    """Points an op's `indices`, and its field named `buffer`, at the source of the view."""
    if isinstance(view, memref.SubView):
        indices = positions_in_whole(rewriter, view, op.indices)
    elif isinstance(view, memref.ExpandShape):
        indices = _joined(rewriter, view, op.indices, in_bounds)
    else:
        indices = _split(rewriter, view, op.indices)
    op.indices = build.index_values(rewriter, indices)
    setattr(op, buffer, view.view_source)
    if not view.is_used:
        rewriter.erase(view)
    return rewriter.modified(op)


@patterns(memref.Load, memref.Store)
def element_of_view(op: memref.Load | memref.Store, rewriter: Rewriter) -> bool:
    view = _view_of(op.memref)
    return view is not None and _access_source(op, "memref", view, rewriter, in_bounds=True)


@patterns(vector.Load, vector.Store, vector.MaskedLoad, vector.MaskedStore)
def vector_of_view(op: vector.Load | vector.Store | vector.MaskedLoad | vector.MaskedStore, rewriter: Rewriter) -> bool:
    """A vector lies along the last dimensions of its buffer. Those that a view lacks are its source's."""
    view = _view_of(op.base)
    if view is None:
        return False
    rank, source_rank = view.result.type.rank, view.view_source.type.expect(MemRefType).rank
    shape = () if isinstance(view.result.type.element, VectorType) else op.vector_type.shape
    if len(shape) > source_rank or memref.strides_of(view.view_source.type).strides[-1:] not in ((), (1,)):
        return False
    steps = range(1, min(len(shape), rank) + 1)
    walked = [back for back in steps if shape[-back] != 1 or op.vector_type.scalable[-back]]
    fits = all(_source_dim(view, rank - back) == source_rank - back for back in walked)
    return fits and _access_source(op, "base", view, rewriter)


@patterns(vector.TransferRead, vector.TransferWrite)
def transfer_of_view(op: vector.TransferRead | vector.TransferWrite, rewriter: Rewriter) -> bool:
    """Only one that is in bounds, since the source's bounds are not the view's."""
    view = _view_of(op.base)
    if view is None or not all(op.in_bounds) or isinstance(op.parent_op, vector.Mask):
        return False
    dims = {dim: _source_dim(view, dim) for dim in op.permutation_map.positions if dim is not None}
    if None in dims.values():
        return False
    renamed = [AffineDim(dims.get(dim) or 0) for dim in range(view.result.type.rank)]
    op.permutation_map = op.permutation_map.substitute(renamed, (), view.view_source.type.expect(MemRefType).rank, 0)
    return _access_source(op, "base", view, rewriter)


@patterns(memref.SubView)
def subview_of_subview(op: memref.SubView, rewriter: Rewriter) -> bool:
    first = op.source.defined_by(memref.SubView)
    if first is None or not first.slice.has_unit_strides or not op.slice.has_unit_strides:
        return False
    kept = without_dims(range(first.source.type.rank), first.dropped_dims)
    dropped = {*first.dropped_dims, *(kept[dim] for dim in op.dropped_dims)}
    merged = Slice.of(with_dims(op.sizes, first.dropped_dims, 1), positions_in_whole(rewriter, first, op.offsets))
    if merged.bounds_error(first.source.type.shape) or any(isinstance(at, int) and at < 0 for at in merged.offsets):
        return False
    new = memref.SubView.dropping(first.source, merged, dropped)
    if memref.layout_numbers(new.result.type) == memref.layout_numbers(op.result.type):
        new.result.type = op.result.type
    return replace_with_cast(op, new, rewriter)

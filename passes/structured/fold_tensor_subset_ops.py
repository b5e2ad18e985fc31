from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import build, memref, tensor, vector
from pyopt.ir import AffineDim, AffineMap, Mixed, Op, VectorType, affine_symbols
from pyopt.ir.interfaces.slices import same_mixed, with_dims, without_dims
from pyopt.pipeline import Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

into_transfers, merging_inserts = Patterns(), Patterns()
_start, _index, _step = affine_symbols(3)


class FoldTensorSubsetOps(Pass, name="fold-tensor-subset-ops"):
    """Makes vector transfers go straight to the tensor under a slice, and merges an insertion into an insertion.

    A transfer must be in bounds, and what is inserted must be all of the tensor in between.
    """

    example = """
        func.func @f(%t: tensor<8x8xf32>, %i: index, %pad: f32) -> vector<4xf32> {
          %row = tensor.extract_slice %t[3, 1] [1, 7] [1, 1] : tensor<8x8xf32> to tensor<7xf32>
          %v = vector.transfer_read %row[%i], %pad {in_bounds = [true]} : tensor<7xf32>, vector<4xf32>
          return %v : vector<4xf32>
        }
    """

    def run(self, op: Op) -> None:
        apply_patterns(op, into_transfers, merging_inserts)


def positions_in_whole(b: Rewriter, op: tensor.TensorSliceOp | memref.SubView, indices: Sequence[Mixed]) -> list[Mixed]:
    triples = zip(op.offsets, with_dims(indices, op.dropped_dims, 0), op.strides, strict=True)
    return [build.apply(b, _start + _index * _step, triple) for triple in triples]


def _map_in_whole(op: tensor.TensorSliceOp, map: AffineMap) -> AffineMap:
    kept = without_dims(range(op.whole_type.rank), op.dropped_dims)
    return map.substitute([AffineDim(dim) for dim in kept], (), op.whole_type.rank, 0)


def _can_cross(transfer: vector.TransferOp, slice: tensor.TensorSliceOp) -> bool:
    return all(transfer.in_bounds) and transfer.mask is None and slice.slice.has_unit_strides


@into_transfers(vector.TransferRead)
def read_of_slice(op: vector.TransferRead, rewriter: Rewriter) -> bool:
    """transfer_read(extract_slice(t)) -> transfer_read(t)"""
    slice = op.base.defined_by(tensor.ExtractSlice)
    if slice is None or not _can_cross(op, slice):
        return False
    if isinstance(op.parent_op, vector.Mask):
        rewriter.before(op.parent_op)
    op.indices = build.index_values(rewriter, positions_in_whole(rewriter, slice, op.indices))
    op.permutation_map, op.base = _map_in_whole(slice, op.permutation_map), slice.source
    if not slice.is_used:
        rewriter.erase(slice)
    return rewriter.modified(op)


@into_transfers(tensor.InsertSlice)
def insert_of_write(op: tensor.InsertSlice, rewriter: Rewriter) -> bool:
    """insert_slice(transfer_write(v, x), t) -> transfer_write(v, t), if v is all of x."""
    write = op.source.defined_by(vector.TransferWrite)
    if write is None or not _can_cross(write, op) or isinstance(op.part_type.element, VectorType):
        return False
    if write.vector_type.is_scalable or tuple(extent.size for extent in write.extents) != op.part_type.shape:
        return False
    indices = build.index_values(rewriter, positions_in_whole(rewriter, op, write.indices))
    map = _map_in_whole(op, write.permutation_map)
    return rewriter.replace(
        op, vector.TransferWrite(write.value, op.dest, indices, permutation_map=map, in_bounds=write.in_bounds)
    )


@merging_inserts(tensor.InsertSliceOp)
def insert_of_insert(op: tensor.InsertSliceOp, rewriter: Rewriter) -> bool:
    """insert_slice(insert_slice(x, y), t) -> insert_slice(x, t), if x is all of y."""
    first = op.source.defined_by(tensor.InsertSlice)
    if first is None or not first.slice.has_unit_strides:
        return False
    if not same_mixed(without_dims(op.sizes, op.dropped_dims), first.sizes):
        return False
    merged = op.slice._replace(sizes=with_dims(first.sizes, op.dropped_dims, 1))
    # Static offsets other than zero are undefined, and might not verify once they are added up.
    if any(isinstance(offset, int) and offset for offset in first.offsets) or merged.bounds_error(op.whole_type.shape):
        return False
    merged = merged._replace(offsets=positions_in_whole(rewriter.before(op.statement), op, first.offsets))
    return rewriter.before(op).replace(op, type(op)(first.source, op.dest, *merged))

"""Makes what a loop allocates the same on every trip, so that it can be moved out."""

from __future__ import annotations

from itertools import islice

from pyopt.dialects import build, memref, scf, tensor
from pyopt.ir import Block, Builder, Mixed, Op, affine_dims
from pyopt.ir.interfaces.slices import with_values
from pyopt.passes.loops.bounds import Quantity, upper_bound_outside
from pyopt.passes.loops.buffers import can_take_views, replace_with_view
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require

_new, _old = affine_dims(2)


def has_bound_outside(quantity: Quantity, loop: Op) -> bool:
    trial = Block()
    bound = upper_bound_outside(Builder().at_end(trial), quantity, loop)
    trial.erase()
    return bound is not None


def _bound(b: Builder, entry: Mixed, loop: Op) -> Mixed:
    bound = upper_bound_outside(b, entry, loop)
    assert bound is not None
    return bound


@transformation
def make_loop_independent(op: Op, loops: int = 1) -> Op:
    """Rewrites a `tensor.empty`, `tensor.pad` or `memref.alloca` as part of one that is the same on all trips."""
    around = [*islice((each for each in op.ancestors() if isinstance(each, scf.For)), max(loops, 0))]
    require(op, 0 < loops == len(around), f"is not inside {loops} 'scf.for' loops")
    if isinstance(op, tensor.Empty):
        entries = op.sizes
    elif isinstance(op, memref.Alloca):
        if not any(map(around[-1].contains, op.operands)):
            return op
        require(op, not op.result.type.layout and can_take_views(op.result), "has a layout, or an op needs its own")
        entries = with_values(op.result.type.shape, op.operands)
    elif isinstance(op, tensor.Pad) and op.uniform_padding is not None:
        entries = [*op.low, *op.high]
    else:
        raise Declined(op, "is no 'tensor.empty' or 'memref.alloca', and no 'tensor.pad' with one value")
    require(op, all(has_bound_outside(each, around[-1]) for each in entries), "has no bound outside the loops")
    b, rank = Rewriter().at(op), op.result.type.rank
    bounds = [
        _bound(b, each, around[-1]) if not isinstance(each, int) and around[-1].contains(each) else each
        for each in entries
    ]
    if bounds == entries:
        return op
    if isinstance(op, memref.Alloca):
        sizes = [bound for bound, size in zip(bounds, op.result.type.shape, strict=True) if size is None]
        view = build.extract_slice(b, b(op.remade(build.index_values(b, sizes))), build.Slice.of(entries))
        replace_with_view(b, op, view)
        return view.op or op
    if isinstance(op, tensor.Empty):
        whole, place = (
            b(tensor.Empty.of(bounds, op.result.type.element, op.result.type.encoding)),
            build.Slice.of(entries),
        )
    else:
        whole = op.rebuilt(b, op.source, bounds[:rank], bounds[rank:], [None] * rank)
        offsets = [build.apply(b, _new - _old, pair) for pair in zip(bounds, op.low, strict=False)]
        place = build.Slice.of(tensor.sizes_from_operands(b, op.result), offsets)
    part = b.insert(tensor.ExtractSlice.of(whole, place))
    b.replace(op, build.cast(b, part.result, op.result.type))
    return part

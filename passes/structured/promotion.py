"""Runs a structured op on copies of the subviews that it is given, which are small and lie in one piece."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pyopt.analysis import is_effect_free
from pyopt.dialects import arith, build, linalg, memref
from pyopt.dialects.linalg.roles import loosen_combiners
from pyopt.ir import (
    AffineDim,
    Attribute,
    ComplexType,
    IndexType,
    Loop,
    MemRefType,
    NumberType,
    Region,
    Type,
    Value,
    constant_int,
    i8,
)
from pyopt.ir.interfaces.slices import without_dims
from pyopt.passes.loops.bounds import Size, are_equal, upper_bound
from pyopt.passes.structured.harmless_padding import Paddings, harmless_paddings
from pyopt.passes.structured.overlaps import require_separate_outputs
from pyopt.passes.structured.pieces import require_structured, zero
from pyopt.rewrite import Rewriter, transformation
from pyopt.rewrite.changes import require


class _Buffer(NamedTuple):
    bytes: Value
    full: Value
    # What the subview is copied to.
    part: Value


def _byte_width(element: Type) -> int | None:
    """With the gaps that alignment leaves between elements."""
    if isinstance(element, ComplexType):
        return 2 * (_byte_width(element.element) or 0) or None
    if not isinstance(element, NumberType):
        return None
    return 8 if isinstance(element, IndexType) else 1 << max((element.width + 7) // 8 - 1, 0).bit_length()


def _allocate(
    b: Rewriter,
    view: memref.SubView,
    bounds: Sequence[int | None],
    kind: type[memref.AllocLikeOp],
    space: Attribute | None,
    alignment: int | None,
) -> _Buffer:
    # mlir-opt's text has a constant for each static entry, and for each step of the product.
    entries = without_dims([build.index_values(b, each) for each in zip(*view.slice, strict=True)], view.dropped_dims)
    full, sizes, element = [], [], view.result.type.element
    for dim, ((_, size, _), bound) in enumerate(zip(entries, bounds, strict=True)):
        full.append(size if bound is None else build.constant(b, bound))
        sizes.append(b.folded(memref.Dim(view.result, build.constant(b, dim))))
    start, count = build.index_values(b, (0, 1))
    for size in full:
        count = b.folded(arith.MulI(count, size))
    width, number = _byte_width(element) or 0, constant_int(count)
    dynamic = [] if number is not None else [b.folded(arith.MulI(build.constant(b, width), count))]
    type = MemRefType((None if number is None else number * width,), i8, None, space)
    bytes = b(kind(dynamic, result=type, alignment=alignment))
    whole = b(memref.View(bytes, start, full, result=MemRefType((None,) * len(full), element, None, space)))
    return _Buffer(bytes, whole, build.extract_slice(b, whole, build.Slice.of(sizes)))


def _fillings(op: linalg.Structured, bounds: dict[int, list[int | None]], full: Collection[int]) -> Paddings:
    """What the rest of the full buffers is filled with. Declines unless the op can run on over it."""
    maps, grown = op.indexing_maps, {}
    for position in full:
        for dim, (loop, bound) in enumerate(zip(maps[position].positions, bounds[position], strict=True)):
            if loop is not None and bound is not None and not are_equal(Size(op.operands[position], dim), bound):
                grown[loop] = bound
    for loop, bound in grown.items():
        for position, map in enumerate(maps):
            dims = [dim for dim, expr in enumerate(map.results) if expr.uses(AffineDim(loop))]
            agrees = all(
                position in full and (map.positions[dim], bounds[position][dim]) == (loop, bound) for dim in dims
            )
            require(op, agrees, f"would run loop {loop} over a full tile of {bound}, which operand #{position} lacks")
    return harmless_paddings(op, grown)


@transformation
def promote(
    op: linalg.Structured,
    operands: Collection[int] | None = None,
    full_tiles: Collection[int] = (),
    exact_sizes: bool = False,
    on_stack: bool = False,
    memory_space: Attribute | None = None,
    alignment: int | None = None,
) -> linalg.Structured:
    """Gives a new buffer to each of the operands, by default all, that is a `memref.subview`.

    A buffer has the static bounds of the subview's sizes, where there are any and `exact_sizes` is off. For the
    operands in `full_tiles` the op runs over all of it, and the rest is filled with a value that changes no result.
    """
    require_structured(op)
    require(op, op.is_on_buffers and not op.results, "is not on buffers")
    require(op, all(map(is_effect_free, op.body.block.ops[:-1])), "has a body with effects, which may see its operands")
    require(op, alignment is None or (alignment > 0 and alignment.bit_count() == 1), "needs a power of two to align to")
    views = {
        position: operand.op
        for position, operand in enumerate(op.operands)
        if isinstance(operand.op, memref.SubView) and (operands is None or position in operands)
    }
    require(op, views, "has no subview among the operands to promote")
    require_separate_outputs(op)
    bounds = {}
    for position, view in views.items():
        require(op, _byte_width(view.result.type.element), f"cannot promote elements of '{view.result.type.element}'")
        sizes = without_dims(view.sizes, view.dropped_dims)
        found = [None if exact_sizes else upper_bound(size) for size in sizes]
        bounds[position] = [bound and max(bound, 0) for bound in found]
    full = [position for position in views if position in full_tiles]
    fillings, b, kind = _fillings(op, bounds, full), Rewriter().at(op), memref.Alloca if on_stack else memref.Alloc
    if full:
        loosen_combiners(op)
    if on_stack and op.enclosing(Loop):
        # Otherwise the stack would grow with each trip.
        scope = b.insert(memref.AllocaScope.create((), (), regions=(Region.of([], memref.AllocaScopeReturn([])),)))
        b.at_start(scope.regions[0].block).move(op)
        b.before(op)
    buffers = {at: _allocate(b, view, bounds[at], kind, memory_space, alignment) for at, view in views.items()}
    for position in full:
        filling, whole = fillings[position], buffers[position].full
        b.insert(linalg.Fill.of(b(arith.Constant(value=filling)) if filling else zero(b, whole.type.scalar), whole))
    for position, buffer in buffers.items():
        is_unseen = isinstance(op, linalg.Generic) and not op.body_reads(position)
        if not is_unseen or (position in op.init_positions() and not op.overwrites(position)):
            b.insert(linalg.Copy([views[position].result], [buffer.part]))
        op.set_operand(position, buffer.full if position in full else buffer.part)
    b.after(op)
    for position in [position for position in buffers if position in op.init_positions()]:
        b.insert(linalg.Copy([buffers[position].part], [views[position].result]))
    for buffer in () if on_stack else buffers.values():
        b.insert(memref.Dealloc(buffer.bytes))
    return op

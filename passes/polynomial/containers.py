"""Follows a change of element type through the ops on tensors and buffers.

An element that becomes a tensor, its cell, adds the cell's dimensions to whatever holds it: `memref<2x!poly>` becomes
`memref<2x1024xi32>`, and an access to one element becomes an access to a row.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import product

from pyopt.dialects import affine, arith, bufferization, build, linalg, memref, scf, tensor, ub
from pyopt.ir import (
    AffineMap,
    Builder,
    DestinationStyle,
    ForLike,
    IRError,
    MemRefType,
    Mixed,
    NumberType,
    Op,
    RankedType,
    ShapedType,
    StridedLayout,
    TensorType,
    Type,
    Value,
    index,
    require,
)
from pyopt.ir.builtin.layouts import multiply_sizes, row_major_strides
from pyopt.ir.interfaces.reassociation import ExpandOp, ReassociatingOp
from pyopt.ir.interfaces.slices import Slice, SliceOp
from pyopt.passes.polynomial.loops import build_tensors, scalarize
from pyopt.passes.polynomial.terms import Term
from pyopt.rewrite import Converter, Lowerings, Replacement, TypeConverter


def expanding(lower: Callable[[Type], Type | None]) -> TypeConverter:
    """Converts the scalars that `lower` knows, and the tensors and memrefs of them."""

    def convert(type: Type) -> Type | None:
        stored = lower(type.scalar)
        if stored is None or type is type.scalar:
            return stored
        if not isinstance(stored, TensorType) or not isinstance(type, RankedType):
            return type.with_scalar(stored.scalar)
        changes = {"shape": (*type.shape, *stored.shape), "element": stored.element}
        if not isinstance(type, MemRefType) or type.has_identity_layout:
            return type.replace(**changes)
        strided = type.strides_and_offset()
        if strided is None:
            raise IRError(f"the layout of '{type}' is not strided, so its elements cannot become rows")
        *strides, offset = (multiply_sizes(each, stored.element_count) for each in (*strided.strides, strided.offset))
        return type.replace(**changes, layout=StridedLayout((*strides, *row_major_strides(stored.shape)), offset))

    return TypeConverter(convert)


def _cell(op: Op, c: Converter) -> tuple[int, ...]:
    """The dimensions that the conversion adds to an element that the op handles."""
    for type in (*op.operand_types, *op.result_types):
        if isinstance(stored := c.types(type.scalar), TensorType) and stored is not type.scalar:
            return stored.static_shape
    return ()


def _row(indices: Sequence[Mixed], cell: Sequence[int]) -> Slice:
    return Slice.of([*[1] * len(indices), *cell], [*indices, *[0] * len(cell)])


def _subscripts(builder: Builder, map: AffineMap, operands: Sequence[Value]) -> list[Value]:
    if map.is_identity:
        return list(operands[: map.dims])
    return [builder(affine.Apply.of(AffineMap(map.dims, map.symbols, (each,)), operands)) for each in map.results]


_ON_ANY_SHAPE = (
    *(tensor.Empty, tensor.Cast, tensor.Dim, tensor.Concat, ub.Poison),
    *(memref.Dealloc, memref.Copy, memref.CastOp, memref.Dim, memref.Global, memref.GetGlobal, memref.AssumeAlignment),
    *(bufferization.AllocTensor, bufferization.DeallocTensor, bufferization.Clone, bufferization.Dealloc),
    *(bufferization.SeamOp, bufferization.MaterializeInDestination),
)
_CONTAINER_DIALECTS = ("tensor", "memref", "bufferization", "linalg", "affine", "ub")

_on_cells = Lowerings()


def retype_container_op(op: Op, c: Converter) -> Replacement | bool | None:
    """The rule for every op that is not of the dialect being lowered."""
    if _cell(op, c) and (rule := _on_cells.get(type(op))):
        return rule(op, c)
    is_unaffected = isinstance(op, _ON_ANY_SHAPE) or (op.dialect in _CONTAINER_DIALECTS and not _cell(op, c))
    return c.retype(op) if is_unaffected else None


def container_lowerings() -> Lowerings:
    """A new set of rules that starts with those for tensors, buffers and loops."""
    lowerings = Lowerings()
    lowerings.add(Op, retype_container_op)
    lowerings(scf.Yield, affine.Yield)(carry_in_place)
    return lowerings


@_on_cells(memref.AllocLikeOp)
def allocate_rows(op: memref.AllocLikeOp, c: Converter) -> bool:
    require(not op.symbols, "a buffer whose layout has symbols cannot be allocated with rows for elements")
    return c.retype(op)


@_on_cells(tensor.Rank, memref.Rank)
def rank_without_cell(op: Op, c: Converter) -> Value:
    return (Term(c, c(op.create(c.all_converted(op.operands), [index]))) - len(_cell(op, c))).value


@_on_cells(tensor.Extract)
def extract_row(op: tensor.Extract, c: Converter) -> Op:
    return tensor.ExtractSlice.of(c.converted(op.tensor), _row(op.indices, _cell(op, c)), range(len(op.indices)))


@_on_cells(tensor.Insert)
def insert_row(op: tensor.Insert, c: Converter) -> Op:
    return tensor.InsertSlice(c.converted(op.scalar), c.converted(op.dest), *_row(op.indices, _cell(op, c)))


@_on_cells(tensor.FromElements)
def insert_each_row(op: tensor.FromElements, c: Converter) -> Value:
    whole: Value = build.empty(c, c.types(op.result.type))
    for element, indices in zip(op.elements, product(*map(range, op.result.type.static_shape)), strict=True):
        whole = build.insert_slice(c, c.converted(element), whole, _row(indices, _cell(op, c)))
    return whole


@_on_cells(tensor.Splat)
def repeat_row(op: tensor.Splat, c: Converter) -> list[Value]:
    return build_tensors(c, op.sizes, op.result_types, lambda indices: [op.input])


@_on_cells(tensor.Generate)
def generate_rows(op: tensor.Generate, c: Converter) -> list[Value]:
    return build_tensors(c, op.sizes, op.result_types, lambda indices: c.clone_body(op.body.block, indices))


@_on_cells(tensor.Pad)
def pad_with_rows(op: tensor.Pad, c: Converter) -> Op:
    inner, sizes = build.sizes(c, op.source), list[Mixed]()
    for static, *parts in zip(op.result.type.shape, inner, op.low, op.high, strict=True):
        if static is None:
            size, low, high = (Term(c, build.index_value(c, part)) for part in parts)
        sizes.append((size + low + high).value if static is None else static)
    (padding,) = build_tensors(c, sizes, op.result_types, lambda indices: c.clone_body(op.body.block, indices))
    return tensor.InsertSlice(op.source, padding, *Slice.of(inner, op.low))


@_on_cells(arith.Select)
def select_rows(op: arith.Select, c: Converter) -> Replacement | bool:
    return scalarize(op, c) if isinstance(op.condition.type, ShapedType) else c.retype(op)


@_on_cells(SliceOp)
def slice_whole_rows(op: SliceOp, c: Converter) -> bool:
    (offsets, sizes, strides), cell = op.slice, _cell(op, c)
    op.slice = Slice([*offsets, *[0] * len(cell)], [*sizes, *cell], [*strides, *[1] * len(cell)])
    return c.retype(op)


@_on_cells(memref.ReinterpretCast)
def scale_offset_and_strides(op: memref.ReinterpretCast, c: Converter) -> bool:
    cell = _cell(op, c)
    offset, *strides = (
        each * math.prod(cell) if isinstance(each, int) else (Term(c, each) * math.prod(cell)).value
        for each in (*op.offsets, *op.strides)
    )
    inner = [math.prod(cell[dim + 1 :]) for dim in range(len(cell))]
    op.slice = Slice([offset], [*op.sizes, *cell], [*strides, *inner])
    return c.retype(op)


@_on_cells(memref.Transpose)
def transpose_around_rows(op: memref.Transpose, c: Converter) -> Value:
    source, order = c.converted(op.source), op.source_dims
    return c(memref.Transpose.of(source, [*order, *range(len(order), source.type.rank)]))


@_on_cells(ReassociatingOp)
def regroup_around_rows(op: ReassociatingOp, c: Converter) -> bool:
    cell, rank = _cell(op, c), op.expanded_type.rank
    groups = [*op.reassociation, *[(rank + dim,) for dim in range(len(cell))]]
    if not op.reassociation:
        groups[0] = tuple(range(rank + 1))
    op.reassociation = groups
    if isinstance(op, ExpandOp):
        op.output_shape = [*op.output_shape, *cell]
    return c.retype(op)


@_on_cells(tensor.Reshape)
def reshape_around_rows(op: tensor.Reshape, c: Converter) -> Op:
    type = op.shape.type.expect(TensorType)
    sizes = [build.load(c, op.shape, [dim]) for dim in range(type.element_count)]
    sizes += [build.constant(c, size, type.element) for size in _cell(op, c)]
    return tensor.Reshape(c.converted(op.source), c(tensor.FromElements.of(sizes)), result=c.types(op.result.type))


def _row_view(op: memref.ElementAccessOp | affine.AccessOp, c: Converter) -> Value:
    indices = _subscripts(c, op.map, op.indices) if isinstance(op, affine.AccessOp) else op.indices
    return build.extract_slice(c, c.converted(op.memref), _row(indices, _cell(op, c)), range(len(indices)))


@_on_cells(memref.Load, affine.Load)
def load_row(op: memref.Load | affine.Load, c: Converter) -> Op:
    """The row is copied, since a later store must not change the value that was loaded."""
    row, type = _row_view(op, c), c.types(op.result.type).expect(TensorType)
    copy = c(memref.Alloc(result=MemRefType(type.shape, type.element)))
    c.insert(memref.Copy(row, copy))
    return bufferization.ToTensor(copy, restrict=True, writable=True, result=type)


@_on_cells(memref.Store, affine.Store)
def store_row(op: memref.Store | affine.Store, c: Converter) -> Op:
    return bufferization.MaterializeInDestination(c.converted(op.value), _row_view(op, c), writable=True)


@_on_cells(linalg.Structured)
def loop_over_rows(op: linalg.Structured, c: Converter) -> list[Value]:
    """The body of a structured op takes only scalars, so the op becomes loops."""
    sizes = [build.size(c, op.operands[at], dim) for at, dim in op.loop_sources]
    with build.loop_nest(c, sizes, op.outputs if op.results else ()) as nest:
        counters, operands = nest.counters, [*op.inputs, *(nest.carried or op.outputs)]
        places = [(each, _subscripts(c, map, counters)) for each, map in zip(operands, op.indexing_maps, strict=True)]
        mapping = {}
        for arg, (operand, indices) in zip(op.body.args, places, strict=False):
            if arg.users:
                mapping[arg] = build.load(c, operand, indices) if linalg.is_indexed(operand.type) else operand
        for inner in op.body.block.ops[:-1]:
            for copy in c.clone(inner, mapping).find(linalg.Index):
                if copy.enclosing(linalg.Structured) is op.enclosing(linalg.Structured):
                    mapping[inner.results[0] if isinstance(inner, linalg.Index) else copy.result] = counters[copy.dim]
                    c.replace(copy, counters[copy.dim])
        outputs = zip(op.yielded, places[len(op.inputs) :], strict=True)
        written = [build.store(c, mapping.get(value, value), *place) for value, place in outputs]
        nest.carried = written if op.results else ()
    return nest.results


def _is_updated_in_place(value: Value, original: Value) -> bool:
    while value is not original:
        if isinstance(value.op, DestinationStyle):
            value = value.op.init_operands[value.index]
        elif isinstance(value.op, ForLike) and _is_updated_in_place(
            value.op.yielded[value.index], value.op.iter_args[value.index]
        ):
            value = value.op.loop_inits[value.index]
        else:
            return False
    return True


def _copy(builder: Builder, source: Value, target: Value) -> Value:
    return builder(linalg.Copy([source], [target]))


def carry_in_place(op: Op, c: Converter) -> bool | None:
    """Copies each new value that a loop carries into the old one, which is how one-shot bufferization wants a loop."""
    loop = op.parent_op
    if not isinstance(loop, ForLike):
        return None
    changed = [at for at, type in enumerate(op.operand_types) if c.types(type) is not type]
    c.retype(op)
    replaced = []
    for at in changed:
        old, type = loop.iter_args[at], op.operands[at].type
        is_fixed = isinstance(type, TensorType) and type.is_static and isinstance(type.element, NumberType)
        if is_fixed and not _is_updated_in_place(op.operands[at], old):
            replaced.append(at)
            # Another carried value has to be saved before its place is written.
            if op.operands[at] in loop.iter_args:
                op.set_operand(at, _copy(c, op.operands[at], build.empty_like(c, old)))
    for at in replaced:
        op.set_operand(at, _copy(c, op.operands[at], loop.iter_args[at]))
        with c.excursion():
            init, slot = loop.loop_inits[at], len(loop.operands) - len(loop.results) + at
            loop.set_operand(slot, _copy(c.before(loop), init, build.empty_like(c, init)))
    return True

"""What has to be looked at while a kernel still has all its Wave ops."""

from __future__ import annotations

from pyopt.dialects import gpu, wave
from pyopt.ir import (
    DENSE_I64S,
    AffineSymbol,
    DictAttr,
    FunctionLike,
    IntegerType,
    IRError,
    MemRefType,
    Op,
    Value,
    require,
)
from pyopt.ir.builtin.elements import storage_size
from pyopt.passes.wave.layouts import groups_of, holdings, index_of_value
from pyopt.passes.wave.lowering.rules import SIZE_PLACES


def prepare(kernel: Op) -> None:
    """Refuses what no rule could lower rightly, and gives the last tile of each dimension its mask."""
    for function in kernel.find(FunctionLike):
        if places := wave.dynamic_sizes(function):
            function.attrs[SIZE_PLACES] = DictAttr.of({dim: DENSE_I64S.wrap(place) for dim, place in places.items()})
    ops = kernel.find(wave.WaveOp)
    reduced = {op.reduced_dim for op in ops if isinstance(op, wave.ReductionOp)}
    for op in ops:
        try:
            _check_signless(op)
            if isinstance(op, wave.AccessOp):
                _mask_last_tiles(op, reduced)
            elif isinstance(op, wave.ReductionOp):
                _check_reduction(op)
            elif isinstance(op, wave.Iterate):
                _check_last_trip(op)
            elif isinstance(op, wave.Allocate):
                _check_allocation(op)
        except IRError as error:
            raise error.locate(op.loc, f"failed to legalize operation '{op.name}': ") from None


def _check_signless(op: wave.WaveOp) -> None:
    for element in map(wave.element_type, op.results):
        require(not (isinstance(element, IntegerType) and element.sign), f"integers must be signless, not '{element}'")


def _is_ragged(constraints: wave.Constraints, constraint: wave.TileConstraint) -> bool:
    size = constraints.hyperparameters.values.get(constraint.dim)
    return size is None or size % constraints.tile_size(constraint) != 0


def _check_last_trip(op: wave.Iterate) -> None:
    """Only the author knows whether zeros do harm, so a partial tile needs bounds that the author has written."""
    constraints, dim = wave.constraints_of(op), op.iterator
    if constraints and dim in constraints.tilings and _is_ragged(constraints, constraints.tilings[dim]):
        along = [each for each in op.find(wave.AccessOp) if not each.is_shared and dim in each.memory_index()]
        if not along or not all(dim in (each.bounds or ()) for each in along):
            tile = constraints.tile_size(constraints.tilings[dim])
            raise IRError(f"the tile {tile} does not divide the size of {dim}, so each access along it needs 'bounds'")


def _mask_last_tiles(op: wave.AccessOp, reduced: set[str | None]) -> None:
    constraints, bounds = wave.constraints_of(op), op.bounds or {}
    if constraints is None or op.is_shared:
        return
    for dim in op.memory_index():
        workgroup = constraints.workgroups.get(dim)
        if workgroup and dim not in bounds and _is_ragged(constraints, workgroup):
            if isinstance(op, wave.Read) and dim in reduced:
                raise IRError(
                    f"the tile does not divide {dim}, which is reduced, so a mask's zeros could change the result; "
                    "if they cannot, give the read 'bounds'"
                )
            op.bounds = bounds = {**bounds, dim: wave.ExprList((wave.PlainSymbol(dim),), 0, (AffineSymbol(0),))}


def _nearest_index(value: Value) -> wave.Index | None:
    """The value's own, or that of something it is computed from element by element."""
    pending, seen = [value], {value}
    while pending:
        value = pending.pop()
        if index := index_of_value(value):
            return index
        owner = value.op or value.block.parent_op
        sources = owner.operands if isinstance(owner, wave.ElementwiseOp | wave.Permute) else []
        if isinstance(owner, wave.Iterate):
            tied = (*owner.carried(), *owner.captured())
            sources = [each for group in tied if value in group for each in group]
        pending += [each for each in sources if each not in seen]
        seen.update(sources)
    return None


def _check_reduction(op: wave.ReductionOp) -> None:
    """All that the threads hold is combined, so it must all belong to one element of the result."""
    index = _nearest_index(op.inputs[0]) or {}
    if op.reduced_dim not in index and not op.index:
        return
    for dim in index:
        if dim != op.reduced_dim and (op.reduced_dim or dim in (op.index_of(op.result) or {})):
            groups = groups_of(op, holdings(op, index, [dim]), op.scope)
            if any(len(set(group)) > 1 for group in groups):
                raise IRError(f"one {op.scope} holds several positions along {dim}, and they would all be combined")


def byte_size(op: wave.Allocate) -> int:
    type = op.result.type.expect(MemRefType)
    return (type.element_count + op.tail_padding) * storage_size(type.element)


def _check_allocation(op: wave.Allocate) -> None:
    type = op.result.type
    is_plain = isinstance(type, MemRefType) and type.is_static and type.has_identity_layout and gpu.is_shared(type)
    require(is_plain, f"expected a static memref in #gpu.address_space<workgroup>, but got '{type}'")
    if op.outer is None or op.offset is None:
        return
    require(op.offset % storage_size(type.scalar) == 0, f"the offset {op.offset} is not aligned for '{type.scalar}'")
    outer, parent = op.outer.type, op.outer.defined_by(wave.Allocate)
    if parent:
        room = byte_size(parent)
    else:
        is_bytes = isinstance(outer, MemRefType) and outer.rank == 1 and str(outer.element) == "i8"
        require(is_bytes and gpu.is_shared(outer), f"cannot allocate in '{outer}': it is not a row of shared bytes")
        room = outer.expect(MemRefType).element_count
    end = op.offset + byte_size(op)
    require(end <= room, f"bytes {op.offset} to {end} do not fit in a parent of {room} bytes")

"""Formulas for the vector ops that do more than move elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate, product
from typing import Any

import numpy as np

from pyopt.algebra.formulas import floats, integers
from pyopt.dialects import arith, vector
from pyopt.dialects.arith.encode import as_function, combiner
from pyopt.dialects.arith.reductions import neutral_value
from pyopt.dialects.math import Fma
from pyopt.dialects.vector.evaluate.printing import MARKS
from pyopt.execute.symbolic import (
    Bool,
    Int,
    NoEncoding,
    Point,
    Scalar,
    SymbolicMachine,
    Tensor,
    View,
    encode,
    every,
    inside,
    merged,
    negated,
    poison,
    same_sizes,
    some,
)
from pyopt.execute.symbolic.machine import knows_vector_buffers
from pyopt.execute.symbolic.values import chosen, delinearized, linearized
from pyopt.ir import FloatType, IntegerType, IntegralType, MemRefType, NumberType, Type, Value, VectorType, f64, index

# Whether the lane at a point is on.
Lanes = Callable[[Point], Bool]
Base = Tensor | View


def _all_on(point: Point) -> Bool:
    return True


def _built(type: Type, element: Callable[[Point], Scalar]) -> Any:
    """A value of a vector or scalar type, with all its elements worked out now."""
    if not isinstance(type, VectorType):
        return element(())
    return Tensor.of([*map(element, np.ndindex(type.shape))], type.shape, type.element)


def _at(value: Tensor | Scalar, point: Point) -> Scalar:
    return value[point] if isinstance(value, Tensor) else value


@encode(vector.Bitcast)
def _bitcast(op: vector.Bitcast, machine: SymbolicMachine, source: Tensor) -> Any:
    """The first element has the lowest bits. An element with any bit from poison is poison."""
    old, new = (value.type.element.expect(NumberType) for value in (op.source, op.result))
    if not old.width or not new.width:
        raise NoEncoding("has no encoding on elements of no bits")

    def element(point: Point) -> Scalar:
        start = point[-1] * new.width if point else 0
        first, last = start // old.width, (start + new.width - 1) // old.width
        parts = [source[[*point[:-1], at][: len(point)]] for at in range(first, last + 1)]
        patterns = [floats.bits_of(each.number, old) if isinstance(old, FloatType) else each.number for each in parts]
        bits = sum(each % (1 << old.width) << at * old.width for at, each in enumerate(patterns)) >> start % old.width
        is_signed = isinstance(new, IntegralType) and not new.is_unsigned
        number = (
            floats.from_bits(bits, new) if isinstance(new, FloatType) else integers.wrapped(bits, new.width, is_signed)
        )
        return Scalar(number, some(each.is_poison for each in parts))

    return _built(op.result.type, element)


# Masks.


def _lanes(machine: SymbolicMachine, mask: Tensor | None) -> Lanes:
    """No lane of a mask may be poison."""
    if mask is None:
        return _all_on
    are_on = {point: machine.holds(mask[point]) for point in np.ndindex(mask.shape)}
    return lambda point: are_on[tuple(point)]


def _box_mask(type: VectorType, sizes: Point) -> Any:
    return _built(type, lambda point: Scalar(integers.choose(inside(point or [0], sizes), -1, 0)))


encode(vector.ConstantMask)(lambda op, machine: _box_mask(op.result.type, op.sizes))
encode(vector.CreateMask)(lambda op, machine, sizes: _box_mask(op.result.type, machine.numbers(sizes)))
encode(vector.Step)(lambda op, machine: _built(op.result.type, lambda point: Scalar(point[0])))


@encode(vector.Mask)
def _mask(op: vector.Mask, machine: SymbolicMachine, mask: Tensor, passthru: Tensor | None) -> list[Any]:
    inner, active = op.masked_op, _lanes(machine, mask)
    if inner is not None:
        if not isinstance(inner, _MASKABLE):
            raise NoEncoding(f"has no encoding around '{inner.name}'")
        found = encode.all_for(type(inner))[0](inner, machine, *machine.fields(inner), active)
        machine.values.update(zip(inner.results, found if isinstance(found, list) else [found], strict=True))
    results = [machine.values[each] for each in op.body.block.terminator.operands]
    if passthru is None:
        return results
    if len(results) != 1 or passthru.shape != mask.shape:
        raise NoEncoding("has no encoding: its passthru needs one result, in the shape of the mask")
    return [_built(op.result.type, lambda point: merged(active(point), results[0][point], passthru[point]))]


# Memory. An access says, for each lane, whether it is on and which indices it has.

Places = Callable[[Point], tuple[Bool, Point]]


def _check_elements(op: vector.AccessOp) -> None:
    base = op.base.type
    if base.element is not op.vector_type.element or (
        isinstance(base, MemRefType) and not vector.is_stored_unpacked(base.element)
    ):
        raise NoEncoding(f"has no encoding on '{base}'")


def _read(op: vector.AccessOp, machine: SymbolicMachine, base: Base, places: Places, otherwise: Tensor | Scalar) -> Any:
    def element(point: Point) -> Scalar:
        is_on, place = places(point)

        def loaded() -> Scalar:
            with machine.under(is_on):
                machine.require(inside(place, base.shape))
                return machine.load(base, place) if isinstance(base, View) else base[place]

        return chosen(is_on, loaded, lambda: _at(otherwise, point))

    _check_elements(op)
    machine.require(not isinstance(base, View) or base.is_usable())
    return _built(op.vector_type, element)


def _write(op: vector.AccessOp, machine: SymbolicMachine, base: Base, places: Places, value: Tensor) -> list[Any]:
    _check_elements(op)
    machine.require(not isinstance(base, View) or base.is_usable(writes=True))
    for point in np.ndindex(value.shape):
        is_on, place = places(point)
        if is_on is False:
            continue
        with machine.under(is_on):
            machine.require(inside(place, base.shape))
            if isinstance(base, View):
                machine.store(base, place, value[point])
            else:
                machine.single_writes += 1
                base = merged(is_on, base.updated(place, value[point]), base)
    return [base] * len(op.results)


def _box(op: vector.AccessOp, machine: SymbolicMachine, indices: list[Scalar], mask: Tensor | None = None) -> Places:
    """One that lies along the last dimensions."""
    starts, is_on = machine.numbers(indices), _lanes(machine, mask)
    if (outer := len(starts) - op.vector_type.rank) < 0:
        raise NoEncoding("has no encoding: the vector has a higher rank than the buffer")
    return lambda point: (is_on(point), [a + b for a, b in zip(starts, [*[0] * outer, *point], strict=True)])


@encode(vector.Load)
def _load(op: vector.Load, machine: SymbolicMachine, base: View, indices: list[Scalar]) -> Any:
    return _read(op, machine, base, _box(op, machine, indices), poison(op.vector_type.element))


@encode(vector.Store)
def _store(op: vector.Store, machine: SymbolicMachine, value: Tensor, base: View, indices: list[Scalar]) -> None:
    _write(op, machine, base, _box(op, machine, indices), value)


@encode(vector.MaskedLoad)
def _masked_load(
    op: vector.MaskedLoad, machine: SymbolicMachine, base: View, at: list[Scalar], mask: Tensor, rest: Tensor
) -> Any:
    return _read(op, machine, base, _box(op, machine, at, mask), rest)


@encode(vector.MaskedStore)
def _masked_store(
    op: vector.MaskedStore, machine: SymbolicMachine, base: View, at: list[Scalar], mask: Tensor, value: Tensor
) -> None:
    _write(op, machine, base, _box(op, machine, at, mask), value)


def _along_last(
    op: vector.AccessOp, machine: SymbolicMachine, indices: list[Scalar], offset: Callable[[Point], Int], is_on: Lanes
) -> Places:
    if not indices:
        raise NoEncoding("has no encoding on a single element")
    *outer, last = machine.numbers(indices)
    return lambda point: (is_on(point), [*outer, last + offset(point)])


def _packed(op: vector.AccessOp, machine: SymbolicMachine, indices: list[Scalar], mask: Tensor) -> Places:
    if len(mask.shape) != 1 or op.vector_type.rank != 1:
        raise NoEncoding("has no encoding on a vector of rank 2 or more")
    is_on = _lanes(machine, mask)
    before = [*accumulate((integers.choose(is_on([at]), 1, 0) for at in range(mask.shape[0])), initial=0)]
    return _along_last(op, machine, indices, lambda point: before[point[0]], is_on)


@encode(vector.ExpandLoad)
def _expand_load(
    op: vector.ExpandLoad, machine: SymbolicMachine, base: View, at: list[Scalar], mask: Tensor, rest: Tensor
) -> Any:
    return _read(op, machine, base, _packed(op, machine, at, mask), rest)


@encode(vector.CompressStore)
def _compress_store(
    op: vector.CompressStore, machine: SymbolicMachine, base: View, at: list[Scalar], mask: Tensor, value: Tensor
) -> None:
    _write(op, machine, base, _packed(op, machine, at, mask), value)


def _scattered(
    op: vector.AccessOp, machine: SymbolicMachine, base: Base, indices: list[Scalar], offsets: Tensor, mask: Tensor
) -> Places:
    """Where the rows of the base follow one another, an offset may run on into other rows."""
    is_on, type = _lanes(machine, mask), op.base.type
    machine.require(every(negated(is_on(point) & offsets[point].is_poison) for point in np.ndindex(mask.shape)))
    places = _along_last(op, machine, indices, lambda point: offsets[point].number, is_on)
    if isinstance(type, MemRefType) and not type.has_identity_layout:
        return places
    return lambda point: (is_on(point), delinearized(linearized(places(point)[1], base.shape), base.shape))


@encode(vector.Gather)
def _gather(op: vector.Gather, machine: SymbolicMachine, base: Base, indices: list[Scalar], *vectors: Tensor) -> Any:
    offsets, mask, rest = vectors
    return _read(op, machine, base, _scattered(op, machine, base, indices, offsets, mask), rest)


@encode(vector.Scatter)
def _scatter(
    op: vector.Scatter, machine: SymbolicMachine, base: Base, indices: list[Scalar], *vectors: Tensor
) -> list[Any]:
    offsets, mask, value = vectors
    return _write(op, machine, base, _scattered(op, machine, base, indices, offsets, mask), value)


@encode(vector.TypeCast)
def _type_cast(op: vector.TypeCast, machine: SymbolicMachine, source: View) -> View:
    """From vectors to their rows, which have the same elements in the same order."""
    old, new = op.memref.type, op.result.type
    are_vectors = isinstance(old.element, VectorType) and isinstance(new.element, VectorType)
    if not are_vectors or same_sizes(source.shape, [*new.shape, *new.element.expect(VectorType).shape]) is not True:
        raise NoEncoding("has no encoding but from vectors to their rows")
    return source


knows_vector_buffers.add(vector.TypeCast, True)


def _transfer(
    op: vector.TransferOp,
    machine: SymbolicMachine,
    base: Base,
    indices: list[Scalar],
    mask: Tensor | None,
    active: Lanes,
) -> Places:
    starts, masked, positions = machine.numbers(indices), _lanes(machine, mask), op.permutation_map.positions
    # A mask has the dimensions that are not broadcast, in the base's order.
    walked = sorted((at, dim) for dim, at in enumerate(positions) if at is not None)
    if not walked and (mask or active is not _all_on):
        raise NoEncoding("has no encoding: it has a mask, and walks no dimension")

    def places(point: Point) -> tuple[Bool, Point]:
        place, lane = [*starts], [point[dim] for _, dim in walked]
        for at, dim in walked:
            place[at] += point[dim]
        is_within = every(op.in_bounds[dim] or place[at] < base.shape[at] for at, dim in walked)
        return masked(lane) & active(lane) & is_within, place

    return places


@encode(vector.TransferRead)
def _transfer_read(
    op: vector.TransferRead,
    machine: SymbolicMachine,
    base: Base,
    indices: list[Scalar],
    padding: Scalar,
    mask: Tensor | None,
    active: Lanes = _all_on,
) -> Any:
    return _read(op, machine, base, _transfer(op, machine, base, indices, mask, active), padding)


@encode(vector.TransferWrite)
def _transfer_write(
    op: vector.TransferWrite,
    machine: SymbolicMachine,
    value: Tensor,
    base: Base,
    indices: list[Scalar],
    mask: Tensor | None,
    active: Lanes = _all_on,
) -> list[Any]:
    return _write(op, machine, base, _transfer(op, machine, base, indices, mask, active), value)


# Reductions and products, from the first element to the last.


def _folded(combine: Callable[[Scalar, Scalar], Scalar], start: Scalar, terms: Sequence[tuple[Bool, Scalar]]) -> Scalar:
    return reduce(lambda total, term: chosen(term[0], lambda: combine(total, term[1]), lambda: total), terms, start)


def _completions(shape: Sequence[int], kept: Sequence[int], point: Point) -> list[Point]:
    """All the points of a shape that have given indices along the `kept` dimensions."""
    fixed = dict(zip(kept, point, strict=True))
    return [*product(*[[fixed[dim]] if dim in fixed else range(size) for dim, size in enumerate(shape)])]


@encode(vector.Reduction)
def _reduction(
    op: vector.Reduction, machine: SymbolicMachine, source: Tensor, acc: Scalar | None, active: Lanes = _all_on
) -> Scalar:
    combine, element = combiner(machine, op.kind, op.result.type, op.fastmath), op.result.type
    total, has_started = acc or machine.constant(neutral_value(op.kind, element), element), acc is not None
    for point in np.ndindex(source.shape):
        is_on, term = active(point), source[point]
        total = merged(is_on, merged(has_started, combine(total, term), term), total)
        has_started |= is_on
    return total


@encode(vector.MultiReduction)
def _multi_reduction(
    op: vector.MultiReduction, machine: SymbolicMachine, source: Tensor, acc: Any, active: Lanes = _all_on
) -> Any:
    combine = combiner(machine, op.kind, source.element)
    kept = [dim for dim in range(len(source.shape)) if dim not in op.reduction_dims]

    def element(point: Point) -> Scalar:
        terms = [(active(each), source[each]) for each in _completions(source.shape, kept, point)]
        return _folded(combine, _at(acc, point), terms)

    return _built(op.result.type, element)


@encode(vector.OuterProduct)
def _outer_product(op: vector.OuterProduct, machine: SymbolicMachine, lhs: Tensor, rhs: Any, acc: Tensor | None) -> Any:
    element = lhs.element
    if isinstance(rhs, Tensor) and not rhs.shape:
        raise NoEncoding(f"has no encoding on '{op.rhs.type}'")
    multiply = combiner(machine, "mul", element)

    def value(point: Point) -> Scalar:
        factors = lhs[point[:1]], _at(rhs, point[1:])
        if acc is None:
            return multiply(*factors)
        if op.kind == "add" and isinstance(element, FloatType):
            return as_function(machine, Fma(*[Value(element) for _ in range(3)]))(*factors, acc[point])
        return combiner(machine, op.kind, element)(acc[point], multiply(*factors))

    return _built(op.result.type, value)


def _widening(machine: SymbolicMachine, source: Type, target: Type) -> Callable[[Scalar], Scalar]:
    if source is target:
        return lambda value: value
    for kind, cast in ((IntegerType, arith.ExtSI), (FloatType, arith.ExtF)):
        if isinstance(source, kind) and isinstance(target, kind) and source.width < target.width:
            return as_function(machine, cast.create([Value(source)], [target]))
    raise NoEncoding(f"has no encoding: it takes {source} for {target}")


@encode(vector.Contract)
def _contract(
    op: vector.Contract, machine: SymbolicMachine, lhs: Tensor, rhs: Tensor, acc: Any, active: Lanes = _all_on
) -> Any:
    element, extents, maps = op.result.type.scalar, [dim.size for dim in op.iteration_dims()], op.indexing_maps
    multiply, combine = combiner(machine, "mul", element), combiner(machine, op.kind, element)
    left, right = (_widening(machine, each.element, element) for each in (lhs, rhs))
    kept = [at for at in maps[2].positions if at is not None]

    def term(point: Point) -> tuple[Bool, Scalar]:
        return active(point), multiply(left(lhs[maps[0].evaluate(point)]), right(rhs[maps[1].evaluate(point)]))

    return _built(
        op.result.type, lambda at: _folded(combine, _at(acc, at), [*map(term, _completions(extents, kept, at))])
    )


_MASKABLE = vector.TransferOp, vector.Reduction, vector.MultiReduction, vector.Contract


@encode(vector.Print)
def _print(op: vector.Print, machine: SymbolicMachine, source: Any) -> None:
    """Each character and each number is an event, so it does not matter which op prints it."""

    def text(characters: str) -> None:
        for each in characters:
            machine.show(("printed", each), (), ())

    def part(point: Point, shape: Point, type: Type) -> None:
        if len(point) < len(shape):
            for at in range(shape[len(point)]):
                text(", " if at else "( ")
                part([*point, at], shape, type)
            return text(" )")
        number = machine.number(_at(source, point if isinstance(source, Tensor) and source.shape else ()))
        if isinstance(type, FloatType):
            return machine.show(("printed", "float"), [Scalar(floats.converted(number, f64))], [f64])
        width = type.expect(IntegralType).width
        shown = integers.wrapped(number, width, is_signed=False) if type is index or width == 1 else number
        return machine.show(("printed", "integer"), [Scalar(shown)], [])

    if op.text is None and op.source:
        if not isinstance(op.source.type.scalar, NumberType):
            raise NoEncoding(f"has no encoding on '{op.source.type}'")
        part((), source.shape or (1,) if isinstance(source, Tensor) else (), op.source.type.scalar)
    text(MARKS[op.punctuation] if op.text is None else op.text)

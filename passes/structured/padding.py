"""Pads the operands of a structured op, so that its loops have fixed or round trip counts."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pyopt.dialects import arith, bufferization, build, complex, linalg, tensor, ub
from pyopt.dialects.linalg.roles import is_rising_sum, loosen_combiners
from pyopt.dialects.transform import COPY_BACK_OPS
from pyopt.ir import (
    AffineDim,
    ArrayAttr,
    Attribute,
    Builder,
    ComplexType,
    FloatAttr,
    IntegerAttr,
    Mixed,
    NumberType,
    Op,
    TensorType,
    Type,
    Value,
    affine_dims,
    affine_symbols,
    constant_int,
    number_attr,
    static_sizes,
)
from pyopt.passes.loops.bounds import Size, are_equal, is_at_most, upper_bound
from pyopt.passes.structured.harmless_padding import Paddings, harmless_paddings, require_harmless
from pyopt.passes.structured.pieces import loop_size, require_structured, require_tensors, zero
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require

(_wanted, _size), (_count, _multiple) = affine_dims(2), affine_symbols(2)


class Padded(NamedTuple):
    op: linalg.Structured
    # One for each operand that was padded, and for each result that is copied back.
    pads: list[tensor.Pad]
    copies: list[Op]


class _Goal(NamedTuple):
    """A loop's trip count is to be `trips`, or if that is None the present one, rounded up to a multiple."""

    trips: Mixed | None
    multiple: Mixed = 1


def loop_dims(op: linalg.Structured, loop: int) -> list[Size]:
    """The dimensions whose size is the loop's trip count."""
    pairs = zip(op.operands, op.indexing_maps, strict=True)
    return [Size(operand, dim) for operand, map in pairs for dim, each in enumerate(map.positions) if each == loop]


def _is_reached(op: linalg.Structured, loop: int, goal: _Goal) -> bool:
    dims, multiple = loop_dims(op, loop), constant_int(goal.multiple)
    trips = goal.trips if goal.trips is not None else op.loop_ranges[loop]
    if multiple != 1 and (multiple is None or not isinstance(trips, int) or trips % multiple):
        return False
    return goal.trips is None or any(are_equal(each, goal.trips) for each in dims)


def _suits(value: Attribute, element: Type) -> bool:
    if isinstance(value, ArrayAttr) and isinstance(element, ComplexType):
        return len(value.elements) == 2 and all(_suits(part, element.element) for part in value.elements)
    return value is ub.POISON or (isinstance(value, IntegerAttr | FloatAttr) and value.type is element)


def _checked_paddings(
    op: linalg.Structured, goals: Mapping[int, _Goal], values: Sequence[Attribute | float]
) -> Paddings:
    require_tensors(op)
    for position, map in enumerate(op.indexing_maps):
        for expr in map.results:
            is_padded = any(expr.uses(AffineDim(loop)) for loop in goals)
            grows = not is_padded or is_rising_sum(expr, op.loop_count)
            require(op, grows, f"has a subscript of operand #{position} that may shrink")
    growing, elements = [loop for loop in goals if not _is_reached(op, loop, goals[loop])], op.body.block.arg_types
    if not values:
        for element, map in zip(elements, op.indexing_maps, strict=True):
            has_zero = isinstance(element, NumberType | ComplexType)
            require(op, has_zero or not map.results, f"has no padding value for '{element}'")
        return harmless_paddings(op, growing)
    require(op, len(values) >= len(elements), f"has {len(elements)} operands, but got {len(values)} padding values")
    paddings = []
    for value, element in zip(values, elements, strict=False):
        if not isinstance(value, Attribute):
            require(op, isinstance(element, NumberType), f"expects an attribute to pad '{element}' with")
            value = number_attr(value, element)
        require(op, _suits(value, element), f"expects a padding value of type '{element}', got {value}")
        paddings.append(value)
    require_harmless(op, growing, paddings)
    return paddings


def _padding_value(b: Builder, value: Attribute | None, element: Type) -> Value:
    if value is None:
        return zero(b, element)
    if value is ub.POISON:
        return b(ub.Poison(result=element))
    return b(
        complex.Constant(value=value, result=element) if isinstance(value, ArrayAttr) else arith.Constant(value=value)
    )


def _padded_sizes(b: Builder, op: linalg.Structured, position: int, trips: Mapping[int, Mixed]) -> dict[int, Mixed]:
    """For each dimension of an operand that one of the loops indexes."""
    operand, map, sizes = op.operands[position], op.indexing_maps[position], {}
    for dim, (expr, loop) in enumerate(zip(map.results, map.positions, strict=True)):
        if loop is not None and loop in trips:
            sizes[dim] = trips[loop]
        elif any(expr.uses(AffineDim(each)) for each in trips):
            loops = range(op.loop_count)
            counts = [
                trips.get(each, 1) if each in trips or not expr.uses(AffineDim(each)) else loop_size(b, op, each)
                for each in loops
            ]
            reach = expr.substitute([each - 1 for each in affine_dims(op.loop_count)]) + 1
            reached, bound = build.apply(b, reach, counts), upper_bound(Size(operand, dim))
            sizes[dim] = build.maximum(
                b, [_wanted, _size], [reached, build.size(b, operand, dim) if bound is None else bound]
            )
    return sizes


def _pad(
    op: linalg.Structured, goals: Mapping[int, _Goal], paddings: Paddings, nofold: Collection[int], copy_back: str
) -> Padded:
    loosen_combiners(op)
    b, trips = Rewriter().at(op), {}
    for loop, (count, multiple) in goals.items():
        count = loop_size(b, op, loop) if count is None else count
        trips[loop] = build.apply(b, _count.ceildiv(_multiple) * _multiple, [count, multiple])
    operands, pads = [*op.operands], []
    for position, source in enumerate(op.operands):
        if not isinstance(source.type, TensorType):
            continue
        sizes, shape = _padded_sizes(b, op, position, trips), [*source.type.shape]
        if position not in nofold and all(shape[dim] == size for dim, size in sizes.items()):
            continue
        padding, high = _padding_value(b, paddings[position], source.type.element), list[Mixed]([0] * len(shape))
        for dim, size in sizes.items():
            high[dim] = build.apply(b, _wanted - _size, [size, build.size(b, source, dim)])
            (shape[dim],) = static_sizes([size])
        low = [0] * len(shape)
        shape = [*tensor.merged_shape(tensor.padded_shape(source.type.shape, low, high), shape)]
        pads.append(tensor.Pad.of(source, low, high, padding, source.type.replace(shape=tuple(shape))))
        pads[-1].nofold = position in nofold
        operands[position] = b(pads[-1])
    slices = [build.Slice.of(build.sizes(b, output)) for output in op.outputs]
    padded = b.insert(op.remade(operands, [each.type for each in operands[len(op.inputs) :]]))
    parts = [_unpadded(b, *each) for each in zip(padded.results, slices, op.outputs, strict=True)]
    copies = [b.insert(_copy(copy_back, *pair)) for pair in zip(parts, op.outputs, strict=True) if copy_back != "none"]
    b.replace(op, [each.results[0] for each in copies] or parts)
    return Padded(padded, pads, copies)


def _unpadded(b: Builder, result: Value, slice: build.Slice, output: Value) -> Value:
    # No slice of a tensor without elements is valid.
    is_empty = 0 in linalg.indexed_shape(result.type)
    return output if is_empty else build.cast(b, build.extract_slice(b, result, slice), output.type)


def _copy(name: str, part: Value, dest: Value) -> Op:
    if name == "linalg.copy":
        return linalg.Copy([part], [dest])
    return bufferization.MaterializeInDestination(part, dest, output=dest.type)


def _require_positive(op: Op, sizes: Collection[Mixed]) -> None:
    numbers = [number for number in map(constant_int, sizes) if number is not None]
    require(op, min(numbers, default=1) > 0, "can only be padded to positive sizes")


@transformation
def pad(
    op: linalg.Structured,
    loops: Sequence[int] | None = None,
    multiples: Sequence[Mixed] = (),
    values: Sequence[Attribute | float] = (),
    nofold: Collection[int] = (),
    copy_back: str = "linalg.copy",
    dynamic: bool = False,
) -> Padded:
    """Makes the loops, by default all, run to a static bound of their trip counts, rounded up to `multiples`.

    With `dynamic` the trip counts themselves are rounded up. `values` has what to pad each operand with; without it,
    values are chosen that change no result. The operands whose positions are in `nofold` get a pad that never folds.
    `copy_back` names the op that puts each result back into its old output, or is "none".
    """
    require_structured(op)
    loops = range(op.loop_count) if loops is None else loops
    require(op, all(0 <= loop < op.loop_count for loop in loops), f"has {op.loop_count} loops, but got {list(loops)}")
    require(op, len(multiples) in (0, len(loops)), "expects as many multiples as loops to pad")
    require(op, copy_back in COPY_BACK_OPS, f"cannot copy its results back with '{copy_back}'")
    _require_positive(op, multiples)
    goals = {}
    for loop, multiple in zip(loops, multiples or [1] * len(loops), strict=True):
        bounds = [bound for bound in map(upper_bound, loop_dims(op, loop)) if bound is not None]
        if not bounds and not dynamic:
            raise Declined(op, f"has no static bound on the trip count of loop {loop} to be padded to")
        goals[loop] = _Goal(None if dynamic else max(min(bounds), 0), multiple)
    return _pad(op, goals, _checked_paddings(op, goals, values), nofold, copy_back)


@transformation
def pad_to_sizes(
    op: linalg.Structured, sizes: Sequence[Mixed], values: Sequence[Attribute | float] = (), multiples: bool = False
) -> Padded:
    """Makes each loop whose size is not 0 run that often, or with `multiples` a multiple of that."""
    require_structured(op)
    require(op, len(sizes) <= op.loop_count, f"has {op.loop_count} loops, but got {len(sizes)} padding sizes")
    wanted = {loop: size for loop, size in enumerate(sizes) if constant_int(size) != 0}
    _require_positive(op, wanted.values())
    for loop, size in wanted.items():
        fits = multiples or any(is_at_most(each, size) for each in loop_dims(op, loop))
        require(op, fits, f"may have more trips of loop {loop} than it is to be padded to")
    goals = {loop: _Goal(None, size) if multiples else _Goal(size) for loop, size in wanted.items()}
    return _pad(op, goals, _checked_paddings(op, goals, values), (), "none")

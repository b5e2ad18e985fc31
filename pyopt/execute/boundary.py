"""Carries values into and out of a run as plain arrays of numbers, which are the same before and after a lowering."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import dtype_of, fit_array
from pyopt.algebra.meanings import CannotRun
from pyopt.execute.memory import MemRef, extent, new_memref
from pyopt.execute.models import model_of
from pyopt.execute.values import Array, Poison
from pyopt.ir import (
    BaseMemRefType,
    ComplexType,
    IRError,
    MemRefType,
    NumberType,
    RankedType,
    ShapedType,
    Size,
    Type,
    VectorType,
    compatible_shapes,
)
from pyopt.ir.builtin.layouts import Strides


def cell_shape(element: Type) -> tuple[int, ...]:
    """The dimensions that one element adds: none for a number."""
    if isinstance(element, NumberType) or (isinstance(element, ComplexType) and dtype_of(element).kind == "c"):
        return ()
    if isinstance(element, VectorType) and not element.is_scalable:
        return (*element.shape, *cell_shape(element.element))
    model = model_of(element)
    if model is None:
        raise CannotRun(f"values of the type '{element}' cannot be made or shown")
    return model.shape


def numbers_shape(type: Type) -> tuple[Size, ...] | None:
    """The shape of a type's numbers; None if it is unranked."""
    if isinstance(type, VectorType) and type.is_scalable:
        raise CannotRun("the length of a scalable vector depends on the hardware")
    if isinstance(type, ShapedType) and not isinstance(type, RankedType):
        return None
    return (*(type.shape if isinstance(type, RankedType) else ()), *cell_shape(type.scalar))


def number_type(type: Type) -> Type:
    """The innermost element type."""
    return type.scalar.scalar


def is_storage_of(left: Type, right: Type) -> bool:
    """Whether both hold the same numbers, at least one of them as a dialect's own type."""
    if not model_of(left.scalar) and not model_of(right.scalar):
        return False
    shapes = numbers_shape(left), numbers_shape(right)
    return shapes[0] is not None and shapes[1] is not None and compatible_shapes(shapes[0], shapes[1])


def to_numbers(value: Any, type: Type) -> Array:
    element = type.scalar
    cell, model = cell_shape(element), model_of(element)
    if isinstance(type, BaseMemRefType):
        array: Array = value.read()
    elif isinstance(type, ShapedType):
        array = Array(value.data, value.marks)
    else:
        array = Array.of([value], (), element)
    if model is None and not cell:
        return array
    data = np.zeros((*array.shape, *cell), dtype_of(number_type(type)))
    marks = np.zeros(data.shape, np.uint8)
    for at, item in zip(np.ndindex(array.shape), array.items(), strict=True):
        if isinstance(item, Poison):
            marks[at] = item.origin
        elif model is not None:
            data[at] = np.array(model.to_numbers(item), object)[()]
        else:
            data[at], marks[at] = item.data, 0 if item.marks is None else item.marks
    return Array(data, marks if marks.any() else None)


def from_numbers(numbers: Array, type: Type, scattered: bool = False) -> Any:
    """A run-time value of the type. A `scattered` memref uses the freedom of a dynamic offset and strides."""
    expected, element = numbers_shape(type), type.scalar
    if expected is not None and not compatible_shapes(expected, numbers.shape):
        raise IRError(f"the shape {list(numbers.shape)} does not fit the type '{type}'")
    cell, model = cell_shape(element), model_of(element)
    if model is None and not cell:
        array = Array(fit_array(numbers.data, element), numbers.marks)
    else:
        shape, marks = numbers.shape[: len(numbers.shape) - len(cell)], numbers.marks
        data = numbers.data.astype(object) if model else fit_array(numbers.data, element.scalar)
        places = [(*at, ...) for at in np.ndindex(shape)]
        items: list[Any] = [Array(data[at], None if marks is None else marks[at]) for at in places]
        if model is not None:
            items = [
                Poison(int(each.marks.max())) if np.any(each.marks) else model.from_numbers(each.data) for each in items
            ]
        array = Array.of(items, shape, element)
    if not isinstance(type, BaseMemRefType):
        return array if isinstance(type, ShapedType) else array.item()
    memref = _argument_buffer(
        type if isinstance(type, MemRefType) else MemRefType(array.shape, element), array.shape, scattered
    )
    memref.write(array)
    return memref


def _argument_buffer(type: MemRefType, sizes: Sequence[int], scattered: bool) -> MemRef:
    strided = type.strides_and_offset()
    if strided is None or type.has_identity_layout:
        return new_memref(type, sizes, [1] * type.layout_map().symbols, 0, "argument", None)
    offset, strides = argument_layout(strided, sizes, scattered)
    _, high = extent(offset, [size or 1 for size in sizes], strides)
    flat = new_memref(MemRefType((None,), type.element), [max(high + 1, 0)], (), 0, "argument", None)
    return flat.view(offset, sizes, strides)


def argument_layout(strided: Strides, sizes: Sequence[int], scattered: bool = False) -> tuple[int, Sequence[int]]:
    """An offset and strides that fit a layout, with which no two elements overlap."""
    # A dynamic stride steps over everything that the static ones, and the dynamic ones after it, cover.
    strides = [stride or 0 for stride in strided.strides]
    for dim in reversed(range(len(sizes))):
        if strided.strides[dim] is None:
            covered = [(size, stride) for size, stride in zip(sizes, strides, strict=True) if stride]
            inner = max((size * abs(stride) for size, stride in covered), default=1)
            strides[dim] = max(inner, 1) + scattered
    low, _ = extent(0, [size or 1 for size in sizes], strides)
    return -low + 3 * scattered if strided.offset is None else strided.offset, strides

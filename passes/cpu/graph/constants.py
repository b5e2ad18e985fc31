"""Weights, which are rearranged at compile time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyopt.algebra.dtypes import Data, dtype_of, fit_array
from pyopt.ir import DenseAttr, TensorType, Type, i1
from pyopt.passes.cpu.graph.expressions import Buffer, Constant, Expr, Load, constant, load
from pyopt.passes.cpu.graph.numbers import Axis, Number, extent, flat, terms_of


def constant_buffer(data: Data, element: Type) -> Buffer:
    return Buffer(element, data.size, data=data.ravel())


def data_of(attr: DenseAttr) -> Data:
    """Flat, and of any size: the interpreter's `constant_value` has a limit."""
    return fit_array(np.frombuffer(attr.data, dtype_of(attr.type.element)), attr.type.element)


def attribute_of(data: Data, element: Type) -> DenseAttr:
    """Of one dimension. True is -1 in an array, and 1 in an attribute."""
    return DenseAttr(TensorType((data.size,), element), (data & 1 if element is i1 else data).tobytes())


def is_weight(expr: Expr) -> bool:
    """Whether it reads constant data at places that are known now, and no more often than the data has elements."""
    if not isinstance(expr, Load) or expr.buffer.data is None or expr.operands:
        return False
    count = extent(expr.axes) if all(isinstance(each, Axis) for each in expr.axes) else None
    return isinstance(count, int) and count <= expr.buffer.data.size and _is_in_bounds(expr)


def _is_in_bounds(weight: Load) -> bool:
    """It need not be, in a loop that has no trips or behind an assertion."""
    reaches = [static(weight.stride(axis) * (axis.size - 1)) for axis in weight.axes]
    first, last = (_start(weight) + sum(side(each, 0) for each in reaches) for side in (min, max))
    return first >= 0 and last < static(weight.buffer.size)


def _start(weight: Load) -> int:
    return terms_of(weight.number).get((), 0)


def values_of(weight: Expr, axes: Sequence[Axis]) -> Data:
    """With a dimension for each of the axes, which has size 1 if the weight or Constant does not depend on that one."""
    if isinstance(weight, Constant):
        return data_of(DenseAttr.of_attrs(TensorType((1,), weight.type), [weight.value])).reshape([1] * len(axes))
    assert isinstance(weight, Load) and weight.buffer.data is not None
    data, start = weight.buffer.data, _start(weight)
    shape = [static(axis.size) if axis in weight.axes else 1 for axis in axes]
    strides = [static(weight.stride(axis)) * data.itemsize for axis in axes]
    return np.ndarray(shape, data.dtype, data.view(np.uint8), start * data.itemsize, strides)


def weight_of(values: Data, axes: Sequence[Axis], element: Type) -> Expr:
    """The inverse of `values_of`, in row-major order."""
    moving = [axis for axis, size in zip(axes, values.shape, strict=True) if size != 1]
    if not moving:
        return constant(attribute_of(values, element).element())
    return load(constant_buffer(values, element), flat(moving))


def rearranged(weight: Expr, axes: Sequence[Axis]) -> Expr:
    return weight_of(values_of(weight, axes), axes, weight.type)


def static(number: Number) -> int:
    assert isinstance(number, int)
    return number

"""Values at run time, other than buffers: numbers, poison and arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from pyopt.algebra.dtypes import Data, dtype_of, fit_array, numpy_scalar, python_scalar, widened, with_bits
from pyopt.algebra.meanings import CannotRun, UndefinedBehaviour
from pyopt.ir import (
    Attribute,
    DenseAttr,
    DenseResourceAttr,
    FloatAttr,
    IntegerAttr,
    IntegralType,
    IRError,
    NumberType,
    SparseAttr,
    Type,
    VectorType,
)
from pyopt.ir.builtin.elements import storage_size

# For each element, 0 if it is defined, else the `origin` of its poison.
Marks = NDArray[np.uint8]

MAX_ELEMENTS = 1 << 28


class TooLarge(CannotRun):
    """An array would not fit in memory."""


class PoisonUse(UndefinedBehaviour):
    def __init__(self, origin: int) -> None:
        super().__init__("depends on uninitialised memory or poison")
        self.origin = origin


class Poison:
    """A scalar with no defined value. It may be passed around; any look at it raises. See `Machine.poison`."""

    __slots__ = ("origin",)

    def __init__(self, origin: int) -> None:
        self.origin = origin

    def _refuse(self, *_: object) -> NoReturn:
        raise PoisonUse(self.origin)

    __bool__ = __index__ = __int__ = __float__ = __neg__ = __pos__ = __abs__ = __invert__ = __iter__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __getitem__ = __len__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _refuse
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self._refuse()


def check_shape(shape: Sequence[int]) -> None:
    if min(shape, default=0) < 0:
        raise UndefinedBehaviour(f"has a negative size in the shape {list(shape)}")
    if math.prod(size or 1 for size in shape) > MAX_ELEMENTS:
        raise TooLarge(f"cannot be run: the shape {list(shape)} has more than {MAX_ELEMENTS} elements")


def check_indices(indices: Sequence[int], shape: Sequence[int]) -> None:
    for at, size in zip(indices, shape, strict=True):
        if not 0 <= at < size:
            raise UndefinedBehaviour(f"is out of bounds: index {list(indices)} in the shape {list(shape)}")


def check_slice(shape: Sequence[int], offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]) -> None:
    for extent, first, size, stride in zip(shape, offsets, sizes, strides, strict=True):
        if size > 0 and not (0 <= first < extent and 0 <= first + (size - 1) * stride < extent):
            lists = f"offsets {offsets}, sizes {sizes} and strides {strides}"
            raise UndefinedBehaviour(f"is out of bounds: {lists} in the shape {list(shape)}")


def integers(value: Any) -> Any:
    """An integer as it is, and an Array of them, which must be defined, as 64-bit data."""
    return np.asarray(value.defined(), np.int64) if isinstance(value, Array) else int(value)


def check_all_indices(indices: Sequence[Data], shape: Sequence[int]) -> None:
    """As `check_indices`, for arrays of one shape."""
    for along, size in zip(indices, shape, strict=True):
        if along.size and not 0 <= along.min() <= along.max() < size:
            first = np.argmax((along < 0) | (along >= size))
            check_indices([int(each.flat[first]) for each in indices], shape)


class Array:
    """A tensor or vector. Nothing writes to `data` once it is in an Array, so views and broadcasts may be shared."""

    __slots__ = ("data", "marks")

    def __init__(self, data: Data, marks: Marks | None = None) -> None:
        self.data = data
        # None where every element is defined.
        self.marks = marks

    @staticmethod
    def splat(value: Any, shape: Sequence[int], element: Type) -> Array:
        """`value`, which may be poison, in every element; it takes no memory."""
        check_shape(shape)
        one = np.zeros((), dtype_of(element))
        if isinstance(value, Poison):
            return Array(np.broadcast_to(one, shape), np.broadcast_to(np.uint8(value.origin), shape))
        one[()] = numpy_scalar(value, one.dtype)
        return Array(np.broadcast_to(one, shape))

    @staticmethod
    def of(items: Sequence[Any], shape: Sequence[int], element: Type) -> Array:
        """From scalars in row-major order, any of which may be poison."""
        data, marks = np.zeros(len(items), dtype_of(element)), np.zeros(len(items), np.uint8)
        for at, item in enumerate(items):
            if isinstance(item, Poison):
                marks[at] = item.origin
            else:
                data[at] = numpy_scalar(item, data.dtype)
        return Array(data.reshape(shape), marks.reshape(shape) if marks.any() else None)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def all_marks(self) -> Marks:
        return np.broadcast_to(np.uint8(0), self.shape) if self.marks is None else self.marks

    def defined(self) -> Data:
        """The data, for a use that needs every element to be defined."""
        if self.marks is not None and self.marks.any():
            raise PoisonUse(int(self.marks.max()))
        return self.data

    def map(self, move: Callable[[Data], Data]) -> Array:
        """The elements rearranged by a function that does not look at their values."""
        return Array.combine(move, self)

    @staticmethod
    def combine(move: Callable[..., Data], *arrays: Array) -> Array:
        """As `map`, from several arrays. `move` must not write to its arguments."""
        data = np.asarray(move(*[array.data for array in arrays]))
        if all(array.marks is None for array in arrays):
            return Array(data)
        marks = np.asarray(move(*[array.all_marks for array in arrays]))
        return Array(data, marks if marks.any() else None)

    @staticmethod
    def choose(condition: Data, if_true: Array, if_false: Array) -> Array:
        return Array.combine(lambda *sides: np.where(condition, *sides), if_true, if_false)

    def rows(self) -> list[Array]:
        """The parts along the first axis."""
        marks = self.marks
        return [Array(self.data[at, ...], None if marks is None else marks[at, ...]) for at in range(self.shape[0])]

    def item(self, indices: Sequence[int] = ()) -> Any:
        """One element, after a check of the bounds."""
        check_indices(indices, self.shape)
        mark = 0 if self.marks is None else self.marks[*indices]
        return Poison(int(mark)) if mark else python_scalar(self.data[*indices])

    def items(self) -> list[Any]:
        """Every element in row-major order."""
        data = self.data.reshape(-1)
        items = [*map(python_scalar, (data if data.dtype.kind in "iucO" else widened(data)).tolist())]
        for at in np.flatnonzero(self.all_marks):
            items[at] = Poison(int(self.all_marks.flat[at]))
        return items

    def updated(self, place: Any, value: Any) -> Array:
        """A copy with `[place] = value`: an Array, or a scalar that may be poison. Bounds are the caller's to check."""
        is_item = not isinstance(value, Array) or (
            self.data.dtype == object and not isinstance(self.data[place], np.ndarray) and value.shape != ()
        )
        marks = value.origin if isinstance(value, Poison) else 0 if is_item or value.marks is None else value.marks
        result = Array(self.data.copy(), None if self.marks is None and not np.any(marks) else self.all_marks.copy())
        if not isinstance(value, Poison):
            result.data[place] = numpy_scalar(value, self.data.dtype) if is_item else value.data[()]
        if result.marks is not None:
            result.marks[place] = marks
        return result


def constant_value(attr: Attribute) -> Any:
    """The run-time value of a number or elements attribute."""
    if isinstance(attr, IntegerAttr | FloatAttr):
        dtype_of(attr.type)
        return attr.value
    try:
        dense = attr.to_dense() if isinstance(attr, SparseAttr | DenseResourceAttr) else attr
    except IRError as error:
        raise CannotRun(f"cannot be run: {error.message}") from None
    if not isinstance(dense, DenseAttr) or (isinstance(dense.type, VectorType) and dense.type.is_scalable):
        raise CannotRun(f"cannot be run: the constant {str(attr)[:80]} has no value here")
    element, shape = dense.type.element, dense.type.static_shape
    dtype = dtype_of(element)
    check_shape(shape)
    if dtype.kind != "O" and dtype.itemsize == storage_size(element):
        stored = np.frombuffer(dense.data, dtype)
        stored = fit_array(stored, element) if isinstance(element, IntegralType) else stored
    elif not isinstance(element, NumberType):
        raise CannotRun(f"cannot be run: {element} is not supported")
    else:
        stored = with_bits(np.array(dense.stored_numbers(), object), element)
    return Array(np.broadcast_to(stored.reshape(()), shape) if dense.is_splat else stored.reshape(shape))

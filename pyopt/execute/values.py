"""Values at run time, other than buffers: numbers, poison and arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from pyopt.ir import (
    Attribute,
    ComplexType,
    DenseAttr,
    DenseResourceAttr,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegralType,
    IRError,
    SparseAttr,
    Type,
    VectorType,
    f32,
    f64,
)
from pyopt.ir.builtin.elements import storage_size
from pyopt.ir.meaning import UndefinedBehaviour
from pyopt.memo import cache

Data = NDArray[Any]
# For each element, 0 if it is defined, else the `origin` of its poison.
Marks = NDArray[np.uint8]

MAX_ELEMENTS = 1 << 28
_NUMPY_FLOATS = {"f16": np.float16, "tf32": np.float32, "f32": np.float32, "f64": np.float64}


class CannotRun(IRError):
    """The program may be fine, but it is beyond what the interpreter does."""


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


@cache
def dtype_of(element: Type) -> np.dtype[Any]:
    """Integers lie sign-extended in the smallest dtype that holds them; wider ones, and other types, are objects."""
    if isinstance(element, IntegralType) and element.width <= 64:
        size = next(size for size in (1, 2, 4, 8) if element.width <= 8 * size)
        return np.dtype(f"{'u' if element.is_unsigned else 'i'}{size}")
    if isinstance(element, ComplexType) and element.element in (f32, f64):
        return np.dtype(np.complex64 if element.element is f32 else np.complex128)
    if not isinstance(element, FloatType):
        return np.dtype(object)
    if element.width > 64:
        raise CannotRun(f"cannot be run: floats wider than f64, such as {element}, are not supported")
    if element.name in _NUMPY_FLOATS:
        return np.dtype(_NUMPY_FLOATS[element.name])
    import ml_dtypes

    name = "bfloat16" if element.name == "bf16" else f"float{element.name[1]}_{element.name[2:].lower()}"
    small: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return small


def fit_array(data: Data, element: Type) -> Data:
    """Numbers of any dtype, wrapped or rounded into the element type and held in its dtype."""
    dtype = dtype_of(element)
    if isinstance(element, IntegralType):
        if data.dtype == object or dtype.kind == "O":
            return np.asarray(np.frompyfunc(lambda number: element.wrap(int(number)), 1, 1)(data), object).astype(dtype)
        narrow, spare = data.astype(dtype, copy=False), 8 * dtype.itemsize - element.width
        return np.asarray(narrow << spare >> spare) if spare else narrow
    if isinstance(element, FloatType) and element.name not in ("f16", "f32", "f64"):
        # ml_dtypes goes through f32, which would round twice, and nothing has tf32.
        wide, encoding = data.astype(np.float64), element.encoding
        step = np.maximum(np.frexp(wide)[1] - 1, 1 - encoding.bias - (not encoding.signed)) - encoding.mantissa_bits
        data = np.asarray(np.ldexp(np.rint(np.ldexp(wide, -step)), step))
    return data.astype(dtype, copy=False)


def check_shape(shape: Sequence[int]) -> None:
    if min(shape, default=0) < 0:
        raise UndefinedBehaviour(f"has a negative size in the shape {list(shape)}")
    if math.prod(size or 1 for size in shape) > MAX_ELEMENTS:
        raise CannotRun(f"cannot be run: the shape {list(shape)} has more than {MAX_ELEMENTS} elements")


def check_indices(indices: Sequence[int], shape: Sequence[int]) -> None:
    for at, size in zip(indices, shape, strict=True):
        if not 0 <= at < size:
            raise UndefinedBehaviour(f"is out of bounds: index {list(indices)} in the shape {list(shape)}")


def python_scalar(item: Any) -> Any:
    """An element that numpy gave, as a Python number."""
    return item.item() if isinstance(item, np.generic) else item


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
        one[()] = value
        return Array(np.broadcast_to(one, shape))

    @staticmethod
    def of(items: Sequence[Any], shape: Sequence[int], element: Type) -> Array:
        """From scalars in row-major order, any of which may be poison."""
        data, marks = np.zeros(len(items), dtype_of(element)), np.zeros(len(items), np.uint8)
        for at, item in enumerate(items):
            if isinstance(item, Poison):
                marks[at] = item.origin
            else:
                data[at] = item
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

    def item(self, indices: Sequence[int] = ()) -> Any:
        """One element, after a check of the bounds."""
        check_indices(indices, self.shape)
        at = tuple(indices)
        return (
            Poison(int(self.marks[at])) if self.marks is not None and self.marks[at] else python_scalar(self.data[at])
        )

    def items(self) -> list[Any]:
        """Every element in row-major order."""
        items = [python_scalar(item) for item in self.data.reshape(-1).tolist()]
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
            result.data[place] = value if is_item else value.data[()]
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
    elif isinstance(element, ComplexType):
        raise CannotRun(f"cannot be run: {element} is not supported")
    else:
        numbers = dense.stored_numbers()
        stored = np.array(
            list(map(element.encoding.decode, numbers)) if isinstance(element, FloatType) else numbers, dtype
        )
    return Array(np.broadcast_to(stored.reshape(()), shape) if dense.is_splat else stored.reshape(shape))

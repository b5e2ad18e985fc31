"""How numpy holds the values of each element type, and the exact ways in and out.

numpy and ml_dtypes are trusted with ordinary numbers. A NaN, or a number beyond a small float's range, goes through
`FloatFormat` as a scalar does, so that every bit agrees.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyopt.algebra.meanings import CannotRun
from pyopt.ir import ComplexType, FloatType, IntegralType, NumberType, Type, f32, f64
from pyopt.ir.builtin.floats import FLOAT_FORMATS, Rounding
from pyopt.memo import cache

Data = NDArray[Any]

_NUMPY_FLOATS: dict[str, np.dtype[Any]] = {"f16": np.dtype("f2"), "f32": np.dtype("f4"), "f64": np.dtype("f8")}
# The format of each float dtype that has been met.
_FORMATS = {dtype: FLOAT_FORMATS[name] for name, dtype in _NUMPY_FLOATS.items()}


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
    if element.name in _NUMPY_FLOATS or element.name == "tf32":
        return _NUMPY_FLOATS["f32" if element.name == "tf32" else element.name]
    import ml_dtypes

    name = "bfloat16" if element.name == "bf16" else f"float{element.name[1]}_{element.name[2:].lower()}"
    small: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    _FORMATS[small] = element.encoding
    return small


def _raw(data: Data) -> Data:
    return data.view(f"u{data.itemsize}")


def _mended(converted: Data, source: Data, where: Data, convert: Callable[[int], int]) -> Data:
    """`converted`, except that `convert` gives the bits of some elements from those of the source's."""
    if not where.any():
        return converted
    patterns, places = np.unique(_raw(source)[where], return_inverse=True)
    mended = np.array(converted)
    _raw(mended)[where] = np.array([*map(convert, patterns.tolist())], np.uint64)[places]
    return mended


def widened(data: Data) -> Data:
    """Floats as f64, with the payloads of their NaNs."""
    wide = np.asarray(data, np.float64)
    if wide is data or (encoding := _FORMATS.get(data.dtype)) is None:
        return wide
    return _mended(wide, np.asarray(data), wide != wide, lambda bits: f64.encoding.encode(encoding.decode(bits)))


def rounded(data: Data, element: FloatType, mode: Rounding = "to_nearest_even") -> Data:
    """Floats of any dtype, rounded once into the element type."""
    dtype, encoding = dtype_of(element), element.encoding
    if mode == "to_nearest_even" and (data.dtype.type, element) in ((np.float64, f32), (np.float32, f64)):
        return np.asarray(data, dtype)
    # NaNs and overflows are mended below.
    with np.errstate(all="ignore"):
        wide = widened(data)
        # ml_dtypes goes through f32, which would round twice, and nothing has tf32.
        step = np.maximum(np.frexp(wide)[1] - 1, encoding.lowest_exponent) - encoding.mantissa_bits
        nearest = np.ldexp(np.rint(np.ldexp(wide, -step)), step)
        narrow = np.asarray(nearest, dtype)
    is_plain = (abs(nearest) <= encoding.largest) & (mode == "to_nearest_even" or nearest == wide)
    is_plain &= encoding.signed or wide >= 2.0 ** (encoding.lowest_exponent + 1)

    def as_scalar(bits: int) -> int:
        return _FORMATS[dtype].encode(encoding.round(f64.encoding.decode(bits), mode))

    return _mended(narrow, wide, ~is_plain, as_scalar)


def fit_array(data: Data, element: Type) -> Data:
    """Numbers of any dtype, wrapped or rounded into the element type and held in its dtype."""
    dtype = dtype_of(element)
    if isinstance(element, IntegralType):
        if data.dtype == object and dtype.kind != "O":
            with suppress(OverflowError):
                data = data.astype(np.int64)
        if data.dtype == object or dtype.kind == "O":
            return np.asarray(np.frompyfunc(lambda number: element.wrap(int(number)), 1, 1)(data), object).astype(dtype)
        narrow, spare = data.astype(dtype, copy=False), 8 * dtype.itemsize - element.width
        return np.asarray(narrow << spare >> spare) if spare else narrow
    if isinstance(element, FloatType) and _FORMATS.get(data.dtype) is not element.encoding:
        return rounded(data, element)
    return data.astype(dtype, copy=False)


def _spare_bits(element: FloatType) -> int:
    """Those at the low end of the dtype that the type lacks."""
    return _FORMATS[dtype_of(element)].width - element.width


def bits_of(data: Data, element: NumberType) -> Data:
    """Integers whose low bits are the bit patterns of the elements."""
    return np.asarray(_raw(np.asarray(data)) >> _spare_bits(element)) if isinstance(element, FloatType) else data


def with_bits(bits: Data, element: NumberType) -> Data:
    """The elements whose bit patterns are the low bits of integers."""
    if not isinstance(element, FloatType):
        return fit_array(bits, element)
    dtype = dtype_of(element)
    raw = np.asarray(bits & (1 << element.width) - 1 if bits.dtype == object else bits).astype(f"u{dtype.itemsize}")
    return np.asarray((raw & (1 << element.width) - 1) << _spare_bits(element)).view(dtype)


def python_scalar(item: Any) -> Any:
    """An element that numpy gave, as a Python number."""
    if not isinstance(item, np.generic):
        return item
    number = item.item()
    return number if number == number or item.dtype not in _FORMATS else float(widened(np.asarray(item)))


def numpy_scalar(number: Any, dtype: np.dtype[Any]) -> Any:
    """A Python number that is a value of the dtype, in a form that numpy stores unchanged."""
    if not isinstance(number, float) or dtype not in _FORMATS or (number == number and _FORMATS[dtype].signed):
        return number
    return np.asarray(_FORMATS[dtype].encode(number), f"u{dtype.itemsize}").view(dtype)

"""Finds the first place where two arrays of numbers disagree."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyopt.execute.values import Array, Data, python_scalar
from pyopt.ir import FloatType, IntegralType, Op, Type


def tolerance_for(*modules: Op) -> float:
    """Floats may differ by this fraction. It follows the coarsest float type that the programs compute in."""
    types = {result.type.scalar for module in modules for op in module.walk() for result in op.results}
    fewest = min((type.encoding.mantissa_bits for type in types if isinstance(type, FloatType)), default=52)
    return 1e-9 if fewest >= 52 else 1e-4 if fewest >= 23 else 2.0**-7 if fewest >= 10 else 2.0**-5


def _unequal(before: Data, after: Data, element: Type, tolerance: float) -> Data:
    holds_floats = before.dtype == object and any(isinstance(each, float) for each in before.flat)
    if before.dtype.kind in "iuO" and after.dtype.kind in "iuO" and not holds_floats:
        if before.dtype == after.dtype and before.dtype != object:
            return np.asarray(before != after)
        # Storage may be signed where the value is not, so only the bits count.
        difference = before.astype(object) - after.astype(object)
        return np.asarray(difference % (1 << element.width) if isinstance(element, IntegralType) else difference) != 0  # type: ignore[no-any-return]
    wide = np.complex128 if "c" in (before.dtype.kind, after.dtype.kind) else np.float64
    old, new = before.astype(wide), after.astype(wide)
    magnitudes = np.abs(old[np.isfinite(old)])
    # A sum that cancels is only as exact as its terms, which the typical element stands for.
    floor = max(1.0, float(np.median(magnitudes))) if magnitudes.size else 1.0
    return np.asarray(~np.isclose(new, old, rtol=tolerance, atol=tolerance * floor, equal_nan=True))


def first_difference(before: Array, after: Array, element: Type, tolerance: float) -> str | None:
    """How they differ, in words that follow the value's name. Where `before` is undefined, anything will do."""
    if before.shape != after.shape:
        return f"had the shape {list(before.shape)}, and now has {list(after.shape)}"
    with np.errstate(all="ignore"):
        differs = (before.all_marks == 0) & (
            (after.all_marks != 0) | _unequal(before.data, after.data, element, tolerance)
        )
    if not differs.any():
        return None
    at = tuple(map(int, np.unravel_index(int(np.argmax(differs)), before.shape)))
    new = "uninitialised or poison" if after.all_marks[at] else _text(after.data[at], element)
    return f"{f'at {list(at)} ' if at else ''}was {_text(before.data[at], element)}, and is now {new}"


def _text(item: Any, element: Type) -> str:
    is_bool = isinstance(element, IntegralType) and element.width == 1
    return str(int(item) & 1) if is_bool else str(item if isinstance(item, np.floating) else python_scalar(item))

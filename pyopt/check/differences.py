"""Says how two runs differ, where they do by more than a pass may make them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, python_scalar
from pyopt.algebra.meanings import CannotRun
from pyopt.check.observing import Observation, Seen, Subject
from pyopt.execute.boundary import number_type
from pyopt.ir import FloatType, IntegralType, Op, Type

_PRINTED_NUMBER = re.compile(r"-?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|nan|inf)")
_PRINTED_LAYOUT = re.compile(r"offset = \S+ |strides = \[.*?\]")
# Six digits are printed.
_PRINTED_TOLERANCE = 1e-5


def tolerance_for(*modules: Op) -> float:
    """Floats may differ by this fraction. It follows the coarsest float type that the programs compute in."""
    types = {result.type.scalar for module in modules for op in module.walk() for result in op.results}
    fewest = min((type.encoding.mantissa_bits for type in types if isinstance(type, FloatType)), default=52)
    return 1e-9 if fewest >= 52 else 1e-4 if fewest >= 23 else 2.0**-7 if fewest >= 10 else 2.0**-5


def differences(expected: Observation, actual: Observation, new: Subject, tolerance: float) -> Iterator[str]:
    """Each in words that can follow the function's name. `actual` was a run of `new`."""
    pairs: dict[str, tuple[Seen | None, Seen | None]] = dict(_paired_results(expected.results, actual.results))
    for at in sorted(expected.buffer_arguments.keys() & actual.buffer_arguments.keys()):
        pairs[f"argument {at}"] = expected.buffer_arguments[at], actual.buffer_arguments[at]
    for name, contents in expected.globals.items():
        pairs[f"the global @{name}"] = contents, actual.globals.get(name) or new.untouched_global(name)
    for name, (before, after) in pairs.items():
        if before and not after:
            yield f"{name} is now freed"
        elif before and after and before.is_address and after.is_address:
            continue  # where a buffer lies is no part of the meaning
        elif before and after and (problem := _first_difference(before, after, tolerance)):
            yield f"{name} {problem}"
    if not _prints_the_same(expected.printed, actual.printed, max(tolerance, _PRINTED_TOLERANCE)):
        yield f"it printed {expected.printed[:200]!r}, and now prints {actual.printed[:200]!r}"
    if sum(actual.piled_up.values()) > sum(expected.piled_up.values()):
        yield f"its stack now grows with the trips of a loop around '{next(iter(actual.piled_up)).name}'"


def _paired_results(before: list[Seen], after: list[Seen]) -> Iterator[tuple[str, tuple[Seen, Seen]]]:
    """A result that is just an argument may have been dropped: the argument stands for it."""
    dropped, remaining = len(before) - len(after), after[::-1]
    for at, old in enumerate(before):
        if dropped > 0 and old.argument is not None and (not remaining or remaining[-1].argument != old.argument):
            dropped -= 1
        elif remaining:
            yield f"result {at}", (old, remaining.pop())
    if dropped:
        raise CannotRun("its number of results changed")


def _prints_the_same(before: str, after: str, tolerance: float) -> bool:
    """A buffer's layout may change, and so may the last digits of floats."""
    old, new = (_PRINTED_LAYOUT.sub("", text).replace("-nan", "nan") for text in (before, after))
    if "." not in old + new:
        return old == new
    numbers = [np.array(_PRINTED_NUMBER.findall(text), np.float64) for text in (new, old)]
    has_same_words = _PRINTED_NUMBER.sub("#", old) == _PRINTED_NUMBER.sub("#", new)
    return has_same_words and np.allclose(numbers[0], numbers[1], tolerance, tolerance, equal_nan=True)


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


def _first_difference(old: Seen, new: Seen, tolerance: float) -> str | None:
    """How they differ, in words that follow the value's name. Where `before` is undefined, anything will do."""
    before, after, element = old.numbers, new.numbers, number_type(new.type)
    if before.shape != after.shape:
        return f"had the shape {list(before.shape)}, and now has {list(after.shape)}"
    with np.errstate(all="ignore"):
        is_changed = (after.all_marks != 0) | _unequal(before.data, after.data, element, tolerance)
    differs = (before.all_marks == 0) & is_changed
    if not differs.any():
        return None
    at = tuple(map(int, np.unravel_index(int(np.argmax(differs)), before.shape)))
    now = "uninitialised or poison" if after.all_marks[at] else _text(after.data[at], element)
    return f"{f'at {list(at)} ' if at else ''}was {_text(before.data[at], element)}, and is now {now}"


def _text(item: Any, element: Type) -> str:
    is_bool = isinstance(element, IntegralType) and element.width == 1
    return str(int(item) & 1) if is_bool else str(item if isinstance(item, np.floating) else python_scalar(item))

"""Says how two runs differ, where they do by more than a pass may make them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, Protocol, TypeVar

import numpy as np

from pyopt.algebra.dtypes import Data, python_scalar
from pyopt.algebra.meanings import CannotRun
from pyopt.check.observing import Observation, Seen, Subject, is_stored_as
from pyopt.check.outside import Call
from pyopt.check.tolerance import EXACT, Tolerance
from pyopt.execute.boundary import number_type
from pyopt.ir import IntegralType, Type

_PRINTED_NUMBER = re.compile(r"-?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|nan|inf)")
_PRINTED_LAYOUT = re.compile(r"base@ = \S+ |offset = \S+ |strides = \[.*?\]")
# Six digits are printed.
_PRINTED_TOLERANCE = 1e-5
# How many characters of output a difference quotes.
_SHOWN = 160

ByResult = Callable[[int | None], Tolerance]


class _Result(Protocol):
    @property
    def argument(self) -> int | None: ...


Result = TypeVar("Result", bound=_Result)


def differences(
    expected: Observation, actual: Observation, old: Subject, new: Subject, tolerances: ByResult
) -> Iterator[str]:
    """Each in words that can follow the function's name. They were runs of `old` and of `new`."""
    if expected.abort and not actual.abort:
        yield f"it stopped itself ({expected.abort.message}), and now goes on"
    yield from _in_calls(expected.calls, actual.calls, tolerances, are_timed=not expected.abort)
    if expected.abort:
        # A lowered assertion prints its message after that.
        if not actual.printed.startswith(expected.printed):
            lines = actual.printed.splitlines(keepends=True)[: len(expected.printed.splitlines())]
            yield from _in_output(expected.printed, "".join(lines), tolerances)
        return
    pairs: list[tuple[str, int | None, Seen | None, Seen | None]] = [
        (f"result {at}", at, *pair) for at, pair in paired_results(expected.results, actual.results)
    ]
    for name, _, before, after in pairs:
        if before and after and not is_stored_as(before.type, after.type):
            raise CannotRun(f"its {name} changed from '{before.type}' to '{after.type}'")
    for at in sorted(expected.buffer_arguments.keys() & actual.buffer_arguments.keys()):
        pairs.append((f"argument {at}", None, expected.buffer_arguments[at], actual.buffer_arguments[at]))
    for name in () if expected.is_native or actual.is_native else expected.globals | actual.globals:
        if before := expected.globals.get(name) or old.untouched_global(name):
            if not (after := actual.globals.get(name) or new.untouched_global(name)):
                raise CannotRun(f"the global @{name} was removed, or can no longer be shown")
            pairs.append((f"the global @{name}", None, before, after))
    for name, result, before, after in pairs:
        if before and not after:
            yield f"{name} is now freed"
        elif before and after and before.is_address and after.is_address:
            continue  # where a buffer lies is no part of the meaning
        elif before and after and (problem := _difference(before, after, tolerances, result)):
            yield f"{name} {problem}"
    yield from _in_output(expected.printed, actual.printed, tolerances)
    if sum(actual.piled_up.values()) > sum(expected.piled_up.values()) and not expected.is_native:
        yield f"its stack now grows with the trips of a loop around '{next(iter(actual.piled_up)).name}'"


def new_leak(expected: Observation, actual: Observation) -> str | None:
    """A program that leaks and frees nothing has yet to get its deallocations, so it may leak more."""
    more = len(actual.leaks) - len(expected.leaks)
    if more <= 0 or expected.is_native or (expected.leaks and not expected.has_freed):
        return None
    return f"it now leaks {more}{' more' * bool(expected.leaks)} buffer{'s' * (more > 1)}"


def _in_output(before: str, after: str, tolerances: ByResult) -> Iterator[str]:
    if not _prints_the_same(before, after, tolerances):
        first = next(at for at, (a, b) in enumerate(zip_longest(before, after)) if a != b)
        start = max(first - _SHOWN // 2, 0)
        was, now = (repr("..." * bool(start) + each[start:][:_SHOWN]) for each in (before, after))
        yield f"it printed {was}, and now prints {now}"


def _in_calls(before: Sequence[Call], after: Sequence[Call], tolerances: ByResult, are_timed: bool) -> Iterator[str]:
    for number, (old, new) in enumerate(zip_longest(before, after), 1):
        which = f"external call {number}"
        if not old or not new or old.name != new.name:
            was, now = (f"to @{call.name}" if call else "not made" for call in (old, new))
            yield f"{which} was {was}, and is now {now}"
            return
        for at, pair in enumerate(zip(old.arguments, new.arguments, strict=True)):
            if problem := _difference(Seen(*pair[0]), Seen(*pair[1]), tolerances, None):
                yield f"argument {at} of {which}, to @{old.name}, {problem}"
        if are_timed and old.printed != new.printed:
            yield f"{which}, to @{old.name}, has moved past printed output"


def paired_results(before: Sequence[Result], after: Sequence[Result]) -> Iterator[tuple[int, tuple[Result, Result]]]:
    """A result that is just an argument may have been dropped: the argument stands for it."""
    dropped, remaining = len(before) - len(after), [*reversed(after)]
    for at, old in enumerate(before):
        if dropped > 0 and old.argument is not None and (not remaining or remaining[-1].argument != old.argument):
            dropped -= 1
        elif remaining:
            yield at, (old, remaining.pop())
    if dropped:
        raise CannotRun("its number of results changed")


def _prints_the_same(before: str, after: str, tolerances: ByResult) -> bool:
    """A buffer's address and layout may change, and so may the last digits of floats that have a tolerance."""
    old, new = (_PRINTED_LAYOUT.sub("", text).replace("-nan", "nan") for text in (before, after))
    if old == new or _PRINTED_NUMBER.sub("#", old) != _PRINTED_NUMBER.sub("#", new):
        return old == new
    fraction, is_any_zero_fine = tolerances(None)

    def agree(one: str, other: str) -> bool:
        x, y, margin = float(one), float(other), max(fraction, _PRINTED_TOLERANCE)
        if x == y == 0:
            return is_any_zero_fine
        are_integers = one.lstrip("-").isdecimal() and other.lstrip("-").isdecimal()
        return bool(fraction) and not are_integers and math.isclose(x, y, rel_tol=margin, abs_tol=margin)

    pairs = zip(_PRINTED_NUMBER.findall(old), _PRINTED_NUMBER.findall(new), strict=True)
    return all(one == other or agree(one, other) for one, other in pairs)


def _difference(old: Seen, new: Seen, tolerances: ByResult, result: int | None) -> str | None:
    """Most values are exactly equal, which saves working out their tolerance."""
    return _first_difference(old, new, EXACT) and _first_difference(old, new, tolerances(result))


def _unequal(before: Data, after: Data, element: Type, tolerance: Tolerance) -> Data:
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
    floor = max(1.0, float(np.median(magnitudes))) if magnitudes.size and tolerance.fraction else 1.0
    unequal = ~np.isclose(new, old, rtol=tolerance.fraction, atol=tolerance.fraction * floor, equal_nan=True)
    for x, y in () if tolerance.is_any_zero_fine else ((old.real, new.real), (old.imag, new.imag)):
        unequal |= (x == 0) & (y == 0) & (np.signbit(x) != np.signbit(y))
    return np.asarray(unequal)


def _first_difference(old: Seen, new: Seen, tolerance: Tolerance) -> str | None:
    """How they differ, in words that follow the value's name. Where `before` is undefined, anything will do."""
    before, after, element = old.numbers, new.numbers, number_type(new.type)
    if before.shape != after.shape:
        return f"had the shape {list(before.shape)}, and now has {list(after.shape)}"
    if (
        before.data.dtype == after.data.dtype != object
        and after.marks is None
        and before.data.tobytes() == after.data.tobytes()
    ):
        return None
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

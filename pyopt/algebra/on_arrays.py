"""The algebra on numpy arrays.

An integer is held modulo 2**64, which sums, products and bit operations do not mind. Where a primitive needs the true
value, the bounds of the operands must show that 64 bits hold it. A float is held in the dtype of its type.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data, bits_of, dtype_of, fit_array, rounded, widened, with_bits
from pyopt.algebra.meanings import Meaning
from pyopt.algebra.terms import CONDITION, Primitive, Term, in_order
from pyopt.ir import FloatType, IntegralType, f32, f64, i64
from pyopt.memo import cache

# The least and the greatest value of an integer; None if they are not known.
Bounds = tuple[int, int] | None
Step = Callable[..., Any]

_OPERATORS: dict[Primitive, Step] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "//": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "abs": abs,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "not": operator.invert,
    "select": np.where,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    "real": np.real,
    "imag": np.imag,
}
# The low bits of what these give depend only on the low bits of their integer operands.
_MODULAR = {"+", "-", "*", "neg", "<<", "&", "|", "^", "select", "wrap", "from bits"}


class TooWide(Exception):
    """64 bits do not hold a value that is needed whole."""


def _is_integer(term: Term) -> bool:
    return term.type is None or isinstance(term.type, IntegralType)


def _bounds(term: Term, operands: Sequence[Bounds]) -> Bounds:
    known = [each for each in operands if each is not None]
    if term.kind == "number":
        return term.detail, term.detail
    if term.kind == "select" and len(known) == 2:
        return min(known[0][0], known[1][0]), max(known[0][1], known[1][1])
    if known and len(known) == len(operands):
        low, high = min(each[0] for each in known), max(each[1] for each in known)
        magnitude = max(-low, high)
        if term.kind in ("+", "-", "*", "neg") or (term.kind == "<<" and 0 <= known[1][0] <= known[1][1] < 128):
            corners = [_OPERATORS[term.kind](*corner) for corner in product(*known)]
            return min(corners), max(corners)
        if term.kind in ("//", "%", ">>", "abs"):
            return -magnitude if low < 0 and term.kind != "abs" else 0, magnitude
        if term.kind in ("&", "|", "^"):
            return -(1 << magnitude.bit_length()) if low < 0 else 0, (1 << magnitude.bit_length()) - 1
        if isinstance(term.type, IntegralType) and term.type.lowest <= low and high <= term.type.highest:
            return low, high
    return (term.type.lowest, term.type.highest) if isinstance(term.type, IntegralType) else None


def _whole_dtype(bounds: Sequence[Bounds]) -> type[np.int64 | np.uint64]:
    """The dtype in which the 64 bits of each of these integers are its value."""
    if all(each and i64.lowest <= each[0] and each[1] <= i64.highest for each in bounds):
        return np.int64
    if all(each and each[0] >= 0 and each[1] < 1 << 64 for each in bounds):
        return np.uint64
    raise TooWide


def _wrap(type: IntegralType) -> Step:
    spare, mask = np.int64(64 - type.width), np.int64(i64.wrap(type.unsigned(-1)))
    if not spare:
        return lambda data: data
    return (lambda data: data & mask) if type.is_unsigned else lambda data: data << spare >> spare


def _round(term: Term, type: FloatType, bounds: Bounds) -> Step:
    (source,) = term.operands
    if type is f32 and source.type is f64 and term.detail == "to_nearest_even":
        return partial(np.asarray, dtype=np.float32)
    if not _is_integer(source):
        return lambda data: widened(data) * 1.0 if type is f64 else rounded(data, type, term.detail)
    if type in (f32, f64):
        return lambda data: data.astype(dtype_of(type))
    if bounds is None or max(map(abs, bounds)) > 1 << 53:
        raise TooWide
    return lambda data: rounded(data.astype(np.float64), type)


def _apply(term: Term) -> Step:
    function = np.frompyfunc(term.detail, len(term.operands), 1)
    return lambda *data: fit_array(np.asarray(function(*data), np.float64 if term.type else object), term.type or i64)


def _complex(real: Data, imag: Data) -> Data:
    number = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real, np.complex64))
    number.real, number.imag = real, imag
    return number


def _primitive(term: Term, bounds: Sequence[Bounds]) -> Step:
    match term.kind, term.type, term.operands:
        case "number", type, _:
            number = np.float64(term.detail) if type else np.int64(i64.wrap(term.detail))
            return lambda: number
        case "wrap", IntegralType() as type, _:
            return _wrap(type)
        case "round", FloatType() as type, _:
            return _round(term, type, bounds[0])
        case "integer", IntegralType() as type, _:
            return operator.methodcaller("astype", np.uint64 if type.is_unsigned else np.int64)
        case "to bits", IntegralType() as type, (Term(type=FloatType() as source),):
            wrap = _wrap(type)
            return lambda data: wrap(bits_of(data, source).astype(np.int64))
        case "from bits", FloatType() as type, _:
            return lambda data: with_bits(data, type)
        case "apply", _, _:
            return _apply(term)
    return _complex if term.kind == "complex" else _OPERATORS[term.kind]


def _step(term: Term, bounds: Sequence[Bounds]) -> Step:
    """The primitive, with each operand brought into the form in which it reads it."""
    if term.type and term.type is not CONDITION and dtype_of(term.type).kind == "O":
        raise TooWide
    primitive = _primitive(term, bounds)
    integers = [each for each, operand in zip(bounds, term.operands, strict=True) if _is_integer(operand)]
    whole = np.int64 if term.kind in _MODULAR else _whole_dtype(integers)
    keeps_bits = term.kind in ("round", "to bits", "complex") or (
        term.kind in ("select", "neg", "abs") and term.type is not f64
    )

    def read(operand: Term) -> Step | None:
        if isinstance(operand.type, FloatType):
            # numpy's own f32 gives what f64 and a rounding would.
            is_ready = keeps_bits or operand.type is f64 or (operand.type is f32 and term.kind != "apply")
            return None if is_ready else widened
        return operator.methodcaller("view", whole) if _is_integer(operand) and whole is np.uint64 else None

    readers = [*map(read, term.operands)]
    gives_unsigned = _is_integer(term) and (whole is np.uint64 or term.kind == "integer")
    if not any(readers) and not gives_unsigned:
        return primitive

    def step(*operands: Data) -> Any:
        result = primitive(*[each(data) if each else data for each, data in zip(readers, operands, strict=True)])
        return result.view(np.int64) if gives_unsigned else result

    return step


class OnArrays:
    """A meaning as a function on arrays that broadcast together: to the guards' conditions, then the results."""

    def __init__(self, meaning: Meaning) -> None:
        self._meaning, self._terms = meaning, [each for each in in_order(meaning.roots) if each.kind != "input"]
        self._inputs = [(each, _is_integer(each)) for each in meaning.inputs]
        self._roots = [
            (each, dtype_of(each.type) if each.type not in (None, CONDITION) else None) for each in meaning.roots
        ]
        self._steps_for = cache(self._steps)
        try:
            self._for_any_data: list[Step] | None = self._steps(*[_bounds(each, ()) for each in meaning.inputs])
        except TooWide:
            self._for_any_data = None

    def _steps(self, *input_bounds: Bounds) -> list[Step]:
        if any(each.type and dtype_of(each.type).kind == "O" for each in self._meaning.inputs):
            raise TooWide
        bounds = dict(zip(self._meaning.inputs, input_bounds, strict=True))
        steps = []
        for term in self._terms:
            of_operands = [bounds[operand] for operand in term.operands]
            bounds[term] = _bounds(term, of_operands) if _is_integer(term) else None
            steps.append(_step(term, of_operands))
        return steps

    def __call__(self, *operands: Data) -> list[Data]:
        """Raises TooWide if these operands have to go through Python's numbers."""
        pairs = [*zip(self._inputs, operands, strict=True)]
        steps = self._for_any_data
        if steps is None:
            steps = self._steps_for(*[_bounds_of(data) if is_integer else None for (_, is_integer), data in pairs])
        values = {term: data.astype(np.int64, copy=False) if is_integer else data for (term, is_integer), data in pairs}
        for term, step in zip(self._terms, steps, strict=True):
            values[term] = step(*[values[operand] for operand in term.operands])
        return [np.asarray(values[term], dtype) for term, dtype in self._roots]


def _bounds_of(data: Data) -> Bounds:
    """Widened to powers of two, so that similar data gives the same bounds."""
    low, high = (int(data.min()), int(data.max())) if data.size and data.dtype != object else (0, 0)
    return -(1 << (~low).bit_length()) if low < 0 else 0, (1 << max(high, 0).bit_length()) - 1


on_arrays = cache(OnArrays)

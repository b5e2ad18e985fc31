"""`affine.delinearize_index` and `affine.linearize_index`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import takewhile

from pyopt.affine.expressions import INT64
from pyopt.dialects import arith
from pyopt.dialects.affine import BasisOp, DelinearizeIndex, LinearizeIndex
from pyopt.dialects.affine.compose import multiply
from pyopt.ir import IntegerAttr, Mixed, Value, constant_int, index
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern

_Bounds = Sequence[Mixed | None]


def _radices(op: BasisOp) -> list[int] | None:
    """The bounds after the first, if they are all numbers."""
    numbers = [bound for bound in op.bounds[1:] if isinstance(bound, int)]
    return numbers if len(numbers) == len(op.digits) - 1 else None


@fold(BasisOp)
def fold_constant_basis(op: BasisOp) -> Folded:
    """Positive constants in the basis are written as numbers."""
    basis = [number if (number := constant_int(entry) or 0) > 0 else entry for entry in op.basis]
    if basis == op.basis:
        return None
    op.basis = basis
    return True


@fold(DelinearizeIndex)
def digits_that_are_known(op: DelinearizeIndex) -> Folded:
    """An only digit is the whole index, and the digits of a constant are constants."""
    if len(op.results) == 1:
        return op.linear_index
    rest, radices = constant_int(op.linear_index), _radices(op)
    if rest is None or radices is None:
        return None
    digits = []
    for radix in reversed(radices):
        rest, digit = divmod(rest, radix)
        digits.append(digit)
    return [IntegerAttr(digit, index) for digit in (rest, *reversed(digits))]


@fold(LinearizeIndex)
def index_that_is_known(op: LinearizeIndex) -> Folded:
    """An only digit is the whole index, and constant digits give a constant."""
    if len(op.digits) < 2:
        return op.digits[0] if op.digits else IntegerAttr(0, index)
    digits, radices, total = [*map(constant_int, op.digits)], _radices(op), 0
    if radices is None:
        return None
    for digit, radix in zip(digits, [1, *radices], strict=True):
        if digit is None:
            return None
        total = total * radix + digit
    return IntegerAttr(total, index) if total in INT64 else None


def _split(rewriter: Rewriter, whole: Value, bounds: _Bounds) -> list[Value]:
    return [*rewriter.insert(DelinearizeIndex.of(whole, bounds)).results]


def _split_leading(
    op: DelinearizeIndex, rewriter: Rewriter, joined: LinearizeIndex, digits: int, results: int
) -> list[Value]:
    """What the op's first results are without its last `results`, which came from the last `digits` of `joined`."""
    whole = rewriter(LinearizeIndex.of(joined.digits[:-digits], joined.bounds[:-digits], disjoint=True))
    return _split(rewriter, whole, op.bounds[:-results])


@pattern(DelinearizeIndex)
@fed_by(LinearizeIndex)
def cancel_equal_tail(op: DelinearizeIndex, rewriter: Rewriter) -> bool:
    """The last digits of a disjoint join come back as they were, for as long as the two bases agree."""
    joined = op.linear_index.defined_by(LinearizeIndex)
    if joined is None or not joined.disjoint:
        return False
    pairs = zip(joined.bounds[:0:-1], op.bounds[:0:-1], strict=False)
    count = len([*takewhile(lambda pair: pair[0] == pair[1], pairs)])
    if count == 0:
        return False
    if count + 1 == len(op.results) == len(joined.digits):
        return rewriter.replace(op, joined.digits)
    return rewriter.replace(op, [*_split_leading(op, rewriter, joined, count, count), *joined.digits[-count:]])


@pattern(DelinearizeIndex)
def drop_unit_results(op: DelinearizeIndex, rewriter: Rewriter) -> bool:
    """A digit with the bound 1 is 0."""
    bounds = op.bounds
    if 1 not in bounds:
        return False
    zero, others = rewriter(arith.Constant.of(0)), [bound for bound in bounds if bound != 1]
    digits = iter(_split(rewriter, op.linear_index, others) if others else ())
    return rewriter.replace(op, [zero if bound == 1 else next(digits) for bound in bounds])


@pattern(DelinearizeIndex)
@fed_by(LinearizeIndex)
def split_last_digit(op: DelinearizeIndex, rewriter: Rewriter) -> bool:
    """If the last bounds multiply to that of a disjoint join's last digit, they split just that digit."""
    joined = op.linear_index.defined_by(LinearizeIndex)
    if joined is None or not joined.disjoint or len(joined.digits) < 2:
        return False
    size = 1
    for count, bound in enumerate(op.bounds[:0:-1], 1):
        if not isinstance(bound, int):
            break
        size *= bound
        if size == joined.bounds[-1] and count > 1:
            leading = _split_leading(op, rewriter, joined, 1, count)
            return rewriter.replace(op, leading + _split(rewriter, joined.digits[-1], op.bounds[-count:]))
    return False


def _run_length(op: LinearizeIndex, at: int, source: DelinearizeIndex) -> int:
    """How many digits from `at` on are consecutive results of `source`, in the same basis."""
    first, ours, theirs = op.digits[at].index, op.bounds[at:], source.bounds[op.digits[at].index :]
    if ours[0] != theirs[0] and not (first == 0 and (at == 0 or (op.disjoint and theirs[0] is None))):
        return 0
    rows = zip(op.digits[at + 1 :], source.results[first + 1 :], ours[1:], theirs[1:], strict=False)
    count = 1 + len([*takewhile(lambda row: row[0] is row[1] and row[2] == row[3], rows)])
    fits = 0 < math.prod(bound for bound in ours[:count] if isinstance(bound, int)) < INT64.stop
    return count if fits else 0


@pattern(LinearizeIndex)
@fed_by(DelinearizeIndex)
def rejoin_split_digits(op: LinearizeIndex, rewriter: Rewriter) -> bool:
    """Consecutive digits of a split, joined in the same basis, are one digit of a coarser split."""
    for at, digit in enumerate(op.digits):
        source = digit.defined_by(DelinearizeIndex)
        if source and (count := _run_length(op, at, source)) > 1:
            return _rejoin(op, rewriter, slice(at, at + count), source, slice(digit.index, digit.index + count))
    return False


def _rejoin(op: LinearizeIndex, rewriter: Rewriter, ours: slice, source: DelinearizeIndex, theirs: slice) -> bool:
    bounds, coarse = op.bounds, source.bounds
    # A dynamic bound of the join's own may be defined after the split.
    is_late = isinstance(bounds[ours.start], Value) and bounds[ours.start] is not coarse[theirs.start]
    factors = [bound for bound in bounds[ours] if bound is not None]
    size = None if None in bounds[ours] else multiply(rewriter.before(op if is_late else source), factors)
    merged = source.linear_index
    if len(coarse[theirs]) < len(coarse):
        coarse[theirs] = [None if is_late else size]
        results = _split(rewriter.before(source), source.linear_index, coarse)
        merged = results[theirs.start]
        results[theirs.start : theirs.start + 1] = _split(rewriter, merged, source.bounds[theirs])
        rewriter.replace(source, results)
    # Read afresh, since replacing the split may have changed them.
    digits, bounds = [*op.digits], op.bounds
    digits[ours], bounds[ours] = [merged], [size]
    return rewriter.before(op).replace(op, LinearizeIndex.of(digits, bounds, op.disjoint))


@pattern(LinearizeIndex)
def drop_leading_zero(op: LinearizeIndex, rewriter: Rewriter) -> bool:
    """[0, x, y] by (a, b, c) -> [x, y] by (b, c)"""
    is_zero = len(op.digits) > 1 and constant_int(op.digits[0]) == 0
    return is_zero and rewriter.replace(op, LinearizeIndex.of(op.digits[1:], op.bounds[1:], op.disjoint))


@pattern(LinearizeIndex)
def drop_unit_digits(op: LinearizeIndex, rewriter: Rewriter) -> bool:
    """A digit with the bound 1 adds nothing if it is 0, as it must be in a disjoint join."""
    pairs = zip(op.digits, op.bounds, strict=True)
    kept = [(digit, bound) for digit, bound in pairs if bound != 1 or not (op.disjoint or constant_int(digit) == 0)]
    if len(kept) == len(op.digits):
        return False
    return rewriter.replace(op, LinearizeIndex.of([pair[0] for pair in kept], [pair[1] for pair in kept], op.disjoint))

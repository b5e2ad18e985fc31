"""What maps and bases compute: exact integers, whose `//` and `%` round just as `floordiv` and `mod` do."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import reduce

from pyopt.algebra import Term, larger, meaning, poison_if, smaller, undefined_if
from pyopt.algebra.meanings import Meaning
from pyopt.algebra.terms import term
from pyopt.dialects import affine
from pyopt.ir import AffineBinary, AffineMap, index
from pyopt.memo import cache


def _positive(divisor: Term) -> Term:
    undefined_if(divisor <= 0, "divides by {}, which is not positive", divisor)
    return divisor


def results_of(map: AffineMap, inputs: Sequence[Term]) -> list[Term]:
    """Not yet fitted into an index."""
    for part in (part for expr in map.results for part in expr.walk()):
        if isinstance(part, AffineBinary) and part.is_division and (part.right.constant or 0) <= 0:
            _positive(term(part.right.evaluate(inputs, inputs[map.dims :])))
    return [term(result) for result in map.evaluate(inputs)]


@cache
def exact_results(map: AffineMap) -> Meaning:
    return Meaning(lambda *inputs: results_of(map, inputs), [index] * map.inputs)


def _as_index(exact: Term) -> Term:
    poison_if((exact < index.lowest) | (exact > index.highest), "the result does not fit in an index")
    return exact


@meaning(affine.MapOp)
def _map(op: affine.MapOp, *inputs: Term) -> Term:
    return _as_index(reduce(larger if isinstance(op, affine.Max) else smaller, results_of(op.map, inputs)))


def _basis(op: affine.BasisOp, dynamic: Sequence[Term]) -> list[Term]:
    remaining = iter(dynamic)
    return [term(each) if isinstance(each, int) else next(remaining) for each in op.basis]


def _keep_unit_bound(op: affine.BasisOp, first_digit: Term, basis: list[Term], why: str) -> None:
    """The outer bound takes no part in the result, but a digit with the bound 1 is taken to be 0."""
    if op.has_outer_bound and len(basis) > 1:
        poison_if((basis[0] == 1) & (first_digit != 0), why)


@meaning(affine.DelinearizeIndex)
def _delinearize(op: affine.DelinearizeIndex, rest: Term, *dynamic: Term) -> list[Term]:
    basis, digits = _basis(op, dynamic), []
    for radix in reversed([*map(_positive, basis[op.has_outer_bound :])]):
        digits.append(rest % radix)
        rest //= radix
    _keep_unit_bound(op, rest, basis, "the index is outside its basis")
    return [rest, *reversed(digits)][: len(op.results)]


@meaning(affine.LinearizeIndex)
def _linearize(op: affine.LinearizeIndex, *operands: Term) -> Term:
    count, why = len(op.multi_index), "a digit is outside its bound"
    digits, basis = [*operands[:count]], _basis(op, operands[count:])
    if op.disjoint and count > 1:
        # Only the first digit may be negative.
        too_large = [digit >= bound for digit, bound in zip(digits[::-1], basis[::-1], strict=False)]
        poison_if(reduce(operator.or_, [*too_large, *(each < 0 for each in digits[1:] + basis)]), why)
        _keep_unit_bound(op, digits[0], basis, why)
    radices = basis[op.has_outer_bound :]
    return _as_index(term(sum(digit * math.prod(radices[at:]) for at, digit in enumerate(digits))))

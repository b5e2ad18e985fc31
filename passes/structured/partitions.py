"""Whether the trips of a loop nest, with one slice each, go over a tensor exactly once. False means "not known"."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.affine.expressions import affine as as_expression
from pyopt.affine.simplify import simplify
from pyopt.dialects import affine
from pyopt.ir import AffineExpr, AffineSymbol, Loop, Mixed, RankedType, Value, constant_int
from pyopt.ir.interfaces.slices import DimOp, Slice
from pyopt.passes.loops.bounds import Size, are_equal, counter_range

_DEEPEST = 8


class _Terms:
    """Index values as expressions, with a symbol for each that is not computed by `affine.apply`."""

    def __init__(self) -> None:
        self._leaves: list[Value | Size] = []

    def of(self, quantity: Mixed | Size, depth: int = _DEEPEST) -> AffineExpr:
        if isinstance(quantity, Size):
            known = quantity.shaped.type.expect(RankedType).shape[quantity.dim]
            return self._leaf(quantity) if known is None else as_expression(known)
        if isinstance(quantity, int) or constant_int(quantity) is not None:
            return as_expression(constant_int(quantity) or 0)
        if depth and isinstance(quantity.op, affine.Apply):
            return self.results(quantity.op, depth - 1)[0]
        if isinstance(quantity.op, DimOp) and quantity.op.constant_dim is not None:
            return self.of(Size(quantity.op.operands[0], quantity.op.constant_dim))
        return self._leaf(quantity)

    def results(self, op: affine.MapOp, depth: int = _DEEPEST) -> list[AffineExpr]:
        operands = [self.of(each, depth) for each in op.operands]
        return [expr.substitute(operands, operands[op.map.dims :]) for expr in op.map.results]

    def _leaf(self, leaf: Value | Size) -> AffineExpr:
        same = [at for at, each in enumerate(self._leaves) if each == leaf or are_equal(each, leaf)]
        self._leaves += [] if same else [leaf]
        return AffineSymbol(same[0] if same else len(self._leaves) - 1)

    def choices(self, size: Mixed) -> list[AffineExpr]:
        """What a size is the least of. A floor at zero changes nothing that a slice holds."""
        op = size.op if isinstance(size, Value) else None
        if isinstance(op, affine.Max) and len(op.operands) == 1:
            is_floor = {*self.results(op)} == {as_expression(0), self.of(op.operands[0])}
            return self.choices(op.operands[0]) if is_floor else [self.of(size)]
        return self.results(op) if isinstance(op, affine.Min) else [self.of(size)]


def _same(left: AffineExpr, right: AffineExpr) -> bool:
    return left is right or simplify(left - right).constant == 0


def _steps_through(terms: _Terms, counter: Value, offset: Mixed, size: Mixed, whole: AffineExpr) -> bool:
    match counter_range(counter):
        case [int() | Value() as lower], [int() | Value() as upper], step if constant_int(lower) == 0:
            at, start, end, pitch = terms.of(counter), terms.of(offset), terms.of(upper), terms.of(step)
        case _:
            return False
    if start is at:
        reaches_end = _same(end, whole)
    elif pitch.constant == 1:
        pitch = start.replace({at: as_expression(1)})
        excess = simplify(end * pitch - whole).constant
        is_rounded_up = _same(end, whole.ceildiv(pitch)) or _same(pitch, whole.ceildiv(end))
        is_even = _same(start, at * pitch) or _same(start, pitch * at)
        reaches_end = is_even and (is_rounded_up or (excess is not None and excess >= 0))
    else:
        return False
    choices = terms.choices(size)
    # A tile that is not cut short at the end must fit, or the slice is undefined.
    is_full = any(_same(each, pitch) for each in choices)
    return reaches_end and is_full and all(_same(each, pitch) or _same(each, whole - start) for each in choices)


def partitions(loops: Sequence[Loop], slice: Slice, whole: Value) -> bool:
    terms = _Terms()
    counters = {terms.of(each): each for loop in loops for each in loop.induction_variables}
    pending = set(counters)
    for dim, (offset, size, stride) in enumerate(zip(*slice, strict=True)):
        total, moving = terms.of(Size(whole, dim)), [each for each in counters if terms.of(offset).uses(each)]
        if not moving:
            fits = constant_int(offset) == 0 and _same(terms.of(size), total)
        else:
            is_own = len(moving) == 1 and moving[0] in pending
            fits = is_own and _steps_through(terms, counters[moving[0]], offset, size, total)
        if not fits or constant_int(stride) != 1:
            return False
        pending -= set(moving)
    return not pending

"""Reads the body of a structured op as expressions."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import affine, arith, cf, linalg, tensor
from pyopt.ir import (
    AffineBinary,
    AffineExpr,
    Block,
    Elementwise,
    Op,
    TensorType,
    Type,
    Value,
    bf16,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
)
from pyopt.passes.cpu.graph.expressions import Apply, Check, Expr, Index, Load, combined, counter
from pyopt.passes.cpu.graph.graph import Graph, polynomial_of
from pyopt.passes.cpu.graph.numbers import Axis, Number
from pyopt.rewrite import Declined

_ELEMENTS = (f16, bf16, f32, f64, i1, i8, i16, i32, i64, index)
# Expressions are gone through by recursion, so this bounds their depth.
_LARGEST_BODY = 2000


def require_plain(op: Op, types: Sequence[Type]) -> None:
    for type in types:
        is_tensor = isinstance(type, TensorType) and type.encoding is None and 0 not in type.shape
        if (type.scalar if is_tensor else type) not in _ELEMENTS:
            raise Declined(op, f"has a value of the type '{type}'")


def require_positive(op: Op, sizes: Sequence[Number]) -> None:
    """A size that the type leaves open may still be a constant."""
    if any(isinstance(size, int) and size < 1 for size in sizes):
        raise Declined(op, "has a size that is not positive")


class Body:
    """What a block yields and asserts, given its arguments and the counters of the loops around it."""

    def __init__(self, graph: Graph, block: Block, arguments: Sequence[Expr], counters: Sequence[Number]) -> None:
        self._graph, self._counters = graph, counters
        self._values = dict(zip(block.args, arguments, strict=True))
        self.checks: list[Check] = []
        (*ops, end), owner = block.ops, block.parent_op
        assert owner is not None
        if len(ops) > _LARGEST_BODY:
            raise Declined(owner, f"has more than {_LARGEST_BODY} ops in its body")
        for op in ops:
            require_plain(owner, [*op.operand_types, *op.result_types])
            if isinstance(op, cf.Assert):
                self.checks.append(Check(i1, (self._of(op.condition),), op.message, op.loc))
            elif len(op.results) == 1 and (expr := self._read(op)):
                self._values[op.results[0]] = expr
            else:
                raise Declined(owner, f"has '{op.name}' in its body")
        self.yielded = [*map(self._of, end.operands)]

    def _of(self, value: Value) -> Expr:
        return self._values.get(value) or self._graph.scalar(value)

    def _read(self, op: Op) -> Expr | None:
        type = op.results[0].type
        if isinstance(type, TensorType):
            return None
        if isinstance(op, linalg.Index):
            return counter(self._counters[op.dim])
        if isinstance(op, arith.Constant):
            return self._graph.scalar(op.result)
        if isinstance(op, tensor.Extract):
            return self._lookup(op)
        if isinstance(op, tensor.Dim):
            size = self._graph.size_asked(op)
            return None if size is None else counter(size)
        operands = tuple(map(self._of, op.operands))
        numbers = [each.number for each in operands if isinstance(each, Index)]
        if len(numbers) == len(operands):
            moving = [each for each in operands if any(isinstance(symbol, Axis) for symbol in each.axes)]
            is_nonlinear = len(moving) > 1 and isinstance(op, arith.MulI)
            if not is_nonlinear and (number := polynomial_of(op, numbers)) is not None:
                return counter(number)
            if isinstance(op, affine.Apply) and is_linear(op.map.results[0]):
                return counter(op.map.results[0].evaluate(numbers[: op.map.dims], numbers[op.map.dims :]))
        is_known = isinstance(op, Elementwise) and op.dialect in ("arith", "math")
        return Apply(type, operands, op.__class__, tuple(op.attrs.items())) if is_known else None

    def _lookup(self, op: tensor.Extract) -> Expr:
        table = self._graph.stored(op.tensor, linear=True)
        assert isinstance(table.element, Load)
        subscripts = [*map(self._of, op.indices)]
        element = table.at(each.number if isinstance(each, Index) else 0 for each in subscripts)
        for dim, subscript in zip(table.dims, subscripts, strict=True):
            if dim and not isinstance(subscript, Index):
                step = combined("mul", subscript, counter(table.element.stride(dim[0])))
                offset = combined("add", element.operands[0], step) if element.operands else step
                element = element.but(operands=(offset,))
        return element


def is_linear(expr: AffineExpr) -> bool:
    return expr.is_pure_affine and not any(isinstance(each, AffineBinary) and each.is_division for each in expr.walk())

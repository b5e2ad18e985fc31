"""Reads ring ops into a graph. A polynomial becomes a node for each limb, and a small tensor a list of those."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pyopt.analysis import is_effect_free
from pyopt.dialects import mod_arith, polynomial, rns, tensor
from pyopt.dialects.mod_arith.canonicalize import constant_residues
from pyopt.dialects.polynomial import PolynomialType, exact, polynomial_of
from pyopt.ir import IntegerType, IRError, Op, TensorType, Type, Value, constant_int, require
from pyopt.ir.interfaces.slices import Slice
from pyopt.ir.registry import OpTable
from pyopt.passes.polynomial.code.targets import Target
from pyopt.passes.polynomial.coefficients import coefficients_type
from pyopt.passes.polynomial.graph.nodes import Graph, Input, Node
from pyopt.passes.polynomial.graph.products import Products
from pyopt.passes.polynomial.graph.steps import Buffer

# Marks, while the pass runs, a transform whose values only reach inverses that have the mark too.
ANY_ORDER = "polynomial.any_order"
# An op on a tensor of more polynomials is done in a loop.
_MOST_ELEMENTS = 64

Limbs = Sequence[Node]
# A tensor or scalar, and a position in it, counted in row-major order.
_Element = tuple[Value, int]


def _count(type: Type) -> int | None:
    """How many elements a scalar or a static tensor has."""
    if isinstance(type, TensorType):
        return type.element_count if type.is_static else None
    return 1 if type is type.scalar else None


def has_limbs(type: Type) -> bool:
    """Whether it holds polynomials with integer coefficients. If they have no lowering, the conversion says so."""
    try:
        return coefficients_type(type.scalar) is not None and bool(polynomial_of(type).ring.moduli)
    except IRError:
        return False


def is_small(type: Type) -> bool:
    """Whether it holds a few polynomials, and those have limbs."""
    return has_limbs(type) and 0 < (_count(type) or 0) <= _MOST_ELEMENTS


def _positions(whole: Value, slice: Slice) -> list[int] | None:
    """Those that a slice takes, if they are known and inside."""
    type, slice = whole.type.expect(TensorType), slice.folded()
    numbers = [[each for each in part if isinstance(each, int)] for part in slice]
    if not type.is_static or numbers != [*map(list, slice)] or slice.bounds_error(type.shape):
        return None
    positions = [0]
    for extent, offset, size, stride in zip(type.static_shape, *numbers, strict=True):
        positions = [each * extent + offset + at * stride for each in positions for at in range(size)]
    return positions


def moved_elements(op: Op | None) -> list[_Element] | None:
    """Where each element of the result comes from, for an op that only moves a few polynomials."""
    if op is None or len(op.results) != 1 or not is_small(op.results[0].type):
        return None
    count = _count(op.results[0].type) or 0
    if isinstance(op, tensor.FromElements | tensor.Splat):
        return [(each, 0) for each in op.operands] * (count // len(op.operands))
    if isinstance(op, tensor.CollapseShape | tensor.ExpandShape | tensor.Cast) and _count(op.operands[0].type):
        return [(op.operands[0], at) for at in range(count)]
    if not isinstance(op, tensor.Extract | tensor.Insert | tensor.ExtractSlice | tensor.InsertSlice):
        return None
    inserts = isinstance(op, tensor.Insert | tensor.InsertSlice)
    slice = Slice.of([1] * len(op.indices), op.indices) if isinstance(op, tensor.Extract | tensor.Insert) else op.slice
    whole = op.operands[inserts]
    if (positions := _positions(whole, slice)) is None or (inserts and _count(op.operands[0].type) is None):
        return None
    if not inserts:
        return [(whole, at) for at in positions]
    inserted = {position: (op.operands[0], at) for at, position in enumerate(positions)}
    return [inserted.get(at, (whole, at)) for at in range(count)]


class _Signed(NamedTuple):
    """Integers from -`negatives` up, by their residues."""

    residues: Node
    negatives: int


# A rule gets the op, the trace, and the limbs of each polynomial or residue among the operands.
_rules: OpTable[Callable[..., Any]] = OpTable()


class Trace:
    def __init__(self, target: Target) -> None:
        self.graph = Graph(target)
        self.products = Products(self.graph)
        # The values that are read from memory.
        self.inputs: dict[Value, Buffer] = {}
        self._elements: dict[Value, Sequence[Limbs]] = {}
        self._moved: dict[Value, list[_Element] | None] = {}
        # The degree of the ring of the op that is being read.
        self.size = 0

    @staticmethod
    def has_rule(op: Op) -> bool:
        return op.dialect == "polynomial" and bool(_rules.get(type(op))) and is_small(op.results[0].type)

    def read(self, op: Op) -> None:
        """Raises IRError if the graph cannot say what the op does."""
        rule, result = _rules.get(type(op)), op.results[0]
        assert rule
        self.size = polynomial_of(result.type).ring.degree
        operands = [self.elements(each) for each in op.operands if isinstance(each.type.scalar, PolynomialType)]
        self._elements[result] = [rule(op, self, *each) for each in zip(*operands, strict=True)]

    def elements(self, value: Value) -> list[Limbs]:
        require(is_small(value.type), f"cannot lower '{value.type}'")
        return [self._element(*self._origin(value, at)) for at in range(_count(value.type) or 0)]

    def _origin(self, value: Value, at: int) -> _Element:
        """Where an element was before it was moved. The way is cut short, so that none is gone twice."""
        way = []
        while True:
            if value not in self._moved:
                self._moved[value] = moved_elements(value.op)
            if not (moved := self._moved[value]):
                break
            way.append((moved, at))
            value, at = moved[at]
        for moved, position in way:
            moved[position] = value, at
        return value, at

    def _element(self, value: Value, at: int) -> Limbs:
        ring = polynomial_of(value.type).ring
        if value not in self._elements and isinstance(value.op, polynomial.Constant):
            self._elements[value] = [[*map(self.graph.constant, ring.moduli, exact.constant_rows(value.op.value))]]
        if value in self._elements:
            return self._elements[value][at]
        return self._input(value, ring.coefficient, ring.moduli, ring.degree * len(ring.moduli), at, len(ring.moduli))

    def _input(self, value: Value, type: Type, moduli: Sequence[int], size: int, at: int, stride: int) -> Limbs:
        storage = type.storage if isinstance(type, mod_arith.ModularType) else type.expect(IntegerType)
        buffer = self.inputs.setdefault(value, Buffer(storage.width, size * (_count(value.type) or 0)))
        count = size // len(moduli) if stride else self.size
        return [self.graph.node(Input, q, count, buffer, at * size, stride, limb) for limb, q in enumerate(moduli)]

    def constant(self, value: Value, moduli: Sequence[int]) -> Limbs | None:
        """A scalar in every place, if it is known."""
        number = None if isinstance(value.type, mod_arith.ModularType) else constant_int(value)
        numbers = constant_residues(value) if number is None else [number]
        return [self.graph.repeated(q, self.size, x) for q, x in zip(moduli, numbers, strict=True)] if numbers else None

    def scalar(self, value: Value, ring: polynomial.Ring) -> Limbs:
        if known := self.constant(value, ring.moduli):
            return known
        require(not ring.cmod, "a scalar of a `cmod` ring is no residue")
        return self._input(value, value.type, ring.moduli, len(ring.moduli), 0, 0)


@_rules(polynomial.Add, polynomial.Sub, mod_arith.Add, mod_arith.Sub)
def _add(op: Op, trace: Trace, left: Limbs, right: Limbs) -> Limbs:
    sign = -1 if isinstance(op, polynomial.Sub | mod_arith.Sub) else 1
    return [trace.products.add(x, y, sign) for x, y in zip(left, right, strict=True)]


@_rules(polynomial.Mul)
def _multiply(op: polynomial.Mul, trace: Trace, left: Limbs, right: Limbs) -> Limbs:
    type = polynomial_of(op.result.type)
    if type.form == "eval":
        return _pointwise(op, trace, left, right)
    return [*map(trace.products.multiply, left, right, exact.quotients(type.ring))]


@_rules(mod_arith.Mul, mod_arith.Mac)
def _pointwise(op: Op, trace: Trace, left: Limbs, right: Limbs, addend: Limbs = ()) -> Limbs:
    products = [*map(trace.graph.pointwise, left, right)]
    return _add(op, trace, products, addend) if addend else products


@_rules(polynomial.MulScalar)
def _scale(op: polynomial.MulScalar, trace: Trace, limbs: Limbs) -> Limbs:
    return _pointwise(op, trace, limbs, trace.scalar(op.scalar, polynomial_of(op.result.type).ring))


@_rules(polynomial.TransformOp)
def _transform(op: polynomial.TransformOp, trace: Trace, limbs: Limbs) -> Limbs:
    if ANY_ORDER in op.attrs or trace.size == 1:
        return [trace.graph.transformed(each, None, op.is_inverse) for each in limbs]
    roots = [pow(root, -1 if op.is_inverse else 1, q) for root, q in zip(op.roots(), op.ring.moduli, strict=True)]
    return [trace.graph.transformed(each, root, op.is_inverse) for each, root in zip(limbs, roots, strict=True)]


@_rules(polynomial.ExtractSlice, rns.ExtractSlice)
def _slice(op: polynomial.ExtractSlice | rns.ExtractSlice, trace: Trace, limbs: Limbs) -> Limbs:
    return limbs[op.start : op.start + op.size]


@_rules(polynomial.ModSwitch)
def _switch(op: polynomial.ModSwitch, trace: Trace, limbs: Limbs) -> Limbs:
    negatives = math.prod(each.modulus for each in limbs) - op.first_negative()
    return trace.graph.in_basis(limbs, op.result.type.ring.moduli, negatives)


@_rules(polynomial.ApplyCoefficientwise)
def _apply(op: polynomial.ApplyCoefficientwise, trace: Trace, limbs: Limbs) -> Limbs:
    """The body's ops on one coefficient are the same ops on whole rows."""
    block, types = op.body.block, [each.type.ring.coefficient for each in (op.input, op.result)]
    require(op.degree() and all(isinstance(each, mod_arith.ModularType) for each in types), "needs residues")
    known: dict[Value, Any] = {block.args[0]: limbs}

    def value_of(value: Value) -> Any:
        if value not in known and isinstance(value.type, mod_arith.ModularType):
            known[value] = trace.constant(value, value.type.moduli)
        require(known.get(value), "the body computes with more than the coefficient and constants")
        return known[value]

    for inner in block.ops[:-1]:
        if inner.dialect in ("mod_arith", "rns") and (rule := _rules.get(type(inner))):
            known[inner.results[0]] = rule(inner, trace, *map(value_of, inner.operands))
        elif not is_effect_free(inner):
            raise IRError("the body has effects")
    result: Limbs = value_of(block.terminator.operands[0])
    return result


@_rules(mod_arith.ModSwitch, rns.ConvertBasis)
def _convert(op: Op, trace: Trace, limbs: Limbs) -> Limbs:
    source, target = (value.type.expect(mod_arith.ModularType) for value in (op.operands[0], op.results[0]))
    negatives = math.prod(source.moduli) - mod_arith.first_negative_in_switch(source, target)
    return trace.graph.in_basis(limbs, target.moduli, negatives)


@_rules(rns.ExtractResidue)
def _limb(op: rns.ExtractResidue, trace: Trace, limbs: Limbs) -> Limbs:
    return [limbs[op.index]]


@_rules(rns.Pack, mod_arith.Reduce)
def _pack(op: Op, trace: Trace, *parts: Limbs) -> Limbs:
    return [limb for part in parts for limb in part]


@_rules(mod_arith.Lift)
def _lift(op: mod_arith.Lift, trace: Trace, limbs: Limbs) -> _Signed:
    q = limbs[0].modulus
    return _Signed(limbs[0], q - mod_arith.first_negative(q) if op.lift_type == "centered" else 0)


@_rules(mod_arith.Encapsulate)
def _encapsulate(op: mod_arith.Encapsulate, trace: Trace, integers: _Signed) -> Limbs:
    moduli = op.result.type.expect(mod_arith.ModArithType).moduli
    return trace.graph.in_basis([integers.residues], moduli, integers.negatives)

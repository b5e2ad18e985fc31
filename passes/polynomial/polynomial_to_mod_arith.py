from __future__ import annotations

from functools import reduce
from operator import or_

from pyopt.dialects import arith, build, polynomial, rns, tensor
from pyopt.dialects.polynomial import exact
from pyopt.ir import UNIT, FloatType, IRError, Op, ShapedType, TensorType, Value, constant_int, dialect, require
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.polynomial.coefficients import Coefficients, coefficients_type
from pyopt.passes.polynomial.containers import container_lowerings, expanding
from pyopt.passes.polynomial.convert_polynomial_mul_to_ntt import (
    move_to_evaluation_form,
    product_root,
    transforms_in_any_order,
)
from pyopt.passes.polynomial.helper_functions import HelperFunctions
from pyopt.passes.polynomial.loops import Column, build_tensors, fill_elements, map_columns, position, scalarize
from pyopt.passes.polynomial.lower_polynomial_eval import LowerPolynomialEval
from pyopt.passes.polynomial.modular import Modular, switch_moduli
from pyopt.passes.polynomial.schoolbook import schoolbook_product
from pyopt.passes.polynomial.terms import Term
from pyopt.passes.polynomial.transforms import ntt_product, transformed
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Converter, Lowerings, convert

# Marks, while the pass runs, a transform whose values may be in any order.
_ANY_ORDER = "polynomial.any_order"
_VECTOR_WIDTHS = (0, 1, 2, 4, 8, 16, 32, 64)
_without_helpers = Lowerings()


class PolynomialToModArith(Pass, name="polynomial-to-mod-arith"):
    """Lowers each polynomial to the tensor of its coefficients, which keep their type.

    A product calls a helper function of its ring: a number-theoretic transform where the ring has the root of unity,
    and otherwise a vectorised schoolbook product. Chains of products and sums stay in evaluation form.
    """

    vector_width = Option(0, "The lanes of a vector in products and transforms, a power of two; 0 fills 256 bits.")

    example = """
        !c = !mod_arith.int<17 : i32>
        !p = !polynomial.polynomial<ring = <coefficientType = !c, polynomialModulus = <1 + x**4>>>
        func.func @f(%a: !p, %b: !p) -> !p {
          %sum = polynomial.add %a, %b : !p
          return %sum : !p
        }
    """

    def run(self, op: Op) -> None:
        if self.vector_width not in _VECTOR_WIDTHS:
            raise IRError(f"vector-width must be a power of two up to 64, or 0, but got {self.vector_width}", op.loc)
        LowerPolynomialEval().run(op)
        move_to_evaluation_form(op, lone_products=False)
        for each in transforms_in_any_order(op):
            each.attrs[_ANY_ORDER] = UNIT
        lowerings = _lowerings(HelperFunctions(self.vector_width))
        convert(op, lowerings, lambda each: each.dialect == "polynomial", expanding(coefficients_type))


def _lowerings(helpers: HelperFunctions) -> Lowerings:
    lowerings = container_lowerings()

    @lowerings(polynomial.Mul)
    def lower_product(op: polynomial.Mul, c: Converter) -> Value | list[Value] | None:
        if polynomial.polynomial_of(op.result.type).form == "eval":
            return None
        if isinstance(op.result.type, ShapedType):
            return scalarize(op, c)
        numbers, limbs = Coefficients(c, op.result.type), []
        rings = exact.quotients(numbers.ring)
        for ring, *pair in zip(rings, *map(numbers.limbs, c.all_converted(op.operands)), strict=True):
            root = product_root(ring)
            limbs.append(
                ntt_product(helpers, c, pair, ring.modulus, root)
                if root
                else schoolbook_product(helpers, c, pair, ring)
            )
        return numbers.from_limbs(limbs)

    @lowerings(polynomial.TransformOp)
    def lower_transform(op: polynomial.TransformOp, c: Converter) -> Value | list[Value]:
        if isinstance(op.result.type, ShapedType):
            return scalarize(op, c)
        numbers, roots = Coefficients(c, op.result.type), op.roots()
        if op.ring.degree == 1:
            return c.converted(op.input)
        limbs = zip(numbers.limbs(c.converted(op.input)), op.ring.moduli, roots, strict=True)
        return numbers.from_limbs(
            [transformed(helpers, c, *each, op.is_inverse, _ANY_ORDER not in op.attrs) for each in limbs]
        )

    for kind in dialect("polynomial").ops.values():
        if rule := _without_helpers.get(kind):
            lowerings.add(kind, rule)
    return lowerings


@_without_helpers(polynomial.BinaryOp)
def lower_pointwise(op: polynomial.BinaryOp, c: Converter) -> Value:
    return Coefficients(c, op.result.type).combine(op.name.partition(".")[2], *c.all_converted(op.operands))


@_without_helpers(polynomial.MulScalar)
def lower_mul_scalar(op: polynomial.MulScalar, c: Converter) -> Value:
    numbers = Coefficients(c, op.result.type)
    return numbers.combine("mul", c.converted(op.input), numbers.imported(op.scalar))


@_without_helpers(polynomial.Constant)
def lower_constant(op: polynomial.Constant, c: Converter) -> Value:
    numbers = Coefficients(c, op.result.type)
    if (
        op.result.type.form == "eval"
        and isinstance(op.value, polynomial.TypedIntPolynomial)
        and op.value.literal.terms[-1][0] >= numbers.ring.degree
    ):
        op.warn(f"there are only {numbers.ring.degree} values, so the terms of higher degree are dropped")
    is_float = isinstance(numbers.element, FloatType)
    return numbers.constant([exact.float_coefficients(op.value)] if is_float else exact.constant_rows(op.value))


@_without_helpers(polynomial.FromTensor)
def lower_from_tensor(op: polynomial.FromTensor, c: Converter) -> Op | Value:
    numbers = Coefficients(c, op.result.type)
    given = numbers.imported(op.input)
    if given.type is c.types(op.result.type):
        return given
    return tensor.InsertSlice(given, numbers.zeros(), *Slice.of(build.sizes(c, given)))


@_without_helpers(polynomial.ToTensor)
def lower_to_tensor(op: polynomial.ToTensor, c: Converter) -> Value:
    exported = Coefficients(c, op.input.type).exported(c.converted(op.input), op.result.type.element)
    return build.cast(c, exported, op.result.type)


@_without_helpers(polynomial.LeadingTerm)
def lower_leading_term(op: polynomial.LeadingTerm, c: Converter) -> list[Value]:
    numbers, stored = Coefficients(c, op.input.type), c.converted(op.input)
    limbs = numbers.limbs(stored)

    def is_not_zero(value: Value) -> Term:
        if isinstance(value.type, FloatType):
            return Term(c, c(arith.CmpF(value, build.constant(c, 0, value.type), predicate="une")))
        return Term(c, value).compare("ne", 0)

    with build.loop_nest(c, [numbers.ring.degree], [build.constant(c, 0)]) as nest:
        is_term = reduce(or_, [is_not_zero(build.load(c, limb, nest.counters)) for limb in limbs])
        nest.carried = [c(arith.Select(is_term.value, *nest.counters, *nest.carried))]
    (degree,) = nest.results
    return [degree, numbers.exported(c(tensor.Extract(stored, [degree])), op.coefficient.type)]


@_without_helpers(polynomial.Monomial)
def lower_monomial(op: polynomial.Monomial, c: Converter) -> Op:
    require(
        op.result.type.form == "coeff", "a monomial in evaluation form depends on a root; apply polynomial.ntt to one"
    )
    numbers, degree = Coefficients(c, op.result.type), constant_int(op.degree)
    if degree is not None and 0 <= degree < numbers.ring.degree:
        return tensor.Insert(numbers.imported(op.coefficient), numbers.zeros(), [op.degree])
    constant = build.store(c, numbers.imported(op.coefficient), numbers.zeros(), [0])
    return polynomial.MonicMonomialMul(c.cast(constant, op.result.type), op.degree)


@_without_helpers(polynomial.MonicMonomialMul)
def lower_monic_monomial_mul(op: polynomial.MonicMonomialMul, c: Converter) -> Value | list[Value]:
    if isinstance(op.result.type, ShapedType):
        return scalarize(op, c)
    numbers, exponent = Coefficients(c, op.result.type), Term(c, op.degree)
    wraparounds = [each.wraparound() for each in exact.quotients(numbers.ring)]
    pairs = list(zip(numbers.rings, wraparounds, strict=True))
    if not all(terms in ([(0, 1)], [(0, ring.modulus - 1)]) for ring, terms in pairs):
        return _times_power_of_x(c, op.input, exponent)
    period = 2 * numbers.ring.degree
    back = exponent.like(period) - exponent.apply(arith.RemUI, period)
    limbs = zip(numbers.limbs(c.converted(op.input)), pairs, strict=True)
    return numbers.from_limbs([_rotated(c, limb, back, ring, terms != [(0, 1)]) for limb, (ring, terms) in limbs])


def _rotated(c: Converter, limb: Value, back: Term, ring: Modular, flips_sign: bool) -> Value:
    """Modulo x**n ± 1, where coefficient k comes from coefficient k + `back`."""
    n = limb.type.expect(TensorType).element_count

    def element() -> list[Term]:
        source = (position(c) + back).minus_if_at_least(2 * n)
        x = Term(c, c(tensor.Extract(limb, [source.minus_if_at_least(n).value])))
        return [source.compare("uge", n).choose(ring.sub(x.like(0), x), x) if flips_sign else x]

    return fill_elements(c, [build.empty_like(c, limb)], [], element)[0]


def _times_power_of_x(c: Converter, value: Value, exponent: Term) -> Value:
    """Squares x once for each bit of the exponent."""
    x = c(polynomial.Constant(value=polynomial.TypedIntPolynomial(polynomial.IntPolynomial.of([0, 1]), value.type)))
    with build.loop_nest(c, [exponent.width], [build.constant(c, 0)]) as bits:
        is_inside, length = (exponent >> Term(c, bits.counters[0])).compare("ne", 0), Term(c, bits.carried[0])
        bits.carried = [is_inside.choose(length + 1, length).value]
    with build.loop_nest(c, bits.results, [value, x]) as nest:
        is_set, (product, power) = ((exponent >> Term(c, nest.counters[0])) & 1).compare("ne", 0), nest.carried
        product = c(arith.Select(is_set.value, c(polynomial.Mul(product, power)), product))
        nest.carried = [product, c(polynomial.Mul(power, power))]
    return nest.results[0]


@_without_helpers(polynomial.ModSwitch)
def lower_mod_switch(op: polynomial.ModSwitch, c: Converter) -> Value:
    source, target = Coefficients(c, op.input.type), Coefficients(c, op.result.type)
    first_negative = op.first_negative()
    limbs = map_columns(
        c,
        list(map(Column, source.limbs(c.converted(op.input)))),
        [target.storage] * len(target.rings),
        lambda *residues: switch_moduli(residues, source.rings, target.rings, first_negative),
    )
    return target.from_limbs(limbs)


@_without_helpers(polynomial.ExtractSlice)
def lower_extract_slice(op: polynomial.ExtractSlice, c: Converter) -> Op:
    return rns.ExtractSlice(c.converted(op.input), start=op.start, size=op.size, result=c.types(op.result.type))


@_without_helpers(polynomial.ApplyCoefficientwise)
def lower_apply(op: polynomial.ApplyCoefficientwise, c: Converter) -> Value:
    source, target, degree = Coefficients(c, op.input.type), Coefficients(c, op.result.type), op.degree()
    given = source.exported(c.converted(op.input), source.element)
    (computed,) = build_tensors(
        c,
        [degree],
        [c.types(op.result.type)],
        lambda indices: c.clone_body(op.body.block, [c(tensor.Extract(given, indices)), *indices]),
    )
    return target.imported(computed)

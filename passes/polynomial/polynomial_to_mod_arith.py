from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith, build, polynomial, rns, tensor
from pyopt.dialects.polynomial import exact
from pyopt.ir import FloatType, IRError, Op, ShapedType, TensorType, Value, constant_int, dialect, require
from pyopt.ir.interfaces.slices import Slice
from pyopt.passes.polynomial.code.targets import Target
from pyopt.passes.polynomial.coefficients import Coefficients, coefficients_type, from_storage, storage_of
from pyopt.passes.polynomial.containers import container_lowerings, expanding
from pyopt.passes.polynomial.fusion import Fusion
from pyopt.passes.polynomial.loops import build_tensors, position, scalarize
from pyopt.passes.polynomial.lower_polynomial_eval import LowerPolynomialEval
from pyopt.passes.polynomial.modular import Modular, map_limbs
from pyopt.passes.polynomial.terms import Term
from pyopt.passes.processors import processor_named
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Converter, Lowerings, convert

_VECTOR_WIDTHS = (0, 1, 2, 4, 8, 16, 32, 64)
_without_helpers = Lowerings()


class PolynomialToModArith(Pass, name="polynomial-to-mod-arith"):
    """Lowers each polynomial to the tensor of its coefficients, which keep their type.

    Each run of products, transforms and changes of basis, with the sums between them, becomes one call of a private
    function. That works limb by limb in vector code, with the fewest transforms.
    """

    vector_width = Option(0, "The lanes of a vector in products and transforms, a power of two; 0 fills a register.")
    cpu = Option[tuple[str, ...]](
        (), "The CPU to tune for, as in optimize-for-cpu, or the first known one of a list. By default avx2."
    )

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
        processor = processor_named(*self.cpu or ("avx2",))
        fusion = Fusion(Target(8 * processor.vector_size, processor.has_fma, self.vector_width))
        fusion.run(op)
        convert(op, _lowerings(fusion), lambda each: each.dialect == "polynomial", expanding(coefficients_type))
        fusion.finish()


def _lowerings(fusion: Fusion) -> Lowerings:
    lowerings = container_lowerings()

    @lowerings(polynomial.Mul, polynomial.TransformOp, polynomial.ModSwitch)
    def lower_alone(op: Op, c: Converter) -> Sequence[Value] | None:
        """For an op that another rule has made, or that is at fault."""
        type = polynomial.polynomial_of(op.results[0].type)
        if isinstance(op, polynomial.Mul) and type.form == "eval":
            return None
        require(type.ring.degree and type.ring.moduli, f"needs integer coefficients, not '{type.ring.coefficient}'")
        return scalarize(op, c) if isinstance(op.results[0].type, ShapedType) else fusion.lower_alone(op, c)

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


def _is_set(c: Converter, coefficient: Value) -> Term:
    if isinstance(coefficient.type, FloatType):
        return Term(c, c(arith.CmpF(coefficient, build.constant(c, 0, coefficient.type), predicate="une")))
    return Term(c, coefficient).compare("ne", 0)


@_without_helpers(polynomial.LeadingTerm)
def lower_leading_term(op: polynomial.LeadingTerm, c: Converter) -> list[Value]:
    """It looks at every coefficient, so that no address shows which one leads."""
    numbers, stored = Coefficients(c, op.input.type), storage_of(c, c.converted(op.input))
    shape = stored.type.expect(TensorType).static_shape
    with build.loop_nest(c, shape, [build.constant(c, 0)]) as nest:
        is_set = _is_set(c, build.load(c, stored, nest.counters))
        nest.carried = [c(arith.Select(is_set.value, nest.counters[0], *nest.carried))]
    degree = Term(c, nest.results[0])

    def leading(limb: list[Value]) -> list[Value]:
        """If it is not zero, it is the last that is set. On the degree alone, LLVM would branch around the load."""
        otherwise = build.constant(c, 0, numbers.storage) if limb else build.load(c, stored, [0])
        with build.loop_nest(c, shape[:1], [otherwise]) as search:
            x = build.load(c, stored, search.counters + limb)
            is_leading = _is_set(c, x) & degree.compare("ule", Term(c, search.counters[0]))
            search.carried = [c(arith.Select(is_leading.value, x, *search.carried))]
        return search.results

    (found,) = (
        build_tensors(c, shape[1:], [TensorType(shape[1:], numbers.storage)], leading) if shape[1:] else leading([])
    )
    return [degree.value, numbers.exported(from_storage(c, found, numbers.element), op.coefficient.type)]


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
    limbs, n = exact.quotients(numbers.ring), numbers.ring.degree
    signs = [sign for sign in (1, -1) if all(each.wraparound() == [(0, sign % each.modulus)] for each in limbs)]
    if not signs:
        return _times_power_of_x(c, op.input, exponent)
    # Modulo x**n ± 1, coefficient k comes from coefficient k + back.
    back, stored = exponent.like(2 * n) - exponent.apply(arith.RemUI, 2 * n), storage_of(c, c.converted(op.input))

    def element(ring: Modular, _: Term) -> Term:
        source, *limb = (position(c, dim) for dim in range(stored.type.expect(TensorType).rank))
        source = (source + back).minus_if_at_least(2 * n)
        x = Term(c, build.load(c, stored, [each.value for each in (source.minus_if_at_least(n), *limb)]))
        return source.compare("uge", n).choose(ring.sub(x.like(0), x), x) if signs[0] < 0 else x

    return from_storage(c, map_limbs(c, [stored], numbers.ring.moduli, element), c.types(op.result.type))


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

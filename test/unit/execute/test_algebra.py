"""Every op that has a meaning gives the same bits as a scalar, in a tensor, through a buffer, in a kernel and folded."""

import itertools
import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import pyopt
from pyopt.algebra import meaning, poison_if, select, undefined_if
from pyopt.algebra.dtypes import bits_of, dtype_of, with_bits
from pyopt.algebra.meanings import meaning_of
from pyopt.dialects import arith
from pyopt.execute import Array, Machine, Poison, UndefinedBehaviour, kernel_of
from pyopt.ir import (
    ComplexType,
    Elementwise,
    FloatType,
    IntegerLike,
    Operand,
    Pure,
    Result,
    Value,
    f32,
    f64,
    index,
    registry,
    same_as,
)

from support import needs_llvm
from support.native import run_with_mlir_runner
from support.running import run
from support.scalar_ops import FLOATS, MODES, SCALAR_OPS, patterns, values, variants
from support.wave_kernels import simulate

# Converting a signalling NaN warns, outside a run.
pytestmark = pytest.mark.filterwarnings("ignore:invalid value")

SMALL = [type for type in FLOATS if type.width <= 8]


def described(value, type):
    """Equal for equal bits, and for all NaNs that arithmetic may make."""
    if isinstance(value, Poison):
        return "poison"
    if isinstance(type, ComplexType):
        return described(value.real, type.element), described(value.imag, type.element)
    return "nan" if value != value else type.encoding.encode(value) if isinstance(type, FloatType) else value


@pytest.mark.parametrize("kind", SCALAR_OPS, ids=lambda kind: kind.name)
def test_numbers_and_arrays_agree(kind):
    random, ops = Random(0), [*variants(kind)]
    assert ops
    for op in random.sample(ops, min(len(ops), 40)):
        kernel, rows = kernel_of(op, Machine()), {}
        operands = [values(type, random) for type in op.operand_types]
        with np.errstate(all="ignore"):
            for at, items in enumerate(zip(*[each.items() for each in operands], strict=True)):
                try:
                    rows[at] = [*map(described, kernel(*items), op.result_types)]
                except UndefinedBehaviour:
                    continue
            results = kernel(*[Array(each.data[list(rows)]) for each in operands])
        assert [result.data.dtype for result in results] == [*map(dtype_of, op.result_types)]
        columns = zip(*[result.items() for result in results], strict=True)
        assert [[*map(described, row, op.result_types)] for row in columns] == [*rows.values()], op.operand_types


def test_wide_arithmetic_stays_exact_in_arrays():
    text = """func.func @main(%a: tensor<2xi64>) -> (tensor<2xi64>, tensor<2xi64>) {
      %low, %high = arith.mului_extended %a, %a : tensor<2xi64>
      return %low, %high : tensor<2xi64>, tensor<2xi64> }"""
    assert run(text, [3, 4]) == [[9, 16], [0, 0]]
    assert run(text, [3, -1]) == [[9, 1], [0, -2]]


# Small floats.


def all_patterns(type):
    wide = type.width > 8
    return patterns(type, Random(1), 300).tolist() if wide else list(range(1 << type.width))


def three_ways(body, source, target, inputs):
    """The bits that ops from `%x : SOURCE` to `%y : TARGET` give on a tensor, on scalars in buffers, and folded."""
    count, old, new = len(inputs), f"i{source.width}", f"i{target.width}"
    shaped = f"tensor<{count}x{{}}>".format
    ops = f"""%x = arith.bitcast %in : {shaped(old)} to {shaped(source)}
      {body.replace("SOURCE", shaped(source)).replace("TARGET", shaped(target))}
      %out = arith.bitcast %y : {shaped(target)} to {shaped(new)}
      return %out : {shaped(new)}"""
    text = f"func.func @main(%in: {shaped(old)}) -> {shaped(new)} {{ {ops} }}"
    constant = f"func.func @main() -> {shaped(new)} {{ %in = arith.constant dense<{inputs}> : {shaped(old)}\n{ops} }}"
    lowering = "convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops"
    runs = run(text, inputs), run(text, inputs, pipeline=lowering), run(constant, pipeline="canonicalize")
    tensor, scalars, folded = ([number % (1 << target.width) for number in each[0]] for each in runs)
    assert tensor == scalars == folded
    return tensor


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_every_bit_pattern_survives_being_moved(type):
    inputs = all_patterns(type)
    body = "%true = arith.constant true\n %y = arith.select %true, %x, %x : SOURCE"
    assert three_ways(body, type, type, inputs) == inputs
    data = with_bits(np.array(inputs, object), type)
    stored = Array.of(Array(data).items(), data.shape, type).data
    assert bits_of(stored, type).tolist() == inputs


@pytest.mark.parametrize("type", FLOATS, ids=str)
def test_a_buffer_of_any_float_is_an_argument(type):
    text = f"""func.func @main(%a: memref<2x{type}>) -> memref<2x{type}> {{
      %b = memref.alloc() : memref<2x{type}>
      memref.copy %a, %b : memref<2x{type}> to memref<2x{type}>
      return %b : memref<2x{type}> }}"""
    assert run(text, [1, 2]) == [[1, 2]]


@pytest.mark.parametrize("type", [each for each in FLOATS if each.width < 32], ids=str)
def test_widening_is_exact(type):
    inputs = all_patterns(type)
    bits = three_ways("%y = arith.extf %x : SOURCE to TARGET", type, f32, inputs)
    with np.errstate(all="ignore"):
        expected = with_bits(np.array(inputs, object), type).astype(np.float32)  # ml_dtypes is the judge
    np.testing.assert_array_equal(np.array(bits, np.uint32).view(np.float32), expected)


def expected_rounding(number, finite, type, mode):
    """By a search among all the type's values, and the one that would come after the largest."""
    beyond = 2 * finite[-1] - finite[-2] if type.encoding.mantissa_bits else 2 * finite[-1]
    line = [-beyond, *finite, beyond] if type.encoding.signed else [*finite, beyond]
    below = max((each for each in line if each <= number), default=line[0])
    above = min((each for each in line if each >= number), default=line[-1])
    inner, outer = sorted((below, above), key=abs)
    gap = abs(Fraction(number) - Fraction(inner)) - abs(Fraction(number) - Fraction(outer))
    is_even = type.encoding.encode(inner) % 2 == 0 and type.encoding.mantissa_bits
    nearest = outer if gap > 0 or (gap == 0 and (mode == "to_nearest_away" or not is_even)) else inner
    chosen = {"downward": below, "upward": above, "toward_zero": inner}.get(mode, nearest)
    if abs(chosen) < beyond:
        return chosen
    is_inward = mode in ("toward_zero", "downward" if number > 0 else "upward")
    if is_inward or type.encoding.special == "none":
        return math.copysign(finite[-1], number)
    return math.copysign(math.inf, number) if type.encoding.special == "ieee" else math.nan


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("type", SMALL, ids=str)
def test_rounding_at_and_between_all_values(type, mode):
    finite = sorted({each for bits in all_patterns(type) if math.isfinite(each := type.encoding.decode(bits))})
    between = [low + (high - low) * part for low, high in itertools.pairwise(finite) for part in (0.25, 0.5, 0.75)]
    outside = [finite[-1] * factor for factor in (1.01, 1.3, 1.5, 1e9)]
    numbers = [*finite, *between, *outside, *([-each for each in outside] if type.encoding.signed else [0.0, 1e-60])]
    inputs = [f64.encoding.encode(number) for number in (*numbers, math.inf, -math.inf, math.nan, -0.0)]
    bits = three_ways(f"%y = arith.truncf %x {mode} : SOURCE to TARGET", f64, type, inputs)
    expected = [expected_rounding(number, finite, type, mode) for number in numbers]
    np.testing.assert_array_equal([*map(type.encoding.decode, bits[: len(numbers)])], expected)


@pytest.mark.parametrize("type", SMALL, ids=str)
@pytest.mark.parametrize("name", ["arith.negf", "math.absf", "math.sqrt"])
def test_unary_ops_on_all_values(name, type):
    inputs = all_patterns(type)
    bits = three_ways(f"%y = {name} %x : SOURCE", type, type, inputs)
    function = {"arith.negf": np.negative, "math.absf": np.abs, "math.sqrt": np.sqrt}[name]
    with np.errstate(all="ignore"):
        exact = function([*map(type.encoding.decode, inputs)]).tolist()
    np.testing.assert_array_equal([*map(type.encoding.decode, bits)], [*map(type.encoding.round, exact)])


@pytest.mark.parametrize("type", SMALL, ids=str)
@pytest.mark.parametrize("kind", [arith.AddF, arith.MulF, arith.DivF, arith.MinimumF], ids=lambda kind: kind.name)
def test_binary_ops_on_all_pairs(kind, type):
    every = with_bits(np.array(all_patterns(type), object), type)
    kernel, items = kernel_of(kind(Value(type), Value(type)), Machine()), Array(every).items()
    with np.errstate(all="ignore"):
        (table,) = kernel(Array(every[:, None]), Array(every[None, :]))
    # The arrays are checked whole against ml_dtypes wherever that is sure, and one row in seven against scalars.
    expected = [described(kernel(a, b)[0], type) for a in items[::7] for b in items]
    assert [described(each, type) for each in Array(table.data[::7]).items()] == expected
    with np.errstate(all="ignore"):
        function = {arith.AddF: np.add, arith.MulF: np.multiply, arith.DivF: np.divide}.get(kind, np.minimum)
        exact = function.outer(every.astype(np.float64), every.astype(np.float64))
        is_sure = (abs(exact) <= type.encoding.largest) & (type.encoding.signed or exact > 1e-37)
        assert (table.data == exact.astype(every.dtype))[is_sure].all()


def test_a_scale_keeps_directed_rounding():
    text = """func.func @main(%x: f32) -> (f4E2M1FN, f8E4M3FN) {
      %two = arith.constant 2.0 : f8E8M0FNU
      %0 = arith.scaling_truncf %x, %two toward_zero : f32, f8E8M0FNU to f4E2M1FN
      %1 = arith.scaling_truncf %x, %two downward : f32, f8E8M0FNU to f8E4M3FN
      return %0, %1 : f4E2M1FN, f8E4M3FN }"""
    assert run(text, 2000.0) == [6.0, 448.0]
    assert run(text, -1e-9) == [0.0, -(2.0**-9)]


@needs_llvm
@pytest.mark.parametrize("name", ["div", "mul"])
def test_complex_arithmetic_is_mlir_runners(name):
    parts = ["0x00000000", "0x80000000", "0x3F800000", "0xC0400000", "0x7F000000", "0x7F800000", "0x7FC00000"]
    loops = "".join(
        f"scf.for %i{at} = %c0 to %n step %c1 {{ %p{at} = memref.load %parts[%i{at}] : memref<7xf32>\n"
        for at in range(4)
    )
    text = f"""memref.global constant @parts : memref<7xf32> = dense<[{", ".join(parts)}]>
    func.func @main() {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = arith.constant 7 : index
      %parts = memref.get_global @parts : memref<7xf32>
      {loops}
      %x = complex.create %p0, %p1 : complex<f32>
      %y = complex.create %p2, %p3 : complex<f32>
      %z = complex.{name} %x, %y : complex<f32>
      %re = complex.re %z : complex<f32>
      %im = complex.im %z : complex<f32>
      vector.print %re : f32
      vector.print %im : f32
      }}}}}}}}
      return
    }}"""
    printed = []
    pyopt.run(pyopt.parse(text), write=printed.append)
    assert "".join(printed).replace("-nan", "nan").split() == run_with_mlir_runner(text).replace("-nan", "nan").split()


# A new op.


@pytest.fixture
def new_op(monkeypatch):
    """Other tests go through every op that is registered, so this one is only for a while."""
    monkeypatch.setitem(registry._dialects, "algebra_test", registry.Dialect("algebra_test"))

    class Share(Pure, Elementwise, name="algebra_test.share"):
        """What each gets when one number is shared among another, and never less than 0."""

        lhs = Operand(IntegerLike)
        rhs = Operand(same_as(lhs))
        result = Result(same_as(lhs))
        syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"

    @meaning(Share)
    def share(op, whole, parts):
        undefined_if(parts <= 0, "shares among {}", parts)
        poison_if(whole == 99, "it was unlucky")
        return select(whole < 0, 0, whole // parts)


def test_one_meaning_folds_runs_and_runs_in_kernels(new_op):
    def program(type, literal):
        return f"""func.func @main() -> {type} {{
          %a = arith.constant {literal.format(45)} : {type}
          %b = arith.constant {literal.format(7)} : {type}
          %0 = algebra_test.share %a, %b : {type}
          return %0 : {type} }}"""

    assert run(program("i8", "{}")) == [6]
    assert run(program("tensor<2xi8>", "dense<{}>")) == [[6, 6]]
    folded = str(pyopt.run_passes(pyopt.parse(program("i8", "{}")), "canonicalize"))
    assert "arith.constant 6 : i8" in folded and "share" not in folded
    kernel = """func.func @kernel(%m: memref<3xi8>) {
      %t = gpu.thread_id x
      %x = memref.load %m[%t] : memref<3xi8>
      %0 = algebra_test.share %x, %x : i8
      memref.store %0, %m[%t] : memref<3xi8>
      return }"""
    assert simulate(kernel, np.array([5, 6, 7], np.int8), block=(3, 1, 1)).tolist() == [1, 1, 1]
    with pytest.raises(UndefinedBehaviour, match=r"shares among -6, in workgroup \(0, 0, 0\), thread \(1, 0, 0\)"):
        simulate(kernel, np.array([5, -6, 7], np.int8), block=(3, 1, 1))
    with pytest.raises(UndefinedBehaviour, match="it was unlucky"):
        run(program("i8", "{}").replace("45", "99"))


def test_a_meaning_cannot_branch_on_a_term():
    with pytest.raises(TypeError, match="choose with select"):
        bool(meaning_of(arith.AddI(Value(index), Value(index))).inputs[0] > 0)

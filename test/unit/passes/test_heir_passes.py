"""What the passes that go by HEIR's names compute."""

import math
from itertools import product

import numpy as np
import pytest

from pyopt.ir import IRError

from support import command, module_of
from support.running import assert_same_meaning, run


def names(module):
    return [op.name for op in module.walk()]


def basis(moduli, width):
    return f"!rns.rns<{', '.join(f'!mod_arith.int<{q} : i{width}>' for q in moduli)}>"


@pytest.mark.parametrize("moduli", [(3, 5, 7), (5, 4, 3), (2,), (11, 6)])
def test_converting_a_basis_gives_the_integer_nearest_zero(moduli):
    whole, targets = math.prod(moduli), (1009, 5, 8)
    source, target = basis(moduli, 8), basis(targets, 16)
    text = f"""
        func.func @f(%x: tensor<?x{source}>) -> tensor<?x{target}> {{
          %y = rns.convert_basis %x <targetBasis = {target}> : tensor<?x{source}> -> tensor<?x{target}>
          return %y : tensor<?x{target}>
        }}"""
    module, numbers = module_of(text, "rns-lower-convert-basis"), range(-(whole // 2), whole - whole // 2)
    assert "rns.convert_basis" not in names(module)
    assert run(module, [[x % q for q in moduli] for x in numbers]) == [[[x % q for q in targets] for x in numbers]]


def test_sums_of_products_become_macs():
    text = """
        !t = tensor<2x!mod_arith.int<17 : i8>>
        func.func @f(%x: !t, %y: !t) -> !t {
          %square = mod_arith.mul %x, %x : !t
          %left = mod_arith.add %square, %y : !t
          %product = mod_arith.mul %x, %y : !t
          %right = mod_arith.add %left, %product : !t
          return %right : !t
        }"""
    module = assert_same_meaning(text, "mod-arith-to-mac")
    assert [name for name in names(module) if "mod_arith" in name] == ["mod_arith.mac"] * 2


INTEGERS = """
    memref.global "private" constant @table : memref<2xi8> = dense<[-3, 40]>
    func.func @f(%x: i8, %y: i8) -> (i16, i8, tensor<i16>) {
      %zero = arith.constant 0 : index
      %table = memref.get_global @table : memref<2xi8>
      %entry = memref.load %table[%zero] : memref<2xi8>
      %signed = arith.extsi %x : i8 to i16
      %unsigned = arith.extui %y : i8 to i16
      %product = arith.muli %signed, %unsigned : i16
      %is_less = arith.cmpi slt, %x, %entry : i8
      %low = arith.trunci %product : i16 to i8
      %third = arith.divsi %low, %entry : i8
      %chosen = arith.select %is_less, %third, %low : i8
      %pair = tensor.from_elements %signed, %unsigned : tensor<2xi16>
      %weights = arith.constant dense<[-7, 2]> : tensor<2xi16>
      %start = arith.constant dense<-1> : tensor<i16>
      %dot = linalg.dot ins(%pair, %weights : tensor<2xi16>, tensor<2xi16>) outs(%start : tensor<i16>) -> tensor<i16>
      return %product, %chosen, %dot : i16, i8, tensor<i16>
    }"""


@pytest.mark.parametrize(("option", "moduli"), [("", (2**16, 2**8, 2**16)), ("{modulus=65537}", (65537,) * 3)])
@pytest.mark.parametrize("lowering", ["", ",polynomial-to-standard"])
def test_residues_are_those_of_the_integers(option, moduli, lowering):
    before, after = module_of(INTEGERS), module_of(INTEGERS, f"arith-to-mod-arith{option}{lowering}")
    assert lowering or "arith.muli" not in names(after)
    for x, y in product((-128, -5, 0, 100), (-1, 3, 127)):
        expected = [each % modulus for each, modulus in zip(run(before, x, y), moduli, strict=True)]
        assert run(after, x % moduli[1], y % moduli[1]) == expected


def test_the_checker_does_not_compare_an_integer_with_its_residue():
    text = "func.func @f() -> i8 { %c = arith.constant -3 : i8 return %c : i8 }"
    checked = command("pyopt", "--arith-to-mod-arith", "--check-semantics", stdin=text)
    assert "skipped @f" in checked.stderr and "changes the meaning" not in checked.stderr


def test_an_external_function_keeps_its_buffer_of_integers():
    text = """
        func.func private @show(memref<2xi32>)
        func.func @f(%buffer: memref<2xi32>) {
          call @show(%buffer) : (memref<2xi32>) -> ()
          return
        }"""
    with pytest.raises(IRError, match="needs 'memref<2xi32>' to stay on integers"):
        module_of(text, "arith-to-mod-arith")


def function_of_secret(expression, mark="{secret.secret}"):
    return f"""
        func.func @f(%x: tensor<201xf64> {mark}) -> tensor<201xf64> {{
          %zero = arith.constant dense<0.0> : tensor<201xf64>
          %two = arith.constant dense<2.0> : tensor<201xf64>
          %copy = arith.addf %x, %zero : tensor<201xf64>
          %y = {expression} : tensor<201xf64>
          return %y : tensor<201xf64>
        }}"""


def errors(expression, low, high, pipeline):
    text = function_of_secret(expression.replace("DOMAIN", f"domain_lower = {low:f}, domain_upper = {high:f}"))
    module, points = module_of(text, pipeline), np.linspace(low, high, 201)
    assert expression.split()[0] not in names(module)
    return np.subtract(run(module, points)[0], run(text, points)[0])


@pytest.mark.parametrize(
    ("expression", "low", "high", "degree"),
    [
        ("math.exp %copy {degree = 3}", -1, 1, 3),
        ("math.log %x", 0.1, 2, 5),
        ("math.cos %x {degree = 4, DOMAIN}", -3, 3, 4),
        ("math.tanh %x {degree = 9, DOMAIN}", -2, 2, 9),
        ("math.powf %two, %x {DOMAIN}", 0, 4, 5),
    ],
)
def test_a_fit_is_nearly_the_best(expression, low, high, degree):
    """By de la Vallée Poussin's theorem, none does better than the least of degree + 2 peaks of alternating sign."""
    error = errors(expression, low, high, "math-to-polynomial-approximation")
    peaks = error[abs(error) > 0.95 * abs(error).max()]
    assert np.count_nonzero(np.diff(np.sign(peaks))) >= degree + 1


@pytest.mark.parametrize(
    ("expression", "options", "low", "high", "bound"),
    [
        ("arith.maximumf %x, %zero {DOMAIN}", "", -4, 2, 0.15),
        ("arith.maximumf %zero, %x {DOMAIN}", "{use-composite-relu}", -4, 2, 0.003),
        ("math.exp %x {DOMAIN}", "{math-exp-method=taylor}", -100, 1, 0.011),
    ],
)
def test_errors_of_the_other_methods(expression, options, low, high, bound):
    assert abs(errors(expression, low, high, f"polynomial-approximation{options}")).max() < bound


def test_a_value_that_is_no_secret_is_computed_exactly():
    assert "math.exp" in names(module_of(function_of_secret("math.exp %x", mark=""), "polynomial-approximation"))


@pytest.mark.parametrize("exponent", [0, 1, 13])
def test_a_constant_power_is_multiplied_out(exponent):
    text = f"""
        func.func @f(%x: f64) -> f64 {{
          %exponent = arith.constant {exponent} : i32
          %y = math.fpowi %x, %exponent : f64, i32
          return %y : f64
        }}"""
    module = module_of(text, "polynomial-approximation")
    assert "math.fpowi" not in names(module)
    assert run(module, -3.0) == [(-3.0) ** exponent]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("math.sqrt %x {domain_lower = -1.0}", "non-finite on"),
        ("math.sin %x {domain_lower = 1.0}", "strictly less"),
        ("math.sin %x {domain_upper = 1}", "must be a floating-point attribute"),
        ("math.sin %x {degree = -1}", "degree must be an integer from 0"),
    ],
)
def test_a_fit_that_cannot_be_is_an_error(expression, message):
    with pytest.raises(IRError, match=message):
        module_of(function_of_secret(expression), "polynomial-approximation")


@pytest.mark.parametrize(
    ("way", "is_secret"),
    [
        (
            """%pair = tensor.from_elements %x : tensor<1xf32>
            %empty = tensor.empty() : tensor<1xf32>
            %all = scf.forall (%i) in (1) shared_outs(%out = %empty) -> tensor<1xf32> {
              scf.forall.in_parallel {
                tensor.parallel_insert_slice %pair into %out[%i][1][1] : tensor<1xf32> into tensor<1xf32>
              }
            }
            %zero = arith.constant 0 : index
            %y = tensor.extract %all[%zero] : tensor<1xf32>""",
            True,
        ),
        (
            """%kept = memref.get_global @kept : memref<f32>
            memref.store %x, %kept[] : memref<f32>
            %y = call @read() : () -> f32""",
            True,
        ),
        ("%y = call @read() : () -> f32", False),
        ("%y = call @same(%x) : (f32) -> f32", True),
        ("%other = call @same(%x) : (f32) -> f32\n%y = call @same(%public) : (f32) -> f32", False),
    ],
)
def test_a_secret_is_followed(way, is_secret):
    text = f"""
        memref.global "private" @kept : memref<f32> = dense<0.0>
        func.func @read() -> f32 {{
          %kept = memref.get_global @kept : memref<f32>
          %x = memref.load %kept[] : memref<f32>
          return %x : f32
        }}
        func.func @same(%x: f32) -> f32 {{
          return %x : f32
        }}
        func.func @f(%x: f32 {{secret.secret}}, %public: f32) -> f32 {{
          {way}
          %z = math.exp %y : f32
          return %z : f32
        }}"""
    assert ("math.exp" not in names(module_of(text, "polynomial-approximation"))) == is_secret

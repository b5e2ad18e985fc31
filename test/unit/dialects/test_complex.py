"""The complex ops against Python's cmath, their folds, and their lowering to real arithmetic."""

import cmath
import math
import struct
from itertools import product
from random import Random

import pytest

from support import module_of, needs_llvm
from support.scalars import (
    assert_runs_as_interpreted,
    assert_same_results,
    assert_upstream_text,
    edges,
    function,
    results,
)

UNARY = {
    "abs": abs,
    "angle": cmath.phase,
    "neg": lambda z: -z,
    "conj": complex.conjugate,
    "sign": lambda z: z / abs(z),
    "expm1": lambda z: cmath.exp(z) - 1,
    "log1p": lambda z: cmath.log(1 + z),
    "rsqrt": lambda z: 1 / cmath.sqrt(z),
    **{name: getattr(cmath, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "tanh")},
}
BINARY = {
    **{name: getattr(complex, f"__{name}__") for name in ("add", "sub", "mul", "pow", "eq")},
    "neq": complex.__ne__,
    "div": complex.__truediv__,
    "atan2": lambda y, x: -1j * cmath.log((x + 1j * y) / cmath.sqrt(x * x + y * y)),
    "powi": pow,
}
EXACT = UNARY | BINARY


def text_of(name, element="f32", flags="", symbol="f"):
    type = f"complex<{element}>"
    if name == "powi":
        return function(f"complex.powi %a, %b {flags} : {type}, i32", [type, "i32"], type, symbol)
    if name in ("eq", "neq"):
        return function(f"complex.{name} %a, %b : {type}", [type, type], "i1", symbol)
    result, count = element if name in ("abs", "angle") else type, 1 + (name in BINARY)
    return function(
        f"complex.{name} {', '.join(['%a', '%b'][:count])} {flags} : {type}", [type] * count, result, symbol
    )


def ordinary_rows(name, count=40):
    random = Random(name)

    def number():
        return complex(random.randint(-40, 40) / 16 or 3, random.randint(-40, 40) / 16)

    second = (lambda: random.randint(-5, 5)) if name == "powi" else number
    return [(number(), second())[: 1 + (name in BINARY)] for _ in range(count)]


def edge_rows(types, count=150):
    random, columns = Random(0), [*map(edges, types)]
    return [(z,) for z in columns[0]] if len(types) == 1 else [tuple(map(random.choice, columns)) for _ in range(count)]


@pytest.mark.parametrize("name", EXACT)
def test_values(name):
    rows = ordinary_rows(name)
    for row, result in zip(rows, results(module_of(text_of(name, "f64")), rows), strict=True):
        assert cmath.isclose(abs(result) if "eq" in name else result, EXACT[name](*row), rel_tol=1e-12, abs_tol=1e-14)


@pytest.mark.parametrize(
    ("name", "row", "expected"),
    [
        ("abs", [3e300 + 4e300j], 5e300),
        ("abs", [0j], 0),
        ("div", [3e300 + 4e300j, 1e300j], 4 - 3j),
        ("exp", [710 + 1.5j], complex(1.5802653829857376e307, math.inf)),
        ("expm1", [1e-20 + 1e-20j], 1e-20 + 1e-20j),
        ("log1p", [1e-20 + 0j], 1e-20),
        ("log1p", [-1 + 0j], -math.inf),
        ("sqrt", [complex(-4, -0.0)], -2j),
        ("sqrt", [complex(-math.inf, 1)], complex(0, math.inf)),
        ("tanh", [-1000 + 1j], -1),
        ("pow", [0j, 0j], 1),
        ("pow", [0j, 2 + 0j], 0),
        ("sign", [0j], 0),
    ],
)
def test_far_and_small_values(name, row, expected):
    (result,) = results(module_of(text_of(name, "f64")), [row])
    for part, wanted in ((result.real, expected.real), (result.imag, expected.imag)):
        assert math.isclose(part, wanted, rel_tol=1e-12, abs_tol=1e-15 * (name == "sqrt"))


@pytest.mark.parametrize("name", EXACT)
def test_lowering_keeps_every_result(name):
    text = text_of(name)
    types = module_of(text).regions[0].block.first.function_type.inputs
    lowered = assert_same_results(text, "convert-complex-to-standard", edge_rows(types))
    assert f"complex.{name} " not in lowered


@pytest.mark.parametrize("name", EXACT)
def test_fastmath_makes_no_poison_of_a_finite_result(name):
    rows = ordinary_rows(name, 10) + ([(0j,), (60 + 1j,)] if name in UNARY else [])
    text = text_of(name, flags="fastmath<fast>")
    assert_same_results(text, "convert-complex-to-standard", rows, lambda old, new: old == new)


def test_a_bitcast_has_the_real_part_low():
    (whole,) = struct.unpack("<q", struct.pack("<ff", 1.5, -2.0))
    to_bits = function("complex.bitcast %a : complex<f32> to i64", ["complex<f32>"], "i64")
    from_bits = function("complex.bitcast %a : i64 to complex<f32>", ["i64"], "complex<f32>")
    assert results(module_of(to_bits), [(1.5 - 2j,)]) == [whole]
    assert results(module_of(from_bits), [(whole,)]) == [1.5 - 2j]


@pytest.mark.parametrize(
    ("name", "constant"), [*product(["add", "sub", "mul", "div"], ["0.0, 0.0", "-0.0, -0.0", "1.0, 0.0"])]
)
def test_folds_keep_every_result(name, constant):
    op = f"complex.constant [{constant}] : complex<f64>\n%s = complex.{name} %a, %r : complex<f64>"
    text = function(op, ["complex<f64>"], "complex<f64>").replace("return %r", "return %s")
    is_neutral = (name, constant) in (("add", "-0.0, -0.0"), ("sub", "0.0, 0.0"))
    assert (f"complex.{name}" not in assert_same_results(text, "canonicalize")) == is_neutral


@needs_llvm
@pytest.mark.parametrize("flags", ["", "fastmath<nnan,contract>"])
def test_the_text_is_that_of_mlir_opt(flags):
    names = product(EXACT.keys() - {"log1p"}, ["f32", "f64"])
    text = "".join(text_of(name, element, flags, f"{name}_{element}") for name, element in names)
    assert_upstream_text(text, "convert-complex-to-standard")
    assert_upstream_text(text_of("div", flags=flags), "convert-complex-to-standard=complex-range=basic")


@needs_llvm
def test_they_run_as_they_are_interpreted():
    def rows_of(types):
        return [row for row in edge_rows(types, 30)[:: 1 + 4 * (len(types) == 1)] if not any(map(is_huge, row))]

    def is_huge(z):
        """The cosine of such a number turns on its last bit."""
        return any(1e4 < abs(part) < math.inf for part in (z.real, z.imag))

    text = "".join(text_of(name, "f64", symbol=f"f_{name}") for name in EXACT.keys() - {"eq", "neq"})
    assert_runs_as_interpreted(text, "convert-complex-to-standard", rows_of)

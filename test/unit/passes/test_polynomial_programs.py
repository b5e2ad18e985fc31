"""Whole programs with known results: bug reports against other tools, tensors of polynomials, and the RLWE example."""

import json
import re
from random import Random

import numpy as np
import pytest

from pyopt.ir import IRError

from support import ROOT, llvm, module_of, needs_llvm
from support.native import Native
from support.rings import negacyclic, ring_of
from support.running import run

INPUTS = ROOT / "test" / "Inputs" / "polynomial"
LOWER = "polynomial-to-standard"
TO_LOOPS = "convert-elementwise-to-linalg,one-shot-bufferize{},convert-linalg-to-affine-loops"
BOUNDARIES = "{bufferize-function-boundaries}"
ROUTES = [
    LOWER,
    "convert-elementwise-to-affine,polynomial-to-mod-arith,mod-arith-to-arith",
    f"{TO_LOOPS.format(BOUNDARIES)},{LOWER}",
]
REPORTS = ["poly-mul-overflow", "poly-sub-negative", "tensor-of-poly"]


def read(name):
    return (INPUTS / f"{name}.mlir").read_text()


def header(text, key):
    return re.search(rf"// {key}: (.*)", text)[1]


def passes_of(text):
    return ",".join(flag.removeprefix("--") for flag in header(text, "PASSES").split())


def interpreted(text, pipeline, *inputs):
    return run(text, *inputs, pipeline=pipeline)


def compiled(text, pipeline, *inputs):
    loops = llvm("mlir-opt", "--lower-affine", stdin=str(module_of(text, pipeline)))
    return [each.tolist() for each in Native(loops)(*inputs)]


both_ways = pytest.mark.parametrize("results", [interpreted, pytest.param(compiled, marks=needs_llvm)])
# mlir-opt does not bufferize a second time what was bufferized without its function boundaries.
every_route = pytest.mark.parametrize(
    ("route", "results"),
    [
        *((route, interpreted) for route in [*ROUTES, f"{TO_LOOPS.format('')},{LOWER}"]),
        *(pytest.param(route, compiled, marks=needs_llvm) for route in ROUTES),
    ],
)


@both_ways
@pytest.mark.parametrize("name", REPORTS)
def test_reports_return_what_they_should(name, results):
    text = read(name)
    assert run(text) == results(text, passes_of(text)) == json.loads(header(text, "RETURNS"))


def test_a_modulus_that_needs_the_sign_bit_is_refused():
    text = read("modulus-too-wide")
    with pytest.raises(IRError, match=header(text, "ERROR")):
        module_of(text, passes_of(text))


@every_route
def test_sums_of_tensors_of_polynomials_up_to_the_largest_coefficient(route, results):
    q, ring = 33538049, ring_of("cmod", [33538049], negacyclic(1024))
    a, b = (np.array([[q - 1] * 1024, *ring.sample(Random(seed))]) for seed in (1, 2))
    (sums,) = results(read("elementwise_2024"), route, a, b)
    assert np.array_equal(np.array(sums) % 2**25, (a + b) % q)


@every_route
def test_products_of_tensors_of_polynomials(route, results):
    ring, x, y = ring_of("mod_arith", [97], negacyclic(4)), [[96] * 4, [1, 2, 3, 4]], [[96] * 4, [0, 1, 50, 96]]
    expected = [ring.product(np.add(a, b).tolist(), b, 97) for a, b in zip(x, y, strict=True)]
    assert results(read("elementwise"), route, x, y) == [expected]


@pytest.mark.parametrize("route", ROUTES)
def test_products_of_a_tensor_of_dynamic_shape(route):
    ring, type = ring_of("rns", [97, 11], negacyclic(4)), "tensor<?x?x!p>"
    text = f"{ring.aliases}func.func @f(%t: {type}) -> {type} {{\n%0 = polynomial.mul %t, %t : {type}\nreturn %0 : {type}\n}}"
    given = [ring.sample(Random(seed)) for seed in range(3)]
    squares = [ring.stored(list(map(ring.product, rows, rows, ring.moduli))) for rows in given]
    assert run(text, [list(map(ring.stored, given))], pipeline=route) == [[squares]]


def test_buffers_of_polynomials_become_buffers_of_rows():
    text = str(module_of(read("elementwise_2024"), ROUTES[-1]))
    assert "@sum(%arg0: memref<2x1024xi25, strided<[?, 1], offset: ?>>" in text
    assert "affine.for" in text
    assert not re.search("poly|cast", text)


@both_ways
def test_the_rlwe_example_decrypts_the_sum(results):
    text, inputs = (ROOT / "examples" / "rlwe.mlir").read_text(), ([1, 2, 3, 200], [10, 20, 30, 100], 7)
    assert run(text, *inputs) == results(text, LOWER, *inputs) == [[11, 22, 33, 44]]


@needs_llvm
def test_a_loop_that_carries_polynomials_bufferizes_with_no_option_and_leaves_its_input():
    ring = ring_of("mod_arith", [97], negacyclic(4))
    text = f"""{ring.aliases}
        func.func @fibonacci(%a: !p, %b: !p, %n: index) -> !p {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %y = %b) -> (!p, !p) {{
            %sum = polynomial.add %x, %y : !p
            scf.yield %sum, %x : !p, !p
          }}
          return %last#0 : !p
        }}"""
    bufferize = (
        "--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    )
    a, b = np.array([1, 0, 0, 96], np.int8), np.array([0, 1, 0, 96], np.int8)
    (result,) = Native(llvm("mlir-opt", bufferize, stdin=str(module_of(text, LOWER))))(a, b, 5)
    assert result.tolist() == [8, 5, 0, 97 - 13]
    assert (a.tolist(), b.tolist()) == ([1, 0, 0, 96], [0, 1, 0, 96])


def modular(modulus):
    return f"tensor<5x!mod_arith.int<{modulus} : i8>>"


CMOD = "!polynomial.polynomial<<cmod=10, ideal=<1 + x**5>>>"
BASIS = "!rns.rns<!mod_arith.int<3 : i8>, !mod_arith.int<5 : i8>>"
OTHER_BASIS = "!rns.rns<!mod_arith.int<17 : i8>>"
INTEGERS, NIBBLES = "tensor<5xi8>", "tensor<5xi4>"
# The op, the types of its operand and result, and an input with its output.
CONVENTIONS = [
    ("mod_arith.encapsulate %x : {} -> {}", INTEGERS, modular(7), [-128, -1, 0, 7, 127], [5, 6, 0, 0, 1]),
    ("mod_arith.lift standard %x : {} -> {}", modular(7), INTEGERS, [-128, -1, 0, 7, 127], [5, 6, 0, 0, 1]),
    ("mod_arith.lift centered %x : {} -> {}", modular(7), INTEGERS, [0, 1, 3, 4, 6], [0, 1, 3, -3, -1]),
    ("mod_arith.lift centered %x : {} -> {}", modular(8), INTEGERS, [0, 1, 3, 4, 7], [0, 1, 3, -4, -1]),
    ("mod_arith.mod_switch %x : {} to {}", modular(7), modular(100), [0, 2, 3, 4, 6], [0, 2, 96, 97, 99]),
    ("mod_arith.mod_switch %x : {} to {}", "!mod_arith.int<14 : i8>", BASIS, 13, [1, 3]),
    ("mod_arith.mod_switch %x : {} to {}", BASIS, "!mod_arith.int<15 : i8>", [1, 3], 13),
    ("rns.convert_basis %x <targetBasis = {1}> : {0} -> {1}", BASIS, OTHER_BASIS, [1, 2], [7]),
    ("rns.convert_basis %x <targetBasis = {1}> : {0} -> {1}", BASIS, OTHER_BASIS, [2, 3], [10]),
    ("polynomial.from_tensor %x : {} -> {}", NIBBLES, CMOD, [-8, -7, -6, -5, 7], [2, 3, 4, 5, 7]),
    ("polynomial.to_tensor %x : {} -> {}", CMOD, INTEGERS, [0, 4, 5, 6, 9], [0, 4, -5, -4, -1]),
]


@pytest.mark.parametrize("pipeline", ["", LOWER])
@pytest.mark.parametrize(("op", "source", "target", "given", "expected"), CONVENTIONS)
def test_which_integer_a_residue_stands_for(op, source, target, given, expected, pipeline):
    text = f"func.func @f(%x: {source}) -> {target} {{\n%y = {op.format(source, target)}\nreturn %y : {target}\n}}"
    assert run(text, given, pipeline=pipeline) == [expected]

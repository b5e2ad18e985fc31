"""Samples have their distribution, and are the same after lowering."""

import math
from collections import Counter

import numpy as np
import pytest

import pyopt

from support import module_of
from support.running import assert_same_meaning, run

pytestmark = pytest.mark.filterwarnings("ignore:.*not secure")
SEEDED, SECURE = "{insecure_seeded}", ""
LIMBS = "!rns.rns<!mod_arith.int<17 : i64>, !mod_arith.int<1152921504606830593 : i64>>"
WHOLE = "discrete_uniform_distribution %prng"


def uniform(low, high):
    return f"{WHOLE} {{range = [{low} : i256, {high} : i256]}}"


def gaussian(mean, deviation):
    return f"discrete_gaussian_distribution %prng <mean = {mean}, stddev = {deviation}>"


def ring(coefficient, form="coeff", degree=8):
    fields = f"coefficientType = {coefficient}, polynomialModulus = <1 + x**{degree}>"
    return f"!polynomial.polynomial<ring = <{fields}>, form = {form}>"


def program(distribution, types, generator=SEEDED):
    source = f"!random.distribution<distribution_type = {distribution.split('_')[1]}>"
    samples = "\n".join(f"%{at} = random.sample %from : ({source}) -> {type}" for at, type in enumerate(types))
    return f"""
        func.func @f() -> ({", ".join(types)}) {{
          %seed = arith.constant 0 : index
          %prng = random.init_prng %seed <num_bits = 32> {generator} : (index) -> !random.prng
          %from = random.{distribution} : (!random.prng) -> {source}
          {samples}
          return {", ".join(f"%{at}" for at in range(len(types)))} : {", ".join(types)}
        }}"""


INTEGRAL = [
    *["i1", "index", "tensor<2x3xi16>", "tensor<0xi8>", "i128", "!mod_arith.int<5 : i8>", LIMBS, ring("i8")],
    *[ring("i8, coefficientModulus = 251"), ring(LIMBS, "eval"), f"tensor<2x{ring(LIMBS)}>", "tensor<40xi64>"],
]


@pytest.mark.parametrize(
    ("distribution", "generator", "more"),
    [
        (WHOLE, SECURE, []),
        (uniform(-1, 2), SEEDED, ["f32", ring("f16")]),
        (uniform(-(3**70), 5**40), SEEDED, []),
        (gaussian(-120, 3.2), SECURE, ["f64"]),
        (gaussian(7, 0), SEEDED, []),
    ],
)
def test_lowering_keeps_every_sample(distribution, generator, more):
    lowered = assert_same_meaning(program(distribution, [*INTEGRAL, *more], generator), "lower-random")
    assert not [op.name for op in lowered.walk() if any(word in op.name for word in ("div", "rem", "scf.if"))]


def test_the_seeded_generator_is_splitmix64():
    assert run(program(WHOLE, ["i64", "i64"])) == [0xE220A8397B1DCDAF - 2**64, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize(
    ("distribution", "weights"),
    [
        (uniform(-1, 2), dict.fromkeys((-1, 0, 1), 1)),
        (gaussian(10, 3.2), {x: math.exp(-((x - 10) ** 2) / (2 * 3.2**2)) for x in range(-20, 41)}),
    ],
)
def test_frequencies(distribution, weights):
    total = 50_000
    counts = Counter(run(program(distribution, [f"tensor<{total}xi32>"]), pipeline="lower-random")[0])
    assert counts.keys() <= weights.keys()
    for x, weight in weights.items():
        expected = total * weight / sum(weights.values())
        assert abs(counts[x] - expected) < 4 * math.sqrt(expected) + 1


def test_a_small_sample_is_one_integer_in_every_limb():
    (rows,) = run(program(uniform(-1, 2), [ring(LIMBS, degree=64)]))
    assert {tuple(row) for row in rows} == {(16, 1152921504606830592), (0, 0), (1, 1)}


@pytest.mark.parametrize("distribution", [WHOLE, uniform(0, 35)])
def test_a_sample_of_the_whole_ring_has_independent_limbs(distribution):
    limbs = "!rns.rns<!mod_arith.int<5 : i8>, !mod_arith.int<7 : i8>>"
    (rows,) = run(program(distribution, [ring(limbs, degree=512)]))
    assert {tuple(row) for row in rows} == {(x, y) for x in range(5) for y in range(7)}


@pytest.mark.parametrize("pipeline", ["", "lower-to-llvm"])
def test_the_default_generator_never_repeats(pipeline):
    module = module_of(program(WHOLE, ["i64"], SECURE), pipeline)
    assert run(module) != run(module)


def test_native_code():
    pytest.importorskip("llvmlite")
    seeded = program(gaussian(0, 5), [ring(LIMBS)])
    assert pyopt.compile(module_of(seeded)).f().tolist() == run(seeded)[0]
    secure = pyopt.compile(module_of(program(WHOLE, ["tensor<100xi64>"], SECURE)))
    assert np.unique([secure.f(), secure.f()]).size == 200

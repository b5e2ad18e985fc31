"""Polynomial arithmetic in random and in extreme rings, against the plainest exact arithmetic."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import module_of, needs_llvm, seeded
from support.native import Native
from support.rings import NTT_MODULI, negacyclic, random_program, ring_of, rings
from support.running import run

LOWER = "polynomial-to-standard"
ROUTES = [
    LOWER,
    *(f"{LOWER}{{vector-width={lanes}}}" for lanes in (1, 2, 4)),
    "convert-polynomial-mul-to-ntt,attach-ntt-roots,polynomial-to-mod-arith,mod-arith-to-arith",
    f"canonicalize,cse,{LOWER}",
]
PRODUCT = "func.func @f(%a: !p, %b: !p) -> !p {\n%c = polynomial.mul %a, %b : !p\nreturn %c : !p\n}"
seeds = st.integers(0, 2**32).map(Random)


@seeded(100)
@given(rings(), seeds)
def test_the_interpreter_is_exact(ring, random):
    program = random_program(ring, random)
    assert list(map(ring.loaded, run(program.text, *program.inputs))) == program.expected


@seeded(50)
@given(rings(), seeds, st.sampled_from(ROUTES))
def test_the_lowering_is_exact(ring, random, route):
    program = random_program(ring, random)
    assert list(map(ring.loaded, run(program.text, *program.inputs, pipeline=route))) == program.expected


@needs_llvm
@seeded(10)
@given(rings(widest=64), seeds)
def test_native_code_is_exact(ring, random):
    program = random_program(ring, random)
    results = Native(str(module_of(program.text, LOWER)))(*program.inputs)
    assert [ring.loaded(each.tolist()) for each in results] == program.expected


def assert_product_is_right(ring, multiply):
    largest = [[modulus - 1] * ring.degree for modulus in ring.moduli]
    for a, b in ((largest, largest), (ring.sample(Random(1)), ring.sample(Random(2)))):
        expected = list(map(ring.product, a, b, ring.moduli))
        assert ring.loaded(multiply(ring.stored(a), ring.stored(b))[0]) == expected


@pytest.mark.parametrize("modulus", NTT_MODULI)
def test_no_lane_overflows_at_the_edge_of_its_headroom(modulus):
    ring = ring_of("cmod", [modulus], negacyclic(256))
    module = module_of(ring.aliases + PRODUCT, f"{LOWER}{{vector-width=4}}")
    assert "@ntt_product" in str(module)
    assert_product_is_right(ring, lambda a, b: run(module, a, b))


@needs_llvm
@pytest.mark.parametrize(("modulus", "degree"), [(33538049, 1024), (2**25, 100), (2**32 - 5, 64), (7681, 256)])
def test_cmod_products_as_native_code(modulus, degree):
    """LLVM lays out a buffer of i25 and a vector of it differently."""
    ring = ring_of("cmod", [modulus], negacyclic(degree))
    native = Native(str(module_of(ring.aliases + PRODUCT, LOWER)))
    assert_product_is_right(ring, lambda a, b: [each.tolist() for each in native(a, b)])


@pytest.mark.parametrize(("modulus", "degree"), [(7681, 2), (7681, 256), (786433, 128), (NTT_MODULI[11], 64)])
@pytest.mark.parametrize("route", ["", LOWER, f"{LOWER}{{vector-width=2}}"])
def test_a_transform_lists_the_values_at_the_odd_powers_of_its_root(modulus, degree, route):
    ring = ring_of("mod_arith", [modulus], negacyclic(degree))
    root = next(r for g in range(2, 99) if pow(r := pow(g, modulus // (2 * degree), modulus), degree, modulus) != 1)
    forward, backward = (
        f"<root = <value = #mod_arith.value<{each} : !c>, degree = {2 * degree}>>"
        for each in (root, pow(root, -1, modulus))
    )
    text = f"""{ring.aliases}
        func.func @f(%p: !p, %e: !e) -> (!e, !p) {{
          %values = polynomial.ntt %p {forward} : !p
          %coefficients = polynomial.intt %e {backward} : !e
          return %values, %coefficients : !e, !p
        }}"""
    (row,) = ring.sample(Random(degree))
    points = [pow(root, 2 * at + 1, modulus) for at in range(degree)]
    values = [sum(each * pow(point, at, modulus) for at, each in enumerate(row)) % modulus for point in points]
    assert run(text, row, values, pipeline=route) == [values, row]


@seeded(15)
@given(rings())
def test_no_product_divides(ring):
    names = {op.name for op in module_of(ring.aliases + PRODUCT, LOWER).walk()}
    assert "vector.load" in names
    assert not [name for name in names if "div" in name or "arith.rem" in name]

"""Polynomial arithmetic in random and in extreme rings, against the plainest exact arithmetic."""

from functools import cache, partial
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyopt
from pyopt.dialects.polynomial import IntPolynomial
from pyopt.dialects.polynomial.exact import Quotient
from pyopt.passes.polynomial.graph import products

from support import module_of, needs_llvm, seeded
from support.native import Native
from support.rings import NTT_MODULI, PARTIAL_MODULI, negacyclic, random_program, ring_of, rings
from support.running import run

LOWER = "polynomial-to-standard"
ROUTES = [
    LOWER,
    *(f"{LOWER}{{vector-width={lanes}}}" for lanes in (1, 2, 4)),
    *(f"{LOWER}{{cpu={cpu}}}" for cpu in ("sse2", "avx512")),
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


def test_the_lowering_is_exact_on_every_route(monkeypatch):
    """Small rings would all be cheapest by Karatsuba's method, so the route is drawn too."""
    reached = set()

    @seeded(60)
    @given(rings(), seeds, st.sampled_from(ROUTES))
    def check(ring, random, pipeline):
        @cache
        def any_route(target, modulus, count, wraps):
            route = random.choice([*products._routes(target, modulus, count, wraps)])
            layout = target.transformation(route.moduli[0], route.size).layout if route.has_transform else None
            if layout is None:
                reached.add("karatsuba" if route.size > 4 * target.lanes(16) else "schoolbook")
            elif route.moduli != (modulus,):
                reached.add(f"primes in {layout.math.name}")
            else:
                reached.add("padded" if not wraps else "incomplete" if layout.block > 1 else "full")
            return route

        monkeypatch.setattr(products, "best_route", any_route)
        program = random_program(ring, random)
        assert list(map(ring.loaded, run(program.text, *program.inputs, pipeline=pipeline))) == program.expected

    check()
    primes = {f"primes in {lanes}" for lanes in ("i32", "f64", "i64")}
    assert reached == {"schoolbook", "karatsuba", "full", "incomplete", "padded", *primes}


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


@pytest.mark.parametrize("modulus", PARTIAL_MODULI)
def test_a_transform_that_ends_early_multiplies_blocks(modulus):
    ring = ring_of("mod_arith", [modulus], negacyclic(256 if modulus == 3329 else 32))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(products, "best_route", lambda *arguments: next(products._routes(*arguments)))
        module = module_of(ring.aliases + PRODUCT, LOWER)
    assert f"_n{ring.degree}(" in str(module).partition("@ntt_product")[2][:20]
    assert_product_is_right(ring, lambda a, b: run(module, a, b))


@pytest.mark.parametrize(
    ("modulus", "ideal", "kernel"),
    [
        (3329, negacyclic(256), "@ntt_product_i16_n256"),
        (2**62, negacyclic(2048), "@ntt_product_f64_n2048"),
        (2**61 - 1, negacyclic(512), "@ntt_product_f64_n512"),
        (2048, [-1, *[0] * 508, 1], "@product_w16_n512"),
        (4591, [-1, -1, *[0] * 759, 1], "@product_i16_n768"),
        (8192, [1] * 701, "@product_w16_n768"),
        (2**100 + 277, negacyclic(64), "@ntt_product_f64_n64"),
    ],
)
def test_the_rings_of_real_schemes_as_native_code(modulus, ideal, kernel):
    ring = ring_of("mod_arith", [modulus], ideal)
    module = module_of(ring.aliases + PRODUCT, LOWER)
    assert kernel in str(module)
    multiply = partial(run, module) if ring.width > 64 else pyopt.compile(module).f
    limb = Quotient(modulus, IntPolynomial.of(ideal))
    for a, b in ([[modulus - 1] * ring.degree] * 2, [ring.sample(Random(seed))[0] for seed in (1, 2)]):
        assert np.ravel(multiply(a, b)).tolist() == limb.mul(a, b)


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

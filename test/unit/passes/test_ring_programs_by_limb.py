"""Whole ring programs: what they compute, how many transforms they run, and how long their code is."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyopt
from pyopt.dialects.polynomial.roots import is_prime
from pyopt.passes.polynomial.code.library import Library
from pyopt.passes.polynomial.code.transforms import Transform

from support import ROOT, module_of, seeded
from support.limbs import coefficient, polynomial, random_limb_program
from support.running import assert_same_meaning, run

LOWER = "polynomial-to-standard"
PRIMES = [q for q in range(2**50 - 511, 2**50 - 2**19, -512) if is_prime(q)]
seeds = st.integers(0, 2**32).map(Random)


@seeded(25)
@given(seeds, st.sampled_from([LOWER, f"{LOWER}{{cpu=sse2}}", "polynomial-to-mod-arith"]))
def test_random_programs_keep_their_results(random, pipeline):
    text, inputs = random_limb_program(random)
    assert run(text, *inputs, pipeline=pipeline) == run(text, *inputs)


@seeded(3)
@given(seeds)
def test_random_programs_as_native_code(random):
    text, inputs = random_limb_program(random)
    assert [each.tolist() for each in pyopt.compile(module_of(text)).f(*inputs)] == run(text, *inputs)


def test_the_example_decrypts_the_product():
    main = pyopt.compile(pyopt.parse_file(ROOT / "examples" / "encrypted_product.mlir")).main
    assert main([1, -2, 3, 200], [10, 20, 0, 100]).tolist() == [10, -40, 0, 20000]


def function(body, results, limbs=1):
    """`body` lists ops as `name = op operands`. Each value is a `!p`, and so are the arguments a to d."""
    lines = [f"%{name} = polynomial.{op} %{x}, %{y} : !p" for name, _, op, x, y in map(str.split, body.split(";"))]
    types = ", ".join(["!p"] * len(results))
    return f"""!p = {polynomial(PRIMES[:limbs], 16)}
        func.func @f(%a: !p, %b: !p, %c: !p, %d: !p) -> ({types}) {{
          %k = polynomial.constant int<3 + x**5> : !p
          {" ".join(lines)}
          return {", ".join(f"%{each}" for each in results)} : {types}
        }}"""


@pytest.fixture
def transforms(monkeypatch):
    """Counts those of the plans that are made."""
    counts, call = Counter(), Library.call

    def counting(library, builder, plan, *rest):
        for kind in (step.kind for step in plan.steps if isinstance(step.kind, Transform)):
            counts.update(forward=kind.forward, inverse=kind.is_inverse)
        return call(library, builder, plan, *rest)

    monkeypatch.setattr(Library, "call", counting)
    return counts


@pytest.mark.parametrize(
    ("body", "results", "fewest"),
    [
        ("x = mul a a", "x", 2),
        ("x = mul a k", "x", 2),
        ("x = mul a b; y = mul c d; z = sub x y", "z", 5),
        # The products are added first, although the program adds c in between.
        ("x = mul a b; y = add x c; w = mul a a; z = add y w", "z", 3),
        ("x = add a b; y = add x c; z = mul y d", "z", 3),
        # A sum of factors is there in both forms.
        ("x = mul a b; y = add a b; w = mul y c; z = add x w", "yz", 4),
        # Three results from two products.
        ("x = mul a a; w = mul b b; y = add x w; z = sub x w; v = add y c", "vyz", 4),
    ],
)
def test_the_fewest_transforms_run(body, results, fewest, transforms):
    module_of(function(body, results), LOWER)
    assert transforms.total() == fewest
    assert_same_meaning(function(body, results), LOWER)


def extension(limbs):
    """Multiplies, takes the product to one more limb, and multiplies there."""
    p, w = (polynomial(PRIMES[:count], 16) for count in (limbs, limbs + 1))
    return f"""func.func @f(%a: {p}, %key: {w}) -> {w} {{
          %square = polynomial.mul %a, %a : {p}
          %wide = polynomial.mod_switch %square : {p} to {w}
          %product = polynomial.mul %wide, %key : {w}
          return %product : {w}
        }}"""


def test_a_change_of_basis_keeps_the_values_of_the_limbs_that_it_has(transforms):
    module_of(extension(3), LOWER)
    assert transforms == {"forward": 3 + 1 + 4, "inverse": 3 + 4}


def test_a_chain_on_many_polynomials_is_one_loop(transforms):
    t = f"tensor<?x{polynomial(PRIMES[:1], 4)}>"
    text = f"""func.func @f(%a: {t}) -> {t} {{
          %square = polynomial.mul %a, %a : {t}
          %cube = polynomial.mul %square, %a : {t}
          return %cube : {t}
        }}"""
    module_of(text, LOWER)
    assert transforms == {"forward": 1, "inverse": 1}
    assert_same_meaning(text, LOWER)


@pytest.mark.parametrize(("first", "second"), [((2, 8), (8, 8)), ((4, 4), (4, 4))])
def test_roots_that_differ_or_have_another_order_do_not_reach_products(first, second):
    c = "!mod_arith.int<17 : i32>"
    p, e = (
        f"!polynomial.polynomial<ring = <coefficientType = {c}, polynomialModulus = <1 + x**4>>, form = {form}>"
        for form in ("coeff", "eval")
    )
    x, y = (f"<root = <value = #mod_arith.value<{root} : {c}>, degree = {order}>>" for root, order in (first, second))
    text = f"""func.func @f(%a: {p}) -> ({e}, {p}) {{
          %square = polynomial.mul %a, %a : {p}
          %x = polynomial.ntt %a {x} : {p}
          %y = polynomial.ntt %square {y} : {p}
          %z = polynomial.mul %x, %y : {e}
          %cube = polynomial.mul %square, %a : {p}
          return %z, %cube : {e}, {p}
        }}"""
    assert_same_meaning(text, LOWER)


def pointwise(limbs):
    p, c = polynomial(PRIMES[:limbs], 16), coefficient(PRIMES[:limbs])
    return f"""func.func @f(%a: {p}, %s: {c}, %k: index) -> {p} {{
          %sum = polynomial.add %a, %a : {p}
          %scaled = polynomial.mul_scalar %sum, %s : {p}, {c}
          %shifted = polynomial.monic_monomial_mul %scaled, %k : ({p}, index) -> {p}
          return %shifted : {p}
        }}"""


@pytest.mark.parametrize("program", [lambda limbs: function("x = mul a b; y = mul x c", "y", limbs), pointwise])
def test_code_does_not_grow_with_the_limbs(program):
    few, many = (len(module_of(program(limbs), LOWER).walk()) for limbs in (6, 24))
    assert many <= few + 2  # a constant more or less


def test_the_code_of_a_change_of_basis_has_a_limit():
    few, many = (len(module_of(extension(limbs), LOWER).walk()) for limbs in (24, 48))
    assert many <= 1.05 * few


def test_an_element_is_found_behind_many_insertions():
    p = polynomial([17], 4)
    rounds = [
        f"""%x{at} = tensor.extract %t{at}[%i{at % 3 // 2}] : !t
            %y{at} = polynomial.mul %x{at}, %a : {p}
            %t{at + 1} = tensor.insert %y{at} into %t{at}[%i{at % 5 // 4}] : !t"""
        for at in range(12)
    ]
    text = f"""!t = tensor<2x{p}>
        func.func @f(%a: {p}, %t0: !t) -> (!t, !t) {{
          %i0 = arith.constant 0 : index
          %i1 = arith.constant 1 : index
          {" ".join(rounds)}
          return %t3, %t12 : !t, !t
        }}"""
    assert_same_meaning(text, LOWER)

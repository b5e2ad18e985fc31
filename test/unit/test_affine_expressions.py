"""Affine expressions keep their values through folding and simplification, and take the forms that MLIR's do."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.affine.expressions import OPERATORS
from pyopt.affine.simplify import simplify, simplify_map, value_range
from pyopt.ir import AffineBinary, AffineConstant, AffineMap, affine_dims, affine_symbols

from support import llvm, module_of, needs_llvm, seeded
from support.control_programs import affine_text

DIMS, SYMBOLS = affine_dims(3), affine_symbols(2)
(d0, d1, d2), (s0, s1) = DIMS, SYMBOLS
FACTORS = st.sampled_from([*SYMBOLS, *map(AffineConstant, (1, 2, 3, 4, 8))])
UNFOLDED = st.recursive(
    st.sampled_from([*DIMS, *SYMBOLS]) | st.integers(-9, 9).map(AffineConstant),
    lambda inner: (
        st.builds(AffineBinary, st.just("+"), inner, inner)
        | st.builds(AffineBinary, st.just("*"), inner, st.integers(-4, 4).map(AffineConstant))
        | st.builds(AffineBinary, st.sampled_from(["*", "floordiv", "ceildiv", "mod"]), inner, FACTORS)
    ),
    max_leaves=10,
)
POINTS = st.tuples(st.tuples(*[st.integers(-30, 30)] * 3), st.tuples(*[st.integers(1, 9)] * 2))


def folded(expr):
    return OPERATORS[expr.kind](folded(expr.left), folded(expr.right)) if isinstance(expr, AffineBinary) else expr


def holder(results):
    return "\n".join(f'"x.y"() {{m = affine_map<(d0, d1, d2)[s0, s1] -> ({each})>}} : () -> ()' for each in results)


def read(results):
    return [op.attrs["m"] for op in module_of(holder(results), allow_unregistered=True).walk()[1:]]


@seeded(300)
@given(UNFOLDED, POINTS)
def test_folding_and_simplifying_keep_the_value(expr, point):
    assert folded(expr).evaluate(*point) == simplify(folded(expr)).evaluate(*point) == expr.evaluate(*point)


@seeded(200)
@given(UNFOLDED, POINTS)
def test_a_range_holds_the_value(expr, point):
    low, high = value_range(expr, *[[(value - 2, value + 1) for value in values] for values in point])
    assert low is None or low <= expr.evaluate(*point)
    assert high is None or expr.evaluate(*point) <= high


@seeded(200)
@given(UNFOLDED, POINTS)
def test_printing_and_reading_keep_the_value(expr, point):
    (map,) = read([folded(expr)])
    assert map.results[0].evaluate(*point) == expr.evaluate(*point)


@seeded(200)
@given(st.lists(UNFOLDED.filter(lambda expr: expr.is_pure_affine), max_size=3))
def test_a_simplified_map_reads_back_as_itself(exprs):
    """Other maps may not: as in MLIR, `a + (b + c)` is printed without its brackets."""
    map = simplify_map(AffineMap.of(3, exprs, 2))
    assert read([", ".join(str(expr) for expr in map.results)]) == [map]


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (s0 + d1 * 2 + d0 - d1, "d0 + d1 + s0"),
        ((d0 * 4 + d1 * 8 + 2) // 8, "(d0 * 2 + d1 * 4 + 1) floordiv 4"),
        ((d0 * s0 + s0) // s0, "d0 + 1"),
        ((d0 - d0 % s1) % s1, "0"),
        (s1 + d1 * s0 + d0, "d0 + d1 * s0 + s1"),
        # Rounding each half of this sum on its own would change it.
        (((d0 * s0) // 2 + (d1 * s0) // 2) // s0, "((d0 * s0) floordiv 2 + (d1 * s0) floordiv 2) floordiv s0"),
        (d0 * 2**62 + d1 + d0 * 2**62, f"d0 * {2**62} + d1 + d0 * {2**62}"),
        (d1 + d0 // 0 + d1, "d1 + d0 floordiv 0 + d1"),
    ],
    ids=str,
)
def test_simplified_forms(expr, expected):
    assert str(simplify(expr)) == expected


@needs_llvm
@pytest.mark.parametrize("flags", [[], ["--affine-simplify-structures"]], ids=["folded", "simplified"])
def test_forms_are_those_of_mlir_opt_where_it_is_right(flags):
    random = Random(1)
    texts = [affine_text(random, ["d0", "d1", "d2"], ["s0", "s1"], random.randint(1, 4), at % 2) for at in range(1000)]
    source = f"func.func @f() {{\n{holder(texts)}\nreturn\n}}"
    output = llvm("mlir-opt", "--allow-unregistered-dialect", "--mlir-print-local-scope", *flags, stdin=source)
    points = [[random.randint(1, 30) for _ in range(5)] for _ in range(20)]
    for map, theirs in zip(read(texts), re.findall(r"\] -> \((.*)\)>}", output), strict=True):
        if str((simplify_map(map) if flags else map).results[0]) != theirs:
            # mlir-opt takes `(e - e mod s) floordiv s` for 0.
            assert any(map.evaluate(point) != read([theirs])[0].evaluate(point) for point in points), map.text

"""arith-expand, memref-expand and convert-math-to-libm keep every result."""

import math
from itertools import product

import numpy as np
import pytest

from pyopt.dialects.math.libm import LIBM
from pyopt.ir import FloatType, IRError, f32

from support import module_of, needs_llvm
from support.running import assert_same_meaning, run
from support.scalars import assert_runs_as_interpreted, assert_same_results, assert_upstream_text, edges, function

ON_INTEGERS = ["ceildivsi", "ceildivui", "floordivsi", "maxsi", "minsi", "maxui", "minui"]
EVERYTHING = "arith-expand{include-bf16 include-f4e2m1 include-f8e8m0}"


def binary(name, type, flags="", symbol="f"):
    return function(f"arith.{name} %a, %b {flags} : {type}", [type, type], type, symbol)


def cast(name, source, target, mode=""):
    return function(f"arith.{name} %a {mode} : {source} to {target}", [source], target, f"{name}_{source}_{target}")


@pytest.mark.parametrize("type", ["i1", "i4", "index"])
@pytest.mark.parametrize("name", ON_INTEGERS)
def test_integer_ops(name, type):
    assert name not in assert_same_results(binary(name, type), "arith-expand")


@pytest.mark.parametrize("name", ["maximumf", "minimumf"])
def test_an_extremum_tells_the_zeros_apart(name):
    assert name not in assert_same_results(binary(name, "f32"), "arith-expand")
    for bound in ("0.0", "-0.0", "1.0"):
        op = f"arith.constant {bound} : f32\n%s = arith.{name} %a, %r : f32"
        assert_same_results(function(op, ["f32"], "f32").replace("return %r", "return %s"), "arith-expand")


@pytest.mark.parametrize("name", ["maxnumf", "minnumf"])
def test_an_extremum_passes_over_nan(name):
    assert_same_results(binary(name, "f32"), "arith-expand", same=lambda a, b: a == b or (a != a and b != b))


def around_each_tie(type):
    """The f32s at, just under and just over some numbers of the type, and the midpoints between them."""
    patterns = (
        range(1 << type.width) if type.width <= 8 else [*range(4), *range(0x3F80, 0x3F84), *range(0x7F7C, 0x7F80)]
    )
    numbers = np.array(sorted(filter(math.isfinite, map(type.encoding.decode, patterns))))
    points = np.concatenate([numbers, (numbers[1:] + numbers[:-1]) / 2]).astype(np.float32)
    near = [*points, *np.nextafter(points, np.float32("inf")), *np.nextafter(points, np.float32("-inf")), *edges(f32)]
    return [(float(number),) for number in near]


@pytest.mark.parametrize("narrow", ["bf16", "f4E2M1FN", "f8E8M0FNU"])
def test_narrow_floats(narrow):
    def check(name, source, target, rows=None, mode=""):
        text = function(f"arith.{name} %a {mode} : {source} to {target}", [source], target)
        lines = assert_same_results(text, EVERYTHING, rows).splitlines()
        assert not [line for line in lines if name in line and narrow in line]

    rows = around_each_tie(FloatType(narrow))
    check("extf", narrow, "f32")
    check("truncf", "f32", narrow, rows)
    if narrow != "bf16":
        check("extf", narrow, "f64")
        check("extf", narrow, "f16")
        check("truncf", "f16", narrow)
    if narrow == "f8E8M0FNU":
        check("truncf", "f32", narrow, rows, "toward_zero")


@pytest.mark.parametrize("pipeline", ["arith-expand", EVERYTHING])
@pytest.mark.parametrize(
    ("wide", "scale"), [("f32", "f8E8M0FNU"), ("f16", "f8E8M0FNU"), ("f32", "f32"), ("bf16", "f16")]
)
def test_scaling(wide, scale, pipeline):
    scales = [2.0**-127, 2.0**-20, 0.5, 1.0, 2.0**17, math.nan] if "E8" in scale else [0.0, 0.75, 1.0, 7.0, math.inf]
    for name, source, target in (("extf", "f8E5M2", wide), ("truncf", wide, "f8E5M2")):
        text = function(f"arith.scaling_{name} %a, %b : {source}, {scale} to {target}", [source, scale], target)
        rows = [*product([0.0, -1.5, 2.0**-14, 40960.0, math.inf], scales)]
        assert "scaling" not in assert_same_results(text, pipeline, rows)


@pytest.mark.parametrize(
    ("text", "pipeline", "why"),
    [
        (binary("ceildivsi", "tensor<?xi8>"), "arith-expand", "convert-elementwise-to-linalg"),
        (cast("truncf", "f32", "bf16", "upward"), EVERYTHING, "rounding mode upward"),
        (cast("truncf", "f64", "f4E2M1FN"), EVERYTHING, "rounded twice"),
        (function("math.ctpop %a : i8", ["i8"], "i8"), "convert-math-to-libm", "convert-math-to-llvm"),
        (function("math.sin %a : f80", ["f80"], "f80"), "convert-math-to-libm", "no function on 'f80'"),
        (
            function("math.sin %a : vector<[2]xf32>", ["vector<[2]xf32>"], "vector<[2]xf32>"),
            "convert-math-to-libm",
            "on 'vec",
        ),
        (function("math.sin %a : f64", ["f64"], "f64", "sin"), "convert-math-to-libm", "something else of that name"),
    ],
)
def test_refusals(text, pipeline, why):
    with pytest.raises(IRError, match=why):
        module_of(text, pipeline)


def reshape(shape, element="index"):
    sizes = f"memref<{shape.count('x') + 1}x{element}>"
    types = ["memref<24xf32>", sizes]
    return function(
        f"memref.reshape %a(%b) : ({', '.join(types)}) -> memref<{shape}xf32>", types, f"memref<{shape}xf32>"
    )


SHAPES = ["2x3x4", "?x3x4", "2x?x4", "2x3x?", "?x?x?"]


@pytest.mark.parametrize("shape", SHAPES)
def test_reshapes(shape):
    data = np.arange(24, dtype=np.float32)
    assert "memref.reshape" not in str(module_of(reshape(shape, "i32"), "memref-expand"))
    assert run(reshape(shape, "i32"), data, [2, 3, 4], pipeline="memref-expand") == [data.reshape(2, 3, 4).tolist()]


def math_function(kind, type, name="f"):
    count = len(kind.spec.operands)
    return function(f"{kind.name} {', '.join(['%a', '%b', '%c'][:count])} : {type}", [type] * count, type, name)


@pytest.mark.parametrize("kind", LIBM, ids=lambda kind: kind.name)
def test_calls_to_the_math_library(kind):
    for type in ("f32", "f64"):
        assert "math." not in assert_same_results(math_function(kind, type), "convert-math-to-libm")


def test_vectors_of_narrow_floats_call_the_math_library():
    assert_same_meaning(
        function("math.atan2 %a, %b : vector<2x2xf16>", ["vector<2x2xf16>"] * 2, "vector<2x2xf16>"),
        "convert-math-to-libm",
    )


@needs_llvm
def test_the_text_is_that_of_mlir_opt():
    text = "".join(binary(name, "vector<2xi8>", symbol=name) for name in ON_INTEGERS)
    text += "".join(
        binary(name, "f32", "fastmath<nsz>", name) for name in ("maximumf", "minimumf", "maxnumf", "minnumf")
    )
    text += cast("extf", "bf16", "f32") + cast("truncf", "f32", "bf16") + cast("extf", "f4E2M1FN", "f16")
    assert_upstream_text(text, "arith-expand=include-bf16 include-f4e2m1")
    assert_upstream_text("".join(f"module {{ {reshape(shape, 'i16')} }}" for shape in SHAPES), "memref-expand")
    types = ["f32", "f64", "bf16", "vector<2x1xf16>", "vector<f32>"]
    text = "".join(math_function(kind, type, f"f{at}") for at, (kind, type) in enumerate(product(LIBM, types)))
    assert_upstream_text(text, "convert-math-to-libm")


@needs_llvm
def test_they_run_as_they_are_interpreted():
    text = "".join(binary(name, "i64", symbol=name) for name in ON_INTEGERS[:3])
    text += "".join(math_function(kind, "f32", f"f_{name}") for kind, name in LIBM.items() if name != "rsqrt")

    def rows_of(types):
        return [*product(*map(edges, types))][:: 1 + 36 * (len(types) == 3)]

    assert_runs_as_interpreted(text, "arith-expand,convert-math-to-libm", rows_of)

"""math, index, complex and ub lower to llvm with mlir-opt's text, and compute there what they did before."""

from cmath import isclose
from itertools import product

import pytest

from pyopt.dialects import index, math
from pyopt.ir import IRError, registry

from support import module_of, needs_llvm
from support.running import assert_same_meaning
from support.scalars import assert_runs_as_interpreted, assert_same_results, assert_upstream_text, edges, function

MATH = registry.find_dialect("math").ops
INDEX = {name: kind for name, kind in registry.find_dialect("index").ops.items() if issubclass(kind, index.BinaryOp)}
# Those that mlir-opt leaves, or lowers to what LLVM cannot compile.
BEYOND_UPSTREAM = {"math.clampf", "math.ipowi", "math.isinf", "math.isnormal"}
APPROXIMATED = {"math.expm1", "math.log1p"}


def math_function(name, floats="f32", integers="i32", flags="", symbol=""):
    kind, symbol = MATH[name], symbol or f"f_{name[5:]}"
    if name == "math.fpowi":
        return function(f"{name} %a, %b {flags} : {floats}, {integers}", [floats, integers], floats, symbol)
    if name == "math.clampf":
        return function(f"{name} %a to [%b, %c] : {floats}", [floats] * 3, floats, symbol)
    if name == "math.sincos":
        return function(f"{name} %a {flags} : {floats}", [floats], floats, symbol).replace("%r =", "%s, %r =")
    type = integers if issubclass(kind, math.IntegerUnaryOp | math.IPowI) else floats
    is_test, count = issubclass(kind, math.ClassificationOp), len(kind.spec.operands)
    op = f"{name} {', '.join(['%a', '%b', '%c'][:count])} {flags * (type == floats and not is_test)} : {type}"
    return function(op, [type] * count, type.replace("f32", "i1") if is_test else type, symbol)


def index_functions(names):
    text = "".join(function(f"{name} %a, %b {{tag}}", ["index"] * 2, "index", f"f_{name[6:]}") for name in names)
    text += function("index.cmp ult(%a, %b)", ["index"] * 2, "i1", "cmp") + function(
        "index.sizeof", [], "index", "bits"
    )
    text += function("index.constant 4294967299", [], "index", "k") + function(
        "index.bool.constant true", [], "i1", "t"
    )
    for name, type in product(["casts", "castu"], ["i8", "i32", "i64"]):
        text += function(f"index.{name} %a : {type} to index", [type], "index", f"{name}_from_{type}")
        text += function(f"index.{name} %a : index to {type}", ["index"], type, f"{name}_to_{type}")
    return text


def complex_functions(flags=""):
    type = "complex<f32>"
    text = function(f"complex.constant [1.0 : f32, 2.0 : f32] : {type}", [], type, "constant")
    text += function(f"complex.create %a, %b : {type}", ["f32"] * 2, type, "create")
    text += "".join(function(f"complex.{name} %a : {type}", [type], "f32", name) for name in ("re", "im"))
    for name in ("add", "sub", "mul", "div"):
        text += function(f"complex.{name} %a, %b {flags} : {type}", [type] * 2, type, f"complex_{name}")
    return text


def some_rows(types, most=40):
    rows = [*product(*map(edges, types))]
    return rows[:: (len(rows) // most | 1) + 6 * (len(rows) > 1000)]


@pytest.mark.parametrize("shape", ["{}", "vector<{}>", "vector<[4]x{}>", "vector<2x1x3x{}>"])
@needs_llvm
def test_math_has_the_text_of_mlir_opt(shape):
    names = MATH.keys() - BEYOND_UPSTREAM - ({"math.fpowi"} if "vector" in shape else set())
    if "2x1" in shape:
        names -= {"math.absi", "math.ctlz", "math.cttz", "math.isnan", "math.isfinite", "math.sincos"}
    text = "".join(
        math_function(name, shape.format("f32"), shape.format("i32"), "fastmath<nsz> {tag}") for name in names
    )
    assert_upstream_text(text, "convert-math-to-llvm")


def test_exact_small_values_can_be_left_to_the_library():
    text = math_function("math.log1p") + math_function("math.expm1")
    assert str(module_of(text, "convert-math-to-llvm{approximate-log1p=0 approximate-expm1=0}")) == str(module_of(text))


def test_vectors_of_any_rank_are_lowered():
    text = "".join(math_function(name, "vector<2x2xf32>", "vector<2x2xi8>") for name in MATH)
    assert "math." not in str(module_of(text, "convert-math-to-llvm,convert-math-to-libm"))


@pytest.mark.parametrize("options", ["", "=index-bitwidth=32"])
@needs_llvm
def test_index_and_ub_have_the_text_of_mlir_opt(options):
    assert_upstream_text(
        index_functions(INDEX.keys() - {"index.ceildivs", "index.floordivs"}), f"convert-index-to-llvm{options}"
    )
    types = ["index", "vector<2x3xf32>", "tensor<2xf32>", "memref<2xf32>", "complex<f32>"]
    text = "".join(function(f"ub.poison : {type}", [], type, f"f{at}") for at, type in enumerate(types))
    assert_upstream_text(text + "func.func @never() { ub.unreachable }", f"convert-ub-to-llvm{options}")


@pytest.mark.parametrize("options", ["", "=complex-range=improved"])
@needs_llvm
def test_complex_has_the_text_of_mlir_opt(options):
    assert_upstream_text(complex_functions("fastmath<nnan>"), f"convert-complex-to-llvm{options}")


def test_a_complex_function_names_the_pass_that_it_needs():
    with pytest.raises(IRError, match="convert-complex-to-standard"):
        module_of(
            function("complex.exp %a : complex<f32>", ["complex<f32>"], "complex<f32>"), "convert-complex-to-llvm"
        )


def test_convert_to_llvm_has_all_four():
    text = (
        math_function("math.exp") + index_functions(INDEX) + complex_functions() + function("ub.poison : i8", [], "i8")
    )
    assert {op.dialect for op in module_of(text, "convert-to-llvm").walk()} == {"builtin", "llvm"}


@needs_llvm
def test_math_runs_as_it_is_interpreted():
    text = "".join(map(math_function, MATH)) + math_function("math.fpowi", "f32", "i64", symbol="wide_exponent")
    assert_runs_as_interpreted(text, "convert-math-to-llvm", some_rows)


@needs_llvm
def test_index_runs_as_it_is_interpreted():
    assert_runs_as_interpreted(index_functions(INDEX), "convert-index-to-llvm", some_rows)
    text = index_functions(["index.ceildivs", "index.floordivs"])
    assert_runs_as_interpreted(text, "convert-index-to-llvm", lambda types: some_rows(types, 200))


@needs_llvm
def test_complex_runs_as_it_is_interpreted():
    text = complex_functions() + function("complex.abs %a : complex<f32>", ["complex<f32>"], "f32", "f_abs")
    text += function("complex.bitcast %a : complex<f32> to i64", ["complex<f32>"], "i64", "to_bits")
    text += function("complex.bitcast %a : f64 to complex<f32>", ["f64"], "complex<f32>", "from_bits")
    assert_runs_as_interpreted(text, "convert-complex-to-llvm{complex-range=improved}", some_rows)


@pytest.mark.parametrize("name", MATH)
def test_math_means_the_same(name):
    def is_close(old, new):
        return repr(old) == repr(new) or isclose(old, new, rel_tol=1e-6, abs_tol=1e-6 * (name in APPROXIMATED))

    text = math_function(name, integers="i4", symbol="f")
    assert_same_results(text, "convert-math-to-llvm", same=is_close)


@pytest.mark.parametrize("name", INDEX)
def test_index_means_the_same(name):
    assert_same_results(function(f"{name} %a, %b", ["index"] * 2, "index"), "convert-index-to-llvm")


def test_complex_means_the_same():
    assert_same_meaning(complex_functions(), "convert-complex-to-llvm{complex-range=improved}")


@pytest.mark.parametrize("name", sorted(APPROXIMATED))
def test_lower_to_llvm_keeps_a_small_argument(name):
    assert_same_results(math_function(name, symbol="f"), "lower-to-llvm")

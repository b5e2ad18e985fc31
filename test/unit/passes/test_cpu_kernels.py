"""What `optimize-for-cpu` promises beside its results: accuracy, shared kernels, other CPUs, and safe calls."""

import math
import platform
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pyopt
from pyopt.execute.native.compiler import binding

from support import ROOT, command, module_of, python_calls
from support.structured_ops import shaped

MODELS = ROOT / "test/Inputs/models"
NUMBERS = np.random.default_rng(0)


def tensor(shape):
    return shaped(shape, "f32")


def weights(array):
    return f'arith.constant dense<"0x{array.tobytes().hex()}"> : {tensor(array.shape)}'


def random(*shape):
    return NUMBERS.standard_normal(shape, np.float32)


def kernels(module):
    return [op.sym_name for op in module.child_ops if op.name == "func.func" and op.visibility == "private"]


def arrays(name):
    return np.load(MODELS / f"{name}.input.npy"), np.load(MODELS / f"{name}.expected.npy")


@pytest.mark.parametrize(("name", "threads"), [("mlp", 1), ("resnet", 2), ("bert", 3), ("gpt2", 1)])
def test_networks_give_pytorchs_results_and_leave_no_op_without_a_kernel(name, threads):
    given, expected = arrays(name)
    remarks = []
    with pyopt.handling_diagnostics(remarks.append):
        program = pyopt.compile(pyopt.parse_file(MODELS / f"{name}.mlir"), optimize=True, threads=threads)
    np.testing.assert_allclose(program.forward(given), expected, atol=1e-5)
    assert not remarks


@pytest.mark.parametrize(("name", "exact"), [("exp", math.exp), ("erf", math.erf), ("tanh", math.tanh)])
def test_approximations_have_their_stated_accuracy(name, exact):
    text = f"""func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {{
      %y = math.{name} %x : tensor<?xf32>
      return %y : tensor<?xf32> }}"""
    function = pyopt.compile(module_of(text), optimize=True).f
    small = np.geomspace(1e-37, 1, 20_000)
    x = np.float32([*np.linspace(-86.7, 88.72, 100_000), *np.linspace(-10, 10, 200_000), *small, *-small])
    assert np.abs(function(x) / np.array([*map(exact, x.tolist())]) - 1).max() < 4e-7
    special = np.float32([np.inf, -np.inf, np.nan, 0.0, -0.0, 3e38, -3e38, 89, -110] * 16)
    ends = [math.inf, 0.0] if name == "exp" else [1.0, -1.0]
    assert [*map(repr, function(special).tolist())] == [
        *map(repr, [*ends, math.nan, exact(0.0), exact(-0.0), *ends * 2])
    ] * 16


def convolution(data, filters):
    result = tensor([data.shape[0], data.shape[1] - 2, data.shape[2] - 2, filters.shape[-1]])
    return f"""func.func @f(%x: {tensor(data.shape)}) -> {result} {{
      %w = {weights(filters)}
      %zero = arith.constant dense<0.0> : {result}
      %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : {tensor(data.shape)}, {tensor(filters.shape)}) outs(%zero : {result}) -> {result}
      return %y : {result} }}"""


@pytest.mark.parametrize(("height", "width"), [(18, 18), (15, 21), (5, 40)])
def test_winograds_convolution_is_close(height, width):
    data, filters = random(2, height, width, 64), random(3, 3, 64, 48)
    text = convolution(data, filters)
    quick, plain = (module_of(text, f"optimize-for-cpu{{cpu=avx2 winograd={each}}}") for each in ("true", "false"))
    assert len(kernels(plain)) == 1 < len(kernels(quick))
    (expected,) = pyopt.run(module_of(text), data)
    assert np.abs(pyopt.compile(quick).f(data) - expected).max() < 5e-6 * np.abs(expected).max()


def test_weights_that_are_not_finite_are_used_as_they_are():
    data, filters = random(2, 18, 18, 64), random(3, 3, 64, 48)
    filters[0, 0, 0, 0] = np.inf
    found = pyopt.compile(module_of(convolution(data, filters)), optimize=True).f(data)
    assert np.array_equal(found[..., 0], data[:, :-2, :-2, 0] * np.inf)


def attention(heads, length):
    data, scores = tensor([heads, length, 16]), tensor([heads, length, length])
    maps = "[affine_map<(h, i, j, k) -> (h, i, k)>, affine_map<(h, i, j, k) -> (h, j, k)>, affine_map<(h, i, j, k) -> (h, i, j)>]"
    return f"""func.func @f(%q: {data}, %k: {data}, %v: {data}) -> {data} {{
      %none = arith.constant dense<0.0> : {scores}
      %zero = arith.constant dense<0.0> : {data}
      %s = linalg.batch_matmul indexing_maps = {maps} ins(%q, %k : {data}, {data}) outs(%none : {scores}) -> {scores}
      %p = linalg.softmax dimension(2) ins(%s : {scores}) outs(%none : {scores}) -> {scores}
      %y = linalg.batch_matmul ins(%p, %v : {scores}, {data}) outs(%zero : {data}) -> {data}
      return %y : {data} }}"""


@pytest.mark.parametrize(("heads", "threads"), [(1, 2), (3, 1), (3, 2), (4, 2)])
def test_attention_never_stores_all_its_scores(heads, threads):
    module = module_of(attention(heads, 503), f"optimize-for-cpu{{cpu=avx2 threads={threads}}}")
    assert int(re.search(r"@f_area : memref<(\d+)", str(module))[1]) < 503 * 503 * 2
    inputs = random(3, heads, 503, 16)
    (expected,) = pyopt.run(module_of(attention(heads, 503)), *inputs)
    np.testing.assert_allclose(pyopt.compile(module).f(*inputs), expected, atol=2e-5)


def whole(*shape):
    return NUMBERS.integers(-2, 3, shape).astype(np.float32)


def optimized(text, pipeline="optimize-for-cpu{cpu=avx2}"):
    with pyopt.handling_diagnostics(lambda remark: None):
        return pyopt.compile(module_of(text, pipeline)).f


def test_a_chain_packs_a_factor_anew_if_its_rows_are_among_the_columns():
    x, v = whole(1000, 3, 48), whole(48, 3)
    data, result = tensor(x.shape), tensor([1000, 3, 3])
    maps = "[affine_map<(i, j, n, k) -> (i, j, k)>, affine_map<(i, j, n, k) -> (k, n)>, affine_map<(i, j, n, k) -> (i, j, n)>]"
    text = f"""func.func @f(%x: {data}, %v: {tensor(v.shape)}) -> {result} {{
      %zero = arith.constant dense<0.0> : {result}
      %size = math.absf %x : {data}
      %y = linalg.generic {{indexing_maps = {maps}, iterator_types = ["parallel", "parallel", "parallel", "reduction"]}}
          ins(%size, %v : {data}, {tensor(v.shape)}) outs(%zero : {result}) {{
      ^bb0(%a: f32, %b: f32, %partial: f32):
        %negated = arith.negf %a : f32
        %term = arith.mulf %negated, %b : f32
        %sum = arith.addf %partial, %term : f32
        linalg.yield %sum : f32
      }} -> {result}
      return %y : {result} }}"""
    assert np.array_equal(optimized(text)(x, v), -abs(x) @ v)


def test_a_chain_multiplies_by_the_factor_that_it_has_packed():
    w, x = whole(512, 1000), whole(512, 64)
    wide, sums = tensor([1000, 64]), tensor([1000])
    maps = "[affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]"
    text = f"""func.func @f(%x: {tensor(x.shape)}) -> {sums} {{
      %w = {weights(w)}
      %none = arith.constant dense<0.0> : {wide}
      %zero = arith.constant dense<0.0> : {sums}
      %y = linalg.matmul indexing_maps = {maps} ins(%w, %x : {tensor(w.shape)}, {tensor(x.shape)}) outs(%none : {wide}) -> {wide}
      %sums = linalg.reduce {{ arith.addf }} ins(%y : {wide}) outs(%zero : {sums}) dimensions = [1]
      return %sums : {sums} }}"""
    assert np.array_equal(optimized(text)(x), (w.T @ x).sum(axis=1))


def test_true_is_negative_in_weights_too():
    text = """func.func @f(%x: tensor<4xi1>) -> tensor<4xi1> {
      %stored = arith.constant dense<[true, false, true, false]> : tensor<4xi1>
      %true = arith.constant dense<true> : tensor<4xi1>
      %w = linalg.copy ins(%stored : tensor<4xi1>) outs(%x : tensor<4xi1>) -> tensor<4xi1>
      %least = arith.minsi %w, %true : tensor<4xi1>
      return %least : tensor<4xi1> }"""
    assert optimized(text)(np.zeros(4, bool)).all()


def test_calls_from_several_threads_do_not_disturb_each_other():
    function = pyopt.compile(module_of(attention(2, 300)), optimize=True, threads=2).f
    inputs = random(4, 3, 2, 300, 16)
    expected = [function(*each) for each in inputs]
    with ThreadPoolExecutor(4) as pool:
        found = [*pool.map(lambda each: function(*each), [*inputs] * 20)]
    assert np.array_equal(found, expected * 20)


def layers(count):
    type = tensor([24, 24])
    lines = [
        f"%w{at} = {weights(random(24, 24))}\n"
        f"%y{at} = linalg.matmul ins(%x{at}, %w{at} : {type}, {type}) outs(%zero : {type}) -> {type}\n"
        f"%x{at + 1} = math.tanh %y{at} : {type}\n"
        for at in range(count)
    ]
    zero = f"%zero = arith.constant dense<0.0> : {type}"
    return f"func.func @f(%x0: {type}) -> {type} {{\n{zero}\n{''.join(lines)}return %x{count} : {type}\n}}"


def test_equal_layers_share_one_kernel_and_two_buffers():
    module = module_of(layers(10), "optimize-for-cpu{cpu=avx2}")
    assert kernels(module) == ["product_24x24x24"]
    assert f"@f_area : memref<{2 * 24 * 24 * 4}xi8>" in str(module)


def test_the_work_grows_linearly():
    def calls(count):
        module = module_of(layers(count))
        return python_calls(lambda: pyopt.run_passes(module, "optimize-for-cpu{cpu=avx2}"))

    assert calls(1) < calls(40) < 11 * calls(4)


def test_the_work_grows_linearly_while_many_tensors_wait_for_their_users():
    def calls(count):
        type = tensor([4])
        made = "".join(f"%y{at} = linalg.exp ins(%x : {type}) outs(%x : {type}) -> {type}\n" for at in range(count))
        used = "".join(f"call @use(%y{at}) : ({type}) -> ()\n" for at in range(count))
        module = module_of(f"func.func private @use({type})\nfunc.func @f(%x: {type}) {{ {made}{used} return }}")
        return python_calls(lambda: pyopt.run_passes(module, "linalg-to-cpu-kernels{cpu=avx2}"))

    assert calls(1) < calls(200) < 11 * calls(20)


def test_an_assertion_fails_before_the_division_that_it_guards():
    text = """func.func @f(%x: tensor<4xi32>, %divisor: i32) -> (tensor<4xi32>, i32) {
      %zero = arith.constant 0 : i32
      %y = linalg.map ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) (%in: i32, %old: i32) {
        %differs = arith.cmpi ne, %in, %zero : i32
        cf.assert %differs, "a zero"
        linalg.yield %in : i32
      }
      %quotient = arith.divsi %zero, %divisor : i32
      return %y, %quotient : tensor<4xi32>, i32
    }"""
    with pytest.raises(pyopt.IRError, match="a zero"):
        pyopt.run(module_of(text, "linalg-to-cpu-kernels{cpu=avx2}"), np.zeros(4, np.int32), 0, entry="f")


def test_a_size_is_traced_through_a_long_chain_without_recursing_along_it():
    sums = "".join(f"%n{at + 1} = arith.addi %n{at}, %one : index\n" for at in range(12_000))
    text = f"""func.func @f(%n0: index, %x: f32) -> tensor<?xf32> {{
      %one = arith.constant 1 : index
      {sums}
      %t = tensor.splat %x[%n12000] : tensor<?xf32>
      return %t : tensor<?xf32> }}"""
    (result,) = pyopt.run(module_of(text, "linalg-to-cpu-kernels{cpu=avx2}"), -11_997, 2.0, entry="f")
    assert result.tolist() == [2, 2, 2]


@pytest.mark.filterwarnings("ignore:.*plain loops")
@pytest.mark.parametrize(("count", "made"), [(2000, ["map_4"]), (2001, [])])
def test_a_body_that_is_too_deep_to_recurse_through_is_left_to_plain_loops(count, made):
    body = "".join(f"%v{at + 1} = arith.mulf %v{at}, %v0 : f32\n" for at in range(count))
    text = f"""func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {{
      %y = linalg.map ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) (%v0: f32, %old: f32) {{
        {body} linalg.yield %v{count} : f32
      }}
      return %y : tensor<4xf32> }}"""
    assert kernels(module_of(text, "linalg-to-cpu-kernels{cpu=avx2}")) == made


def test_a_function_of_an_unranked_tensor_is_not_approximated():
    text = "func.func @f(%x: tensor<*xf32>) -> tensor<*xf32> { %y = math.exp %x : tensor<*xf32> return %y : tensor<*xf32> }"
    assert "math.exp" in str(module_of(text, "approximate-math"))


def test_a_long_chain_of_squares_of_an_index_is_no_polynomial():
    squares = "".join(f"%n{at + 1} = arith.muli %n{at}, %n{at} : index\n" for at in range(40))
    text = f"""func.func @f(%n0: index) -> tensor<4xindex> {{
      %y = tensor.generate {{
      ^bb0(%i: index):
        {squares}
        tensor.yield %n40 : index
      }} : tensor<4xindex>
      return %y : tensor<4xindex> }}"""
    assert optimized(text)(3).tolist() == [pow(3, 2**40, 2**64) - 2**64] * 4


def test_arguments_are_read_where_they_lie():
    assert "memref.copy" not in str(module_of(attention(1, 8), "optimize-for-cpu{cpu=avx2},tensors-to-loops"))


def translated(cpu, *flags):
    lowered = module_of((MODELS / "mlp.mlir").read_text(), f"optimize-for-cpu{{cpu={cpu}}}")
    done = command("pyopt-translate", *flags, stdin=str(lowered))
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not binding().get_host_cpu_features()["avx2"], reason="needs AVX2"
)
def test_code_for_avx2_runs(tmp_path):
    assembly = translated("avx2", "--emit=asm", "--mcpu=haswell")
    assert re.search("vfmadd.*ymm", assembly) and "zmm" not in assembly
    translated("avx2", "--emit=object", "--mcpu=haswell", "-o", tmp_path / "mlp.o")
    translated("avx2", "--emit=header", "-o", tmp_path / "mlp.h")
    subprocess.run(["cc", "-I.", ROOT / "examples/call_network.c", "mlp.o", "-lm"], cwd=tmp_path, check=True)
    given, expected = arrays("mlp")
    printed = subprocess.check_output([tmp_path / "a.out"], input=" ".join(map(str, given.ravel())), text=True)
    np.testing.assert_allclose(np.float32(printed.split()), expected.ravel(), atol=1e-4)


def test_code_for_neon_compiles():
    assert re.search(r"fmla\s+v\d+\.4s", translated("neon", "--emit=asm", "--mtriple=aarch64-linux-gnu"))


def test_a_profile_has_each_kernel():
    flags = ["--native", "--optimize-for-cpu", "--profile", "--repeat=3", "--input", MODELS / "mlp.input.npy"]
    done = command("pyopt-run", MODELS / "mlp.mlir", *flags)
    assert re.search(r"^ +\d+\.\d+ +\d+\.\d% +1  product_4x10x32 +line \d+$", done.stderr, re.MULTILINE), done.stderr


def test_kernel_times_add_up_over_calls():
    program = pyopt.compile(module_of(attention(2, 300)), optimize=True, profile=True)
    assert [each.seconds for each in pyopt.kernel_times(program)][:1] == [0]
    program.f(*random(3, 2, 300, 16))
    assert sum(each.seconds for each in pyopt.kernel_times(program)) > 0
    with pytest.raises(pyopt.IRError, match="without `profile`"):
        pyopt.kernel_times(pyopt.compile(module_of(layers(1)), optimize=True))

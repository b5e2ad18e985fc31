"""Numbers at the ends of their range, and rare parts of a form, are printed so that both tools read them back."""

import pytest

import pyopt
from pyopt.dialects import cf
from pyopt.ir import AffineMap, IRError, affine_dims

from support import llvm, module_of, needs_llvm
from support.running import run

LEAST = -(1 << 63)
D0, D1 = affine_dims(2)
EXPRESSIONS = [D0 * 0 + LEAST, D0 + LEAST, D0 * LEAST, D0 + D1 * LEAST, (D0 + LEAST) // 3, D0 % 2 * LEAST, D0 // LEAST]


def with_map(expr):
    return f"module attributes {{x.map = {AffineMap.of(2, [expr])}}} {{}}"


@pytest.mark.parametrize("expr", EXPRESSIONS, ids=str)
def test_the_least_affine_constant(expr):
    assert module_of(with_map(expr)).attrs["x.map"].results == (expr,)


def switch(type, case):
    return f"func.func @f(%x: {type}) {{ cf.switch %x : {type}, [default: ^a, {case}: ^a] ^a: return }}"


SWITCHES = [switch(type, case) for type in ("i8", "i64", "ui64", "si64", "i128") for case in (-1, -128, 127)]
SWITCHES += [switch("i64", LEAST), switch("i64", -LEAST - 1)]
KERNEL = """gpu.module @m { gpu.func @k(%x: i32 {x.a})
  workgroup(%a : memref<4xf32, 3>, %b : memref<4xf32, 3> {llvm.align = 16 : i32}) private(%c : memref<4xf32, 5> {x.b})
  kernel attributes {known_cluster_size = array<i32: 2, 1, 1>} { gpu.return } }"""


@pytest.mark.parametrize("text", SWITCHES)
def test_a_switch_keeps_its_cases(text):
    before, after = module_of(text), module_of(pyopt.to_text(module_of(text)))
    assert before.find(cf.Switch)[0].cases == after.find(cf.Switch)[0].cases


@needs_llvm
def test_mlir_opt_reads_the_same():
    modules = [module_of(text) for text in (*SWITCHES, KERNEL)]
    flags = "--split-input-file", "--allow-unregistered-dialect", "--mlir-print-op-generic"
    theirs = llvm("mlir-opt", *flags, stdin="// -----\n".join(map(pyopt.to_text, modules))).split("// -----\n")
    assert [each.strip() for each in theirs] == [pyopt.to_text(each, generic=True).strip() for each in modules]
    llvm("mlir-opt", *flags, stdin="\n// -----\n".join(map(with_map, EXPRESSIONS)))


def test_a_kernel_s_buffers_keep_their_attributes():
    printed = pyopt.to_text(module_of(pyopt.to_text(module_of(KERNEL), generic=True)))
    assert "3>, %arg2 : memref<4xf32, 3> {llvm.align = 16 : i32}) private(%arg3 : memref<4xf32, 5> {x.b})" in printed


@pytest.mark.parametrize("sizes", ["0, 3", "%n, 3"])
def test_an_output_shape_that_does_not_repeat_the_type_is_bufferized(sizes):
    text = f"""func.func @f(%t: tensor<6xi8>, %n: index) -> tensor<2x3xi8> {{
      %0 = tensor.expand_shape %t [[0, 1]] output_shape [{sizes}] : tensor<6xi8> into tensor<2x3xi8>
      return %0 : tensor<2x3xi8>
    }}"""
    assert run(text, [*range(6)], 2, pipeline="tensors-to-loops") == [[[0, 1, 2], [3, 4, 5]]]


@pytest.mark.parametrize("pipeline", ["", "linalg-generalize-named-ops", "tensors-to-loops"])
def test_batch_reduce_matmul_casts_as_it_says(pipeline):
    text = """func.func @f(%a: tensor<1x1x1xi8>, %o: tensor<1x1xi32>) -> tensor<1x1xi32> {
      %r = linalg.batch_reduce_matmul {cast = #linalg.type_fn<cast_unsigned>}
        ins(%a, %a : tensor<1x1x1xi8>, tensor<1x1x1xi8>) outs(%o : tensor<1x1xi32>) -> tensor<1x1xi32>
      return %r : tensor<1x1xi32>
    }"""
    assert run(text, [[[-1]]], [[0]], pipeline=pipeline) == [[[255 * 255]]]


def test_the_least_stride_is_not_taken_for_a_dynamic_one():
    view = "memref<1xf32, strided<[?]>>"
    text = f"""func.func @f(%m: memref<7xf32>) -> {view} {{
      %stride = arith.constant {LEAST} : index
      %0 = memref.subview %m[0] [1] [%stride] : memref<7xf32> to {view}
      return %0 : {view}
    }}"""
    assert "reinterpret_cast" in pyopt.to_text(module_of(text, "expand-strided-metadata"))


def test_an_offset_beyond_64_bits_is_refused():
    text = f"""func.func @f(%t: tensor<{1 << 40}x{1 << 40}xi8>) -> tensor<1x1xi8> {{
      %0 = tensor.extract_slice %t[{1 << 39}, 0] [1, 1] [1, 1] : tensor<{1 << 40}x{1 << 40}xi8> to tensor<1x1xi8>
      return %0 : tensor<1x1xi8>
    }}"""
    with pytest.raises(IRError, match="does not fit in 64 bits"):
        module_of(text, "tensors-to-loops")

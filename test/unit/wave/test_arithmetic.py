"""What the ops on registers compute once they are lowered, or why they are refused."""

import ml_dtypes
import numpy as np
import pytest

from support.wave_kernels import assert_refused, kernel, lowered, normal, simulate, zeros


def mapped(ops, source="f32", target=None):
    """`%y` is computed from `%x` by `ops`, on two elements in each of 64 threads."""
    target = target or source
    body = f"""%x = wave.read %in AT{{M: T0 * 2, 2}} : (G[M]{source}) -> R[M]{source}
      {ops}
      wave.write %y, %out AT{{M: T0 * 2, 2}} : R[M]{target}, G[M]{target}"""
    return kernel(f"%in: G[M]{source}, %out: G[M]{target}", body, {"M": 128})


INTEGERS = np.arange(-64, 64, dtype=np.int32)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("EXPR(_Operand_0 mod 4)", INTEGERS % 4),
        ("EXPR(3 - _Operand_0)", 3 - INTEGERS),
        ("EXPR(_Operand_0 floordiv 5 * M)", INTEGERS // 5 * 128),
        ("EXPR(_Operand_0 ceildiv 5)", -(-INTEGERS // 5)),
        ("max EXPR(_Operand_0, 7, -_Operand_0)", np.maximum(abs(INTEGERS), 7)),
        ("le EXPR(_Operand_0, -3)", INTEGERS <= -3),
    ],
)
def test_apply_expr_is_right_on_negative_numbers(expression, expected):
    text = mapped(f"%y = wave.apply_expr(%x) {expression} : (R[M]i32) -> R[M]i32", "i32")
    np.testing.assert_array_equal(simulate(text, INTEGERS, 0 * INTEGERS), expected)


def test_a_comparison_is_made_in_the_type_of_its_operands():
    ops = """%small = wave.apply_expr(%x) lt EXPR(_Operand_0, M - 120) : (R[M]i32) -> R[M]i1
      %twice = wave.add %x, %x : (R[M]i32, R[M]i32) -> R[M]i32
      %y = wave.select %small, %x, %twice : (R[M]i1, R[M]i32, R[M]i32) -> R[M]i32"""
    expected = np.where(INTEGERS < 8, INTEGERS, 2 * INTEGERS)
    np.testing.assert_array_equal(simulate(mapped(ops, "i32"), INTEGERS, 0 * INTEGERS), expected)


def test_a_constant_that_does_not_fit_is_refused():
    text = mapped("%y = wave.apply_expr(%x) EXPR(_Operand_0 + M) : (R[M]i8) -> R[M]i8", "i8")
    assert_refused(text, "128 does not fit", "wave.apply_expr")


@pytest.mark.parametrize(
    ("source", "target"),
    [("f16", "bf16"), ("bf16", "f16"), ("f32", "i8"), ("i8", "f32"), ("i32", "i8"), ("index", "f32"), ("i8", "index")],
)
def test_cast_converts_the_numbers(source, target):
    dtypes = {"f16": "f2", "bf16": ml_dtypes.bfloat16, "f32": "f4", "i8": "i1", "i32": "i4", "index": "i8"}
    x, text = (normal(128) * 30).astype(dtypes[source]), f"%y = wave.cast %x : R[M]{source} to R[M]{target}"
    actual = simulate(mapped(text, source, target), x, zeros(128, dtype=dtypes[target]))
    np.testing.assert_array_equal(actual, x.astype(np.float64).astype(dtypes[target]))


def test_a_register_may_hold_a_value_that_is_not_constant():
    body = """%x = wave.register %number : R[M]f32
      wave.write %x, %out AT{M: T0 * 2, 2} : R[M]f32, G[M]f32"""
    assert simulate(kernel("%number: f32, %out: G[M]f32", body, {"M": 128}), 2.5, zeros(128)).tolist() == [2.5] * 128


def reduction(op, element="f32", init="1.0", inputs="%x", index="M: 0; N: T0 * 2, 2", rows=1):
    types = f"R[M,N]{element}, " * len(inputs.split(","))
    body = f"""%x = wave.read %in AT{{{index}}} : (G[M,N]{element}) -> R[M,N]{element}
      %number = arith.constant {init} : {element}
      %init = wave.register %number : R[M]{element}
      %y = wave.{op} {inputs} init(%init) <warp> : ({types}R[M]{element}) -> R[M]{element}
      wave.write %y, %out AT{{M: 0}} : R[M]{element}, G[M]{element}"""
    return kernel(f"%in: G[M,N]{element}, %out: G[M]{element}", body, {"M": rows, "N": 128}, x=("N", 128))


def test_a_sum_adds_its_init_once():
    assert simulate(reduction("sum"), zeros(1, 128), zeros(1)) == [1]
    assert simulate(reduction("sum", inputs="%x, %x"), zeros(1, 128) + 2, zeros(1)) == [513]


def test_the_greatest_of_integers():
    assert simulate(reduction("max_element", "i32", "-99"), -abs(INTEGERS[None]) - 5, INTEGERS[:1]) == [-5]


def test_a_reduction_across_several_rows_is_refused():
    text = reduction("sum", index="M: T0 floordiv 16; N: T0 mod 16 * 8, 8", rows=4)
    assert_refused(text, "several positions along M", "wave.sum")


def test_each_loop_has_its_own_counter_and_may_yield_an_outer_value():
    body = """%one = arith.constant 1.0 : f32
      %ones = wave.register %one : R[I,J]f32
      wave.iterate @I {
        %last = wave.iterate @J iter_args(%ones) {
        ^bb0(%carried: R[I,J]f32):
          %x = wave.read %in AT{I: _Iter_I; J: _Iter_J * 64 + T0} : (G[I,J]f32) -> R[I,J]f32
          %y = wave.add %x, %carried : (R[I,J]f32, R[I,J]f32) -> R[I,J]f32
          wave.write %y, %out AT{I: _Iter_I; J: _Iter_J * 64 + T0} : R[I,J]f32, G[I,J]f32
          wave.yield %ones : R[I,J]f32
        } : (R[I,J]f32) -> R[I,J]f32
        wave.yield
      } : () -> ()"""
    text = kernel("%in: G[I,J]f32, %out: G[I,J]f32", body, {"I": 3, "J": 128}, loops={"I": 1, "J": 64})
    np.testing.assert_array_equal(simulate(text, normal(3, 128), zeros(3, 128)), normal(3, 128) + 1)


@pytest.mark.parametrize(
    "opening", ["module attributes", "module { module attributes", "normalform.module [] attributes"]
)
def test_hyperparameters_and_constraints_may_be_on_a_module(opening):
    signature, rest = mapped("%y = wave.reciprocal %x : (R[M]f32) -> R[M]f32").split(" attributes ")
    attributes, body = rest.split("} {", 1)
    text = f"{opening} {attributes}}} {{ {signature} {{ {body} }}" + " }" * opening.count("{")
    assert "wave." not in str(lowered(text))
    np.testing.assert_allclose(simulate(text, normal(128), zeros(128)), 1 / normal(128))


def on_vectors(op, result):
    body = f"""%x = wave.read %in AT{{M: 0, 4}} : (G[M]f32) -> vector<4xf32>
      %y = {op}
      wave.write %y, %out AT{{M: 0, {result}}} : vector<{result}xf32>, G[M]f32"""
    return kernel("%in: G[M]f32, %out: G[M]f32", body, {"M": 8}, lanes=1)


def test_a_slice_may_have_a_stride():
    op = "wave.extract_slice %x {offset = EXPR(1), size = EXPR(2), stride = EXPR(2)} : (vector<4xf32>) -> vector<2xf32>"
    assert simulate(on_vectors(op, 2), np.arange(8, dtype=np.float32), zeros(8))[:3].tolist() == [1, 3, 0]


@pytest.mark.parametrize(
    ("op", "result", "message"),
    [
        ("wave.broadcast %x : (vector<4xf32>) -> vector<8xf32>", 8, "cannot repeat"),
        ("wave.reshape %x, %x {target_vector_shape = {}} : vector<4xf32> to vector<4xf32>", 4, "gives 'vector<8xf32>'"),
        ("wave.max %x, %x : (vector<4xf32>, vector<4xf32>) -> vector<2xf32>", 2, "different lengths"),
        ("wave.extract %x[EXPR(4)] : (vector<4xf32>) -> vector<1xf32>", 1, "position 4 is outside"),
    ],
)
def test_what_cannot_be_lowered_is_an_error_at_the_op(op, result, message):
    assert_refused(on_vectors(op, result), f"failed to legalize.*{message}", op.split()[0])

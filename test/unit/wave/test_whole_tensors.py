"""Kernels with no indexes compute what numpy does: by their own meaning, once lowered, and on either vendor's GPUs."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects.wave import MMA_KIND, MmaKind

from support import ROOT, seeded
from support.wave_kernels import (
    NVIDIA,
    as_whole_tensors,
    assert_refused,
    expand,
    kernel,
    lowered,
    matmul,
    normal,
    product,
    refused,
    scaled_matmul,
    simulate,
    small_numbers,
    zeros,
)
from support.wave_programs import Program

TARGETS = "wave-to-gpu-module{target=amd}", NVIDIA
SMALL = "f32_16x16x16_f16"


def assert_computes(text, inputs, expected, pipelines=("",), atol=0):
    out = np.zeros(expected.shape, expected.dtype)
    for actual in (
        as_whole_tensors(text, *inputs, out),
        *(simulate(text, *inputs, out, pipeline=each) for each in pipelines),
    ):
        np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


@seeded(40)
@given(
    st.sampled_from([*MMA_KIND.cases]),
    st.tuples(*[st.integers(1, 70)] * 3),
    st.tuples(*[st.sampled_from([8, 16, 24, 32])] * 3),
    st.tuples(*[st.sampled_from([1, 2])] * 2),
    st.sets(st.sampled_from("MNK")),
    st.sampled_from(TARGETS),
)
def test_a_matmul_of_any_shape(name, sizes, tiles, waves, dynamic, target):
    (m, n, k), inputs, sums = sizes, MmaKind.named(name).inputs, name[:3]
    element = {"f8": "f8E4M3FNUZ", "f8f6f4": "f8E5M2"}.get(inputs, inputs)
    known = {dim: size for dim, size in zip("MNK", sizes, strict=True) if dim not in dynamic} or {"UNUSED": 1}
    constraints = {"x": ("M", tiles[0] * waves[0]), "y": ("N", tiles[1] * waves[1]), "waves": (*waves, 1)}
    text = matmul(name, element, k=tiles[2], sizes=known, sums=sums, split={"M": tiles[0]}, **constraints)
    a, b = small_numbers(m, k, element=element), small_numbers(n, k, element=element, seed=1)
    assert_computes(text, [a, b], product(a, b).astype(f"{sums[0]}4"), [target])


@seeded(6)
@given(st.integers(0, 1 << 30), st.sampled_from(TARGETS))
def test_a_random_kernel(seed, target):
    program = Program(seed)
    assert_computes(program.text, program.inputs[:-1], program.expected.astype("f4"), [target])


@pytest.mark.parametrize("pipeline", ["", NVIDIA])
def test_attention_masks_the_keys_that_do_not_exist(pipeline):
    q, k, v = (normal(*shape, dtype=np.float16) for shape in ((40, 32), (50, 32), (24, 50)))
    # With every score far below zero, a masked key that counted as zero would take all the weight.
    q, k = -abs(q), abs(k)
    scores = np.exp2(product(q, k))
    expected = (scores / scores.sum(axis=1, keepdims=True)) @ v.astype(np.float64).T
    text = (ROOT / "examples" / "wave_attention.mlir").read_text()
    assert_computes(text, [q, k, v], expected.astype("f4"), [pipeline], atol=2e-3)


@pytest.mark.parametrize("name", ["f32_16x16x128_f8f6f4", "f32_32x32x64_f8f6f4"])
def test_packed_elements_and_scales_follow_the_tiles_of_their_dimension(name):
    inputs, scaled = [], []
    for seed in (1, 2):
        numbers = small_numbers(20, 160, element="f4E2M1FN", seed=seed)
        scales, bits = 2 ** small_numbers(20, 5, seed=seed).astype(np.float32), numbers.view(np.uint8)
        inputs += [(bits[:, ::2] | bits[:, 1::2] << 4).view(np.int8), scales.astype(ml_dtypes.float8_e8m0fnu)]
        scaled.append(numbers.astype(np.float32) * scales.repeat(32, axis=1))
    text = scaled_matmul(name, "f4E2M1FN", True, {"M": 20, "N": 20, "K": 160}, loops={"K": 64})
    text = text.replace("%a_stored =", "wave.iterate @K {\n%a_stored =").replace(
        "return", "wave.yield } : () -> ()\nreturn"
    )
    assert_computes(text, inputs, product(*scaled).astype("f4"))


def elementwise(body, element="i32", out="i32", size=70, **constraints):
    return kernel(
        f"%in: G[M]{element}, %out: G[M]{out}",
        f"%x = wave.read %in : (G[M]{element}) -> R[M]{element}\n{body}\nwave.write %y, %out : R[M]{out}, G[M]{out}",
        {"M": size} if size else {"UNUSED": 1},
        **{"x": ("M", 64), **constraints},
    )


def test_elements_that_do_not_exist_are_not_divided_by():
    text = elementwise("%y = wave.div %x, %x : (R[M]i32, R[M]i32) -> R[M]i32")
    assert_computes(text, [np.arange(1, 71, dtype="i4")], np.ones(70, "i4"))


@pytest.mark.parametrize("divisor", ["_Operand_1", "(_Operand_1 - 1)", "((_Operand_1 - 1) * _Operand_1)"])
def test_a_computed_divisor_is_not_zero_in_elements_that_do_not_exist(divisor):
    expr = f"#wave.expr_list<[#wave.operand<0>, #wave.operand<1>] -> (_Operand_0 * 9 floordiv {divisor})>"
    body = f"""%square = wave.mul %x, %x : (R[M]i32, R[M]i32) -> R[M]i32
      %y = wave.apply_expr(%square, %x) {expr} : (R[M]i32, R[M]i32) -> R[M]i32"""
    x, warnings = np.arange(2, 72, dtype="i4"), []
    assert_computes(elementwise(body), [x], x * x * 9 // eval(divisor, {"_Operand_1": x}), TARGETS)
    lowered(elementwise(body), warnings=warnings)
    assert not warnings


def test_an_overflow_in_elements_that_do_not_exist_does_not_reach_a_product():
    text = matmul("i32_16x16x16_i8", "i8", sizes={"M": 5, "N": 5, "K": 5}, sums="i32").replace("%lhs =", "%read =")
    shifted = """%less = wave.apply_expr(%read) EXPR(_Operand_0 - 100) : (R[M,K]i8) -> R[M,K]i8
      %lhs = wave.apply_expr(%less) EXPR(_Operand_0 * 2) : (R[M,K]i8) -> R[M,K]i8"""
    a, b = np.full((5, 5), 90, "i1"), np.ones((5, 5), "i1")
    assert_computes(text.replace("%rhs =", f"{expand(shifted)} %rhs ="), [a, b], np.full((5, 5), -100, "i4"), TARGETS)


def test_an_expression_may_use_a_dynamic_size():
    text = elementwise("%y = wave.apply_expr(%x) EXPR(M - _Operand_0 mod 7) : (R[M]i32) -> R[M]i32", size=None)
    x = np.arange(-50, 50, dtype="i4")
    assert_computes(text, [x], 100 - x % 7, TARGETS)


def test_a_kernel_with_indexes_may_have_a_dynamic_size():
    body = """wave.iterate @N {
        %x = wave.read %in AT{M: WG0 * 64 + T0; N: _Iter_N * 4, 4} BOUNDS : (G[M,N]f32) -> R[M,N]f32
        wave.write %x, %out AT{M: WG0 * 64 + T0; N: _Iter_N * 4, 4} BOUNDS : R[M,N]f32, G[M,N]f32
        wave.yield
      } : () -> ()"""
    text = kernel("%in: G[M,N]f32, %out: G[M,N]f32", body, {}, x=("M", 64), loops={"N": 4})
    bounded = text.replace("BOUNDS", expand("{bounds = #wave.symbol_mapping<@N = EXPR(N)>}"))
    np.testing.assert_array_equal(simulate(bounded, normal(70, 6), zeros(70, 6)), normal(70, 6))
    assert_refused(text.replace("BOUNDS", ""), "each access along it needs 'bounds'", "wave.iterate")


def test_arguments_must_agree_on_a_dynamic_size():
    text = elementwise("%y = wave.add %x, %x : (R[M]f32, R[M]f32) -> R[M]f32", "f32", "f32", size=None)
    for run in (as_whole_tensors, simulate):
        with refused(text, "both 5 and 9 for the size of M", "func.func"):
            run(text, zeros(5), zeros(9))


def test_a_size_with_no_tile_is_still_a_mistake():
    assert_refused(
        elementwise("%y = wave.add %x, %x : (R[M]i32, R[M]i32) -> R[M]i32", size=None, x=None),
        "not a hyperparameter",
        "func.func",
    )


SUM = """%zero = arith.constant 0 : i32
  %init = wave.register %zero : R[]i32
  %total = wave.sum %x init(%init) <SCOPE> : (R[M]i32, R[]i32) -> R[]i32
  %y = wave.broadcast %total : (R[]i32) -> R[M]i32"""


@pytest.mark.parametrize(
    ("text", "message", "at"),
    [
        (elementwise(SUM.replace("SCOPE", "block")), "split among workgroups", "wave.sum"),
        (elementwise(SUM.replace("SCOPE", "warp"), size=64, waves=(2, 1, 1)), "split among waves", "wave.sum"),
        (
            elementwise(
                """%y = wave.iterate @M iter_args(%x) {
                ^bb0(%z: R[M]i32):
                  wave.yield %z : R[M]i32
                } : (R[M]i32) -> R[M]i32""",
                x=None,
                loops={"M": 16},
            ),
            "carries a value along M",
            "wave.iterate",
        ),
        (
            elementwise(
                """%y = wave.add %x, %x : (R[M]i32, R[M]i32) -> R[M]i32
                wave.iterate @M {
                  wave.write %x, %out : R[M]i32, G[M]i32 // inside
                  wave.yield
                } : () -> ()""",
                x=None,
                loops={"M": 16},
            ),
            "from outside the loop",
            "// inside",
        ),
        (
            kernel(
                "%all: G[N]i32",
                "%x = wave.read %all : (G[N]i32) -> R[N]i32\nwave.write %x, %all : R[N]i32, G[N]i32",
                {"M": 2, "N": 4},
                x=("M", 1),
            ),
            "all write this memory",
            "wave.write",
        ),
    ],
)
def test_what_has_no_right_distribution_is_refused(text, message, at):
    assert_refused(text, message, at)


def test_a_sum_that_is_a_factor_as_it_lies_needs_no_shared_memory():
    text = str(lowered((ROOT / "examples" / "wave_attention.mlir").read_text()))
    assert ("amdgpu.mfma" in text, "workgroup" in text) == (True, False)


def test_a_batch_of_products_with_a_causal_mask():
    """The mask is used with two layouts, so its truth values go through shared memory."""
    body = """%zero = arith.constant 0.0 : f32
      %zeros = wave.register %zero : R[B,M,N]f32
      %row = wave.self_index @M : R[M]i32
      %column = wave.self_index @N : R[N]i32
      %rows = wave.broadcast %row : (R[M]i32) -> R[M,N]i32
      %columns = wave.broadcast %column : (R[N]i32) -> R[M,N]i32
      %below = wave.apply_expr(%rows, %columns) ge EXPR(_Operand_0, _Operand_1) : (R[M,N]i32, R[M,N]i32) -> R[M,N]i1
      %mask = wave.broadcast %below : (R[M,N]i1) -> R[B,M,N]i1
      %x = wave.read %a : (G[B,M,K]f16) -> R[B,M,K]f16
      %y = wave.read %b {mapping = #wave.expr_list<[](i, j, k) -> (k, i, j)>} : (G[N,K,B]f16) -> R[B,N,K]f16
      %first = wave.mma %x, %y, %zeros : (R[B,M,K]f16, R[B,N,K]f16, R[B,M,N]f32) -> R[B,M,N]f32
      %kept = wave.select %mask, %first, %zeros : (R[B,M,N]i1, R[B,M,N]f32, R[B,M,N]f32) -> R[B,M,N]f32
      %no_more = wave.register %zero : R[B,N,M]f32
      %second = wave.mma %y, %x, %no_more : (R[B,N,K]f16, R[B,M,K]f16, R[B,N,M]f32) -> R[B,N,M]f32
      %turned = wave.permute %second : R[B,N,M]f32 to R[B,M,N]f32
      %mask_again = wave.broadcast %below : (R[M,N]i1) -> R[B,M,N]i1
      %dropped = wave.select %mask_again, %zeros, %turned : (R[B,M,N]i1, R[B,M,N]f32, R[B,M,N]f32) -> R[B,M,N]f32
      wave.write %kept, %c : R[B,M,N]f32, G[B,M,N]f32
      %again = wave.read %c : (G[B,M,N]f32) -> R[B,M,N]f32
      %signed = wave.sub %again, %dropped : (R[B,M,N]f32, R[B,M,N]f32) -> R[B,M,N]f32
      wave.write %signed, %c : R[B,M,N]f32, G[B,M,N]f32"""
    arguments, sizes = "%a: G[B,M,K]f16, %b: G[N,K,B]f16, %c: G[B,M,N]f32", {"B": 3, "M": 20, "N": 18, "K": 9}
    text = kernel(arguments, body, sizes, waves=(2, 1, 1), hardware=f", mma_type = <{SMALL}>", x=("M", 16), y=("B", 2))
    a, b = small_numbers(3, 20, 9), small_numbers(18, 9, 3)
    expected = np.einsum("bmk,nkb->bmn", a.astype("f4"), b.astype("f4")) * (2 * np.tri(20, 18, dtype="f4") - 1)
    assert_computes(text, [a, b], expected, TARGETS)


def test_nested_loops_take_a_tile_of_each_dimension():
    body = """%lowest = arith.constant -100 : i32
      %init = wave.register %lowest : R[M]i32
      %all = wave.allocate {distributed_shape = EXPR(64)} : S[BYTES]i8
      %tile = wave.allocate in %all : S[BYTES]i8 {distributed_shape = EXPR(3, 4), offset = 16} : S[M,N]i32
      wave.iterate @M captures(%in) {
      ^bb0(%inside: G[M,N]i32):
        %peaks = wave.iterate @N iter_args(%init) {
        ^bb0(%so_far: R[M]i32):
          %x = wave.read %inside : (G[M,N]i32) -> R[M,N]i32
          wave.write %x, %tile : R[M,N]i32, S[M,N]i32
          %y = wave.read %tile : (S[M,N]i32) -> R[M,N]i32
          %peak = wave.max_element %x, %y init(%so_far) <warp> : (R[M,N]i32, R[M,N]i32, R[M]i32) -> R[M]i32
          wave.yield %peak : R[M]i32
        } : (R[M]i32) -> R[M]i32
        wave.write %peaks, %out : R[M]i32, G[M]i32
        wave.yield
      } : (G[M,N]i32) -> ()"""
    text = kernel("%in: G[M,N]i32, %out: G[M]i32", body, {"BYTES": 64}, waves=(2, 1, 1), loops={"M": 3, "N": 4})
    x = -abs(normal(7, 10) * 20).astype("i4") - 1
    assert_computes(text, [x], x.max(axis=1), TARGETS)


def test_a_bitcast_keeps_the_order_of_the_bytes():
    body = """%x = wave.read %in : (G[WORDS,M]i32) -> R[WORDS,M]i32
      %y = wave.bitcast %x : R[WORDS,M]i32 to R[N,M]i8
      wave.write %y, %out : R[N,M]i8, G[N,M]i8"""
    sizes = {"M": 70, "N": 20, "WORDS": "EXPR(N ceildiv 4)"}
    x = (normal(70, 5) * 1e8).astype("i4")
    assert_computes(kernel("%in: G[WORDS,M]i32, %out: G[N,M]i8", body, sizes, x=("N", 8)), [x.T], x.view("i1").T)

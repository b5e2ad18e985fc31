"""A kernel with inferred indexes either computes what its tensor ops say, or is refused."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects.wave import MMA_KIND, MmaKind
from pyopt.ir import IRError

from support import seeded, wave_kernels
from support.wave_kernels import WATER, expand, kernel, matmul, normal, product, scaled_matmul, small_numbers, zeros

SMALL = "f32_16x16x16_f16"
lowered = partial(wave_kernels.lowered, pipeline=WATER)
assert_refused = partial(wave_kernels.assert_refused, pipeline=WATER)


def simulate(text, *inputs):
    return wave_kernels.simulate(text, *inputs, pipeline=f"wave-record-launch,{WATER}")


@pytest.mark.parametrize("name", MMA_KIND.cases)
def test_every_kind_of_mma_multiplies(name):
    kind, sums = MmaKind.named(name), name[:3]
    element = {"f8": "f8E4M3FNUZ", "f8f6f4": "f8E4M3FN"}.get(kind.inputs, kind.inputs)
    a, b = (small_numbers(rows, 2 * kind.k, element=element) for rows in (2 * kind.size, kind.size))
    c = zeros(len(a), len(b), dtype=f"{sums[0]}4")
    np.testing.assert_array_equal(simulate(matmul(name, element, kind.size, kind.k, sums=sums), a, b, c), product(a, b))


@pytest.mark.parametrize("name", ["f32_16x16x128_f8f6f4", "f32_32x32x64_f8f6f4"])
@pytest.mark.parametrize(("element", "is_packed"), [("f8E4M3FN", False), ("f4E2M1FN", False), ("f4E2M1FN", True)])
def test_each_scale_goes_with_its_run_of_32(name, element, is_packed):
    kind, inputs, scaled = MmaKind.named(name), [], []
    for seed in (1, 2):
        numbers = small_numbers(kind.size, kind.k, element=element, seed=seed)
        scales = 2 ** small_numbers(kind.size, kind.k // 32, seed=seed).astype(np.float32)
        bits = numbers.view(np.uint8)
        inputs += [(bits[:, ::2] | bits[:, 1::2] << 4).view(np.int8) if is_packed else numbers, scales]
        scaled.append(numbers.astype(np.float32) * scales.repeat(32, axis=1))
    actual = simulate(scaled_matmul(name, element, is_packed), *inputs, zeros(kind.size, kind.size) + 1)
    np.testing.assert_array_equal(actual, product(*scaled) + 1)


def test_an_mma_that_the_hardware_lacks_is_refused():
    lowering = "water-middle-end-lowering"
    assert_refused(
        scaled_matmul("f32_32x32x64_f8f6f4", "f4E2M1FN"), "needs a 'kind'", "wave.scaled_mma", pipeline=lowering
    )
    assert_refused(matmul("f32_16x16x32_f8", "f8E3M4", k=32), "operand #0 must be one of", "wave.mma")
    for vectors, message in (("8xf16", "needs 4 elements per thread"), ("4xf32", "cannot multiply 'f32'")):
        types = f"vector<{vectors}>, vector<{vectors}>, vector<4xf32>"
        body = f"%0 = wave.mma %a, %a, %c {{kind = #wave.mma_kind<{SMALL}>}} : ({types}) -> vector<4xf32>"
        assert_refused(
            kernel(f"%a: vector<{vectors}>, %c: vector<4xf32>", body, {}), message, "wave.mma", pipeline=lowering
        )


def test_a_matmul_of_sizes_that_the_tile_does_not_divide():
    a, b, text = small_numbers(21, 32), small_numbers(35, 32), matmul(SMALL, sizes={"M": 21, "N": 35, "K": 32})
    np.testing.assert_array_equal(simulate(text, a, b, zeros(21, 35)), product(a, b))


def test_tiles_larger_than_the_instruction_are_refused():
    assert_refused(matmul(SMALL, size=32), "writes only 256 elements of the 32 x 32 tile", "wave.write")
    assert_refused(matmul(SMALL, k=32), "sums only 16 elements of the 32 tile", "wave.mma")


def test_waves_with_no_wave_constraint_are_refused():
    text = matmul(SMALL, waves=(2, 1, 1), x=("M", 32))
    assert_refused(text, "writes only 256 elements of the 32 x 16 tile", "wave.write")
    pipeline = (
        "water-wave-detect-normal-forms,water-wave-propagate-defaults-from-constraints,water-wave-infer-index-exprs"
    )
    assert_refused(
        str(lowered(text, pipeline=pipeline)), "writes only 256", "wave.write", pipeline="water-middle-end-lowering"
    )


def two_mmas(between):
    body = f"""%zero = arith.constant 0.0 : f32
      %zeros = wave.register %zero : R[M,N]f32
      %more_zeros = wave.register %zero : R[M,K]f32
      %lhs = wave.read %a : (G[M,K]f16) -> R[M,K]f16
      %rhs = wave.read %b : (G[N,K]f16) -> R[N,K]f16
      %last = wave.read %d : (G[K,N]f16) -> R[K,N]f16
      %first = wave.mma %lhs, %rhs, %zeros : (R[M,K]f16, R[N,K]f16, R[M,N]f32) -> R[M,N]f32
      %narrow = wave.cast %first : R[M,N]f32 to R[M,N]f16
      {between}
      %second = wave.mma %{"moved" if between else "narrow"}, %last, %more_zeros
        : (R[M,N]f16, R[K,N]f16, R[M,K]f32) -> R[M,K]f32
      wave.write %second, %c : R[M,K]f32, G[M,K]f32"""
    arguments = "%a: G[M,K]f16, %b: G[N,K]f16, %d: G[K,N]f16, %c: G[M,K]f32"
    return kernel(arguments, body, {"M": 48, "N": 16, "K": 16}, hardware=f", mma_type = <{SMALL}>", x=("M", 16))


def test_a_relayout_has_to_go_through_shared_memory():
    assert_refused(two_mmas(""), "spread over the threads in another way", "%second = wave.mma")
    text = two_mmas("""%tile = wave.allocate {distributed_shape = EXPR(16, 16)} : S[M,N]f16
      wave.write %narrow, %tile : R[M,N]f16, S[M,N]f16
      %moved = wave.read %tile : (S[M,N]f16) -> R[M,N]f16""")
    a, b, d = small_numbers(48, 16), small_numbers(16, 16), small_numbers(16, 16, seed=1)
    np.testing.assert_array_equal(simulate(text, a, b, d, zeros(48, 16)), product(product(a, b), d))


def test_a_shared_buffer_that_holds_one_tile_is_indexed_within_the_tile():
    detour = """%outside = wave.read %a : (G[M,K]f16) -> R[M,K]f16
      wave.write %outside, %tile : R[M,K]f16, S[M,K]f16
      %lhs = wave.read %tile : (S[M,K]f16) -> R[M,K]f16"""
    text = matmul(SMALL).replace(expand("%lhs = wave.read %a : (G[M,K]f16) -> R[M,K]f16"), expand(detour))
    text = text.replace(
        "%zero =", expand("%tile = wave.allocate {distributed_shape = EXPR(16, 16)} : S[M,K]f16\n%zero =")
    )
    a, b = small_numbers(32, 32), small_numbers(16, 32)
    np.testing.assert_array_equal(simulate(text, a, b, zeros(32, 16)), product(a, b))
    assert_refused(text.replace("(16, 16)", "(8, 16)"), "needs 16 elements along M", "%tile")


def test_an_inferred_self_index_counts_the_rows_that_the_thread_holds():
    rows = """%row = wave.self_index @M : R[M]i32
      %rows = wave.broadcast %row : (R[M]i32) -> R[M,N]i32
      %zeros = wave.cast %rows : R[M,N]i32 to R[M,N]f32"""
    text, warnings = matmul(SMALL).replace(expand("%zeros = wave.register %zero : R[M,N]f32"), expand(rows)), []
    lowered(text, warnings=warnings)
    assert [each for each in warnings if "has the stride 16" in each]
    a, b = small_numbers(32, 32), small_numbers(16, 32)
    np.testing.assert_array_equal(simulate(text, a, b, zeros(32, 16)), product(a, b) + np.arange(32)[:, None])


def test_a_row_sum_of_an_mma_result_is_refused():
    summed = """%init = wave.register %zero : R[M]f32
      %rows = wave.sum %product init(%init) <warp> : (R[M,N]f32, R[M]f32) -> R[M]f32
      %spread = wave.broadcast %rows : (R[M]f32) -> R[M,N]f32
      wave.write %spread"""
    with pytest.raises(IRError, match="inferred indexes"):
        lowered(matmul(SMALL).replace("wave.write %product", expand(summed)))


@seeded(40)
@given(
    st.sampled_from([64, 128, 200]),
    st.sampled_from([32, 64, 128]),
    st.sampled_from([1, 2]),
    st.sampled_from([1, 2]),
    st.sampled_from(["", "{elements_per_thread = 2}"]),
    st.booleans(),
    st.sampled_from([None, "warp", "block"]),
)
def test_an_inferred_kernel_is_right_or_refused(size, tile, rows, waves, count, is_split, scope):
    reduced = f"""%zero = arith.constant 0.0 : f32
      %init = wave.register %zero : R[M]f32
      %sum = wave.sum %x init(%init) <{scope}> : (R[M,N]f32, R[M]f32) -> R[M]f32
      %sums = wave.broadcast %sum : (R[M]f32) -> R[M,N]f32"""
    body = f"""%x = wave.read %in : (G[M,N]f32) -> R[M,N]f32
      {reduced if scope else ""}
      %y = wave.add %x, %{"sums" if scope else "x"} : (R[M,N]f32, R[M,N]f32) -> R[M,N]f32
      wave.write %y, %out {count} : R[M,N]f32, G[M,N]f32"""
    tile, x = min(tile, size), normal(2, size)
    constraints = {"x": ("N", tile), "y": ("M", rows), "split": {"N": tile // waves} if is_split else {}}
    shapes = ", vector_shapes = <@M = 1, @N = 64>"
    text = kernel(
        "%in: G[M,N]f32, %out: G[M,N]f32", body, {"M": 2, "N": size}, 64, (waves, 1, 1), shapes, **constraints
    )
    is_plain = (rows, waves, count) == (1, 1, "") and tile >= 64 and (not scope or tile == size)
    try:
        lowered(text)
    except IRError:
        assert not is_plain
    else:
        expected = x + (x.sum(axis=1, keepdims=True) if scope else x)
        np.testing.assert_allclose(simulate(text, x, zeros(2, size)), expected, atol=1e-4)

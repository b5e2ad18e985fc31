"""Reads and writes touch the right elements, whatever the order of the index's keys and whatever is masked."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support import seeded
from support.wave_kernels import assert_refused, kernel, normal, simulate, zeros

DIMS = ("K", "M", "N")


@seeded(25)
@given(*[st.permutations(DIMS)] * 4, st.sampled_from(DIMS), st.sampled_from([4, 3]), st.booleans())
def test_dimensions_are_matched_by_name(source, held, target, keys, along, size, through_shared):
    first, second = (dim for dim in DIMS if dim != along)
    parts, sizes = {along: "0, 4", first: "T0 mod 2", second: "T0 floordiv 2"}, {along: size, first: 2, second: 5}
    index = f"AT{{{'; '.join(f'{dim}: {parts[dim]}' for dim in keys)}}}"
    value, types = f"R[{','.join(held)}]f32", [f"G[{','.join(dims)}]f32" for dims in (source, target)]

    def attributes(stored):
        mapping = f"#wave.expr_list<[](d0, d1, d2) -> ({', '.join(f'd{stored.index(dim)}' for dim in held)})>"
        return f"{index} {{mapping = {mapping}, bounds = #wave.symbol_mapping<@{along} = EXPR({along})>}}"

    shared = f"S[{','.join(target)}]f32"
    detour = f"""%s = wave.allocate {{distributed_shape = EXPR({", ".join(target)}), padding = 1}} : {shared}
      wave.write %x, %s {attributes(target)} : {value}, {shared}
      %y = wave.read %s {attributes(target)} : ({shared}) -> {value}"""
    body = f"""%x = wave.read %in {attributes(source)} : ({types[0]}) -> {value}
      {detour * through_shared}
      wave.write %{"xy"[through_shared]}, %out {attributes(target)} : {value}, {types[1]}"""
    x = normal(*(sizes[dim] for dim in source))
    expected = x.transpose([source.index(dim) for dim in target])
    text = kernel(f"%in: {types[0]}, %out: {types[1]}", body, sizes, lanes=10)
    np.testing.assert_array_equal(simulate(text, x, zeros(*expected.shape)), expected)


def copy(read, write="AT{M: T0}", size=64, **constraints):
    body = f"""%x = wave.read %in {read} : (G[M]f32) -> R[M]f32
      wave.write %x, %out {write} : R[M]f32, G[M]f32"""
    return kernel("%in: G[M]f32, %out: G[M]f32", body, {"M": size}, **constraints)


def test_an_index_that_lacks_a_dimension_is_refused():
    text = copy("AT{X: T0}").replace("@M = 64", "@M = 64, @X = 64")
    assert_refused(text, "lacks the dimension M", "wave.read")


def test_a_last_tile_gets_a_mask_without_asking():
    x, index = normal(100), "AT{M: WG0 * 64 + T0}"
    np.testing.assert_array_equal(simulate(copy(index, index, 100, x=("M", 64)), x, zeros(100)), x)


def test_no_mask_is_made_up_for_a_reduced_dimension():
    body = """%x = wave.read %in AT{M: WG0 * 64 + T0} : (G[M]f32) -> R[M]f32
      %low = arith.constant -9.0 : f32
      %init = wave.register %low : R[]f32
      %max = wave.max_element %x init(%init) <warp> : (R[M]f32, R[]f32) -> R[]f32
      wave.write %max, %out AT{} : R[]f32, G[]f32"""
    text = kernel("%in: G[M]f32, %out: G[]f32", body, {"M": 100}, x=("M", 64))
    assert_refused(text, "zeros could change the result", "wave.read")


def test_a_mask_has_a_lower_limit():
    x, text = normal(64), copy("AT{M: T0 - 2} {bounds = #wave.symbol_mapping<@M = EXPR(M)>}")
    np.testing.assert_array_equal(simulate(text, x, zeros(64)), [0, 0, *x[:-2]])


def test_a_column_is_in_bounds_only_if_it_has_a_bound():
    where = "AT{M: 0, 4; N: T0} {bounds = #wave.symbol_mapping<@N = EXPR(N)>}"
    body = f"""%x = wave.read %in {where} : (G[M,N]f32) -> R[M,N]f32
      wave.write %x, %out {where} : R[M,N]f32, G[M,N]f32"""
    x, text = normal(3, 50), kernel("%in: G[M,N]f32, %out: G[M,N]f32", body, {"M": 3, "N": 50})
    np.testing.assert_array_equal(simulate(text, x, zeros(3, 50)), x)


def test_an_access_to_a_memref_is_checked_like_one_to_a_tensor():
    def reading(attributes, length=4):
        body = f"%x = wave.read %in {attributes} : (memref<8x8xf32>) -> vector<{length}xf32>"
        return kernel("%in: memref<8x8xf32>", body, {"M": 8, "N": 8, "X": 8})

    for text, message in (
        (reading("AT{M: 0, 4}"), "the index has 1 dimensions"),
        (reading("AT{M: 0; N: 0, 4}", 8), "4 elements, but the vector has 8"),
        (reading("AT{M: 0; N: 0, 4} {bounds = #wave.symbol_mapping<@X = EXPR(X)>}"), "bound for X matches no"),
    ):
        assert_refused(text, message, "wave.read", "water-middle-end-lowering")


def test_an_index_with_gpr_num_is_one_access_for_each_run():
    x, text = normal(512), copy("AT{M: GPR_NUM floordiv 4 * 256 + T0 * 4 + GPR_NUM mod 4, 8}", "AT{M: T0 * 8, 8}", 512)
    np.testing.assert_array_equal(simulate(text, x, zeros(512)), x.reshape(2, 64, 4).swapaxes(0, 1).ravel())


def in_shared(allocations):
    body = f"""{allocations}
      %x = wave.read %in AT{{M: T0}} : (G[M]f32) -> R[M]f32
      wave.write %x, %s AT{{M: T0}} : R[M]f32, S[M]f32
      %y = wave.read %s AT{{M: 63 - T0}} : (S[M]f32) -> R[M]f32
      wave.write %y, %out AT{{M: T0}} : R[M]f32, G[M]f32"""
    return kernel("%in: G[M]f32, %out: G[M]f32", body, {"M": 64})


def test_a_view_has_to_fit_its_parent_with_the_tail_padding():
    def text(tail):
        return in_shared(f"""%p = wave.allocate {{distributed_shape = EXPR(128), tail_padding = {tail}}} : S[M]f16
          %s = wave.allocate in %p : S[M]f16 {{distributed_shape = EXPR(M), offset = 16}} : S[M]f32""")

    np.testing.assert_array_equal(simulate(text(8), normal(64), zeros(64)), normal(64)[::-1])
    assert_refused(text(7), "bytes 16 to 272 do not fit in a parent of 270", "wave.allocate in")


def test_only_shared_memory_can_be_allocated():
    text = in_shared("%s = wave.allocate {distributed_shape = EXPR(M)} : S[M]f32").replace("shared", "global")
    assert_refused(text, "can only allocate a <shared> tensor", "wave.allocate")


def test_a_loop_may_capture_an_allocation():
    body = """%s = wave.allocate {distributed_shape = EXPR(64)} : S[M]f32
      wave.iterate @M captures(%s, %in) {
      ^bb0(%tile: S[M]f32, %from: G[M]f32):
        %x = wave.read %from AT{M: _Iter_M * 64 + T0} : (G[M]f32) -> R[M]f32
        wave.write %x, %tile AT{M: T0} : R[M]f32, S[M]f32
        %y = wave.read %tile AT{M: 63 - T0} : (S[M]f32) -> R[M]f32
        wave.write %y, %out AT{M: _Iter_M * 64 + T0} : R[M]f32, G[M]f32
        wave.yield
      } : (S[M]f32, G[M]f32) -> ()"""
    x, text = normal(128), kernel("%in: G[M]f32, %out: G[M]f32", body, {"M": 128}, loops={"M": 64})
    np.testing.assert_array_equal(simulate(text, x, zeros(128)), x.reshape(2, 64)[:, ::-1].ravel())

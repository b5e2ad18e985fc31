"""The simulator on code that is already lowered: what threads compute together, and the faults that it reports."""

import ml_dtypes
import numpy as np
import pytest

from support import ROOT
from support.wave_kernels import normal, refused, simulate, zeros

SHARED = "memref<128xf32, #gpu.address_space<workgroup>>"


def function(body):
    """Two waves; each thread starts with its own element `%x`, and stores `%y` in its place."""
    return f"""func.func @kernel(%in: memref<128xf32>, %out: memref<128xf32>) {{
      %t = gpu.thread_id x
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %mirror = affine.apply affine_map<()[s0] -> (127 - s0)>()[%t]
      %shared = memref.alloc() : {SHARED}
      %x = memref.load %in[%t] : memref<128xf32>
      {body}
      memref.store %y, %out[%t] : memref<128xf32>
      return
    }}"""


X = np.arange(128, dtype=np.float32)
PUT, GET = f"memref.store %x, %shared[%t] : {SHARED}\n", f"%y = memref.load %shared[%mirror] : {SHARED}\n"


def run(text, **launch):
    return simulate(text, X, zeros(128), **{"block": (128, 1, 1), **launch})


def assert_fault(body, message, at, **launch):
    with refused(function(body), message, at):
        run(function(body), **launch)


def test_an_access_out_of_bounds_names_its_workgroup_and_thread():
    body = """%group = gpu.block_id y
      %at = arith.addi %t, %group : index
      %y = memref.load %in[%at] : memref<128xf32>"""
    message = r"out of bounds: index \[128\] in the shape \[128\], in workgroup \(0, 1, 0\), thread \(127, 0, 0\)"
    assert_fault(body, message, "%in[%at]", grid=(1, 2, 1))


def test_each_coordinate_is_checked_against_its_own_extent():
    text = """func.func @kernel(%m: memref<4x4xf32>) {
      %t = gpu.thread_id x
      %0 = vector.load %m[%t, %t] : memref<4x4xf32>, vector<4xf32>
      return
    }"""
    with refused(text, r"index \[1, 4\] in the shape \[4, 4\].*thread \(1, 0, 0\)", "vector.load"):
        simulate(text, zeros(4, 4), block=(2, 1, 1))


def test_a_read_of_unwritten_shared_memory():
    assert_fault(GET, r"shared memory at \[127\], which has not been written.*thread \(0, 0, 0\)", "%shared[%mirror]")


def test_a_barrier_separates_a_write_from_the_reads_of_other_waves():
    np.testing.assert_array_equal(run(function(f"{PUT} gpu.barrier\n {GET}")), X[::-1])
    np.testing.assert_array_equal(run(function(PUT + GET), wave_size=128), X[::-1])
    assert_fault(PUT + GET, r"race: it reads shared memory at \[127\], which wave 1 wrote", "%shared[%mirror]")


def test_a_write_races_with_the_earlier_accesses_of_other_waves():
    again = f"memref.store %x, %shared[%mirror] : {SHARED} // again\n"
    assert_fault(f"{PUT} gpu.barrier\n {GET} {PUT[:-1]} // again", "race: it writes .* which wave 1 read", "again")
    assert_fault(f"{PUT} {again} {GET}", "race: it writes .* which wave 1 wrote", "again")


def test_threads_race_if_they_store_different_values_in_one_place():
    body = "memref.store %x, %out[%zero] : memref<128xf32>\n %y = arith.negf %x : f32"
    assert_fault(body, "another thread writes a different value", "%out[%zero]")


@pytest.mark.parametrize(
    "store",
    [
        "affine.store %x, %out[0] : memref<128xf32>",
        "linalg.fill ins(%x : f32) outs(%out : memref<128xf32>)",
        f"linalg.fill ins(%x : f32) outs(%shared : {SHARED})",
    ],
)
def test_so_they_do_with_an_op_that_runs_one_thread_at_a_time(store):
    assert_fault(f"{store}\n %y = arith.negf %x : f32", "another thread writes a different value", store)


def test_atomic_updates_are_no_race():
    body = """%old = memref.atomic_rmw addf %x, %in[%zero] : (f32, memref<128xf32>) -> f32
      gpu.barrier
      %y = memref.load %in[%zero] : memref<128xf32>"""
    assert (run(function(body)) == X.sum()).all()


def test_filling_shared_memory_does_not_read_it():
    fill = f"%two = arith.constant 2.0 : f32\n linalg.fill ins(%two : f32) outs(%shared : {SHARED})\n"
    assert (run(function(fill + GET)) == 2).all()


def test_removing_the_barrier_from_a_kernel_is_a_race():
    text = (ROOT / "examples" / "wave_transpose.mlir").read_text().replace("amdgpu.lds_barrier", "")
    with refused(text, r"is a race.*workgroup \(0, 0, 0\), thread \(1, 0, 0\)", "wave.read %tile"):
        simulate(text, normal(64, 96), zeros(96, 64))


def test_threads_may_branch_and_loop_differently():
    body = """%sum = scf.for %i = %zero to %t step %one iter_args(%so_far = %x) -> f32 {
        %each = memref.load %in[%i] : memref<128xf32>
        %next = arith.addf %so_far, %each : f32
        scf.yield %next : f32
      }
      %is_low = arith.cmpi slt, %t, %mirror : index
      %y = scf.if %is_low -> f32 {
        %at = arith.addi %t, %t : index
        %far = memref.load %in[%at] : memref<128xf32>
        scf.yield %far : f32
      } else {
        scf.yield %sum : f32
      }"""
    np.testing.assert_array_equal(run(function(body)), np.where(X < 64, 2 * X, X.cumsum()))


def test_a_barrier_must_be_reached_by_the_whole_workgroup():
    body = """%is_low = arith.cmpi slt, %t, %mirror : index
      scf.if %is_low {
        gpu.barrier
      }
      %y = arith.negf %x : f32"""
    assert_fault(body, "reached by only a part of the workgroup", "gpu.barrier")


LANE = X % 64


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("xor", np.arange(128) ^ 3),
        ("down", np.where(LANE < 61, X + 3, -X)),
        ("up", np.where(LANE >= 3, X - 3, -X)),
        ("idx", X - LANE + 3),
    ],
)
def test_shuffles_stay_within_the_wave(mode, expected):
    body = f"""%offset = arith.constant 3 : i32
      %width = arith.constant 64 : i32
      %moved, %valid = gpu.shuffle {mode} %x, %offset, %width : f32
      %negated = arith.negf %x : f32
      %y = arith.select %valid, %moved, %negated : f32"""
    np.testing.assert_array_equal(run(function(body)), expected)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("gpu.subgroup_reduce add %x", X.reshape(2, 64).sum(axis=1).repeat(64)),
        ("gpu.subgroup_reduce maximumf %x cluster(size = 2, stride = 4)", np.arange(128) | 4),
        ("gpu.all_reduce add %x {}", X.sum()),
    ],
)
def test_reductions(op, expected):
    np.testing.assert_array_equal(run(function(f"%y = {op} : (f32) -> f32")), expected)


@pytest.mark.parametrize(("size", "k"), [(16, 16), (32, 8)])
def test_mfma_has_the_lane_layout_of_the_hardware(size, k):
    """The layout is written out here lane by lane, apart from the one that inference uses."""
    count = size * size // 64
    text = f"""func.func @kernel(%a: memref<64x4xbf16>, %b: memref<64x4xbf16>, %c: memref<64x{count}xf32>) {{
      %t = gpu.lane_id
      %zero = arith.constant 0 : index
      %0 = vector.load %a[%t, %zero] : memref<64x4xbf16>, vector<4xbf16>
      %1 = vector.load %b[%t, %zero] : memref<64x4xbf16>, vector<4xbf16>
      %2 = vector.load %c[%t, %zero] : memref<64x{count}xf32>, vector<{count}xf32>
      %3 = amdgpu.mfma {size}x{size}x{k} %0 * %1 + %2 blgp = none : vector<4xbf16>, vector<4xbf16>, vector<{count}xf32>
      vector.store %3, %c[%t, %zero] : memref<64x{count}xf32>, vector<{count}xf32>
      return
    }}"""
    a, b = (normal(size, k, seed=seed).astype(ml_dtypes.bfloat16) for seed in (1, 2))
    lanes = [np.array([matrix[lane % size, 4 * (lane // size) :][:4] for lane in range(64)]) for matrix in (a, b)]
    sums = a.astype(np.float32) @ b.astype(np.float32).T
    expected = [
        [sums[8 * (r // 4) + 4 * (lane // size) + r % 4, lane % size] for r in range(count)] for lane in range(64)
    ]
    np.testing.assert_allclose(simulate(text, *lanes, zeros(64, count), block=(64, 1, 1)), expected, atol=1e-5)

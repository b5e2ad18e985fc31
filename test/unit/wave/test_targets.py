"""Kernels for a real GPU: two lanes in each NVIDIA thread, the limits of each chip, and assembly."""

import numpy as np
import pytest

from pyopt.cli import translate
from pyopt.ir import IRError

from support import ROOT, llvm, needs_llvm
from support.wave_kernels import (
    DTYPES,
    NVIDIA,
    WATER,
    assert_refused,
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

AMD = "wave-to-gpu-module{target=amd}"
SMALL = "f32_16x16x16_f16"


def indexed(text):
    """With the indexes written out, as an author would have."""
    return str(lowered(text, WATER.rpartition(",")[0])).replace("pyopt.inferred, ", "")


@pytest.mark.parametrize(
    ("kind", "element", "size", "k"),
    [
        (SMALL, "f16", 16, 16),
        ("f32_16x16x32_bf16", "bf16", 16, 32),
        ("f32_32x32x8_f16", "f16", 32, 8),
        ("i32_32x32x16_i8", "i8", 32, 16),
        ("f32_32x32x16_k4_f8", "f8E4M3FNUZ", 32, 16),
    ],
)
def test_an_mma_with_its_indexes_runs_on_warps(kind, element, size, k):
    text = indexed(matmul(kind, element, size, k, sums=kind[:3]))
    a, b = small_numbers(2 * size, 2 * k, element=element), small_numbers(size, 2 * k, element=element, seed=1)
    actual = simulate(text, a, b, zeros(2 * size, size, dtype=f"{kind[0]}4"), pipeline=NVIDIA)
    np.testing.assert_array_equal(actual, product(a, b))


def test_an_mfma_of_16_is_two_instructions_and_no_shuffle():
    text = str(lowered(indexed(matmul(SMALL)), NVIDIA))
    assert (text.count("nvgpu.mma.sync"), text.count("gpu.shuffle"), "array<i32: 32, 1, 1>" in text) == (2, 0, True)


def test_waves_of_32_may_multiply_on_nvidia():
    a, b = small_numbers(32, 32), small_numbers(16, 32)
    np.testing.assert_array_equal(
        simulate(matmul(SMALL, lanes=32), a, b, zeros(32, 16), pipeline=NVIDIA), product(a, b)
    )


def moving(body, size=128, lanes=64, waves=2):
    text = f"""%x = wave.read %in AT{{N: T0}} : (G[N]f32) -> R[N]f32
      {body}
      wave.write %y, %out AT{{N: T0}} : R[N]f32, G[N]f32"""
    return kernel("%in: G[N]f32, %out: G[N]f32", text, {"N": size}, lanes, (waves, 1, 1))


@pytest.mark.parametrize("how", ["xor %x, 2", "xor %x, 43", "idx %x, 38", "down %x, 0"])
def test_a_shuffle_of_64_lanes_runs_on_warps(how):
    text = moving(f"%y = wave.shuffle {how}, 64 : (R[N]f32) -> R[N]f32")
    np.testing.assert_array_equal(
        simulate(text, normal(128), zeros(128), pipeline=NVIDIA), simulate(text, normal(128), zeros(128))
    )


def through_shared(length):
    return moving(
        f"""%s = wave.allocate {{distributed_shape = EXPR({length})}} : S[N]f32
        wave.write %x, %s AT{{N: T0}} : R[N]f32, S[N]f32
        %y = wave.read %s AT{{N: 63 - T0}} : (S[N]f32) -> R[N]f32""",
        64,
        waves=1,
    )


def test_an_exchange_within_a_wave_gets_a_barrier_on_nvidia():
    np.testing.assert_array_equal(
        simulate(through_shared(64), normal(64), zeros(64), pipeline=NVIDIA), normal(64)[::-1]
    )
    racy = str(lowered(through_shared(64), NVIDIA)).replace("gpu.barrier", "")
    with refused(racy, "is a race", "vector.load %arg2"):
        simulate(racy, normal(64), zeros(64))


COPY = "%y = wave.add %x, %x : (R[N]f32, R[N]f32) -> R[N]f32"


@pytest.mark.parametrize(
    ("text", "pipeline", "message", "at"),
    [
        (through_shared(13000), NVIDIA, "52000 bytes, but sm_80 allows 49152", "wave.allocate"),
        (through_shared(17000), AMD, "68000 bytes", "wave.allocate"),
        (moving(COPY, waves=17), AMD, "1088 threads", "func.func"),
        (moving(COPY, lanes=128, waves=1), AMD, "waves of 128", "func.func"),
        (moving(COPY, lanes=16), NVIDIA, "waves of 16", "func.func"),
        (moving(COPY, lanes=32), "wave-to-gpu-module{chip=gfx942}", "those of gfx942 have 64", "func.func"),
        (moving("%y = wave.shuffle xor %x, 32, 64 : (R[N]f32) -> R[N]f32", lanes=32), AMD, "width 64", "wave.shuffle"),
        (matmul("f32_16x16x32_f16", k=32), "wave-to-gpu-module{chip=gfx942}", "it is on gfx950", "wave.mma"),
        (scaled_matmul("f32_32x32x64_f8f6f4", "f8E4M3FN"), NVIDIA, "no counterpart", "wave.scaled_mma"),
        (scaled_matmul("f32_32x32x64_f8f6f4", "f4E2M1FN"), AMD, "pass them as bytes", "wave.read"),
    ],
)
def test_what_the_chip_cannot_run_is_refused(text, pipeline, message, at):
    assert_refused(text, message, at, pipeline)


def test_a_larger_chip_takes_more():
    assert "memref<17000xf32" in str(lowered(through_shared(17000), "wave-to-gpu-module{chip=gfx950}"))


@needs_llvm
@pytest.mark.parametrize(
    ("kind", "element"), [(SMALL, "bf16"), ("i32_16x16x32_i8", "i8"), ("f32_16x16x32_f8", "f8E5M2")]
)
def test_mlir_opt_makes_ptx_of_each_type_of_mma(kind, element):
    flags = ["--lower-affine", "--convert-scf-to-cf", "--nvvm-attach-target=chip=sm_80", "--convert-nvgpu-to-nvvm"]
    flags += ["--convert-gpu-to-nvvm", "--reconcile-unrealized-casts", "--gpu-module-to-binary=format=isa"]
    module = lowered(matmul(kind, element, sums=kind[:3]), NVIDIA)
    assert "mma.sync.aligned.m16n8" in llvm("mlir-opt", *flags, stdin=str(module))


def assembly(text, pipeline="", cpu=""):
    pytest.importorskip("llvmlite")
    flags = {"emit": "asm", "mcpu": cpu, "mtriple": "", "mattr": ""}
    return translate._translated(lowered(text, pipeline), flags).decode()


@pytest.mark.parametrize(
    ("text", "cpu", "instruction"),
    [
        (matmul(SMALL, "bf16"), "", "v_mfma_f32_16x16x16_bf16"),
        (matmul("i32_32x32x8_i8", "i8", sums="i32"), "gfx90a", "v_mfma_i32_32x32x8i8"),
        (matmul("i32_16x16x32_i8", "i8", sums="i32"), "", "v_mfma_i32_16x16x32_i8"),
        (matmul("f32_32x32x16_f8", "f8E5M2FNUZ"), "", "v_mfma_f32_32x32x16_bf8_bf8"),
        (matmul("f32_16x16x32_bf16", "bf16"), "gfx950", "v_mfma_f32_16x16x32_bf16"),
        (scaled_matmul("f32_32x32x64_f8f6f4", "f4E2M1FN", True), "gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4"),
        (matmul(SMALL, "bf16"), "sm_90", "m16n8k8.row.col.f32.tf32.tf32.f32"),
        (matmul("i32_16x16x32_i8", "i8", sums="i32"), "sm_80", "m16n8k32.row.col.satfinite.s32.s8.s8.s32"),
        (through_shared(64), "sm_80", "bar.sync"),
        (moving("%y = wave.shuffle idx %x, 1, 32 : (R[N]f32) -> R[N]f32", lanes=32), "gfx1201", "wavefront_size: 32"),
    ],
    ids=lambda each: each[:20],
)
def test_a_kernel_becomes_assembly(text, cpu, instruction):
    assert instruction in assembly(text, cpu=cpu)


def test_a_gpu_module_says_which_vendor_it_is_for():
    text = (ROOT / "examples" / "wave_attention.mlir").read_text()
    ptx, gcn = assembly(text, NVIDIA), assembly(text, AMD)
    assert all(each in ptx for each in (".target sm_80", ".entry kernel", "mma.sync", "shfl.sync.bfly"))
    assert all(each in gcn for each in ("gfx942", ".amdhsa_kernel kernel", "v_mfma_f32_16x16x16_f16"))
    with refused(text, "another vendor's GPUs", "wave.mma"):
        assembly(text, NVIDIA, "gfx942")


def test_lanes_that_one_thread_plays_may_part_ways():
    shared = "memref<128xf32, #gpu.address_space<workgroup>>"
    body = f"""%t = gpu.thread_id x
      %lane = gpu.lane_id
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %three = arith.constant 3 : i32
      %width = arith.constant 64 : i32
      %x = memref.load %in[%t] : memref<128xf32>
      %sum = scf.for %i = %c0 to %lane step %c1 iter_args(%so_far = %x) -> f32 {{
        %next = arith.addf %so_far, %x : f32
        scf.yield %next : f32
      }}
      %s = memref.alloc() : {shared}
      %other = affine.apply affine_map<()[t] -> (t floordiv 64 * 64 + 63 - t mod 64)>()[%t]
      memref.store %sum, %s[%t] : {shared}
      %mirrored = memref.load %s[%other] : {shared}
      %workgroup = gpu.block_id x
      %is_first = arith.cmpi eq, %workgroup, %c0 : index
      scf.if %is_first {{
        %y, %valid = gpu.shuffle up %mirrored, %three, %width : f32
        scf.if %valid {{
          memref.store %y, %out[%t] : memref<128xf32>
        }}
      }}"""
    text, x = kernel("%in: memref<128xf32>, %out: memref<128xf32>", body, {}, waves=(2, 1, 1)), normal(128).round()
    expected = np.pad((x.reshape(2, 64) * np.arange(1, 65))[:, ::-1], ((0, 0), (3, 0)))[:, :64].ravel()
    np.testing.assert_array_equal(simulate(text, x, zeros(128), pipeline=NVIDIA), expected)
    assert str(lowered(text, NVIDIA)).count("gpu.barrier") == 1
    divergent = text.replace("eq, %workgroup", "eq, %t")
    assert_refused(divergent, "may differ between the two lanes", "gpu.shuffle", NVIDIA)


@pytest.mark.parametrize("kind", ["i32_16x16x16_i8", "i32_32x32x16_i8"])
def test_a_sum_of_integers_wraps_on_either_vendor(kind):
    size = int(kind[4:6])
    text = indexed(matmul(kind, "i8", size, sums="i32").replace("constant 0", f"constant {2**31 - 1}"))
    inputs = np.ones((2 * size, 32), "i1"), np.ones((size, 32), "i1"), zeros(2 * size, size, dtype="i4")
    for pipeline in (AMD, NVIDIA):
        assert (simulate(text, *inputs, pipeline=pipeline) == 31 - 2**31).all()


def test_the_instruction_itself_saturates():
    text = """func.func @kernel(%out: memref<2x2xi32>) {
      %a = arith.constant dense<1> : vector<2x4xi8>
      %b = arith.constant dense<1> : vector<1x4xi8>
      %c = arith.constant dense<2147483640> : vector<2x2xi32>
      %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]}
        : (vector<2x4xi8>, vector<1x4xi8>, vector<2x2xi32>) -> vector<2x2xi32>
      %0 = arith.constant 0 : index
      vector.store %d, %out[%0, %0] : memref<2x2xi32>, vector<2x2xi32>
      return
    }"""
    assert (simulate(text, zeros(2, 2, dtype="i4"), block=(32, 1, 1)) == 2**31 - 1).all()


def test_every_normal_bf16_passes_through_tf32_unchanged():
    a = np.arange(0x80, 0x7F80, dtype="u2").view(DTYPES["bf16"]).reshape(-1, 16)
    text = matmul(SMALL, "bf16", sizes={"M": len(a), "N": 16, "K": 16})
    actual = simulate(text, a, np.eye(16, dtype=a.dtype), zeros(*a.shape), pipeline=NVIDIA)
    np.testing.assert_array_equal(actual, a.astype("f4"))


def test_waves_of_32_may_fill_a_workgroup_and_be_given_on_a_module():
    head, rest = matmul(SMALL, lanes=32, waves=(8, 4, 1)).split(" attributes ")
    attributes, body = rest.split("]} {")
    text, a, b = f"module attributes {attributes}]}} {{ {head} {{ {body} }}", *(small_numbers(n, 32) for n in (32, 16))
    np.testing.assert_array_equal(simulate(text, a, b, zeros(32, 16), pipeline=NVIDIA), product(a, b))


@pytest.mark.parametrize("how", ["xor %x, 32", "down %x, 1"])
def test_a_shuffle_cannot_cross_the_halves_of_a_wave_before_rdna_4(how):
    text = moving(f"%y = wave.shuffle {how}, 64 : (R[N]f32) -> R[N]f32")
    assert_refused(text, "may cross the halves", "wave.shuffle", "wave-to-gpu-module{chip=gfx1100}")
    assert_refused(text, "may cross the halves", "wave.shuffle", f"{AMD},lower-gpu-to-llvm{{chip=gfx1030}}")
    assert "bpermute" in str(lowered(text, "lower-gpu-to-llvm{chip=gfx1201}"))
    assert "bpermute" in str(lowered(text.replace(how, "xor %x, 31"), "lower-gpu-to-llvm{chip=gfx1100}"))


def test_code_for_one_chip_is_not_compiled_for_another():
    text = matmul("f32_16x16x32_f8", "f8E4M3FNUZ")
    with pytest.raises(IRError, match="already lowered for gfx942"):
        assembly(text, "lower-gpu-to-llvm", "gfx950")
    assert_refused(moving(COPY, lanes=32), "made for an AMD GPU", "func.func", f"{AMD},lower-gpu-to-llvm{{chip=sm_80}}")
    mixed = """gpu.module @kernels {
      gpu.func @kernel(%a: vector<8xf8E4M3FNUZ>, %b: vector<8xf8E5M2>, %c: vector<4xf32>) kernel {
        %d = amdgpu.mfma 16x16x32 %a * %b + %c blgp = none : vector<8xf8E4M3FNUZ>, vector<8xf8E5M2>, vector<4xf32>
        gpu.return
      }
    }"""
    assert_refused(mixed, "on f8E5M2 is not on gfx942", "amdgpu.mfma", "lower-gpu-to-llvm")


def test_an_exchange_through_global_memory_gets_a_barrier_on_nvidia():
    text = moving("%y = wave.read %out AT{N: 63 - T0} : (G[N]f32) -> R[N]f32", 64, waves=1)
    assert str(lowered(text, NVIDIA)).count("gpu.barrier") == 1


@pytest.mark.parametrize("around", ["scf.if %is_even", "scf.for %i = %c0 to %c2 step %c1"])
def test_an_exchange_through_a_view_or_under_control_flow_gets_a_barrier(around):
    shared = "memref<64xf32, #gpu.address_space<workgroup>>"
    body = f"""%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %t = gpu.thread_id x
      %bit = arith.andi %t, %c1 : index
      %is_even = arith.cmpi eq, %bit, %c0 : index
      %s = memref.alloc() : {shared}
      %view = memref.reinterpret_cast %s to offset: [0], sizes: [64], strides: [1] : {shared} to {shared}
      %x = wave.read %in AT{{N: T0}} : (memref<64xf32>) -> vector<1xf32>
      wave.write %x, %s AT{{N: T0}} : vector<1xf32>, {shared}
      {around} {{
        %y = wave.read %view AT{{N: 63 - T0}} : ({shared}) -> vector<1xf32>
        wave.write %y, %out AT{{N: T0}} : vector<1xf32>, memref<64xf32>
      }}"""
    text, x = kernel("%in: memref<64xf32>, %out: memref<64xf32>", body, {"N": 64}), normal(64)
    np.testing.assert_array_equal(simulate(text, x, zeros(64), pipeline=NVIDIA)[::2], x[::-2])

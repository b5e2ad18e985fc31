"""The kernels in examples/ compute what numpy does, also once they are wrapped for a GPU."""

import numpy as np
import pytest

from support import ROOT, command, llvm, needs_llvm
from support.wave_kernels import kernel, lowered, normal, simulate, zeros


def softmax(x):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def example(name):
    return (ROOT / "examples" / f"wave_{name}.mlir").read_text()


# Ops whose lowering upstream's GPU passes cannot finish by themselves.
AWKWARD = kernel(
    "%in: G[M,N]i64, %out: G[M,N]i64",
    """%x = wave.read %in AT{M: GPR_NUM floordiv 2 * 4 + GPR_NUM mod 2, 4; N: T0}
         {bounds = #wave.symbol_mapping<@M = EXPR(5)>} : (G[M,N]i64) -> R[M,N]i64
       %y = wave.apply_expr(%x) EXPR(_Operand_0 floordiv 4 + _Operand_0 ceildiv 3 * 100) : (R[M,N]i64) -> R[M,N]i64
       %z = wave.shuffle xor %y, 1, 32 : (R[M,N]i64) -> R[M,N]i64
       %short = wave.cast %z : R[M,N]i64 to R[M,N]i16
       %back = wave.shuffle xor %short, 2, 32 : (R[M,N]i16) -> R[M,N]i16
       %long = wave.cast %back : R[M,N]i16 to R[M,N]i64
       wave.write %long, %out AT{M: 0, 4; N: T0} : R[M,N]i64, G[M,N]i64""",
    {"M": 5, "N": 32},
    lanes=32,
)


def awkward(x):
    rows = np.concatenate([x[[0, 1, 4]], 0 * x[:2]])
    return (rows // 4 - (-rows // 3) * 100)[:, np.arange(32) ^ 3]


# Each kernel's text, its inputs, and what it should compute of them.
CASES = {
    "masked_copy": (example("masked_copy"), [normal(100, 70)], lambda x: x),
    "transpose": (example("transpose"), [normal(64, 96)], np.transpose),
    "softmax": (example("softmax"), [normal(8, 256) * 30], softmax),
    "matmul": (
        example("matmul"),
        [normal(128, 64, dtype=np.float16), normal(192, 64, dtype=np.float16)],
        lambda a, b: a.astype(np.float32) @ b.astype(np.float32).T,
    ),
    "awkward": (AWKWARD, [(normal(5, 32) * 50).astype(np.int64)], awkward),
}
TARGETS = [(name, target) for name in CASES for target in ("amd", "nvidia")]
BACK_ENDS = {
    "amd": ["--rocdl-attach-target=chip=gfx942", "--convert-gpu-to-rocdl=chipset=gfx942"],
    "nvidia": ["--nvvm-attach-target=chip=sm_80", "--convert-nvgpu-to-nvvm", "--convert-gpu-to-nvvm"],
}


def check(name, **options):
    text, inputs, function = CASES[name]
    expected = function(*inputs)
    actual = simulate(text, *inputs, np.zeros(expected.shape, expected.dtype), **options)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_kernel_matches_numpy(name):
    check(name)


@pytest.mark.parametrize(("name", "target"), TARGETS)
def test_gpu_module_matches_numpy(name, target):
    check(name, pipeline=f"wave-to-gpu-module{{target={target}}}")


@needs_llvm
@pytest.mark.parametrize(("name", "target"), TARGETS)
def test_gpu_module_compiles_to_assembly(name, target):
    module = lowered(CASES[name][0], f"wave-to-gpu-module{{target={target}}}")
    flags = ["--lower-affine", "--convert-scf-to-cf", *BACK_ENDS[target], "--reconcile-unrealized-casts"]
    assembly = llvm("mlir-opt", *flags, "--gpu-module-to-binary=format=isa", stdin=str(module))
    assert (".amdhsa_kernel kernel" if target == "amd" else ".entry kernel") in assembly
    assert (("v_mfma" if target == "amd" else "mma.sync") in assembly) == (name == "matmul")


def test_the_command_runs_a_kernel_before_and_after_lowering(tmp_path):
    source, x = ROOT / "examples" / "wave_transpose.mlir", normal(64, 96)
    np.save(tmp_path / "in.npy", x)
    np.save(tmp_path / "out.npy", zeros(96, 64))
    (tmp_path / "lowered.mlir").write_text(str(lowered(source.read_text(), "water-middle-end-lowering")))
    arrays = ["--input", "in.npy", "--input", "out.npy", "--save-arg", "1=result.npy"]
    for arguments in ([source], ["lowered.mlir", "--grid=2,3", "--block=128", "--wave-size=32"]):
        done = command("pyopt-run", *arguments, *arrays, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        np.testing.assert_array_equal(np.load(tmp_path / "result.npy"), x.T)
        (tmp_path / "result.npy").unlink()
    done = command("pyopt-run", "lowered.mlir", *arrays, cwd=tmp_path)
    assert (done.returncode, "give --block and --grid" in done.stderr) == (1, True)

"""`--check-semantics` follows a kernel through the passes, and finds a lowering that is wrong."""

import pytest

from pyopt.check.compare import Miscompile, compare_modules
from pyopt.passes.wave.distribution.pieces import Mover

from support import ROOT, command
from support.wave_kernels import NVIDIA, kernel, lowered

# Sums rows of 21 numbers less 100 each, so that an element that does not exist would show.
ROW_SUMS = kernel(
    "%in: G[M,N]i32, %out: G[M]i32",
    """%x = wave.read %in : (G[M,N]i32) -> R[M,N]i32
      %minus_100 = arith.constant -100 : i32
      %low = wave.register %minus_100 : R[M,N]i32
      %y = wave.add %x, %low : (R[M,N]i32, R[M,N]i32) -> R[M,N]i32
      %lowest = arith.constant -1000 : i32
      %init = wave.register %lowest : R[M]i32
      %total = wave.sum %y init(%init) <warp> : (R[M,N]i32, R[M]i32) -> R[M]i32
      wave.write %total, %out : R[M]i32, G[M]i32""",
    {"N": 21},
    x=("M", 2),
)


@pytest.mark.parametrize("pipeline", ["wave-compile", NVIDIA])
def test_a_lowering_that_forgets_a_mask_is_found(pipeline, monkeypatch):
    monkeypatch.setattr(Mover, "masked", lambda self, pieces, *_: pieces)
    with pytest.raises(Miscompile, match="changes the meaning of @kernel: argument 1"):
        compare_modules(lowered(ROW_SUMS, ""), lowered(ROW_SUMS, pipeline))


def test_a_lost_barrier_is_found_with_the_launch_of_the_original():
    text = (ROOT / "examples" / "wave_transpose.mlir").read_text()
    racy = str(lowered(text, "water-middle-end-lowering")).replace("amdgpu.lds_barrier", "")
    with pytest.raises(Miscompile, match="it now has undefined behaviour"):
        compare_modules(lowered(text, ""), lowered(racy, ""))


def test_a_kernel_is_checked_between_the_passes_too(tmp_path):
    (tmp_path / "in.mlir").write_text(str(lowered(ROW_SUMS, "wave-record-launch")))
    passes = "--water-wave-detect-normal-forms", "--wave-distribute"
    done = command("pyopt", "in.mlir", *passes, "--check-semantics", cwd=tmp_path)
    assert (done.returncode, ", 0 skipped" in done.stderr) == (0, True), done.stderr

"""What `lower-gpu-to-llvm` makes of a kernel computes what numpy does."""

import numpy as np
import pytest

from support import ROOT, needs_llvm
from support.gpu_intrinsics import run_as_llvm
from support.wave_kernels import matmul, normal, product, small_numbers, zeros

pytestmark = [needs_llvm, pytest.mark.parametrize("chip", ["gfx942", "sm_80"])]


@pytest.mark.parametrize(("kind", "element"), [("f32_16x16x16_f16", "f16"), ("i32_32x32x16_i8", "i8")])
def test_a_product_whose_tiles_divide_nothing(kind, element, chip, tmp_path):
    a, b = small_numbers(37, 45, element=element), small_numbers(21, 45, element=element, seed=1)
    text = matmul(kind, element, k=24, sizes={"M": 37, "N": 21, "K": 45}, sums=kind[:3], waves=(2, 1, 1), x=("M", 24))
    found = run_as_llvm(text, [a, b, zeros(37, 21, dtype=f"{kind[0]}4")], chip, tmp_path)
    assert np.array_equal(found, product(a, b))


def test_attention(chip, tmp_path):
    q, k, v = (normal(*shape, dtype="f2") for shape in ((40, 32), (50, 32), (24, 50)))
    weights, text = np.exp2(product(q, k)), (ROOT / "examples" / "wave_attention.mlir").read_text()
    found = run_as_llvm(text, [q, k, v, zeros(40, 24)], chip, tmp_path)
    assert abs(found - product(weights / weights.sum(1, keepdims=True), v)).max() < 3e-3

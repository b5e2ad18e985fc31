"""Times the product in examples/matmul_schedule.mlir as machine code, with its schedule and without."""

from functools import partial
from pathlib import Path

import numpy as np
from timing import best_seconds

import pyopt

EXAMPLE = Path(__file__).parents[1] / "examples/matmul_schedule.mlir"


def checked_product(module, a, b, c):
    product = pyopt.compile(module).matmul
    np.testing.assert_allclose(product(a, b, c), a @ b + c, rtol=1e-4)
    return partial(product, a, b, c)


if __name__ == "__main__":
    matrices = np.random.default_rng(0).random((3, 512, 512), np.float32)
    modules = pyopt.parse_file(EXAMPLE), pyopt.run_passes(pyopt.parse_file(EXAMPLE), "transform-interpreter")
    plain, scheduled = best_seconds(*(checked_product(each, *matrices) for each in modules))
    print(f"plain loops {plain * 1e3:.1f} ms, scheduled {scheduled * 1e3:.1f} ms: {plain / scheduled:.1f} times faster")

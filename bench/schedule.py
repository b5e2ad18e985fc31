"""Times the product in examples/matmul_schedule.mlir as machine code, with its schedule and without."""

import timeit
from pathlib import Path

import numpy as np

import pyopt

EXAMPLE = Path(__file__).parents[1] / "examples/matmul_schedule.mlir"


def best_seconds(module, a, b, c):
    product = pyopt.compile(module).matmul
    np.testing.assert_allclose(product(a, b, c), a @ b + c, rtol=1e-4)
    return min(timeit.repeat(lambda: product(a, b, c), number=1, repeat=10))


if __name__ == "__main__":
    matrices = np.random.default_rng(0).random((3, 512, 512), np.float32)
    plain = best_seconds(pyopt.parse_file(EXAMPLE), *matrices)
    scheduled = best_seconds(pyopt.run_passes(pyopt.parse_file(EXAMPLE), "transform-interpreter"), *matrices)
    print(f"plain loops {plain * 1e3:.1f} ms, scheduled {scheduled * 1e3:.1f} ms: {plain / scheduled:.1f} times faster")

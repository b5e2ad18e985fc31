"""Times `linalg.matmul` under `optimize-for-cpu` beside numpy's OpenBLAS, on one thread. Arguments: sizes as MxNxK."""

import os
import statistics
import sys
import tempfile

os.environ["OPENBLAS_NUM_THREADS"] = "1"
# These would keep OpenBLAS from choosing its best kernels for this CPU.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

import numpy as np  # noqa: E402
from objects import Compiled  # noqa: E402
from timing import best_seconds  # noqa: E402

SQUARE = [(size, size, size) for size in (64, 128, 256, 512, 1024, 2048)]
THIN = [(64, 2048, 2048), (2048, 64, 2048), (2048, 2048, 64), (64, 64, 2048), (2048, 64, 64), (128, 1536, 384)]
PRIME = [(67, 71, 73), (127, 131, 137), (257, 251, 263), (509, 521, 503), (1021, 1031, 1019), (2039, 97, 1013)]


def product_text(m, n, k):
    a, b, c = f"tensor<{m}x{k}xf32>", f"tensor<{k}x{n}xf32>", f"tensor<{m}x{n}xf32>"
    return f"""func.func @forward(%a: {a}, %b: {b}) -> {c} {{
      %zero = arith.constant dense<0.0> : {c}
      %c = linalg.matmul ins(%a, %b : {a}, {b}) outs(%zero : {c}) -> {c}
      return %c : {c}
    }}"""


def ratio(m, n, k):
    numbers = np.random.default_rng(0)
    a, b = numbers.random((m, k), np.float32), numbers.random((k, n), np.float32)
    with tempfile.NamedTemporaryFile("w") as source:
        print(product_text(m, n, k), file=source, flush=True)
        ours = Compiled(source.name, [a, b], a @ b, ["--optimize-for-cpu"])
    assert ours.error < 1e-5 * k, ours.error
    our_time, their_time = best_seconds(ours, lambda: a @ b, budget=0.6)
    our_speed, their_speed = (2e-9 * m * n * k / each for each in (our_time, their_time))
    print(f"| {m} x {n} x {k} | {our_speed:.0f} | {their_speed:.0f} | {our_time / their_time:.2f} |", flush=True)
    return our_time / their_time


if __name__ == "__main__":
    sizes = [tuple(map(int, each.split("x"))) for each in sys.argv[1:]] or SQUARE + THIN + PRIME
    print("| M x N x K | pyopt, GFLOP/s | OpenBLAS | time ratio |\n|---|--:|--:|--:|")
    print(f"| geometric mean | | | {statistics.geometric_mean([ratio(*each) for each in sizes]):.2f} |")

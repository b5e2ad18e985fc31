"""Times networks under `optimize-for-cpu` beside ONNX Runtime, and checks them against PyTorch's results.

Arguments: a STEM for each, which names STEM.mlir, STEM.onnx, STEM.in0.npy and so on, and STEM.expected.npy.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from objects import Compiled
from timing import best_seconds


def row(stem):
    inputs = [np.load(path) for path in sorted(stem.parent.glob(f"{stem.name}.in*.npy"))]
    expected = np.load(f"{stem}.expected.npy")
    one, two = (Compiled(f"{stem}.mlir", inputs, expected, [f"--optimize-for-cpu=threads={n}"]) for n in (1, 2))
    error = max(one.error, two.error)
    assert error < 1e-3, error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(f"{stem}.onnx", options)
    feed = {each.name: array for each, array in zip(session.get_inputs(), inputs, strict=True)}
    ours, theirs, shared = best_seconds(one, partial(session.run, None, feed), two, budget=6)
    times = f"{ours * 1e3:.1f} | {theirs * 1e3:.1f} | {ours / theirs:.2f} | {ours / shared:.2f}"
    return f"| {stem.name} | {times} | {one.compile_seconds:.0f} | {error:.0e} |"


if __name__ == "__main__":
    print("| Network | pyopt, ms | ONNX Runtime | time ratio | gain of two threads | compiling, s | error |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for each in sys.argv[1:]:
        print(row(Path(each)), flush=True)

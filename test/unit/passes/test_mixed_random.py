"""Passes keep the results of random programs that mix tensors and buffers, and what they leave in their arguments.

For a longer run: `PYTHONPATH=test/unit python test/unit/passes/test_mixed_random.py FIRST_SEED COUNT`.
"""

import numpy as np
import pytest

import pyopt

from support.mixed_programs import mixed_program
from support.seeds import run_seeds

LOOPS = "allow-return-allocs-from-loops"
BOUNDARIES = f"{LOOPS} bufferize-function-boundaries"
PIPELINES = [
    "canonicalize,cse,loop-invariant-code-motion,canonicalize",
    f"loop-invariant-code-motion,cse,one-shot-bufferize{{{BOUNDARIES}}}",
    f"eliminate-empty-tensors,one-shot-bufferize{{{BOUNDARIES}}},cse,canonicalize",
    f"eliminate-empty-tensors,one-shot-bufferize{{{BOUNDARIES} analysis-heuristic=top-down}}",
    f"one-shot-bufferize{{{LOOPS} dialect-filter=tensor,linalg}},canonicalize,cse",
    f"one-shot-bufferize{{{LOOPS}}},canonicalize,cse,one-shot-bufferize{{{BOUNDARIES}}}",
    f"one-shot-bufferize{{{BOUNDARIES} copy-before-write}}",
    "tensors-to-loops",
]


def outcome(module, at, condition):
    buffers = np.arange(11, 99, 11, dtype=np.int32), np.int32([-5, 6, -7, 9])
    printed = []
    results = pyopt.run(
        module, np.arange(1, 9, dtype=np.int32), *buffers, at, condition, 1000 + at, write=printed.append
    )
    return [each.tolist() for each in (*results, *buffers)], "".join(printed)


def check_program(seed):
    module, pipeline = pyopt.parse(mixed_program(seed)), PIPELINES[seed % len(PIPELINES)]
    cases = [(3, seed % 2 == 0), (seed % 3, seed % 2 == 1)]
    expected = [outcome(module, *case) for case in cases]
    with pyopt.handling_diagnostics(lambda diagnostic: None):
        pyopt.run_passes(module, pipeline)
    assert [outcome(module, *case) for case in cases] == expected, (seed, pipeline)


@pytest.mark.parametrize("seed", range(70))
def test_results_are_kept(seed):
    check_program(seed)


if __name__ == "__main__":
    run_seeds(check_program)

"""Bufferizing and freeing a random tensor program keeps its results, and leaves no undefined behaviour or leak.

For a longer run, in test/unit: `python -m passes.test_bufferize_random FIRST_SEED COUNT`.
"""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pyopt.pipeline.grammar import parse_pipeline
from pyopt.pipeline.runner import flatten, run_steps
from pyopt.process import tuned_process

from support import module_of, seeded
from support.aliasing_programs import random_program
from support.running import run
from support.seeds import run_seeds

FREE = "buffer-deallocation-pipeline"
LOOPS = "allow-return-allocs-from-loops"
BOUNDARIES = f"{LOOPS} bufferize-function-boundaries"
PIPELINES = [
    f"one-shot-bufferize{{{BOUNDARIES}}},{FREE}",
    f"one-shot-bufferize{{{BOUNDARIES} function-boundary-type-conversion=identity-layout-map}},{FREE}",
    f"one-shot-bufferize{{{BOUNDARIES} analysis-heuristic=top-down}},{FREE}",
    f"eliminate-empty-tensors,one-shot-bufferize{{{BOUNDARIES}}},drop-equivalent-buffer-results,{FREE}",
    f"one-shot-bufferize{{{BOUNDARIES} copy-before-write}},{FREE}",
    f"one-shot-bufferize{{{LOOPS}}},one-shot-bufferize{{{BOUNDARIES}}},{FREE}",
    "tensors-to-loops",
]


def inputs(at, condition):
    return (
        np.arange(1, 9, dtype=np.int32),
        np.arange(11, 99, 11, dtype=np.int32),
        np.int32([-5, 6, -7, 9]),
        at,
        condition,
        1000 + at,
    )


def check_program(seed):
    module, pipeline = module_of(random_program(seed)), PIPELINES[seed % len(PIPELINES)]
    cases = [(3, seed % 2 == 0), (seed % 3, seed % 2 == 1)]
    expected = [run(module, *inputs(*case)) for case in cases]
    with tuned_process():
        run_steps(module, list(flatten(parse_pipeline(pipeline))))
    assert [run(module, *inputs(*case), check_leaks=True) for case in cases] == expected, (seed, pipeline)


@seeded(70)
@given(st.integers(0, 1 << 32))
def test_results_are_kept(seed):
    check_program(seed)


if __name__ == "__main__":
    run_seeds(check_program)

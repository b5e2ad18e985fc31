"""Random programs agree in three ways: interpreted, interpreted after `lower-to-llvm`, and as machine code.

For a longer run, in test/unit: `python -m passes.test_lower_to_llvm FIRST_SEED COUNT`.
"""

import random
import sys

import numpy as np
import pytest

import pyopt
from pyopt.ir import IRError

from support import ROOT, module_of
from support.aliasing_programs import random_program
from support.control_programs import control_program


def aliasing(seed):
    inputs = np.arange(1, 9, dtype=np.int32), np.arange(11, 99, 11, dtype=np.int32), np.int32([-5, 6, -7, 9])
    return random_program(seed), [*inputs, seed % 4, seed % 3 == 0, 1000]


def control(seed):
    source = random.Random(seed)
    inputs = [source.randint(-3, 5), source.randint(0, 5), source.random() < 0.5, source.random() < 0.5]
    return control_program(source), [*inputs, np.arange(8, dtype=np.int64)]


def outcome(function, inputs):
    """The results, and what the array arguments hold afterwards."""
    own = [np.copy(each) if isinstance(each, np.ndarray) else each for each in inputs]
    results = function(*own)
    results = results if isinstance(results, list | tuple) else [results]
    return [np.asarray(each).tolist() for each in results], own


def check_program(seed):
    text, inputs = (aliasing, control)[seed % 2](seed)
    before, after = module_of(text), module_of(text, "lower-to-llvm")
    expected, arguments = outcome(lambda *given: pyopt.run(before, *given), inputs)
    assert pyopt.compare(before, after, max_steps=200_000).checked["main"], seed
    native, native_arguments = outcome(pyopt.compile(before).main, inputs)
    assert native == expected, seed
    if seed % 2:  # a tensor argument may be overwritten, but a buffer must end up the same
        assert native_arguments[-1].tolist() == arguments[-1].tolist(), seed


@pytest.mark.parametrize("seed", range(10))
def test_three_ways_agree(seed):
    check_program(seed)


def test_buffers_are_freed_and_no_library_is_called():
    text = str(module_of((ROOT / "test/Inputs/models/mlp.mlir").read_text(), "lower-to-llvm"))
    assert text.count("llvm.call @malloc") == text.count("llvm.call @free") + 1
    assert "memrefCopy" not in text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "%0 = arith.addf %x, %x : f8E5M2",
            r"'arith\.addf' op cannot be lowered to llvm: LLVM has no arithmetic on 'f8E5M2'",
        ),
        ("gpu.barrier\n %0 = arith.bitcast %x : f8E5M2 to f8E5M2", r"'gpu\.barrier' op .* --wave-to-gpu-module"),
    ],
)
def test_what_cannot_be_lowered_is_a_located_error(body, message):
    with pytest.raises(IRError, match=f"<string>:2:.*{message}"):
        module_of(f"func.func @f(%x: f8E5M2) -> f8E5M2 {{\n{body}\n return %0 : f8E5M2 }}", "lower-to-llvm")


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for each in range(first, first + count):
        check_program(each)
    print(f"{count} programs agree")

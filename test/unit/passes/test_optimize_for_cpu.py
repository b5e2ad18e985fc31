"""`optimize-for-cpu` keeps the results of random programs, for each kind of CPU and for threads.

For a longer run: `PYTHONPATH=test/unit python test/unit/passes/test_optimize_for_cpu.py FIRST_SEED COUNT`.
"""

from random import Random

import numpy as np
import pytest

import pyopt

from support import module_of
from support.network_programs import network_program
from support.seeds import run_seeds
from support.structured_programs import structured_program
from support.tensor_programs import STRUCTURED_STEPS, random_chain

KINDS = [*[network_program] * 4, structured_program, lambda source: random_chain(source, STRUCTURED_STEPS)]


def copies(inputs):
    return [np.copy(each) if isinstance(each, np.ndarray) else each for each in inputs]


def check_program(seed):
    source = Random(seed)
    text, inputs = KINDS[seed % len(KINDS)](source)
    options = f"cpu={source.choice(['avx2', 'avx512', 'neon', 'sse2'])} threads={source.choice([1, 1, 2, 3])}"
    expected = pyopt.run(module_of(text), *copies(inputs))
    with pyopt.handling_diagnostics(lambda remark: None):
        program = pyopt.compile(module_of(text, f"optimize-for-cpu{{{options}}}"))
    # The second call finds the first one's numbers in the buffers that are kept.
    for _ in range(2):
        found = program.main(*copies(inputs))
        found = () if found is None else found if isinstance(found, tuple) else [found]
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, options)


@pytest.mark.parametrize("seed", range(36))
def test_random_programs_keep_their_results(seed):
    check_program(seed)


if __name__ == "__main__":
    run_seeds(check_program)

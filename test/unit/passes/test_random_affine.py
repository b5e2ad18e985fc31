"""Random affine passes and transformations keep the results of random affine nests, interpreted and as machine code.

For a longer run: `PYTHONPATH=test/unit python test/unit/passes/test_random_affine.py FIRST_SEED COUNT`.
"""

from functools import partial
from operator import is_not
from random import Random

import numpy as np
import pytest

import pyopt
from pyopt.dialects import affine
from pyopt.ir import Builder
from pyopt.passes import schedule
from pyopt.passes.loops.affine_nests import computed, of_value, plain_nest

from support.affine_programs import affine_inputs, affine_program
from support.seeds import assert_each_applies, run_seeds

# Each pass, and the options to choose from.
PASSES = {
    "affine-loop-fusion": ["", "maximal", "maximal", "mode=producer", "mode=sibling maximal", "compute-tolerance=9"],
    "affine-loop-tile": ["", "tile-size=2", "tile-size=3 separate", "tile-sizes=4,1", "tile-sizes=2,5,3 separate"],
    "affine-loop-normalize": ["", "promote-single-iter"],
    "affine-loop-invariant-code-motion": [""],
    "affine-scalrep": [""],
    "affine-parallelize": ["", "max-nested=1", "parallel-reductions"],
    "affine-simplify-structures": [""],
    "affine-expand-index-ops": [""],
    "affine-loop-unroll": ["unroll-factor=2", "unroll-factor=3"],
    "affine-loop-coalescing": [""],
}


def fuse(loop, source):
    others = [op for op in loop.block.ops if isinstance(op, affine.For) and op is not loop]
    schedule.fuse_affine(loop, source.choice(others or [loop]), source.choice([None, None, 1, 2]))


def tile(loop, source):
    schedule.tile_affine(loop, [source.randint(1, 4) for _ in plain_nest(loop)], source.random() < 0.3)


def interchange(loop, source):
    count = len(plain_nest(loop))
    schedule.interchange_affine(loop, source.sample(range(count), count))


def jam(loop, source):
    schedule.unroll_and_jam(loop, source.randint(2, 3))


FUNCTIONS = {each.__name__: each for each in (fuse, tile, interchange, jam)}
STEPS = [*PASSES, *FUNCTIONS, *["affine-loop-fusion", "fuse"] * 2, "affine-scalrep"]


def apply_step(module, name, source):
    """Says whether it changed anything."""
    before, loops = str(module), module.find(affine.For)
    if name in PASSES:
        pyopt.run_passes(module, f"{name}{{{source.choice(PASSES[name])}}}")
    for loop in source.sample(loops, min(3, len(loops))) if name in FUNCTIONS else ():
        try:
            FUNCTIONS[name](loop, source)
            break
        except schedule.Declined:
            assert str(module) == before
    pyopt.verify(module)
    return str(module) != before


def reverse_parallel_loops(module):
    """A run takes their trips in order, which would hide a dependence between them."""
    for loop in module.find(affine.Parallel):
        (counter,), (lower,), (upper,), (step,) = loop.induction_variables, loop.lowers, loop.uppers, loop.steps
        if len(lower.map.results) == len(upper.map.results) == 1:
            mirror = lambda at, start, end: [2 * start + (end - start - 1) // step * step - at]  # noqa: B023, E731
            mirrored = affine.Apply.of(*computed(mirror, of_value(counter), lower, upper))
            counter.replace_uses(Builder().at_start(loop.body)(mirrored), partial(is_not, mirrored))


def outcomes(run, inputs):
    copies = ([np.copy(each) if isinstance(each, np.ndarray) else each for each in arguments] for arguments in inputs)
    return [[buffer.tolist() for buffer in run(*arguments)] for arguments in copies]


def interpreted(module, inputs):
    return outcomes(lambda *each: pyopt.run(module, *each), inputs)


def defined_program(source):
    """Its text, inputs, and what it makes of them."""
    while True:
        text, inputs = affine_program(source), affine_inputs(source)
        try:
            return text, inputs, interpreted(pyopt.parse(text), inputs)
        except pyopt.IRError as error:
            assert "uninitialised" in str(error)


def check_passes(seed, native=True):
    source = Random(seed)
    text, inputs, expected = defined_program(source)
    module = pyopt.parse(text)
    applied = [name for name in source.choices(STEPS, k=source.randint(2, 5)) if apply_step(module, name, source)]
    reverse_parallel_loops(module)
    assert interpreted(module, inputs) == expected, applied
    if native:
        assert outcomes(pyopt.compile(module).main, inputs) == expected, applied
    return applied


@pytest.mark.parametrize("seed", range(6))
def test_machine_code_agrees(seed):
    check_passes(seed)


def test_each_step_applies_and_keeps_the_results():
    assert_each_applies({*STEPS}, partial(check_passes, native=False))


if __name__ == "__main__":
    run_seeds(check_passes)

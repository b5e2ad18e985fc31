"""Random schedules keep the results of random structured programs, interpreted and as machine code.

For a longer run: `PYTHONPATH=test/unit python test/unit/passes/test_random_schedules.py FIRST_SEED COUNT`.
"""

from collections import Counter
from random import Random

import numpy as np
import pytest

import pyopt
from pyopt.dialects import linalg, scf, tensor
from pyopt.dialects.tiling import is_tileable, tiling_of
from pyopt.passes import schedule

from support.seeds import run_seeds
from support.structured_programs import structured_program


def sizes_for(op, source, choices=(0, 0, 1, 2, 3, 4, 8)):
    return [source.choice(choices) for _ in range(tiling_of(op).loop_count)]


def order_for(op, source):
    count = tiling_of(op).loop_count
    return source.sample(range(count), count) if source.random() < 0.5 else [*range(count)]


STEPS = {}


def step(kind=None):
    def register(function):
        STEPS[function] = kind
        return function

    return register


@step()
def tile(op, source):
    schedule.tile(op, sizes_for(op, source), order_for(op, source))


@step()
def tile_to_forall(op, source):
    schedule.tile_to_forall(op, sizes_for(op, source), by_count=source.random() < 0.5)


@step()
def tile_and_fuse(op, source):
    schedule.tile_and_fuse(
        op, sizes_for(op, source), order_for(op, source), source.random() < 0.3, source.random() < 0.5
    )


@step(linalg.Structured)
def tile_reduction(op, source):
    schedule.tile_reduction(op, sizes_for(op, source))


@step(linalg.Structured)
def tile_reduction_to_forall(op, source):
    schedule.tile_reduction_to_forall(op, sizes_for(op, source), by_count=source.random() < 0.5)


@step(tensor.ExtractSlice)
def fuse_producer(op, source):
    schedule.fuse_producer(op)


@step()
def fuse_into(op, source):
    schedule.fuse_into(op, source.choice([*op.parent_op.find(scf.For), *op.parent_op.find(scf.Forall), op]))


@step()
def fuse_consumer(op, source):
    schedule.fuse_consumer(op, next((each.op for each in op.operands if isinstance(each.op, scf.For | scf.Forall)), op))


@step(linalg.Generic)
def interchange(op, source):
    schedule.interchange(op, order_for(op, source))


@step()
def split(op, source):
    schedule.split(op, source.randint(0, 2), source.randint(1, 4))


@step()
def vectorize(op, source):
    schedule.vectorize(op, contractions=source.random() < 0.5)


@step(linalg.Structured)
def tile_and_mask(op, source):
    sizes = sizes_for(op, source, (1, 2, 3, 4))
    tiled = schedule.tile(op, sizes).op
    try:
        schedule.vectorize(tiled, sizes, contractions=source.random() < 0.5)
    except schedule.Declined:
        assert tiled.parent is not None


def scheduled(text, source):
    """The changed module, and the names of the steps that applied."""
    module, applied = pyopt.parse(text), []
    for _ in range(12):
        function, kind = source.choice([*STEPS.items()])
        targets = module.find(kind) if kind else [*filter(is_tileable, module.walk())]
        if len(applied) == 4 or not targets:
            continue
        before = str(module)
        try:
            function(source.choice(targets), source)
            applied.append(function.__name__)
        except schedule.Declined:
            assert str(module) == before
        pyopt.verify(module)
    return module, applied


def outcome(run, inputs):
    own = [np.copy(each) for each in inputs]
    results = run(*own)
    results = [] if results is None else results if isinstance(results, tuple | list) else [results]
    return [(np.shape(each), each.tolist()) for each in (*results, *own)]


def check_schedule(seed, native=True):
    source = Random(seed)
    text, inputs = structured_program(source)
    original, (module, applied) = pyopt.parse(text), scheduled(text, source)
    expected = outcome(lambda *each: pyopt.run(original, *each), inputs)
    assert outcome(lambda *each: pyopt.run(module, *each), inputs) == expected, applied
    if native:
        assert outcome(pyopt.compile(module).main, inputs) == expected, applied
    return applied


@pytest.mark.parametrize("seed", range(8))
def test_machine_code_agrees(seed):
    check_schedule(seed)


def test_each_step_applies_and_keeps_the_results():
    applied = Counter(name for seed in range(100, 250) for name in check_schedule(seed, native=False))
    assert applied.keys() == {each.__name__ for each in STEPS}


if __name__ == "__main__":
    run_seeds(check_schedule)

"""Random schedules keep the results of random structured programs, interpreted and as machine code.

For a longer run: `PYTHONPATH=test/unit python test/unit/passes/test_random_schedules.py FIRST_SEED COUNT`.
"""

from contextlib import suppress
from random import Random

import numpy as np
import pytest

import pyopt
from pyopt.dialects import linalg, scf, tensor, transform
from pyopt.dialects.tiling import is_tileable, tiling_of
from pyopt.passes import schedule
from pyopt.passes.structured import linalg_patterns, slice_motion, tensor_patterns
from pyopt.rewrite import apply_patterns

from support.seeds import assert_each_applies, run_seeds
from support.structured_programs import structured_program


def sizes_for(op, source, choices=(0, 0, 1, 2, 3, 4, 8)):
    return [source.choice(choices) for _ in range(tiling_of(op).loop_count)]


def order_for(op, source):
    count = tiling_of(op).loop_count
    return source.sample(range(count), count) if source.random() < 0.5 else [*range(count)]


STEPS = {}
# Bufferization refuses a `materialize_in_destination` into an argument that is read-only or still needed.
COPIES_BACK = ["linalg.copy", "none"]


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


@step(scf.For | scf.Forall)
def fuse_into(loop, source):
    producers = [each.op for op in loop.walk() for each in op.operands if each.op and is_tileable(each.op)]
    schedule.fuse_into(source.choice(producers or [loop]), loop)


@step(scf.For | scf.Forall)
def fuse_consumer(loop, source):
    schedule.fuse_consumer(source.choice([user for each in loop.results for user in each.users] or [loop]), loop)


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


@step(linalg.Structured)
def pad(op, source):
    loops = source.sample(range(op.loop_count), source.randint(0, op.loop_count))
    multiples, back = [source.randint(1, 3) for _ in loops], source.choice(COPIES_BACK)
    schedule.pad(op, loops, multiples, nofold=[source.randint(0, 4)], copy_back=back, dynamic=source.random() < 0.5)


@step(linalg.Structured)
def pad_to_sizes(op, source):
    schedule.pad_to_sizes(op, sizes_for(op, source), multiples=source.random() < 0.5)


@step(tensor.Pad)
def hoist_pad(op, source):
    order = source.sample(range(op.result.type.rank), op.result.type.rank * (source.random() < 0.3))
    schedule.hoist_pad(op, source.randint(1, 2), order)


@step(linalg.Structured)
def tile_pad_and_hoist(op, source):
    tiled = schedule.tile(op, sizes_for(op, source, (0, 2, 2, 3))).op
    with suppress(schedule.Declined):
        for each in schedule.pad(tiled, copy_back=source.choice(COPIES_BACK)).pads:
            with suppress(schedule.Declined):
                source.choice([hoist_pad, hoist_pad, make_loop_independent])(each, source)


def make_loop_independent(op, source):
    schedule.make_loop_independent(op, source.randint(1, 2))


@step(linalg.Structured)
def tile_and_promote(op, source):
    if op.results:
        raise schedule.Declined(op, "is on tensors")
    tiled = schedule.tile(op, sizes_for(op, source, (0, 2, 2, 3))).op
    operands, full = (source.choice([range(3), [source.randrange(3)]]) for _ in range(2))
    with suppress(schedule.Declined):
        schedule.promote(tiled, operands, full, exact_sizes=source.random() < 0.3, on_stack=source.random() < 0.3)
    if source.random() < 0.5:
        schedule.hoist_allocations([*tiled.ancestors()][-1])


@step(linalg.Structured)
def pack(op, source):
    schedule.pack(op, sizes_for(op, source))


@step(linalg.RelayoutOp)
def lower_relayout(op, source):
    (schedule.lower_pack if op.packs else schedule.lower_unpack)(op, source.random() < 0.5)


@step(linalg.Structured)
def split_reduction(op, source):
    way = source.choice([{}, {"inner_parallel": True}, {"by_scaling": True}])
    factor = next((trips for trips in (2, 3, 5, 7) if any(n and n % trips == 0 for n in op.loop_ranges)), 2)
    schedule.split_reduction(op, factor, source.randint(0, 1), allocate=source.random() < 0.3, **way)


@step(linalg.WindowOp)
def im2col(op, source):
    schedule.im2col(op)


@step(linalg.Structured)
def respecialize(op, source):
    generic = schedule.generalize(op)
    with suppress(schedule.Declined):
        schedule.specialize(generic)


@step(linalg.Structured)
def flatten_elementwise(op, source):
    schedule.flatten_elementwise(op)


@step(tensor.Pad)
def to_destination_style(op, source):
    schedule.to_destination_style(op)


@step(tensor.InsertSliceOp)
def insert_slice_to_copy(op, source):
    schedule.insert_slice_to_copy(op)


@step()
def bufferize_to_allocation(op, source):
    copy_op, only, free = source.choice(transform.COPY_OPS), source.random() < 0.5, source.random() < 0.5
    schedule.bufferize_to_allocation(op, copy_op=copy_op, destination_only=only, free=free)


@step()
def promote_tensor(op, source):
    schedule.promote_tensor(source.choice(op.operands))


@step(scf.For)
def unroll(loop, source):
    source.choice([schedule.unroll, schedule.unroll_and_jam])(loop, source.randint(2, 3))


@step(scf.For)
def peel(loop, source):
    source.choice([schedule.peel, schedule.peel_front])(loop)


@step(scf.For)
def coalesce(loop, source):
    schedule.coalesce(loop)


@step(scf.For)
def hoist_subsets_and_transfers(loop, source):
    schedule.hoist_loop_invariant_subsets(loop)
    schedule.hoist_redundant_vector_transfers(loop)


@step(scf.Forall)
def forall_to_for(loop, source):
    schedule.forall_to_for(loop)


PATTERNS = [
    linalg_patterns.decomposing_relayouts,
    linalg_patterns.into_relayouts,
    slice_motion.merging_extracts,
    slice_motion.raising_extracts,
    tensor_patterns.decomposing_pad,
    tensor_patterns.folding_empty(single_use_only=False),
    tensor_patterns.merging_reshapes,
    tensor_patterns.skipping_rank_expansion,
]


@step()
def rewrite_tensors(op, source):
    root = [*op.ancestors()][-1]
    schedule.reuse_outputs(root)
    apply_patterns(root, *source.sample(PATTERNS, 4))


RARELY_APPLICABLE = [fuse_producer, fuse_consumer, hoist_pad, split_reduction, im2col, coalesce]


def scheduled(text, source):
    """The changed module, and the names of the steps that applied."""
    module, applied = pyopt.parse(text), []
    # Many steps need loops, which only tiling makes.
    first = [source.choice([tile, tile_to_forall, tile_and_mask])] * (source.random() < 0.4)
    for function in [*first, *source.choices([*STEPS, *RARELY_APPLICABLE * 3], k=24)]:
        kind = STEPS[function]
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
    assert_each_applies({each.__name__ for each in STEPS}, lambda seed: check_schedule(seed, native=False))


if __name__ == "__main__":
    run_seeds(check_schedule)

"""Packing keeps the meaning, on sizes that are ragged, dynamic or zero."""

from random import Random

import pytest

import pyopt
from pyopt.dialects import build, linalg
from pyopt.ir import Builder
from pyopt.passes import schedule

from support.structured_ops import PRODUCT_SUM, declines, generic, keeps_meaning

BODIES = {
    "mk kn mn": PRODUCT_SUM,
    "bkm nkb nbm": PRODUCT_SUM,
    "mk m": "%r = arith.minsi %a0, %a1 : i32",
    "kmn m": "%r = arith.muli %a0, %a1 : i32",
    "n mn": "%i = linalg.index 0 : index\n%j = arith.index_cast %i : index to i32\n%r = arith.subi %a0, %j : i32",
}


def lower_all(op, shortcuts):
    module = [*op.ancestors()][-1]
    for each in module.find(linalg.RelayoutOp):
        (schedule.lower_pack if each.packs else schedule.lower_unpack)(each, shortcuts)
    assert not module.find(linalg.RelayoutOp)


@pytest.mark.parametrize("seed", range(24))
def test_random_packings(seed):
    random = Random(seed)
    layout = random.choice([*BODIES])
    sizes = {loop: random.choice([0, 1, 2, 3, 4, 5, 6, 7]) for loop in sorted(set(layout) - {" "})}
    dynamic = random.sample([*sizes], random.randint(0, 2))

    def change(op):
        tiles = [random.choice([0, 1, 2, 3, 8]) for _ in sizes]
        if random.random() < 0.3:
            tiles[0] = build.constant(Builder().before(op), 2)
        if len(op.inputs) == 2 and random.random() < 0.5:
            multiples = [random.choice([0, 0, 4]) for _ in range(3)]
            packed = schedule.pack_greedily(op, tiles[:3], random.sample(range(3), 3), multiples)
        else:
            packed = schedule.pack(op, tiles)
        op = packed.op
        for each in packed.packs:
            orders = [random.sample(range(rank), rank) for rank in (each.plain_type.rank, len(each.inner_tiles))]
            op = schedule.pack_transpose(each, op, *orders).op if random.random() < 0.5 else op
        if random.random() < 0.7:
            lower_all(op, random.random() < 0.5)

    keeps_meaning(generic(layout, sizes, BODIES[layout], dynamic=dynamic), change)


@pytest.mark.parametrize("tiles", [[8, 8], [8, 0]])
def test_one_tile(tiles):
    text = generic("mn mn", {"m": 3, "n": 1}, "%r = arith.addi %a0, %a1 : i32", dynamic="m" if tiles[1] else "")
    keeps_meaning(text, lambda op: lower_all(schedule.pack(op, tiles).op, shortcuts=True))


def test_a_divisor_is_padded_with_ones():
    text = generic("m m m", {"m": 3}, "%r = arith.divui %a0, %a1 : i32")
    assert "padding_value(%c1_i32" in str(keeps_meaning(text, lambda op: schedule.pack(op, [2])))


@pytest.mark.parametrize(
    ("layout", "body", "tiles", "why"),
    [
        (
            "mk m",
            "%e = math.exp %a0 : f32\n%s = arith.addf %e, %e : f32\n%r = arith.addf %s, %a1 : f32",
            [0, 2],
            "neutral",
        ),
        ("mk m m", "%p = arith.mulf %a0, %a1 : f32\n%r = arith.addf %p, %a2 : f32", [0, 2], "neutral"),
        ("mk ", "%r = arith.subf %a0, %a1 : f32", [3, 0], "order of its terms"),
        ("mk m", "%r = arith.addf %a0, %a1 : f32", [-1, 0], "negative"),
        ("mk m", "%r = arith.addf %a0, %a1 : f32", [2], "has 2 loops"),
    ],
)
def test_declines(layout, body, tiles, why):
    declines(generic(layout, {"m": 3, "k": 3}, body, "f32"), lambda op: schedule.pack(op, tiles), why)


@pytest.mark.parametrize(
    "options",
    ["", "mnk-order=2,0,1 lhs-transpose-outer-blocks rhs-transpose-inner-blocks=0", "mnk-padded-multiples=4,0,3"],
)
@pytest.mark.parametrize("layout", ["mk kn mn", "km kn mn", "mk nk mn"])
def test_block_pack_matmul(layout, options):
    module = pyopt.parse(generic(layout, {"m": 5, "n": 4, "k": 7}, dynamic="m"))
    pyopt.run_passes(module, f"linalg-block-pack-matmul{{block-factors=2,4,3 {options}}}", check_semantics=True)
    assert len(module.find(linalg.Pack)) == 3

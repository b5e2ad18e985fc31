"""Each general pass keeps the results of random programs of index arithmetic, affine maps and loops."""

from random import Random

import pytest

from support.control_programs import control_program
from support.running import assert_same_meaning

PASSES = [
    "cse",
    "sccp",
    "inline",
    "symbol-dce",
    "loop-invariant-code-motion",
    "lower-affine",
    "fold-memref-alias-ops",
    "expand-strided-metadata",
    "strip-debuginfo",
    "int-range-optimizations",
    "arith-unsigned-when-equivalent",
    "remove-dead-values",
    "control-flow-sink",
]


@pytest.mark.parametrize("name", PASSES)
def test_one_pass(name):
    for seed in range(8):
        assert_same_meaning(control_program(Random(f"{name} {seed}")), name)


@pytest.mark.parametrize("seed", range(12))
def test_all_of_them_in_any_order(seed):
    random = Random(seed)
    order = random.sample([*PASSES, "canonicalize"], len(PASSES) + 1)
    order.insert(random.randint(order.index("lower-affine") + 1, len(order)), "convert-scf-to-cf")
    assert_same_meaning(control_program(random), ",".join(order))

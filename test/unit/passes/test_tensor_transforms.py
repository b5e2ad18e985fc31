"""Canonicalizing tensor ops, fusing them and dropping unit dimensions keep the values of programs."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects import linalg
from pyopt.syntax import print_op

from support import ROOT, module_of, seeded
from support.running import outcome, run
from support.tensor_programs import STRUCTURED_STEPS, TENSOR_STEPS, assert_same_results, random_chain

FUSE = "linalg-fuse-elementwise-ops"
TRANSFORMS = [
    FUSE,
    "linalg-fold-unit-extent-dims",
    "linalg-fold-unit-extent-dims{use-rank-reducing-slices}",
    "linalg-inline-scalar-operands",
]
RANDOMS = st.integers(0, 1 << 32).map(Random)


@seeded(200)
@given(RANDOMS)
def test_canonical_tensor_ops_give_the_same_values(random):
    once = print_op(assert_same_results(*random_chain(random, TENSOR_STEPS), "canonicalize"))
    assert print_op(module_of(once, "canonicalize")).count("tensor.") == once.count("tensor.")


@pytest.mark.parametrize("pipeline", [*TRANSFORMS, "canonicalize"])
@seeded(80)
@given(RANDOMS)
def test_transformed_structured_ops_give_the_same_values(pipeline, random):
    assert_same_results(*random_chain(random, STRUCTURED_STEPS), pipeline)


@pytest.mark.parametrize("name", ["mlp", "resnet", "bert", "gpt2"])
def test_networks_give_the_same_outputs_with_fewer_results(name):
    folder = ROOT / "test/Inputs/models"
    text = (folder / f"{name}.mlir").read_text()
    before, after = module_of(text), module_of(text, f"linalg-fold-unit-extent-dims,{FUSE}")
    (result,) = outcome(after, np.load(folder / f"{name}.input.npy")).results
    np.testing.assert_allclose(result, np.load(folder / f"{name}.expected.npy"), atol=1e-4)
    counts = [sum(len(op.results) for op in module.find(linalg.Structured)) for module in (before, after)]
    assert counts[1] < counts[0]


@pytest.mark.parametrize(
    "lowering", ["", ",one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-affine-loops"]
)
def test_fusion_remaps_the_indices_of_the_producer(lowering):
    text = (ROOT / "test/Inputs/fuse-index-remap.mlir").read_text()
    assert len(module_of(text, FUSE).find(linalg.Generic)) == 1
    assert run(text, pipeline=FUSE + lowering) == [
        [[[0, 10], [100, 110]], [[1, 11], [101, 111]], [[2, 12], [102, 112]]]
    ]


def test_a_long_chain_is_fused_in_pieces_of_bounded_size():
    step = (
        '%v{1} = linalg.generic {{indexing_maps = [#id, #id], iterator_types = ["parallel"]}} '
        "ins(%v{0} : !t) outs(%v0 : !t) {{ ^bb0(%a: index, %o: index): "
        "%s = arith.muli %a, %a : index %t = arith.subi %s, %a : index linalg.yield %t : index }} -> !t\n"
    )
    steps = "".join(step.format(at, at + 1) for at in range(600))
    text = (
        f"#id = affine_map<(i) -> (i)> !t = tensor<2xindex> func.func @f(%v0: !t) -> !t {{ {steps} return %v600 : !t }}"
    )
    assert len(assert_same_results(text, [[2, 5]], FUSE).find(linalg.Generic)) == 2

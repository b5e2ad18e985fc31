"""Each lowering of vector ops keeps what programs print, and leaves what the next one takes."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyopt.dialects import vector
from pyopt.dialects.vector import lower
from pyopt.rewrite import apply_patterns

from support import llvm, module_of, needs_llvm, seeded
from support.running import outcome
from support.vector_cases import CASES, Case
from support.vector_programs import Program

SEEDS = st.integers(0, 1 << 32)
ELEMENTS = st.sampled_from(["i8", "i32", "i64", "f32"])


def printed(program):
    pieces = []
    outcome(program, entry="main", write=pieces.append)
    return "".join(pieces)


def lowered(text, pipeline):
    module = module_of(text, pipeline)
    assert printed(module) == printed(text)
    return module


@pytest.mark.parametrize("name", CASES)
def test_decomposing_leaves_only_ops_on_one_row(name):
    module = lowered(Case(name).text("main"), "decompose-vector-ops")
    moving = (vector.Extract, vector.Insert, vector.Broadcast, vector.Shuffle)
    for op in module.walk():
        if op.dialect == "vector" and not isinstance(op, moving):
            assert not isinstance(op, vector.TransferOp | vector.Mask), op
            assert all(len(vector.dims_of(type)) <= 1 for type in [*op.operand_types, *op.result_types]), op


@seeded(12)
@given(
    SEEDS, ELEMENTS, st.sampled_from(["decompose-vector-ops", "convert-vector-to-scf{lower-tensors}", "lower-to-llvm"])
)
def test_random_programs(seed, element, pipeline):
    lowered(Program(random.Random(seed), 8, element).text("main"), pipeline)


@pytest.mark.parametrize("options", ["", "full-unroll target-rank=0"])
def test_transfers_become_loops(options):
    module = lowered(Case("transfers", "f32").text("main"), f"convert-vector-to-scf{{{options}}}")
    assert all(lower.is_contiguous(op) and op.vector_type.rank <= 1 for op in module.find(vector.TransferOp))


@pytest.mark.parametrize("strategy", lower.CONTRACTION_STRATEGIES)
def test_each_way_to_contract(strategy):
    text = Case("contractions", "f32").text("main")
    module = module_of(text)
    apply_patterns(module, lower.patterns_of(vector.Contract, lower.lower_contraction, strategy=strategy))
    assert not module.find(vector.Contract)
    assert printed(module) == printed(text)


@pytest.mark.parametrize("strategy", ["inner-parallel", "inner-reduction"])
def test_each_way_to_reduce(strategy):
    program = Program(random.Random(1), 0, "i32")
    for _ in range(8):
        result = program.step_multi_reduction(program.fresh((2, 3, 2)))
        program.lines.append(f"vector.print {result.name} : {program.type(result.shape)}")
    module = lowered(program.text("main"), f"lower-vector-multi-reduction{{lowering-strategy={strategy}}}")
    assert not module.find(vector.MultiReduction)


def test_masks_become_operands():
    assert not lowered(Case("masked_accesses").text("main"), "lower-vector-mask").find(vector.Mask)


def test_a_transfer_in_a_loop_takes_stack_only_once():
    module = module_of(
        """func.func @f(%m: memref<?x4xf32>, %v: vector<2x4xf32>, %i: index, %n: index) {
             scf.for %j = %i to %n step %n {
               vector.transfer_write %v, %m[%j, %i] : vector<2x4xf32>, memref<?x4xf32>
             }
             return
           }""",
        "convert-vector-to-scf",
    )
    assert [op.parent_op.name for op in module.walk() if op.name == "memref.alloca"] == ["func.func"]


@needs_llvm
@pytest.mark.parametrize("options", ["", "full-unroll"])
def test_loops_have_upstreams_text(options):
    text = """
        func.func @f(%m: memref<?x?xf32>, %i: index, %pad: f32, %on: vector<2x4xi1>) -> vector<2x4xf32> {
          %v = vector.transfer_read %m[%i, %i], %pad, %on : memref<?x?xf32>, vector<2x4xf32>
          return %v : vector<2x4xf32>
        }
        func.func @g(%v: vector<2x3xi4>) {
          vector.print %v : vector<2x3xi4>
          return
        }"""
    expected = llvm("mlir-opt", f"--convert-vector-to-scf={options}", stdin=text)
    assert str(module_of(text, f"convert-vector-to-scf{{{options}}}")).strip() == expected.strip()

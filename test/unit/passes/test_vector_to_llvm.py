"""Vector programs print the same under mlir-runner after pyopt lowers them, and the text is mlir-opt's."""

import random

import pytest

from support import llvm, module_of, needs_llvm
from support.native import run_with_mlir_runner
from support.running import outcome
from support.vector_cases import CASES, Case
from support.vector_programs import Program

pytestmark = needs_llvm
BUFFERIZE = "one-shot-bufferize"


def assert_prints_the_same(text, pipeline):
    pieces = []
    outcome(text, entry="main", write=pieces.append)
    module = module_of(text, f"{pipeline},convert-vector-to-llvm")
    assert not [op.name for op in module.walk() if op.dialect == "vector"]
    assert run_with_mlir_runner(str(module)) == "".join(pieces)


@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_op(name):
    assert_prints_the_same(Case(name, "f32", seed=1).text("main"), "decompose-vector-ops")


@pytest.mark.parametrize("element", ["i8", "f32"])
def test_random_programs_by_upstreams_passes(element):
    text = Program(random.Random(3), 12, element, only_lowerable=True).text("main")
    assert_prints_the_same(text, f"{BUFFERIZE},lower-vector-multi-reduction,convert-vector-to-scf")


def test_what_upstream_lowers_wrongly():
    """A masked maximum of negative numbers, a shuffle with a poison row, and a column that passes the end."""
    text = """
        func.func @body(%v: vector<2xf32>, %on: vector<2xi1>, %rows: vector<2x2xf32>, %m: memref<3x1xf32>, %i: index) {
          %max = vector.mask %on { vector.reduction <maximumf>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32
          vector.print %max : f32
          %picked = vector.shuffle %rows, %rows [-1, 3] : vector<2x2xf32>, vector<2x2xf32>
          %row = vector.extract %picked[1] : vector<2xf32> from vector<2x2xf32>
          %c0 = arith.constant 0 : index
          vector.transfer_write %row, %m[%i, %c0] {permutation_map = affine_map<(i, j) -> (i)>}
            : vector<2xf32>, memref<3x1xf32>
          %c2 = arith.constant 2 : index
          %last = memref.load %m[%c2, %c0] : memref<3x1xf32>
          vector.print %last : f32
          return
        }
        func.func @main() {
          %v = arith.constant dense<[-3.0, 5.0]> : vector<2xf32>
          %on = arith.constant dense<[true, false]> : vector<2xi1>
          %rows = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : vector<2x2xf32>
          %m = memref.alloca() : memref<3x1xf32>
          %i = arith.constant 1 : index
          call @body(%v, %on, %rows, %m, %i)
            : (vector<2xf32>, vector<2xi1>, vector<2x2xf32>, memref<3x1xf32>, index) -> ()
          return
        }"""
    assert_prints_the_same(text, "convert-vector-to-llvm,convert-vector-to-scf")


ROW, MASK, BUFFER, LONG = "vector<4xf32>", "vector<4xi1>", "memref<?x8xf32>", "vector<[4]xf32>"
ARGUMENTS = f"""%m: {BUFFER}, %i: index, %x: f32, %v: {ROW}, %on: {MASK}, %n: vector<4xi8>, %long: {LONG},
    %a: vector<2x4xf32>, %b: vector<4x3xf32>, %c: vector<2x3xf32>"""
MAPS = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in ("i, k", "k, j", "i, j"))
PRODUCT = f"""vector.contract {{indexing_maps = [{MAPS}], iterator_types = ["parallel", "parallel", "reduction"]}}
    %a, %b, %c : vector<2x4xf32>, vector<4x3xf32> into vector<2x3xf32>"""
OPS = [
    (PRODUCT, "vector<2x3xf32>"),
    (f"vector.transfer_read %m[%i, %i], %x, %on : {BUFFER}, {ROW}", ROW),
    (f"vector.gather %m[%i, %i][%n], %on, %v : {BUFFER}, vector<4xi8>, {MASK}, {ROW} into {ROW}", ROW),
    (f"vector.expandload %m[%i, %i], %on, %v : {BUFFER}, {MASK}, {ROW} into {ROW}", ROW),
    (f"vector.reduction <mul>, %v, %x : {ROW} into f32", "f32"),
    (f"vector.mask %on {{ vector.reduction <minsi>, %n : vector<4xi8> into i8 }} : {MASK} -> i8", "i8"),
    (f"vector.mask %on {{ vector.reduction <minnumf>, %v : {ROW} into f32 }} : {MASK} -> f32", "f32"),
    ("vector.shape_cast %b : vector<4x3xf32> to vector<2x6xf32>", "vector<2x6xf32>"),
    ("vector.transpose %c, [1, 0] : vector<2x3xf32> to vector<3x2xf32>", "vector<3x2xf32>"),
    ("vector.create_mask %i, %i : vector<2x3xi1>", "vector<2x3xi1>"),
    ("vector.create_mask %i : vector<[4]xi1>", "vector<[4]xi1>"),
    ("vector.interleave %c, %c : vector<2x3xf32> -> vector<2x6xf32>", "vector<2x6xf32>"),
    (f"vector.interleave %long, %long : {LONG} -> vector<[8]xf32>", "vector<[8]xf32>"),
    (f"vector.scalable.insert %v, %long[0] : {ROW} into {LONG}", LONG),
    (f"vector.shape_cast %long : {LONG} to vector<2x[2]xf32>", "vector<2x[2]xf32>"),
]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "vector-contract-lowering=outerproduct vector-transpose-lowering=shuffle1d reassociate-fp-reductions "
        "force-32bit-vector-indices=false use-vector-alignment",
    ],
)
def test_text_is_upstreams(options):
    text = "\n".join(
        f"func.func @f{at}({ARGUMENTS}) -> {type} {{\n%r = {op}\nreturn %r : {type}\n}}"
        for at, (op, type) in enumerate(OPS)
    )
    expected = llvm("mlir-opt", f"--convert-vector-to-llvm={options}", stdin=text)
    assert str(module_of(text, f"convert-vector-to-llvm{{{options}}}")).strip() == expected.strip()

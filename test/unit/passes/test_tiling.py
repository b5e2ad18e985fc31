"""What tiling, fusion and vectorization decline, and the cases that random schedules seldom meet."""

import runpy
from contextlib import suppress
from inspect import signature

import pytest

import pyopt
from pyopt.dialects import linalg, scf, tensor
from pyopt.passes import schedule
from pyopt.rewrite import transformation

from support import ROOT
from support.structured_ops import around, declines, generic, keeps_meaning

NOT_ON_AN_OP = ("Declined", "checked", "promote_tensor")
PRODUCT = generic("mk kn mn", {"m": 5, "n": 6, "k": 7})
LAST_WINS = generic("ab ab ", {"a": 4, "b": 4}, "%r = arith.addi %a0, %a1 : i32")
SOFTMAX = around("linalg.softmax dimension(1) {ins_outs}", [[4, 6], [4, 6]], "f32")
REVERSED = around(
    'linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} '
    "{ins_outs} {\n^bb0(%a: i32, %b: i32):\nlinalg.yield %a : i32\n}",
    [[8], [8]],
)
IN_PLACE_TRANSPOSE = """
func.func @f(%m: memref<4x4xi32>) {
  linalg.transpose ins(%m : memref<4x4xi32>) outs(%m : memref<4x4xi32>) permutation = [1, 0]
  return
}"""
LAYER = """
func.func @f(%a: tensor<6x4xi32>, %b: tensor<4x5xi32>, %c: tensor<6x5xi32>) -> tensor<6x5xi32> {
  %one = arith.constant 1 : i32
  %0 = linalg.fill ins(%one : i32) outs(%c : tensor<6x5xi32>) -> tensor<6x5xi32>
  %1 = linalg.matmul ins(%a, %b : tensor<6x4xi32>, tensor<4x5xi32>) outs(%0 : tensor<6x5xi32>) -> tensor<6x5xi32>
  %2 = linalg.mul ins(%1, %c : tensor<6x5xi32>, tensor<6x5xi32>) outs(%c : tensor<6x5xi32>) -> tensor<6x5xi32>
  return %2 : tensor<6x5xi32>
}"""


@pytest.mark.parametrize(
    ("text", "change", "why"),
    [
        (PRODUCT, lambda op: schedule.tile(op, [1, 2, 3, 4]), "too many tiles"),
        (PRODUCT, lambda op: schedule.tile(op, [-1]), "negative"),
        (PRODUCT, lambda op: schedule.tile(op, [2, 2], [1, 1]), "permutation"),
        (PRODUCT, lambda op: schedule.tile_to_forall(op, [0, 0, 2]), "reduces along loop 2"),
        (PRODUCT, lambda op: schedule.vectorize(op, [4, 8, 8]), "size of 5, over its vector size 4"),
        (PRODUCT, lambda op: schedule.vectorize(op, [64, 64, 64]), "tile it first"),
        (LAST_WINS, lambda op: schedule.tile(op, [0, 2]), "order of its terms"),
        (LAST_WINS, lambda op: schedule.interchange(op, [1, 0]), "order of its terms"),
        (LAST_WINS, lambda op: schedule.tile_reduction(op, [2]), "one known operation"),
        (REVERSED, lambda op: schedule.tile(op, [2]), "subscript"),
        (IN_PLACE_TRANSPOSE, lambda op: schedule.tile(op, [2, 2]), "another name or subscript"),
        (IN_PLACE_TRANSPOSE, schedule.vectorize, "another name or subscript"),
    ],
)
def test_declines(text, change, why):
    declines(text, change, why)


def test_softmax_is_tiled_by_whole_rows():
    keeps_meaning(SOFTMAX, lambda op: schedule.tile(op, [3]), linalg.Softmax)
    declines(SOFTMAX, lambda op: schedule.tile(op, [0, 3]), "needs all of it", linalg.Softmax)


@pytest.mark.parametrize(("sizes", "is_fused"), [([4, 2], True), ([4, 2, 2], False)])
def test_a_fill_is_fused_only_if_each_tile_is_visited_once(sizes, is_fused):
    module = keeps_meaning(LAYER, lambda op: schedule.tile_and_fuse(op, sizes), linalg.Matmul)
    assert [isinstance(each.parent_op, scf.For) for each in module.find(linalg.Fill)] == [is_fused]


@pytest.mark.parametrize("tile", [schedule.tile, schedule.tile_to_forall])
def test_a_consumer_and_a_producer_join_the_loops(tile):
    def change(op):
        function = op.parent_op
        loop = tile(op, [4, 2]).loops[0]
        schedule.fuse_consumer(function.find(linalg.Structured)[-1], loop)
        schedule.fuse_producer(next(each for each in function.find(linalg.Matmul)).outputs[0].op)

    module = keeps_meaning(LAYER, change, linalg.Matmul)
    assert len({each.parent for each in module.find(linalg.Structured)}) == 1


def test_a_consumer_stays_out_of_a_reduction():
    module = pyopt.parse(LAYER)
    loop = schedule.tile(module.find(linalg.Matmul)[0], [4, 2, 2]).loops[0]
    with pytest.raises(schedule.Declined, match="each tile once"):
        schedule.fuse_consumer(module.find(linalg.Structured)[-1], loop)


@pytest.mark.parametrize("sizes", [[2, 0], [1, 3], [1, 4]])
def test_fusion_goes_through_a_reshape_where_the_tile_is_one_run(sizes):
    text = """
    func.func @f(%x: tensor<24xi32>, %y: tensor<4x6xi32>) -> tensor<4x6xi32> {
      %0 = linalg.mul ins(%x, %x : tensor<24xi32>, tensor<24xi32>) outs(%x : tensor<24xi32>) -> tensor<24xi32>
      %1 = tensor.expand_shape %0 [[0, 1]] output_shape [4, 6] : tensor<24xi32> into tensor<4x6xi32>
      %2 = linalg.add ins(%1, %y : tensor<4x6xi32>, tensor<4x6xi32>) outs(%y : tensor<4x6xi32>) -> tensor<4x6xi32>
      return %2 : tensor<4x6xi32>
    }"""
    module = keeps_meaning(text, lambda op: schedule.tile_and_fuse(op, sizes, through_reshapes=True))
    assert isinstance(module.find(tensor.ExpandShape)[-1].src.op, linalg.Structured)
    assert isinstance(module.find(linalg.Structured)[-2].parent_op, scf.For)


def test_a_checked_schedule_names_the_step_that_is_wrong():
    @transformation
    def forget(op):
        op.results[0].replace_uses(op.outputs[0])

    module = pyopt.parse(LAYER)
    with pytest.raises(pyopt.IRError, match="the transformation 'forget'"), schedule.checked(module):
        forget(schedule.tile(module.find(linalg.Matmul)[0], [2]).op)


def test_the_example_says_the_same_in_both_languages(capsys):
    runpy.run_path(str(ROOT / "examples/matmul_schedule.py"))
    module = pyopt.run_passes(pyopt.parse_file(ROOT / "examples/matmul_schedule.mlir"), "transform-interpreter")
    assert capsys.readouterr().out == pyopt.to_text(module) + "\n"


@pytest.mark.parametrize("name", [name for name in schedule.__all__ if name not in NOT_ON_AN_OP])
def test_an_op_of_another_kind_is_declined_or_left_alone(name):
    module, change = pyopt.parse(LAYER), getattr(schedule, name)
    before, op = str(module), module.find(linalg.Fill)[0].prev
    needed = [each.annotation for each in signature(change).parameters.values() if each.default is each.empty]
    arguments = [[1] if "Sequence" in each else {"int": 2, "Mixed": 2, "str": "g"}.get(each, op) for each in needed]
    with suppress(schedule.Declined):
        change(*arguments)
    assert str(module) == before


def test_the_window_of_an_empty_share_stays_in_the_image():
    convolution = around("linalg.conv_1d {ins_outs}", [[5], [4], [2]], hidden={(0, 0), (2, 0)})
    keeps_meaning(convolution, lambda op: schedule.tile_to_forall(op, [8], by_count=True))


def test_a_producer_is_fused_in_front_of_a_mask_and_not_into_it():
    text = """func.func @f(%x: tensor<4xi32>, %mask: vector<4xi1>, %start: vector<4xi32>) -> vector<4xi32> {
      %c0 = arith.constant 0 : index
      %pad = arith.constant 0 : i32
      %y = linalg.add ins(%x, %x : tensor<4xi32>, tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
      %r = affine.for %i = 0 to 2 iter_args(%old = %start) -> vector<4xi32> {
        %v = vector.mask %mask {
          vector.transfer_read %y[%c0], %pad : tensor<4xi32>, vector<4xi32>
        } : vector<4xi1> -> vector<4xi32>
        affine.yield %v : vector<4xi32>
      }
      return %r : vector<4xi32>
    }"""
    after = keeps_meaning(text, lambda op: schedule.fuse_into(op, op.next))
    assert after.find(linalg.Structured)[0].parent_op.name == "affine.for"

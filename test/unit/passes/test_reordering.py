"""A transformation that changes the order or the grouping of an op's points keeps its result, or declines."""

import pytest

import pyopt
from pyopt.dialects import affine
from pyopt.passes import schedule

from support.structured_ops import declines, generic, keeps_meaning

REORDERINGS = [
    lambda op: schedule.tile(op, [0, 1]),
    lambda op: schedule.interchange(op, [1, 0]),
    lambda op: schedule.split(op, 1, 1),
    lambda op: schedule.pack(op, [2, 1]),
]
PARTIAL_RESULTS = [
    lambda op: schedule.tile_reduction(op, [0, 2]),
    lambda op: schedule.tile_reduction_to_forall(op, [0, 1]),
]
PADDINGS = [lambda op: schedule.pad_to_sizes(op, [0, 3]), lambda op: schedule.pack(op, [0, 3])]
# Row by row, its running total stays within an i8; column by column it does not.
NO_SIGNED_WRAP = """
func.func @f() -> tensor<i8> {
  %terms = arith.constant dense<[[100, -100], [100, -99]]> : tensor<2x2xi8>
  %zero = arith.constant dense<0> : tensor<i8>
  %sum = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]
  } ins(%terms : tensor<2x2xi8>) outs(%zero : tensor<i8>) {
  ^bb0(%term: i8, %total: i8):
    %next = arith.addi %term, %total overflow<nsw> : i8
    linalg.yield %next : i8
  } -> tensor<i8>
  return %sum : tensor<i8>
}"""
ALTERNATING = "%n = arith.negf %a2 : f32\n%p = arith.mulf %a0, %a1 : f32\n%r = arith.addf %p, %n : f32"


@pytest.mark.parametrize("change", REORDERINGS)
@pytest.mark.parametrize("text", [NO_SIGNED_WRAP, generic("ab ab ", {"a": 2, "b": 2}, ALTERNATING, "f32")])
def test_a_sum_that_depends_on_its_order_keeps_it(text, change):
    declines(text, change, "order of its terms")


@pytest.mark.parametrize("change", REORDERINGS)
def test_a_body_that_prints_keeps_its_order(change):
    text = generic("ab ab", {"a": 4, "b": 4}, "vector.print %a0 : i32\n%r = arith.addi %a0, %a1 : i32")
    declines(text, change, "side effects")


@pytest.mark.parametrize("change", PARTIAL_RESULTS)
def test_partial_sums_may_wrap(change):
    assert pyopt.run(keeps_meaning(NO_SIGNED_WRAP, change), entry="f")[0] == 1


@pytest.mark.parametrize("name", ["maximumf", "minnumf"])
@pytest.mark.parametrize("change", [*PARTIAL_RESULTS, *PADDINGS, lambda op: schedule.split_reduction(op, 2)])
def test_fastmath_does_not_rule_out_the_neutral_value(name, change):
    body = f"%r = arith.{name} %a0, %a1 fastmath<fast> : f32"
    keeps_meaning(generic("ak a", {"a": 2, "k": 2}, body, "f32"), change)


def test_a_parallel_maximum_of_no_terms_is_its_first_value():
    text = """
    func.func @f(%m: memref<4xf32>, %first: f32) -> f32 {
      %r = affine.for %i = 0 to 0 iter_args(%most = %first) -> f32 {
        %x = affine.load %m[%i] : memref<4xf32>
        %next = arith.maximumf %most, %x fastmath<fast> : f32
        affine.yield %next : f32
      }
      return %r : f32
    }"""
    keeps_meaning(text, lambda loop: schedule.parallelize_affine(loop, reductions=True), affine.For)


def on_two_parts(offset):
    source, target = "memref<4xi32, strided<[1]>>", f"memref<4xi32, strided<[1], offset: {offset}>>"
    return f"""
    func.func @f(%m: memref<8xi32>) {{
      %source = memref.subview %m[0] [4] [1] : memref<8xi32> to {source}
      %target = memref.subview %m[{offset}] [4] [1] : memref<8xi32> to {target}
      linalg.copy ins(%source : {source}) outs(%target : {target})
      return
    }}"""


@pytest.mark.parametrize("change", [schedule.promote, schedule.copy_to_memref])
def test_parts_of_one_buffer_must_lie_apart(change):
    declines(on_two_parts(3), change, "another name or subscript")
    keeps_meaning(on_two_parts(4), change)


def test_two_views_of_the_same_bytes_may_overlap():
    text = """
    func.func @f(%bytes: memref<32xi8>, %at: index) {
      %c0 = arith.constant 0 : index
      %source = memref.view %bytes[%c0][] : memref<32xi8> to memref<4xi32>
      %target = memref.view %bytes[%at][] : memref<32xi8> to memref<4xi32>
      linalg.copy ins(%source : memref<4xi32>) outs(%target : memref<4xi32>)
      return
    }"""
    declines(text, schedule.copy_to_memref, "another name or subscript")


@pytest.mark.parametrize("change", [schedule.vectorize, schedule.promote, lambda op: schedule.tile(op, [0, 2])])
def test_a_reduction_sees_its_own_writes_through_an_input(change):
    text = generic("a ak a", {"a": 2, "k": 3}, kind="memref")
    view = "%v = memref.subview %x0[0] [2] [1] : memref<2xi32> to memref<2xi32>\nlinalg.generic"
    text = text.replace("linalg.generic", view).replace("ins(%x0", "ins(%v").replace("outs(%x2", "outs(%v")
    declines(text, change, "another name or subscript")


@pytest.mark.parametrize("change", [schedule.vectorize, schedule.transpose_matmul])
def test_a_global_is_one_buffer_under_all_its_names(change):
    text = """
    memref.global @g : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
    func.func @f(%m: memref<2x2xi32>) {
      %a = memref.get_global @g : memref<2x2xi32>
      %b = memref.get_global @g : memref<2x2xi32>
      linalg.matmul ins(%a, %m : memref<2x2xi32>, memref<2x2xi32>) outs(%b : memref<2x2xi32>)
      return
    }"""
    declines(text, change, "another name or subscript")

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

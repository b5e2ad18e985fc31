"""A bound holds for every value that a run gives, and the usual ones are exact."""

import random

import pytest

import pyopt
from pyopt.dialects import affine, func, scf, tensor
from pyopt.ir import Builder
from pyopt.passes.loops import bounds

TILED = """
func.func @f(%t: tensor<?x10xf32>, %n: index) -> tensor<?x10xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %rows = tensor.dim %t, %c0 : tensor<?x10xf32>
  %r = scf.for %i = %c0 to %rows step %c4 iter_args(%a = %t) -> tensor<?x10xf32> {
    %size = affine.min affine_map<(d0)[s0] -> (4, s0 - d0)>(%i)[%rows]
    %tile = tensor.extract_slice %a[%i, 0] [%size, 10] [1, 1] : tensor<?x10xf32> to tensor<?x10xf32>
    %b = tensor.insert_slice %tile into %a[%i, 0] [%size, 10] [1, 1] : tensor<?x10xf32> into tensor<?x10xf32>
    scf.yield %b : tensor<?x10xf32>
  }
  return %r : tensor<?x10xf32>
}"""


def test_a_tile_is_bounded_by_its_step():
    module = pyopt.parse(TILED)
    (tile,), (loop,) = module.find(tensor.ExtractSlice), module.find(scf.For)
    height, rows = bounds.Size(tile.result, 0), loop.upper
    assert (bounds.lower_bound(height), bounds.upper_bound(height)) == (1, 4)
    assert bounds.is_at_most(height, rows)
    assert not bounds.is_at_most(rows, height)
    assert bounds.are_equal(bounds.Size(loop.result, 0), rows)
    assert bounds.upper_bound(rows) is None
    assert bounds.upper_bound_outside(Builder().before(loop), height, loop) == 4


def expression(rng, depth):
    if depth == 0:
        return rng.choice(["d0", "d1", "d2", str(rng.randint(-6, 6))])
    left, kind = expression(rng, depth - 1), rng.choice(["+", "+", "-", "*", "floordiv", "ceildiv", "mod"])
    return f"({left} {kind} {expression(rng, depth - 1) if kind in '+-' else rng.randint(1, 5)})"


@pytest.mark.parametrize("seed", range(150))
def test_bounds_hold_in_every_trip(seed):
    rng = random.Random(seed)
    low, span, outer, inner = rng.randint(-5, 5), rng.randint(1, 13), rng.randint(1, 4), rng.randint(1, 3)
    kind, (first, second, last) = rng.choice(["min", "max"]), (expression(rng, 2) for _ in range(3))
    module = pyopt.parse(f"""
    func.func @f() {{
      affine.for %i = {low} to {low + span} step {outer} {{
        affine.for %j = affine_map<(d0) -> (d0)>(%i) to {low + span} step {inner} {{
          %m = affine.{kind} affine_map<(d0, d1, d2) -> ({first}, {second})>(%i, %j, %j)
          %v = affine.apply affine_map<(d0, d1, d2) -> ({last})>(%i, %j, %m)
        }}
      }}
      return
    }}""")
    (extremum,), (apply,), (end,) = (module.find(each) for each in (affine.ExtremumOp, affine.Apply, func.Return))
    points = [(i, j) for i in range(low, low + span, outer) for j in range(i, low + span, inner)]
    pick = min if kind == "min" else max
    values = [apply.map.evaluate([i, j, pick(extremum.map.evaluate([i, j, j]))])[0] for i, j in points]
    assert bounds.lower_bound(apply.result) <= min(values)
    assert bounds.upper_bound(apply.result) >= max(values)
    outside = bounds.upper_bound_outside(Builder().before(end), apply.result, end.prev)
    assert outside is None or outside >= max(values)

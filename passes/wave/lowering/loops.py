"""`wave.iterate` as `scf.for`."""

from __future__ import annotations

from pyopt.dialects import build, scf, wave
from pyopt.ir import IRError, Op, index
from pyopt.passes.wave.lowering.rules import LOOP_DIM, compute, lowerings
from pyopt.rewrite import Converter


@lowerings(wave.Iterate)
def lower_iterate(op: wave.Iterate, c: Converter) -> Op:
    constraints, dim = wave.constraints_of(op), op.iterator
    if constraints is None or dim not in constraints.tilings:
        raise IRError(f"it needs a #wave.tiling_constraint on {dim}")
    trips = constraints.tile_count(constraints.tilings[dim])
    bounds = build.index_values(c, (0, compute(c, op, trips) if trips.symbols else trips.evaluate({}), 1))
    op.dissolve_captures()
    inits, body = c.all_converted(op.inits), op.body.take()
    c.retype_block(body.block)
    body.block.add_arg(index, op.loc, at=0)
    types = [init.type for init in inits]
    return scf.For(*bounds, inits, outputs=types, body=body, attrs={LOOP_DIM: wave.IterSymbol(dim)})


@lowerings(wave.Yield)
def lower_yield(op: wave.Yield, c: Converter) -> Op:
    return scf.Yield(c.all_converted(op.operands))

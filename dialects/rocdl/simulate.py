"""Barriers, for threads in lockstep. Every access completes at once here, so a wait does nothing."""

from __future__ import annotations

from pyopt.dialects import rocdl
from pyopt.dialects.amdgpu.simulate.matrices import wave32_product
from pyopt.dialects.gpu.simulate import barrier
from pyopt.execute import Array, CannotRun
from pyopt.execute.grid import Grid, Launch, declared_launch, simulate
from pyopt.ir import FunctionLike, Loop, RegionBranch

simulate(rocdl.Barrier, rocdl.CountingBarrier)(barrier)
simulate(rocdl.TimingOp)(lambda op, grid: None)


@declared_launch(FunctionLike)
def _staggering(function: FunctionLike) -> Launch:
    """A barrier that only some waves take puts them a phase behind the others."""
    around = [each.parent_op for each in function.find(rocdl.CountingBarrier)]
    return Launch(is_staggered=any(isinstance(op, RegionBranch) and not isinstance(op, Loop) for op in around))


@simulate(rocdl.BarrierSignal, rocdl.BarrierWait)
def _half_barrier(op: rocdl.BarrierSignal | rocdl.BarrierWait, grid: Grid) -> None:
    if op.id != rocdl.WORKGROUP_BARRIER:
        raise CannotRun(f"cannot be run: only the workgroup's barrier, {rocdl.WORKGROUP_BARRIER}, is supported")
    (grid.signal if isinstance(op, rocdl.BarrierSignal) else grid.wait)()


@simulate(rocdl.Wmma)
def _multiply(op: rocdl.Wmma, grid: Grid, a: Array, b: Array, c: Array) -> Array:
    if op.negates_a or op.negates_b or op.c_modifier:
        raise CannotRun("cannot be run with modifiers")
    return wave32_product(grid, 32, a.defined(), b.defined(), c.defined(), op.c.type.scalar)

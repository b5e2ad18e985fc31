"""The intrinsics of AMD GPUs that kernels call by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.dialects import llvm
from pyopt.execute import Array, CannotRun
from pyopt.execute.grid import Grid, simulate_some


def _first_lane(op: llvm.CallIntrinsic, grid: Grid, arguments: list[Array], bundles: list[Array]) -> list[Array]:
    if len(arguments) != 1 or op.result_types != op.operand_types:
        raise CannotRun(f"cannot be run: {op.intrin} takes one operand, of the type of its result")
    return [arguments[0].map(lambda data: data[grid.threads.first_of_wave])]


def _hint(op: llvm.CallIntrinsic, grid: Grid, *operands: list[Array]) -> list[Array]:
    if op.results:
        raise CannotRun(f"cannot be run: {op.intrin} has no result")
    return []


_RULES: dict[str, Callable[..., Any]] = {
    "llvm.amdgcn.readfirstlane": _first_lane,
    "llvm.amdgcn.sched.barrier": _hint,
    "llvm.amdgcn.sched.group.barrier": _hint,
}
simulate_some.add(llvm.CallIntrinsic, lambda op: _RULES.get(op.intrin))

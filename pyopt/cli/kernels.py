"""`pyopt-run` on a GPU kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.execute.calling import Outcome, call, signature_error
from pyopt.execute.grid import Grid, Launch, declared_launch
from pyopt.ir import FunctionLike, Op, registry
from pyopt.pipeline.passes import create_pass
from pyopt.pipeline.runner import flatten, run_steps

__all__ = ["Launch", "is_kernel", "run_kernel"]

_CONSTRAINTS = "wave.constraints"


def _has_constraints(function: FunctionLike) -> bool:
    return any(_CONSTRAINTS in op.attrs for op in (function, *function.ancestors()))


def is_kernel(function: FunctionLike, launch: Launch) -> bool:
    uses_threads = any(op.dialect in ("wave", "gpu", "amdgpu") for op in function.walk())
    return any(launch) or _has_constraints(function) or uses_threads


def grid_for(module: Op, function: FunctionLike, launch: Launch) -> Grid:
    """The machine for a kernel, which is lowered if it needs it. `launch` overrides what the IR says."""
    if function.function_type.results:
        raise signature_error(function, "a kernel cannot return values; it writes to its arguments")
    is_wave = _has_constraints(function) or any(op.dialect == "wave" for op in function.walk())
    if is_wave:
        registry.load_companion("wave", "simulate")
    known = [launch, *(declared(function) for declared in declared_launch.all_for(type(function)))]
    if is_wave:
        run_steps(module, list(flatten([create_pass("wave-compile")])))
    return Grid(function, Launch(*[next(filter(None, each), None) for each in zip(*known, strict=True)]))


def run_kernel(module: Op, function: FunctionLike, inputs: Sequence[Any], launch: Launch) -> Outcome:
    """Simulates the kernel's whole grid."""
    return call(function, inputs, machine=grid_for(module, function, launch))

"""`pyopt-run` on a GPU kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.execute.calling import Outcome, call, signature_error
from pyopt.execute.grid import Grid, Launch, kernels, launch_of
from pyopt.ir import FunctionLike, Op
from pyopt.pipeline.passes import create_pass
from pyopt.pipeline.runner import flatten, run_steps

__all__ = ["Launch", "is_kernel", "run_kernel"]


def is_kernel(function: FunctionLike, launch: Launch) -> bool:
    return any(launch) or kernels.is_kernel(function)


def grid_for(module: Op, function: FunctionLike, launch: Launch) -> Grid:
    """The machine for a kernel, which is lowered if it needs it. `launch` overrides what the IR says."""
    if function.function_type.results:
        raise signature_error(function, "a kernel cannot return values; it writes to its arguments")
    launch = launch_of(function, launch)
    if kernels.is_unlowered(function):
        run_steps(module, list(flatten([create_pass("wave-compile")])))
    return Grid(function, launch)


def run_kernel(module: Op, function: FunctionLike, inputs: Sequence[Any], launch: Launch) -> Outcome:
    """Simulates the kernel's whole grid."""
    return call(function, inputs, machine=grid_for(module, function, launch))

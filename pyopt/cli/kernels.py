"""`pyopt-run` on a GPU kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.execute.boundary import to_numbers
from pyopt.execute.calling import Outcome, prepare_arguments, signature_error
from pyopt.execute.grid import Launch, declared_launch, run_grid
from pyopt.execute.grid_memory import View
from pyopt.execute.values import Array
from pyopt.ir import BaseMemRefType, FunctionLike, IRError, Op, registry
from pyopt.pipeline.passes import create_pass
from pyopt.pipeline.runner import flatten, run_steps

__all__ = ["Launch", "is_kernel", "run_kernel"]

_CONSTRAINTS = "wave.constraints"
_DEFAULT_WAVE_SIZE = 64
_USES_GRID = ("gpu.block_id", "gpu.global_id", "gpu.grid_dim")


def _has_constraints(function: FunctionLike) -> bool:
    return any(_CONSTRAINTS in op.attrs for op in (function, *function.ancestors()))


def is_kernel(function: FunctionLike, launch: Launch) -> bool:
    uses_threads = any(op.dialect in ("wave", "gpu", "amdgpu") for op in function.walk())
    return any(launch) or _has_constraints(function) or uses_threads


def run_kernel(module: Op, function: FunctionLike, inputs: Sequence[Any], launch: Launch) -> Outcome:
    """Lowers the kernel if it needs it, and simulates its whole grid. `launch` overrides what the IR says."""
    if function.function_type.results:
        raise signature_error(function, "a kernel cannot return values; it writes to its arguments")
    is_wave = _has_constraints(function) or any(op.dialect == "wave" for op in function.walk())
    if is_wave:
        registry.load_companion("wave", "simulate")
    known = [launch, *(declared(function) for declared in declared_launch.all_for(type(function)))]
    if is_wave:
        run_steps(module, list(flatten([create_pass("wave-compile")])))
    grid = next((each.grid for each in known if each.grid), None)
    block = next((each.block for each in known if each.block), None)
    if block is None or (grid is None and any(op.name in _USES_GRID for op in function.walk())):
        missing = "--block and --grid" if block is None and grid is None else "--grid" if block else "--block"
        raise IRError(f"@{function.sym_name} does not say how it is launched; give {missing}", function.loc)
    arguments: list[Array | View] = []
    for value, kind in zip(prepare_arguments(function, inputs), function.function_type.inputs, strict=True):
        numbers = to_numbers(value, kind)
        arguments.append(View.holding(numbers.data, kind.scalar) if isinstance(kind, BaseMemRefType) else numbers)
    wave_size = next((each.wave_size for each in known if each.wave_size), _DEFAULT_WAVE_SIZE)
    run_grid(function, arguments, grid or (1, 1, 1), block, wave_size)
    return Outcome([], {at: each.contents() for at, each in enumerate(arguments) if isinstance(each, View)})

"""A kernel as something that can be called like any function, whatever stage of lowering it is at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from pyopt.algebra.meanings import CannotRun
from pyopt.diagnostics import handling_diagnostics
from pyopt.execute.calling import is_for_device
from pyopt.execute.grid.launch import Grid, launch_of, load_simulation
from pyopt.execute.machine import Machine, StepLimit
from pyopt.ir import FunctionLike, FunctionType, IRError, Op, registry
from pyopt.ir.registry import OpTable
from pyopt.pipeline.runner import run_pass

_DIALECTS = {"gpu", "amdgpu", "rocdl", "nvgpu", "stream"}
# A kernel cannot go on as native code, so it gets this many steps whatever is asked for.
_STEPS = 10_000_000

# A function from a kernel to the types of what its host passes for its arguments, or to None.
host_signature: OpTable[Callable[[FunctionLike], FunctionType | None]] = OpTable("simulate")


def is_unlowered(function: FunctionLike) -> bool:
    has_constraints = any("wave.constraints" in op.attrs for op in (function, *function.ancestors()))
    return has_constraints or any(op.dialect == "wave" for op in function.walk())


def is_kernel(function: FunctionLike) -> bool:
    dialects = {op.dialect for op in function.walk()} | {name.partition(".")[0] for name in function.attrs}
    return is_for_device(function) or is_unlowered(function) or not _DIALECTS.isdisjoint(dialects)


def namesake(kernel: FunctionLike, functions: Iterable[FunctionLike]) -> FunctionLike | None:
    """The only one that has the kernel's name, in whichever module."""
    found = [each for each in functions if each.sym_name == kernel.sym_name]
    return found[0] if len(found) == 1 else None


class Kernel:
    """A lowered one is simulated. If it does not say how it is launched, it is launched as `original` was."""

    def __init__(self, function: FunctionLike, original: FunctionLike) -> None:
        self.function, self.original = function, original
        load_simulation(function)

    @property
    def signature(self) -> FunctionType:
        found = [rule(self.function) for rule in host_signature.all_for(type(self.function))]
        return next(filter(None, found), self.function.function_type)

    def prepare(self) -> tuple[Machine, FunctionLike]:
        """What to run, and on which machine."""
        return self.grid(self.function), self.function

    def grid(self, lowered: FunctionLike) -> Grid:
        own = launch_of(self.function)
        grid = Grid(lowered, own if own.block else launch_of(self.original)._replace(is_staggered=own.is_staggered))
        grid.gives_up_early = True
        return grid

    def copy_after(self, *passes: str) -> FunctionLike:
        *_, root = self.function, *self.function.ancestors()
        copy: Op = root.clone()
        function = copy.find(FunctionLike)[root.find(FunctionLike).index(self.function)]
        with handling_diagnostics(lambda warning: None):
            for name in passes:
                run_pass(copy, name)
        return function

    @cached_property
    def _prepared(self) -> tuple[Machine, FunctionLike] | CannotRun:
        if self.function.function_type.results:
            return CannotRun("a kernel cannot return values")
        try:
            return self.prepare()
        except IRError as error:
            return CannotRun(error.message)

    def run(self, host: Machine, arguments: Sequence[Any], max_steps: int) -> tuple[Any, ...]:
        """As `host.run` would: that machine is told what is printed, and charged the steps."""
        if isinstance(self._prepared, CannotRun):
            raise self._prepared
        machine, function = self._prepared
        machine.write = host.write
        try:
            return machine.run(function, arguments, _STEPS)
        except StepLimit:
            raise CannotRun(f"the kernel takes more than {_STEPS} steps; check it with smaller sizes") from None
        finally:
            host.steps_left = max_steps - min(_STEPS - machine.steps_left, max_steps)


# For a dialect whose kernels are not lowered yet: its subclass.
unlowered_kernel: OpTable[Callable[[FunctionLike, FunctionLike], Kernel]] = OpTable("simulate")


def kernel_of_function(function: FunctionLike, original: FunctionLike) -> Kernel | None:
    """None for a function that is no kernel."""
    if function.is_declaration or not is_kernel(function):
        return None
    if is_unlowered(function):
        registry.load_companion("wave", "simulate")
        return (unlowered_kernel.get(type(function)) or Kernel)(function, original)
    return Kernel(function, original)

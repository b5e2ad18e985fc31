"""How a kernel is launched, and how it runs before it is lowered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import wave
from pyopt.dialects.gpu.simulate import grid_from_shapes
from pyopt.dialects.wave.evaluate import WholeTensors, sizes_given
from pyopt.execute import Machine
from pyopt.execute.grid import Launch, declared_launch
from pyopt.execute.grid.kernels import Kernel, unlowered_kernel
from pyopt.ir import FunctionLike, FunctionType, Type


def _signature(function: FunctionLike) -> FunctionType:
    """With memrefs for its tensors in memory."""

    def lowered(type: Type) -> Type:
        is_memory = isinstance(type, wave.Tensor) and type.shape is not None and type.space in ("global", "shared")
        return wave.memref_type(type.expect(wave.Tensor), wave.hyperparameters_of(function)) if is_memory else type

    return FunctionType(tuple(map(lowered, function.function_type.inputs)), function.function_type.results)


@declared_launch(FunctionLike)
def _from_constraints(function: FunctionLike) -> Launch:
    constraints = wave.constraints_of(function)
    if not (constraints and constraints.hardware):
        return Launch()
    _, block, lanes = constraints.launch
    types, grid = (
        function.function_type.inputs,
        grid_from_shapes(function, _signature(function), wave.grid_of(function)),
    )

    def checked_grid(arguments: Sequence[Any]) -> Sequence[int]:
        sizes_given(types, arguments)
        return grid(arguments)

    return Launch(checked_grid, block, lanes)


@unlowered_kernel(FunctionLike)
class _Unlowered(Kernel):
    """One whose author has said which thread holds what has no other meaning than that of its threads."""

    @property
    def signature(self) -> FunctionType:
        return _signature(self.function)

    def prepare(self) -> tuple[Machine, FunctionLike]:
        if wave.is_on_whole_tensors(self.function):
            return WholeTensors(), self.copy_after("water-wave-detect-normal-forms", "water-wave-infer-types")
        lowered = self.copy_after("wave-compile")
        return self.grid(lowered), lowered

from __future__ import annotations

from pyopt.dialects import func, gpu, wave
from pyopt.ir import IRError, Op
from pyopt.passes.wave.examples import copy_kernel
from pyopt.pipeline import Pass


class WaveRecordLaunch(Pass, name="wave-record-launch"):
    """Writes each kernel's grid, workgroup and wave size in attributes that outlast its constraints."""

    example = copy_kernel()

    def run(self, op: Op) -> None:
        for function in op.find(func.Func):
            constraints = wave.constraints_of(function)
            if constraints and constraints.hardware and not function.is_declaration:
                try:
                    _, block, lanes = constraints.launch
                    gpu.record_launch(function, wave.grid_of(function), block, lanes)
                except IRError as error:
                    raise error.locate(function.loc, f"'{function.name}' op ") from None

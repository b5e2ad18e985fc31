"""A Wave kernel is lowered before it runs; all that is needed of it is the launch shape."""

from __future__ import annotations

from pyopt.dialects import wave
from pyopt.execute.grid import Launch, declared_launch
from pyopt.ir import FunctionLike


@declared_launch(FunctionLike)
def _from_constraints(function: FunctionLike) -> Launch:
    constraints = wave.constraints_of(function)
    return Launch(*constraints.launch) if constraints and constraints.hardware else Launch()

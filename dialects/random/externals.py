"""The interpreter runs C's `getentropy`, which lowered programs call with an address as an index."""

from __future__ import annotations

import numpy as np

from pyopt.dialects.random.draws import ENTROPY_FUNCTION, ENTROPY_LIMIT
from pyopt.execute import Array, CannotRun, Machine
from pyopt.execute.runtime import EXTERNAL_FUNCTIONS
from pyopt.ir import FunctionLike


def _fill(machine: Machine, function: FunctionLike, *arguments: object) -> tuple[int]:
    match arguments:
        case (int(address), int(length)) if len(function.function_type.results) == 1:
            if not 0 <= length <= ENTROPY_LIMIT:
                return (-1,)
            machine.addresses.write(address, Array(np.frombuffer(machine.entropy(length), np.uint8)))
            return (0,)
    raise CannotRun(f"cannot be run: @{ENTROPY_FUNCTION} has no body, and not the type of C's function")


EXTERNAL_FUNCTIONS[ENTROPY_FUNCTION] = _fill

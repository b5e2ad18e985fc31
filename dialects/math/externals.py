"""The interpreter runs a call to C's math library as the op that it stands for."""

from __future__ import annotations

from functools import partial
from typing import Any

from pyopt.algebra.meanings import CannotRun, meaning_of
from pyopt.dialects.math.libm import LIBM, libm_name
from pyopt.execute import Machine
from pyopt.execute.elementwise import Elementwise
from pyopt.execute.runtime import EXTERNAL_FUNCTIONS
from pyopt.ir import FunctionLike, Op, Type, Value, f32, f64
from pyopt.memo import cache


@cache
def _model(kind: type[Op], type: Type) -> Op:
    return kind(*[Value(type) for _ in kind.spec.operands])


def _call(kind: type[Op], type: Type, machine: Machine, function: FunctionLike, *arguments: Any) -> tuple[Any, ...]:
    op, signature = _model(kind, type), function.function_type
    if [*signature.inputs] != [*op.operand_types] or [*signature.results] != [type]:
        raise CannotRun(f"cannot be run: @{function.sym_name} has no body, and not the type of C's function")
    return tuple(Elementwise(op, machine, None, meaning_of(op))(*arguments))


EXTERNAL_FUNCTIONS.update({libm_name(kind, type): partial(_call, kind, type) for kind in LIBM for type in (f32, f64)})

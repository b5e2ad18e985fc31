"""The interpreter runs a call to C's math library as the op that it stands for."""

from __future__ import annotations

from functools import partial
from itertools import product
from typing import Any

from pyopt.algebra.meanings import meaning_of
from pyopt.dialects.math.libm import LIBM, libm_name
from pyopt.execute import Machine
from pyopt.execute.elementwise import Elementwise
from pyopt.execute.runtime import EXTERNAL_FUNCTIONS, EXTERNAL_SIGNATURES
from pyopt.ir import FunctionLike, FunctionType, Op, Type, Value, f32, f64
from pyopt.memo import cache


@cache
def _model(kind: type[Op], type: Type) -> Op:
    return kind(*[Value(type) for _ in kind.spec.operands])


def _call(kind: type[Op], type: Type, machine: Machine, function: FunctionLike, *arguments: Any) -> tuple[Any, ...]:
    op = _model(kind, type)
    return tuple(Elementwise(op, machine, None, meaning_of(op))(*arguments))


for _kind, _type in product(LIBM, (f32, f64)):
    EXTERNAL_FUNCTIONS[libm_name(_kind, _type)] = partial(_call, _kind, _type)
    EXTERNAL_SIGNATURES[libm_name(_kind, _type)] = FunctionType((_type,) * len(_kind.spec.operands), (_type,))

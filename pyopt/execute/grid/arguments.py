"""The buffers that a kernel gets with no shape: each takes that of the array that is given for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import dtype_of
from pyopt.algebra.meanings import CannotRun
from pyopt.execute.memory import MemRef
from pyopt.ir import FunctionLike, MemRefType, Type, Value, f16, f32, f64, i8, i16, i32, i64
from pyopt.ir.registry import OpTable

# For an op that makes a memref of a dialect's untyped buffer: a function from the op to the element type.
gives_shape: OpTable[Callable[[Any], Type]] = OpTable("simulate")


def _element(argument: Value, given: Any) -> Type | None:
    """None for an argument that has its shape, or is no buffer."""
    type = argument.type
    if isinstance(type, MemRefType):
        return None if type.rank else type.element
    elements = {rule(user) for user in argument.users if (rule := gives_shape.get(user.__class__))}
    if len(elements) > 1:
        raise CannotRun(f"argument {argument.index} is used as buffers of different element types", argument.loc)
    if type.mnemonic and not argument.users and isinstance(given, np.ndarray):
        return next((each for each in (f16, f64, i8, i16, i32, i64) if dtype_of(each) == given.dtype), f32)
    return elements.pop() if elements else None


def argument_types(function: FunctionLike, inputs: Sequence[Any]) -> tuple[Type, ...]:
    types = [*function.function_type.inputs]
    for at, (argument, given) in enumerate(zip(function.body.args[: len(types)], inputs, strict=False)):
        if element := _element(argument, given):
            shape = given.shape if isinstance(given, np.ndarray) else np.array(given, object).shape
            types[at] = MemRefType(shape, element) if shape or types[at].mnemonic else types[at]
    return tuple(types)


def as_declared(argument: Any, type: Type) -> Any:
    """A memref of rank 0 is the first element of whatever was given."""
    is_bare = isinstance(argument, MemRef) and isinstance(type, MemRefType) and not type.rank
    return argument.view(argument.offset, ()) if is_bare else argument

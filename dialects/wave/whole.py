"""Kernels that speak only of whole tensors, so that it is for the compiler to say which thread holds what."""

from __future__ import annotations

from collections.abc import Iterator

from pyopt.dialects.wave.arithmetic import Shuffle
from pyopt.dialects.wave.base import WaveOp
from pyopt.dialects.wave.expressions import PlainSymbol
from pyopt.dialects.wave.loops import Iterate, Yield
from pyopt.dialects.wave.memory import AccessOp
from pyopt.dialects.wave.mma import ScaledMma
from pyopt.dialects.wave.scopes import constraints_of, required_constraints
from pyopt.dialects.wave.shapes import Bitcast, Extract, ExtractSlice, Reshape
from pyopt.dialects.wave.types import InRegisters, is_tensor, shape_of
from pyopt.ir import CallLike, FunctionLike, Op, Type, VectorType, is_effect_free

# On a function whose indexes were inferred.
INFERRED = "pyopt.inferred"
BARRIERS = ("gpu.barrier", "amdgpu.lds_barrier")


def filler(element: Type) -> int:
    """What a masked read gives. A scale cannot be zero."""
    return int(str(element) == "f8E8M0FNU")


def _is_about_threads(op: Op) -> bool:
    values = (*op.operands, *op.results)
    if not isinstance(op, WaveOp | Yield):
        is_gpu_op = op.dialect in ("gpu", "amdgpu", "rocdl", "nvgpu") and op.name not in BARRIERS
        has_effects = not op.regions and not op.is_terminator and op.name not in BARRIERS and not is_effect_free(op)
        return is_gpu_op or has_effects or isinstance(op, CallLike) or any(map(is_tensor, values))
    if isinstance(op, AccessOp):
        bounds = (op.bounds or {}).values()
        return not all(map(is_tensor, values)) or not all(each.has_only(PlainSymbol) for each in bounds)
    if isinstance(op, Iterate) and not all(InRegisters.accepts(each.type) for each in op.inits):
        return True
    on_vectors = any(isinstance(value.type, VectorType) for value in values)
    return on_vectors or isinstance(op, Shuffle | Extract | ExtractSlice | Reshape)


def is_on_whole_tensors(function: FunctionLike) -> bool:
    """Whether it has constraints, some access with no index of the author's, and no op that is about threads."""
    constraints = constraints_of(function)
    if not (constraints and constraints.hardware) or len(function.body.blocks) != 1:
        return False
    accesses = function.find(AccessOp)
    is_open = bool(accesses) and (INFERRED in function.attrs or not all(op.index for op in accesses))
    return is_open and not any(map(_is_about_threads, function.body.walk()))


def _proportional_dims(function: FunctionLike) -> Iterator[tuple[str, str]]:
    for op in function.walk():
        pairs = [(op.value, op.result)] if isinstance(op, Bitcast) else []
        pairs += [(op.lhs, op.lhs_scale)] if isinstance(op, ScaledMma) else []
        for one, other in pairs:
            for dims in zip(shape_of(one) or (), shape_of(other) or (), strict=False):
                yield from (dims, dims[::-1])


def leading_dims(function: FunctionLike) -> dict[str, str]:
    """A dimension of packed elements or of scales is cut where the one that it stands for is. This names that one."""
    constraints, pairs = required_constraints(function), [*_proportional_dims(function)]
    leaders = {dim: dim for dim in (*constraints.workgroups, *constraints.tilings)}
    while found := {dim: leaders[other] for dim, other in pairs if other in leaders and dim not in leaders}:
        leaders |= found
    return leaders

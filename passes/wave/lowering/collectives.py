"""The ops in which the threads of a wave or workgroup work together."""

from __future__ import annotations

import math
from typing import Any

from pyopt.dialects import amdgpu, build, gpu, vector, wave
from pyopt.ir import Op, Value, i32, index, require, uniform_number, verify
from pyopt.ir.interfaces.traits import constant_of
from pyopt.passes.wave.layouts import launch_of
from pyopt.passes.wave.lowering.rules import lowerings, vector_type
from pyopt.rewrite import Converter


@lowerings(wave.Shuffle)
def lower_shuffle(op: wave.Shuffle, c: Converter) -> Value:
    require(op.value.type is op.result.type, f"it gives '{op.value.type}', not '{op.result.type}'")
    require(op.value.type.scalar is not index, "index elements cannot be exchanged")
    offset, width = (build.constant(c, number, i32) for number in (op.offset, op.width))
    return c.insert(gpu.Shuffle(op.value, offset, width, mode=op.mode)).shuffled


@lowerings(wave.ReductionOp)
def lower_reduction(op: wave.ReductionOp, c: Converter) -> Value:
    require(len(op.inputs) == 1, "it has several inputs; --water-wave-expand-variadic-reductions splits it")
    require(op.init.type is op.result.type, f"it gives '{op.init.type}', not '{op.result.type}'")
    require(op.init.type.scalar is not index, "index elements cannot be exchanged")
    _warn_of_scope(op)
    is_sum, kind = isinstance(op, wave.Sum), op.kind
    # Every thread can start from init only if it does no harm to combine that many times.
    constant = uniform_number(constant_of(op.init))
    starts_from_init = constant is not None and (not is_sum or constant.value == 0)
    own = c(vector.Reduction(op.inputs[0], c(vector.Extract(op.init, [0])) if starts_from_init else None, kind=kind))
    total = c((gpu.SubgroupReduce if op.scope == "warp" else gpu.AllReduce)(own, kind=kind))
    spread = c(vector.Broadcast(total, result=op.result.type))
    return spread if starts_from_init else build.combine(c, kind, op.init, spread)


def _warn_of_scope(op: wave.ReductionOp) -> None:
    constraints = wave.constraints_of(op)
    if constraints and constraints.hardware and constraints.hardware.waves_per_block:
        waves = math.prod(constraints.hardware.waves_per_block)
        if op.scope == "block" and waves == 1:
            op.warn("this reduces over the workgroup, which has only one wave; <warp> would do")
        elif op.scope == "warp" and waves > 1:
            op.warn(f"this reduces within each wave, but the workgroup has {waves}; <block> would combine them")


def _scales(c: Converter, value: Value) -> Value:
    return c(vector.Extract(value, [0])) if vector_type(value).element_count == 1 else value


@lowerings(wave.MmaOp)
def lower_mma(op: wave.MmaOp, c: Converter) -> Op:
    kind, lanes = op.instruction(), launch_of(op).wave_size
    op.check_element_types()
    require(lanes == amdgpu.WAVE_SIZE, f"matrix instructions need waves of {amdgpu.WAVE_SIZE} threads, not {lanes}")
    for values, area in (((op.lhs, op.rhs), kind.size * kind.k), ((op.accumulator, op.result), kind.size**2)):
        for value in values:
            is_right = vector_type(value).element_count == area // lanes
            require(is_right, f"{op.kind} needs {area // lanes} elements per thread where it has '{value.type}'")
    operands = op.lhs, op.rhs, op.accumulator
    shape: dict[str, Any] = {"m": kind.size, "n": kind.size, "k": kind.k}
    if op.scales:
        scales = [_scales(c, each) for each in op.scales]
        instruction: Op = amdgpu.ScaledMfma(*operands, *scales, **shape, scale_index_a=0, scale_index_b=0)
    else:
        instruction = amdgpu.Mfma(*operands, **shape)
    verify(c.insert(instruction))
    return instruction

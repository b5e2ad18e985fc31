"""A tensor is a value here, so a buffer made of one is a copy, and the reverse."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.algebra.formulas import integers
from pyopt.dialects import bufferization as ops
from pyopt.dialects.memref.encode import new_layout
from pyopt.execute.symbolic import (
    Bool,
    NoEncoding,
    Scalar,
    SymbolicMachine,
    Tensor,
    View,
    encode,
    every,
    negated,
    poison,
    same_sizes,
    some,
)
from pyopt.execute.symbolic.memory import Layout
from pyopt.ir import BaseMemRefType, MemRefType, Op, TensorType


def _buffer_with(op: Op, machine: SymbolicMachine, contents: Tensor, type: BaseMemRefType, kind: str) -> View:
    strided = type.strides_and_offset() if isinstance(type, MemRefType) else None
    is_open = strided is not None and not strided.offset and all(each is None for each in strided.strides)
    machine.require(not isinstance(type, MemRefType) or same_sizes(contents.shape, type.shape))
    layout = Layout.dense(contents.shape) if is_open else new_layout(type, contents.shape)
    buffer = machine.allocate(op, type.element, layout, kind)
    machine.write(buffer, contents)
    return buffer


@encode(ops.AllocTensor)
def _alloc_tensor(
    op: ops.AllocTensor, machine: SymbolicMachine, sizes: list[Scalar], copy: Tensor | None, hint: Any
) -> Tensor:
    type = op.result.type.expect(TensorType)
    return copy or Tensor.splat(poison(type.element), machine.sizes(type.shape, sizes), type.element)


encode(ops.DeallocTensor)(lambda op, machine, tensor: None)
encode(ops.ToTensor)(lambda op, machine, buffer: machine.read(buffer))
encode(ops.Clone)(lambda op, machine, source: _buffer_with(op, machine, machine.read(source), op.output.type, "heap"))


@encode(ops.ToBuffer)
def _to_buffer(op: ops.ToBuffer, machine: SymbolicMachine, tensor: Tensor) -> View:
    buffer = _buffer_with(op, machine, tensor, op.buffer.type, "argument")
    buffer.regions[0].memory.is_constant = op.read_only
    return buffer


@encode(ops.MaterializeInDestination)
def _materialize(op: Op, machine: SymbolicMachine, source: Tensor, dest: Tensor | View) -> list[Tensor]:
    if isinstance(dest, View):
        machine.write(dest, source)
        return []
    machine.require(same_sizes(source.shape, dest.shape))
    return [source]


@encode(ops.Dealloc)
def _dealloc(
    op: ops.Dealloc, machine: SymbolicMachine, memrefs: list[View], conditions: list[Scalar], retained: list[View]
) -> list[Scalar]:
    owned = [(each, machine.holds(condition)) for each, condition in zip(memrefs, conditions, strict=True)]
    machine.require(
        every(negated(is_owned) | each.is_valid for each, is_owned in owned) & every(each.is_valid for each in retained)
    )
    if any(region.memory.is_shared for each in (*memrefs, *retained) for region in each.regions):
        raise NoEncoding("has no encoding: it frees an argument that may overlap another")

    def is_owned_among(buffer: View, candidates: Sequence[tuple[View, Bool]]) -> Bool:
        return some(is_owned & buffer.has_memory_of(each) for each, is_owned in candidates)

    for at, (buffer, is_owned) in enumerate(owned):
        is_kept = some(buffer.has_memory_of(each) for each in retained)
        with machine.under(is_owned & negated(is_kept | is_owned_among(buffer, owned[:at]))):
            machine.free(buffer)
    return [Scalar(integers.choose(is_owned_among(each, owned), -1, 0)) for each in retained]

"""Bindings, and the grid that an export computes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import flow, stream
from pyopt.execute import CannotRun, Machine, MemRef, UndefinedBehaviour
from pyopt.execute.grid import Grid, Launch, declared_launch, gives_shape, simulate
from pyopt.execute.grid.kernels import host_signature
from pyopt.ir import FunctionLike, FunctionType, IRError, MemRefType, TensorType, index
from pyopt.ir.interfaces.slices import with_values

gives_shape.add(stream.BindingSubspan, lambda op: op.result.type.element)


def _dispatches(function: FunctionLike) -> list[flow.Dispatch]:
    *_, root = function, *function.ancestors()
    export, count = stream.export_of(function), len(function.function_type.inputs)
    return [op for op in root.find(flow.Dispatch) if export and op.export() is export and len(op.arguments) == count]


@host_signature(FunctionLike)
def _as_dispatched(function: FunctionLike) -> FunctionType | None:
    for dispatch in _dispatches(function):
        types = [each.type for each in dispatch.arguments]
        pairs = zip(types, function.function_type.inputs, strict=True)
        buffers = [
            MemRefType(given.shape, given.element) if isinstance(given, TensorType) else own for given, own in pairs
        ]
        return FunctionType(tuple(buffers), ())
    return None


def _workload_positions(export: stream.Export, function: FunctionLike) -> Sequence[int]:
    """Which arguments of the kernel the export gets: as the host passes them, or else its last indices."""
    count = len(export.workgroups.args)
    for dispatch in _dispatches(function):
        if len(dispatch.workload) == count and set(dispatch.workload) <= set(dispatch.arguments):
            return [dispatch.arguments.index(each) for each in dispatch.workload]
    indices = [at for at, type in enumerate(function.function_type.inputs) if type is index]
    if len(indices) < count:
        raise IRError(f"the grid depends on {count} sizes, which the kernel does not get; give --grid", export.loc)
    return indices[len(indices) - count :]


@declared_launch(FunctionLike)
def _from_export(function: FunctionLike) -> Launch:
    export = stream.export_of(function)
    if export is None or not export.workgroups.blocks:
        return Launch()

    def grid(arguments: Sequence[Any]) -> Sequence[int]:
        workload = [arguments[at] for at in _workload_positions(export, function)]
        return [*map(int, Machine().compiled(export.workgroups)(*workload))]

    return Launch(grid)


@simulate(stream.BindingSubspan)
def _subspan(op: stream.BindingSubspan, grid: Grid, binding: MemRef, byte_offset: int, sizes: list[int]) -> MemRef:
    offset, rest = divmod(int(byte_offset), binding.buffer.data.itemsize)
    if rest:
        raise UndefinedBehaviour(f"has the byte offset {int(byte_offset)}, which is inside an element")
    if not op.result.type.has_identity_layout:
        raise CannotRun("cannot be run with a layout")
    tail = binding.buffer.tail(int(byte_offset), binding.buffer.data.dtype) if offset >= 0 else None
    if tail is None:
        raise UndefinedBehaviour(f"is out of bounds: the byte offset is {int(byte_offset)}")
    return MemRef(tail, 0, with_values(op.result.type.shape, [*map(int, sizes)]))

"""Allocations, reads and writes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from pyopt.dialects import arith, build, gpu, memref, vector, wave
from pyopt.ir import AffineMap, MemRefType, Op, Value, VectorType, constant_int, i1, i8, index, require
from pyopt.passes.wave.index_states import simplified
from pyopt.passes.wave.layouts import element_coordinates, vector_dim
from pyopt.passes.wave.lowering.preparation import byte_size
from pyopt.passes.wave.lowering.rules import compute, is_non_negative, lowerings, vector_type
from pyopt.passes.wave.lowering.vectors import concatenate
from pyopt.rewrite import Converter


@lowerings(wave.Allocate)
def lower_allocate(op: wave.Allocate, c: Converter) -> Value:
    type, offset = op.result.type.expect(MemRefType), op.offset or 0
    if op.outer is not None:
        bytes = c.converted(op.outer)
        # Past the end of a view lies its tail padding, so a view of it is taken from the bytes underneath.
        if (view := bytes.defined_by(memref.View)) and (shift := constant_int(view.byte_shift)) is not None:
            bytes, offset = view.source, offset + shift
    else:
        row = MemRefType((byte_size(op),), i8, None, gpu.WORKGROUP)
        is_parent = any(isinstance(user, wave.Allocate) for user in op.result.users)
        if type is row or not (is_parent or op.tail_padding):
            return c(memref.Alloc(result=type))
        bytes = c(memref.Alloc(result=row))
    return c(memref.View(bytes, build.constant(c, offset), result=type))


class _Run(NamedTuple):
    """Elements of the thread's vector that lie one after another in memory."""

    first: int
    length: int
    start: dict[str, wave.Expr]


def _runs(op: wave.AccessOp, index: wave.Index, along: str | None, length: int) -> list[_Run]:
    hyperparameters = wave.hyperparameters_of(op)
    runs = [_Run(0, length, element_coordinates(index, hyperparameters, 0))]
    if not any(wave.GPR_NUM in mapping.symbols for mapping in index.values()):
        return runs
    runs[0] = runs[0]._replace(length=1)
    for element in range(1, length):
        point, last = element_coordinates(index, hyperparameters, element), runs[-1]
        gaps = {dim: simplified((point[dim] - last.start[dim]).substitute(hyperparameters.values)) for dim in point}
        if all(gap.affine.constant == last.length * (dim == along) for dim, gap in gaps.items()):
            runs[-1] = last._replace(length=last.length + 1)
        else:
            runs.append(_Run(element, 1, point))
    return runs


class _Access:
    """Builds the loads or stores of one op."""

    def __init__(self, op: wave.AccessOp, c: Converter) -> None:
        self.op, self.c = op, c
        index, self.bounds = op.memory_index(), op.bounds or {}
        self.memory: Value[MemRefType] = c.converted(op.buffer)
        require(self.memory.type.has_identity_layout, f"'{self.memory.type}' does not have the identity layout")
        for dim in self.bounds:
            require(dim in index, f"the bound for {dim} matches no dimension of the index")
        self.along, step = vector_dim(index, wave.hyperparameters_of(op))
        self.type = vector_type(op.data)
        length = self.type.element_count
        require(step == length, f"the index gives each thread {step} elements, but the vector has {length}")
        require(op.elements_per_thread in (None, length), f"elements_per_thread is not the vector's length, {length}")
        self.runs = _runs(op, index, self.along, length)
        dims = list(index)
        self.is_innermost = not dims or self.along == dims[-1]
        self.transfer = {
            "permutation_map": AffineMap.selecting(len(dims), [at for at, dim in enumerate(dims) if dim == self.along]),
            "in_bounds": [self.along in self.bounds],
        }

    def locate(self, run: _Run) -> tuple[Sequence[Value], Value | None]:
        """The indices of the run's first element, and its mask."""
        starts = {dim: compute(self.c, self.op, expr) for dim, expr in run.start.items()}
        masks = [self._within(run, dim, start) for dim, start in starts.items() if dim in self.bounds]
        return list(starts.values()), reduce(lambda a, b: self.c(arith.AndI(a, b)), masks) if masks else None

    def _within(self, run: _Run, dim: str, position: Value) -> Value:
        c, lanes = self.c, VectorType((run.length,), index)
        bound = compute(c, self.op, self.bounds[dim].exprs[0])
        if dim == self.along:
            steps = c(vector.Step(result=lanes))
            position = c(arith.AddI(c(vector.Broadcast(position, result=lanes)), steps))
            bound = c(vector.Broadcast(bound, result=lanes))
        inside = c(arith.CmpI(position, bound, predicate="slt"))
        if not is_non_negative(run.start[dim].substitute(wave.hyperparameters_of(self.op).values).affine):
            zero = build.constant(c, 0, position.type)
            inside = c(arith.AndI(inside, c(arith.CmpI(position, zero, predicate="sge"))))
        return inside if dim == self.along else c(vector.Broadcast(inside, result=lanes.with_scalar(i1)))

    def load(self, run: _Run) -> Op:
        (indices, mask), type = self.locate(run), VectorType((run.length,), self.type.element)
        if not indices:
            return vector.Broadcast(self.c(memref.Load(self.memory)), result=type)
        if not self.is_innermost:
            padding = build.constant(self.c, 0, type.element)
            return vector.TransferRead(self.memory, indices, padding, mask, result=type, **self.transfer)
        if mask is None:
            return vector.Load(self.memory, indices, result=type)
        return vector.MaskedLoad(self.memory, indices, mask, build.constant(self.c, 0, type))

    def store(self, run: _Run) -> Op:
        (indices, mask), value = self.locate(run), self.op.data
        if len(self.runs) > 1:
            value = self.c(vector.ExtractStridedSlice(value, [run.first], [run.length]))
        if not indices:
            return memref.Store(self.c(vector.Extract(value, [0])), self.memory)
        if not self.is_innermost:
            return vector.TransferWrite(value, self.memory, indices, mask, **self.transfer)
        return (
            vector.MaskedStore(self.memory, indices, mask, value) if mask else vector.Store(value, self.memory, indices)
        )


@lowerings(wave.Read)
def lower_read(op: wave.Read, c: Converter) -> Value:
    access = _Access(op, c)
    return concatenate(c, [c(access.load(run)) for run in access.runs])


@lowerings(wave.Write)
def lower_write(op: wave.Write, c: Converter) -> Sequence[Value]:
    access = _Access(op, c)
    for run in access.runs:
        c.insert(access.store(run))
    return []

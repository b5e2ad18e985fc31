"""Removes seams that cancel, and simplifies allocations and frees."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis import ACCESSES, CHANGES, effect_kinds, is_undisturbed, ops_after, users_of
from pyopt.dialects import arith, build, memref, tensor
from pyopt.dialects.bufferization.buffers import is_safe_cast, plain_type
from pyopt.dialects.bufferization.ops import AllocTensor, Clone, Dealloc, ToBuffer, ToTensor
from pyopt.dialects.memref.canonicalize import fold_memref_casts
from pyopt.ir import MemRefType, TensorType, Value, constant_int, i1
from pyopt.ir.interfaces.slices import more_static_shape
from pyopt.rewrite import Folded, Rewriter, fed_by, fold, pattern

# Seams.


@fold(ToTensor)
def tensor_of_its_buffer(op: ToTensor) -> Folded:
    """to_tensor(to_buffer(t)) -> t, where nothing can write in between"""
    seam = op.buffer.defined_by(ToBuffer)
    return seam.tensor if seam and seam.next is op and seam.tensor.type is op.result.type else None


def _can_share(op: ToBuffer, seam: ToTensor) -> bool:
    """Whether the first buffer is done with, or the two keep the same contents while the second is used."""
    if seam.buffer.defined_by(memref.Alloc) and seam.buffer.block is op.parent and seam.result.has_one_use:
        users = [user.ancestor_in(op.block) for user in users_of(seam.buffer) or ()]
        if users and all(user is not None and (user is seam or user.is_before(seam)) for user in users):
            return True
    later = users_of(op.buffer)
    return later is not None and all(is_undisturbed(each, CHANGES, seam, later) for each in (seam.buffer, op.buffer))


@fold(ToBuffer)
def buffer_of_its_tensor(op: ToBuffer) -> Folded:
    """to_buffer(to_tensor(m)) -> m"""
    seam = op.tensor.defined_by(ToTensor)
    return seam.buffer if seam and seam.buffer.type is op.buffer.type and _can_share(op, seam) else None


@pattern(ToBuffer)
def buffer_of_its_tensor_retyped(op: ToBuffer, rewriter: Rewriter) -> bool:
    """to_buffer(to_tensor(m)) -> cast(m); a copy where m may not have the layout"""
    seam, type = op.tensor.defined_by(ToTensor), op.buffer.type
    if seam is None:
        return False
    if is_safe_cast(seam.buffer.type, type):
        return _can_share(op, seam) and rewriter.replace(op, memref.Cast(seam.buffer, result=type))
    if seam.buffer.type is type or not is_undisturbed(seam.buffer, CHANGES, seam, [op]):
        return False
    if not isinstance(type, MemRefType) or not isinstance(seam.buffer.type, MemRefType) or type.layout_map().symbols:
        return False
    copy = rewriter(memref.Alloc(build.dynamic_sizes(rewriter, seam.buffer), result=type))
    rewriter.insert(memref.Copy(seam.buffer, copy))
    return rewriter.replace(op, copy)


@pattern(ToBuffer)
def buffer_of_cast(op: ToBuffer, rewriter: Rewriter) -> bool:
    """to_buffer(tensor.cast(t)) -> memref.cast(to_buffer(t))"""
    cast, type = op.tensor.defined_by(tensor.Cast), op.buffer.type
    if cast is None or not isinstance(cast.source.type, TensorType):
        return False
    inner = plain_type(cast.source.type, type.memory_space)
    if not is_safe_cast(inner, type):
        return False
    buffer = rewriter(ToBuffer(cast.source, read_only=op.read_only, buffer=inner))
    return rewriter.replace(op, memref.Cast(buffer, result=type))


@pattern(tensor.Dim)
@fed_by(ToTensor)
def dim_of_to_tensor(op: tensor.Dim, rewriter: Rewriter) -> bool:
    """tensor.dim(to_tensor(m), i) -> memref.dim(m, i)"""
    seam = op.source.defined_by(ToTensor)
    return seam is not None and rewriter.replace(op, memref.Dim(seam.buffer, op.index))


@pattern(memref.Dim)
@fed_by(ToBuffer)
def dim_of_to_buffer(op: memref.Dim, rewriter: Rewriter) -> bool:
    """memref.dim(to_buffer(t), i) -> tensor.dim(t, i)"""
    seam = op.source.defined_by(ToBuffer)
    return seam is not None and rewriter.replace(op, tensor.Dim(seam.tensor, op.dimension))


@pattern(memref.Load)
@fed_by(ToBuffer)
def load_of_to_buffer(op: memref.Load, rewriter: Rewriter) -> bool:
    """load(to_buffer(t) read_only) -> extract(t)"""
    seam = op.memref.defined_by(ToBuffer)
    return seam is not None and seam.read_only and rewriter.replace(op, tensor.Extract(seam.tensor, op.indices))


# New tensors and clones.


@pattern(AllocTensor)
def constant_sizes_into_type(op: AllocTensor, rewriter: Rewriter) -> bool:
    """alloc_tensor(%c4) : tensor<?xT> -> cast(alloc_tensor() : tensor<4xT>)"""
    type = op.result.type.expect(TensorType)
    folded = more_static_shape(type.shape, op.dynamic_sizes) if op.copy is None else None
    if folded is None:
        return False
    new = AllocTensor(folded[1], None, op.size_hint, result=type.replace(shape=folded[0]), memory_space=op.memory_space)
    return rewriter.replace(op, tensor.Cast(rewriter(new), result=type))


@pattern(tensor.Dim)
@fed_by(AllocTensor)
def dim_of_alloc_tensor(op: tensor.Dim, rewriter: Rewriter) -> bool:
    """dim(alloc_tensor(n), i) -> n"""
    if op.source.defined_by(AllocTensor) is None or op.constant_dim is None:
        return False
    return rewriter.replace(
        op, build.index_value(rewriter, tensor.size_from_operands(rewriter, op.source, op.constant_dim))
    )


@fold(Clone)
def clone_of_cast(op: Clone) -> Folded:
    """clone(cast(m)) -> clone(m)"""
    return fold_memref_casts(op)


@pattern(Clone)
def drop_freed_clone(op: Clone, rewriter: Rewriter) -> bool:
    """c = clone(m); ...; dealloc(c) -> m, if that is the next free and neither is written before.

    So too where it frees m, whose place c then takes.
    """
    source, type = op.input, op.output.type
    free = next((each for each in ops_after(op) if "free" in effect_kinds(each)), None)
    if not isinstance(free, memref.Dealloc) or not (source.type is type or is_safe_cast(source.type, type)):
        return False
    if free.memref is not op.output and memref.uncast(free.memref) is not memref.uncast(source):
        return False
    until = [free.prev or op]
    is_moved = free.memref is not op.output and is_undisturbed(source, ACCESSES, op, until)
    if not is_moved and not all(is_undisturbed(each, CHANGES, op, until) for each in (source, op.output)):
        return False
    rewriter.erase(free)
    return rewriter.replace(op, build.cast(rewriter, source, type))


# Conditional frees.


def _set_candidates(op: Dealloc, rewriter: Rewriter, candidates: Sequence[tuple[Value, Value]]) -> bool:
    if candidates == [*zip(op.memrefs, op.conditions, strict=True)]:
        return False
    op.memrefs, op.conditions = [buffer for buffer, _ in candidates], [condition for _, condition in candidates]
    return rewriter.modified(op)


@pattern(Dealloc)
def merge_repeated_candidates(op: Dealloc, rewriter: Rewriter) -> bool:
    """dealloc (m, m) if (a, b) -> dealloc (m) if (a | b)"""
    merged: dict[Value, Value] = {}
    for buffer, condition in zip(op.memrefs, op.conditions, strict=True):
        earlier = merged.setdefault(buffer, condition)
        if earlier is not condition:
            merged[buffer] = rewriter(arith.OrI(earlier, condition))
    return _set_candidates(op, rewriter, [*merged.items()])


@pattern(Dealloc)
def drop_unowned_candidates(op: Dealloc, rewriter: Rewriter) -> bool:
    """dealloc (m, n) if (false, b) -> dealloc (n) if (b)"""
    pairs = zip(op.memrefs, op.conditions, strict=True)
    return _set_candidates(op, rewriter, [pair for pair in pairs if constant_int(pair[1]) != 0])


@pattern(Dealloc)
def free_allocation_itself(op: Dealloc, rewriter: Rewriter) -> bool:
    """dealloc (base_buffer(alloc)) -> dealloc (alloc)"""

    def allocation(buffer: Value) -> Value:
        metadata = buffer.defined_by(memref.ExtractStridedMetadata)
        return metadata.source if metadata and metadata.source.defined_by(memref.Alloc) else buffer

    return _set_candidates(op, rewriter, [*zip(map(allocation, op.memrefs), op.conditions, strict=True)])


@pattern(Dealloc)
def drop_unused_allocations(op: Dealloc, rewriter: Rewriter) -> bool:
    """An allocation that is only freed need not be made."""
    pairs = zip(op.memrefs, op.conditions, strict=True)
    used = [pair for pair in pairs if not (pair[0].defined_by(memref.Alloc) and pair[0].has_one_use)]
    unused = [buffer.op for buffer in set(op.memrefs).difference(dict(used)) if buffer.op]
    changed = _set_candidates(op, rewriter, used)
    for allocation in unused:
        rewriter.erase(allocation)
    return changed


@pattern(Dealloc)
def merge_repeated_retained(op: Dealloc, rewriter: Rewriter) -> bool:
    """retain (m, m) -> retain (m)"""
    distinct = [*dict.fromkeys(op.retained)]
    if len(distinct) == len(op.results):
        return False
    merged = rewriter.insert(Dealloc(op.memrefs, op.conditions, distinct))
    return rewriter.replace(op, [merged.results[distinct.index(each)] for each in op.retained])


@pattern(Dealloc)
def drop_empty_dealloc(op: Dealloc, rewriter: Rewriter) -> bool:
    """With nothing to free, nothing that is retained becomes owned."""
    return not op.memrefs and rewriter.replace(op, [build.constant(rewriter, 0, i1) for _ in op.results])

"""New buffers that start with the contents of others, built from ops that lower to LLVM."""

from __future__ import annotations

from pyopt.dialects import arith, build, memref
from pyopt.ir import Builder, IRError, MemRefType, Mixed, UnrankedMemRefType, Value, index
from pyopt.rewrite import Rewriter


def copy_of(builder: Builder, buffer: Value) -> Value:
    """A new allocation with the same type and elements."""
    type = buffer.type
    if not isinstance(type, MemRefType):
        copy = _with_same_shape(builder, buffer)
    elif memref.only_forgets(type.replace(layout=None), type):
        copy = build.empty_like(builder, buffer, type.replace(layout=None))
    elif type.strides_and_offset() is not None:
        copy = _with_same_layout(builder, buffer, type)
    elif not type.layout_map().symbols:
        copy = build.empty_like(builder, buffer, type)
    else:
        raise IRError(f"a buffer of the type '{type}' must be copied here, but its layout is not known", builder.loc)
    builder.insert(memref.Copy(buffer, copy))
    return build.cast(builder, copy, type)


def _with_same_shape(builder: Builder, buffer: Value) -> Value:
    """A contiguous allocation with the rank and sizes that an unranked buffer turns out to have."""
    type, rank = buffer.type.expect(UnrankedMemRefType), builder(memref.Rank(buffer))
    shape = build.empty(builder, MemRefType((None,), index), [rank])
    with build.loop_nest(builder, [rank], [build.constant(builder, 1)]) as dims:
        size = builder(memref.Dim(buffer, *dims.counters))
        build.store(builder, size, shape, dims.counters)
        dims.carried = [builder(arith.MulI(*dims.carried, size))]
    flat = build.empty(builder, MemRefType((None,), type.element, None, type.memory_space), dims.results)
    shaped = builder(memref.Reshape(flat, shape, result=type))
    builder.insert(memref.Dealloc(shape))
    return shaped


def _with_same_layout(builder: Builder, buffer: Value, type: MemRefType) -> Value:
    """A view, with the buffer's offset and strides, of a flat allocation that reaches its last element."""
    parts = builder.insert(memref.ExtractStridedMetadata(buffer))
    zero, one = build.index_values(builder, (0, 1))
    length = builder(arith.AddI(parts.offset, one))
    for size, stride in zip(parts.sizes, parts.strides, strict=True):
        reach = builder(arith.MulI(builder(arith.SubI(size, one)), stride))
        length = builder(arith.AddI(length, builder(arith.MaxSI(reach, zero))))
    flat = builder(memref.Alloc([length], result=type.replace(shape=(None,), layout=None)))
    stated = memref.layout_numbers(type)
    dynamic = [value for value, number in zip(parts.results[1:], stated, strict=True) if number is None]
    return builder(memref.ReinterpretCast.to(flat, type, dynamic))


def expand_realloc(op: memref.Realloc, rewriter: Rewriter) -> Value:
    """A new buffer with the elements that fit. The old one is left to be freed like any other."""
    sizes = [] if op.dynamic_size is None else [op.dynamic_size]
    resized = rewriter(memref.Alloc(sizes, result=op.result.type, alignment=op.alignment))
    old, new = build.size(rewriter, op.source, 0), op.dynamic_size or op.result.type.static_shape[0]
    kept: Mixed
    if isinstance(old, int) and isinstance(new, int):
        kept = min(old, new)
    else:
        kept = rewriter(arith.MinUI(*build.index_values(rewriter, [old, new])))
    part = build.Slice.of([kept])
    rewriter.insert(memref.Copy(*[build.extract_slice(rewriter, each, part) for each in (op.source, resized)]))
    return resized

"""Source for the common case of the ops that inner loops are made of.

Each shortcut is a `try` whose body has no calls. Anything unusual (poison, a guard that holds, an index out of bounds,
a freed buffer) makes it raise, and the handler then does the op again in the general way, which knows what to say.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyopt.algebra.dtypes import dtype_of
from pyopt.algebra.meanings import Meaning
from pyopt.algebra.on_numbers import Writer
from pyopt.execute.memory import has_fast_access
from pyopt.execute.source import OpSource
from pyopt.ir import IRError, MemRefType, Op, Value, f32

_LEAVE = "raise ValueError"
# Poison raises IRError, a buffer with no fast access TypeError, and a position past its end IndexError.
_UNUSUAL = (ValueError, IRError, TypeError, IndexError)


@contextmanager
def _shortcut(source: OpSource, general: str) -> Iterator[None]:
    with source.block("try"):
        yield
    with source.block(f"except {source.constant(_UNUSUAL)}"):
        source.line(general)


def write_arithmetic(source: OpSource, op: Op, meaning: Meaning, general: str) -> None:
    with _shortcut(source, general):
        results = Writer(source, meaning, [*map(source.name, op.operands)]).results(lambda guard: _LEAVE)
        source.line(f"{', '.join(map(source.name, op.results))} = {', '.join(results)}")


def write_load(source: OpSource, result: Value, memref: Value, indices: Sequence[str]) -> None:
    indices, target = _named(source, indices), source.name(result)
    general = f"{target} = {source.name(memref)}.load([{', '.join(indices)}])"
    fast = [f"if buffer.flags[at]: {_LEAVE}", f"{target} = buffer.readable[at]", *_leave_for_nan(source, result)]
    _write_access(source, memref, indices, fast, general)


def write_store(source: OpSource, value: Value, memref: Value, indices: Sequence[str]) -> None:
    indices, stored = _named(source, indices), source.name(value)
    general = f"{source.name(memref)}.store([{', '.join(indices)}], {stored})"
    fast = [*_leave_for_nan(source, value), f"buffer.writable[at] = {stored}; buffer.flags[at] = 0"]
    _write_access(source, memref, indices, fast, general)


def _leave_for_nan(source: OpSource, value: Value) -> list[str]:
    """Python's way between f32 and its own floats may change the bits of a NaN."""
    name = source.name(value)
    return [f"if {name} != {name}: {_LEAVE}"] if dtype_of(value.type) == dtype_of(f32) else []


def _named(source: OpSource, indices: Sequence[str]) -> list[str]:
    """The expressions as variables, since each is needed several times."""
    names = [index if index.isidentifier() else f"i{dim}" for dim, index in enumerate(indices)]
    source.line(*[f"{name} = {index}" for name, index in zip(names, indices, strict=True) if name != index])
    return names


def _write_access(source: OpSource, memref: Value, indices: Sequence[str], fast: list[str], general: str) -> None:
    """`fast` works on the position `at` of `buffer`. Whatever the type states about the layout is taken from there."""
    type, view = memref.type.expect(MemRefType), source.name(memref)
    layout = type.strides_and_offset()
    if layout is None or not has_fast_access(dtype_of(type.element)):
        source.line(general)
        return
    inside, terms = [f"{view}.is_inside"], [f"{view}.offset"] if layout.offset != 0 or not indices else []
    for dim, (index, size, stride) in enumerate(zip(indices, type.shape, layout.strides, strict=True)):
        inside.append(f"0 <= {index} < {f'{view}.sizes[{dim}]' if size is None else size}")
        terms.append(index if stride == 1 else f"{index} * {f'{view}.strides[{dim}]' if stride is None else stride}")
    with _shortcut(source, general):
        source.line(f"if not ({' and '.join(inside)}): {_LEAVE}", f"buffer = {view}.buffer; at = {' + '.join(terms)}")
        source.line(*fast)

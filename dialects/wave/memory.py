"""Shared buffers, and the accesses that move tensors between memory and registers."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import gpu
from pyopt.dialects.wave.base import EXPR_LIST, INDEXES, NON_NEGATIVE, ONE_EXPR, SIGNATURE, FixesLength, WaveOp
from pyopt.dialects.wave.expressions import PlainSymbol
from pyopt.dialects.wave.mappings import Index, MappingOf
from pyopt.dialects.wave.scopes import hyperparameters_of
from pyopt.dialects.wave.types import InMemory, InRegisters, is_tensor, shape_of, shape_text
from pyopt.ir import (
    AffineMap,
    Attr,
    IRError,
    MemRefType,
    Operand,
    OptionalAttr,
    OptionalOperand,
    Result,
    Value,
    require,
)

_PERMUTATION = EXPR_LIST.where(
    "a permutation of dimensions, with no symbols",
    lambda listed: not listed.symbols and AffineMap(listed.dims, 0, listed.results).is_permutation,
)
_SIZES = EXPR_LIST.where(
    "one or more expressions over #wave.symbol attributes",
    lambda listed: listed.results and listed.has_only(PlainSymbol),
)


class Allocate(WaveOp, name="wave.allocate"):
    """A buffer for each workgroup, or a part of another one, `offset` bytes in."""

    outer = OptionalOperand(InMemory)
    distributed_shape = Attr(_SIZES)
    offset = OptionalAttr(NON_NEGATIVE)
    padding = Attr(NON_NEGATIVE, default=0)
    tail_padding = Attr(NON_NEGATIVE, default=0)
    result = Result(InMemory, effect="allocate")
    syntax = f"(`in` $outer^ `:` type($outer))? {INDEXES} `:` type($result)"

    def extents(self) -> list[int]:
        """The buffer's shape, without the padding."""
        return [each.evaluate(hyperparameters_of(self).values) for each in self.distributed_shape.exprs]

    def verify_types(self) -> None:
        self.check((self.outer is None) == (self.offset is None), "needs both a parent and an offset, or neither")
        self.check(self.outer is None or not self.tail_padding, "cannot have tail_padding inside another allocation")


class AccessOp(FixesLength):
    """Value dimension i is the memory dimension that result i of `mapping` names. `bounds` masks elements off."""

    bounds = OptionalAttr(MappingOf(ONE_EXPR))
    mapping = OptionalAttr(_PERMUTATION)

    @property
    def buffer(self) -> Value:
        return self.operands[-1]

    @property
    def data(self) -> Value:
        return self.slots[0]

    @property
    def is_shared(self) -> bool:
        return is_tensor(self.buffer, "shared") or gpu.is_shared(self.buffer.type)

    def _positions(self, rank: int) -> Sequence[int]:
        if self.mapping is None:
            return range(rank)
        self.check(self.mapping.dims == rank, f"has a mapping of {self.mapping.dims} dimensions for a rank of {rank}")
        return [at for at in AffineMap(rank, 0, self.mapping.results).positions if at is not None]

    def in_value_order(self, dims: Sequence[str]) -> tuple[str, ...]:
        return tuple(dims[at] for at in self._positions(len(dims)))

    def in_memory_order(self, dims: Sequence[str]) -> tuple[str, ...]:
        return tuple(dim for _, dim in sorted(zip(self._positions(len(dims)), dims, strict=True)))

    def memory_index(self) -> Index:
        """The index in the order of the memory's dimensions: by name for a tensor, by position for a memref."""
        index, type = self.index_of(self.data), self.buffer.type
        if index is None:
            raise IRError("it has no index")
        if isinstance(type, MemRefType):
            require(len(index) == type.rank, f"the index has {len(index)} dimensions, but '{type}' has {type.rank}")
        dims = shape_of(self.buffer) or self.in_memory_order(list(index) if isinstance(type, MemRefType) else ())
        for dim in dims:
            require(dim in index, f"the index lacks the dimension {dim}")
        return {dim: index[dim] for dim in dims}

    def order_index(self, shape: Sequence[str]) -> None:
        """Puts the index in the order of the value's dimensions, which is all that is left once no type names them."""
        if (index := self.index_of(self.data)) is not None:
            for dim in shape:
                self.check(dim in index, f"has an index that lacks the dimension {dim}")
            self.index = [{dim: index[dim] for dim in shape}]

    def verify(self) -> None:
        self.check_elements_agree([self.buffer, self.data])
        stored, held = shape_of(self.buffer), shape_of(self.data)
        expected = None if stored is None else self.in_value_order(stored)
        if held is not None and self.in_memory_order(held) != stored and stored is not None:
            raise self.error(f"expects a value of the shape {shape_text(expected)}, but has {shape_text(held)}")
        for dim in self.bounds or ():
            self.check(stored is None or dim in stored, f"has a bound for {dim}, which the memory does not have")
        if is_tensor(self.buffer):
            self.check_length(stored)


class Read(AccessOp, name="wave.read"):
    """Loads each thread's elements; those that are masked off are zero."""

    memory = Operand(InMemory, effect="read")
    result = Result(InRegisters)
    syntax = f"$memory {INDEXES} {SIGNATURE}"


class Write(AccessOp, name="wave.write"):
    """Stores each thread's elements, but for those that are masked off."""

    value = Operand(InRegisters)
    memory = Operand(InMemory, effect="write")
    syntax = f"$value `,` $memory {INDEXES} `:` type($value) `,` type($memory)"

    @property
    def slots(self) -> Sequence[Value]:
        return self.operands[:1]

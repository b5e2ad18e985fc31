"""Making and freeing buffers, on the heap and on the stack."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import (
    ALIGNMENT,
    AllocationScope,
    AnyMemRef,
    Body,
    Edge,
    Effect,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    RankedMemRef,
    RecursiveEffects,
    RegionBranch,
    Result,
    Results,
    TypeAgnostic,
    YieldLike,
    index,
)
from pyopt.ir.interfaces.traits import StackAllocation, StackFrame
from pyopt.syntax import Parser, Printer

_FlatMemRef = RankedMemRef.where("1D memref of any type values", lambda type: type.rank == 1)


class AllocLikeOp(Op):
    """Takes a size for each dynamic dimension, and a value for each symbol of the layout."""

    dynamic_sizes = Operands(index)
    symbols = Operands(index)
    alignment = OptionalAttr(ALIGNMENT)
    result = Result(RankedMemRef, effect="allocate")
    syntax = "`(` $dynamic_sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)"

    def verify_types(self) -> None:
        type = self.result.type
        self.check(
            len(self.dynamic_sizes) == len(type.dynamic_dims),
            "dimension operand count does not equal memref dynamic dimension count",
        )
        expected = 0 if type.layout is None else type.layout_map().symbols
        self.check(
            len(self.symbols) == expected,
            f"symbol operand count does not equal memref symbol count: expected {expected}, got {len(self.symbols)}",
        )


class Alloc(AllocLikeOp, name="memref.alloc"):
    """A new uninitialised buffer, which lives until it is deallocated."""

    result_name = "alloc"


class Alloca(AllocLikeOp, StackAllocation, name="memref.alloca"):
    """A new uninitialised buffer, which lives until the nearest allocation scope ends."""

    result_name = "alloca"

    def verify(self) -> None:
        self.check(self.enclosing(AllocationScope), "requires an ancestor op with AutomaticAllocationScope trait")


class Realloc(Op, name="memref.realloc"):
    """Frees a flat buffer, and gives one of another size that starts with the same elements."""

    source = Operand(_FlatMemRef)
    dynamic_size = OptionalOperand(index)
    alignment = OptionalAttr(ALIGNMENT)
    result = Result(_FlatMemRef)
    syntax = "$source (`(` $dynamic_size^ `)`)? attr-dict `:` type($source) `to` type($result)"

    def effects(self) -> Sequence[Effect]:
        return Effect("read", self.source), Effect("free", self.source), Effect("allocate", self.result)

    def verify_types(self) -> None:
        source, result = self.source.type, self.result.type
        self.check(source.has_identity_layout, f"unsupported layout for source memref type '{source}'")
        self.check(result.has_identity_layout, f"unsupported layout for result memref type '{result}'")
        both = f"specified for source memref type '{source}' and result memref type '{result}'"
        self.check(source.memory_space is result.memory_space, f"different memory spaces {both}")
        self.check(source.element is result.element, f"different element types {both}")
        if result.is_static != (self.dynamic_size is None):
            problem = "unnecessary" if result.is_static else "missing"
            raise self.error(f"{problem} dimension operand for result type '{result}'")


class Dealloc(Op, name="memref.dealloc"):
    """Frees a buffer that `memref.alloc` or `memref.realloc` made."""

    memref = Operand(AnyMemRef, effect="free")
    syntax = "$memref attr-dict `:` type($memref)"


class AllocaScopeReturn(YieldLike, TypeAgnostic, name="memref.alloca_scope.return"):
    """Ends a `memref.alloca_scope` with these results."""

    parents = ("memref.alloca_scope",)


class AllocaScope(RegionBranch, RecursiveEffects, StackFrame, TypeAgnostic, name="memref.alloca_scope"):
    """Runs its body once, then frees the stack buffers that were made in it."""

    outputs = Results()
    body = Body("memref.alloca_scope.return", implicit=True)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        types = p.parse_arrow_types()
        return cls(outputs=types, body=p.parse_region(terminator=AllocaScopeReturn), attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        types = f" -> ({p.types_of(self.results)})" if self.results else ""
        return f" {types} {p.region(self.body, terminators=bool(self.results))}{p.attr_dict(self)}"

    def verify(self) -> None:
        self.check(not self.body.args, "region should have no arguments")

    def edges(self) -> Sequence[Edge]:
        return [Edge(self, 0, self.body, ()), Edge(self.body.block.terminator, 0, None, self.results)]

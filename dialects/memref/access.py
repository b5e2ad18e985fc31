"""Reading and writing the elements of buffers."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.arith.flags import ATOMIC_RMW_KIND
from pyopt.ir import (
    ALIGNMENT,
    BOOL,
    I32,
    AnyFloat,
    AnyMemRef,
    Attr,
    Body,
    Effect,
    FloatType,
    IRError,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    RankedMemRef,
    Result,
    ReturnLike,
    SignlessInteger,
    compatible_types,
    element_of,
    index,
    is_effect_free,
)
from pyopt.syntax import Directive, Parser, Printer

_AtomicMemRef = RankedMemRef.of(SignlessInteger | AnyFloat)


class ElementAccessOp(Op):
    """Touches the element of `memref` at `indices`."""

    memref = Operand(RankedMemRef)
    indices = Operands(index)

    def verify_types(self) -> None:
        rank, given = self.memref.type.rank, len(self.indices)
        if rank != given:
            raise self.error(self._wrong_index_count(rank, given))

    def _wrong_index_count(self, rank: int, given: int) -> str:
        return f"incorrect number of indices for {self.name.partition('.')[2]}, expected {rank} but got {given}"


class _PlainAccessOp(ElementAccessOp):
    nontemporal = Attr(BOOL, default=False, shown=False)
    alignment = OptionalAttr(ALIGNMENT)


class Load(_PlainAccessOp, name="memref.load"):
    """Reads one element of a buffer."""

    memref = Operand(RankedMemRef, effect="read")
    result = Result(element_of("memref"))
    syntax = "$memref `[` $indices `]` attr-dict `:` type($memref)"


class Store(_PlainAccessOp, name="memref.store", order=["value"]):
    """Writes one element of a buffer."""

    value = Operand(element_of("memref"))
    memref = Operand(RankedMemRef, effect="write")
    syntax = "$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"

    def _wrong_index_count(self, rank: int, given: int) -> str:
        return f"store index operand count not equal to memref rank: expected {rank} but got {given}"


class PrefetchHints(Directive):
    """`read, locality<3>, data`"""

    @staticmethod
    def parse(p: Parser) -> tuple[bool, int, bool]:
        is_write = p.parse_choice(("read", "write")) == "write"
        p.expect(",", "locality", "<")
        locality = p.parse_integer(32)
        p.expect(">", ",")
        return is_write, locality, p.parse_choice(("data", "instr")) == "data"

    @staticmethod
    def print(p: Printer, is_write: bool, locality: int, is_data: bool) -> str:
        return f"{'write' if is_write else 'read'}, locality<{locality}>, {'data' if is_data else 'instr'}"


class Prefetch(ElementAccessOp, name="memref.prefetch"):
    """A hint that an element will soon be used; it changes no result."""

    # A write, so that it is neither removed nor moved past other accesses.
    memref = Operand(RankedMemRef, effect="write")
    is_write = Attr(BOOL, "isWrite")
    locality = Attr(I32.where("a 32-bit integer from 0 to 3", lambda hint: 0 <= hint <= 3), "localityHint")
    is_data_cache = Attr(BOOL, "isDataCache")
    syntax = (
        "$memref `[` $indices `]` `,` custom<PrefetchHints>($is_write, $locality, $is_data_cache) "
        "attr-dict `:` type($memref)"
    )


class Copy(Op, name="memref.copy"):
    """Copies every element of a buffer into another of the same shape; the layouts may differ."""

    source = Operand(AnyMemRef, effect="read")
    target = Operand(AnyMemRef, effect="write")
    syntax = "$source `,` $target attr-dict `:` type($source) `to` type($target)"

    def verify_types(self) -> None:
        source, target = self.source.type, self.target.type
        self.check(source.element is target.element, "requires the same element type for all operands")
        self.check(compatible_types(source, target), "requires the same shape for all operands")


class _AtomicOp(ElementAccessOp):
    memref = Operand(_AtomicMemRef)
    result = Result(element_of("memref"))

    def effects(self) -> Sequence[Effect]:
        return [Effect("read", self.memref), Effect("write", self.memref)]

    def _wrong_index_count(self, rank: int, given: int) -> str:
        return "expects the number of subscripts to be equal to memref rank"


class AtomicRMW(_AtomicOp, name="memref.atomic_rmw", order=["value"]):
    """Combines an element with a value in one step, and gives what the element was before."""

    kind = Attr(ATOMIC_RMW_KIND)
    value = Operand(element_of("memref"))
    syntax = (
        "$kind $value `,` $memref `[` $indices `]` attr-dict `:` "
        "`(` type($value) `,` type($memref) `)` `->` type($result)"
    )

    def verify_types(self) -> None:
        needs_float = self.kind.endswith("f")
        if self.kind != "assign" and needs_float != isinstance(self.value.type, FloatType):
            wanted = "a floating-point" if needs_float else "an integer"
            raise self.error(f"with kind '{self.kind}' expects {wanted} type")


class AtomicYield(ReturnLike, name="memref.atomic_yield"):
    """Ends a `memref.generic_atomic_rmw` with the element's new value."""

    value = Operand()
    parents = ("memref.generic_atomic_rmw",)
    syntax = "$value attr-dict `:` type($value)"

    def verify(self) -> None:
        parent = self.parent_op
        if parent is not None and parent.result_types != self.operand_types:
            raise self.error(f"types mismatch between yield op: '{self.value.type}' and its parent")


class GenericAtomicRMW(_AtomicOp, name="memref.generic_atomic_rmw"):
    """Replaces an element, in one step, with what its body computes from it."""

    body = Body("memref.atomic_yield")
    syntax = "$memref `[` $indices `]` `:` type($memref) $body attr-dict"

    def verify_regions(self) -> None:
        arguments = self.body.block.arg_types
        self.check(len(arguments) == 1, "expected single number of entry block arguments")
        self.check(arguments == self.result_types, "expected block argument of the same type result type")
        for op in self.body.block.ops:
            if not is_effect_free(op):
                raise IRError(f"body of '{self.name}' should contain only operations with no side effects", op.loc)

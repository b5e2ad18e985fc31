"""Transfers between buffers that run beside the program."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.ir import MemRefType, Op, Operand, Operands, RankedMemRef, Value, index
from pyopt.syntax import OperandRef, Parser, Printer


class _Place(NamedTuple):
    memref: Value
    indices: list[Value]

    def text(self, p: Printer) -> str:
        return f"{p.values([self.memref])}[{p.values(self.indices)}]"


class _Transfer(NamedTuple):
    source: _Place
    destination: _Place
    length: Value
    tag: _Place
    # Nothing, or the stride and the number of elements in each.
    striding: list[Value]


def _parse_place(p: Parser) -> list[OperandRef]:
    return [p.parse_operand(), *p.parse_operands("[]")]


class DmaStart(Op, name="memref.dma_start"):
    """Starts to copy elements from one buffer to another; a tag element stands for the transfer."""

    # The ranks of the three buffers say where each part ends.
    arguments = Operands()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        source = _parse_place(p)
        p.expect(",")
        destination = _parse_place(p)
        p.expect(",")
        destination.append(p.parse_operand())
        p.expect(",")
        tag = _parse_place(p)
        if p.accept(","):
            striding = p.parse_separated(p.parse_operand)
            if len(striding) != 2:
                raise p.error("expected two stride related operands")
            tag += striding
        attrs = p.parse_attr_dict()
        p.expect(":")
        types = p.parse_types()
        if len(types) != 3:
            raise p.error("fewer/more types expected: a DMA has a source, a destination and a tag")
        operands = []
        for (memref, *indices), type in zip((source, destination, tag), types, strict=True):
            operands += [p.resolve(memref, type), *p.resolve_all(indices, index)]
        return cls(operands, attrs=attrs)

    def print(self, p: Printer) -> str:
        source, destination, count, tag, striding = self._transfer()
        parts = [source.text(p), destination.text(p), p.values([count]), tag.text(p)]
        parts += [p.values(striding)] if striding else []
        types = p.types_of(place.memref for place in (source, destination, tag))
        return f" {', '.join(parts)}{p.attr_dict(self)} : {types}"

    def _transfer(self) -> _Transfer:
        """The operands by role; an error where they do not have that form."""
        remaining = self.operands[::-1]

        def take(role: str) -> Value:
            self.check(remaining, f"expected at least {len(self.operands) + 1} operands, as the {role} is missing")
            return remaining.pop()

        def indices(role: str, count: int) -> list[Value]:
            taken = [take(role) for _ in range(count)]
            self.check(all(value.type is index for value in taken), f"expected {role} to be of index type")
            return taken

        def place(role: str) -> _Place:
            memref = take(role)
            if not isinstance(memref.type, MemRefType):
                raise self.error(f"expected {role} to be of memref type")
            return _Place(memref, indices(f"{role} indices", memref.type.rank))

        source, destination, (count,), tag = (
            place("source"),
            place("destination"),
            indices("num elements", 1),
            place("tag"),
        )
        self.check(len(remaining) in (0, 2), "incorrect number of operands")
        return _Transfer(source, destination, count, tag, indices("stride and num elements per stride", len(remaining)))

    def verify_types(self) -> None:
        self._transfer()


class DmaWait(Op, name="memref.dma_wait"):
    """Waits until the transfer that a tag element stands for is complete."""

    tag = Operand(RankedMemRef)
    tag_indices = Operands(index)
    count = Operand(index)
    syntax = "$tag `[` $tag_indices `]` `,` $count attr-dict `:` type($tag)"

    def verify_types(self) -> None:
        rank, given = self.tag.type.rank, len(self.tag_indices)
        self.check(
            rank == given,
            "expected tagIndices to have the same number of elements as the tagMemRef rank, "
            f"expected {rank}, but got {given}",
        )

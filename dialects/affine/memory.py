"""Ops that access buffers at affine subscripts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from pyopt.dialects.affine.operands import Applied, Role, inline_texts, parse_inline_map, verified_roles, verify_roles
from pyopt.ir import (
    AFFINE_MAP,
    BOOL,
    I32,
    AffineMap,
    AnyType,
    AnyVector,
    Attr,
    Attribute,
    Effect,
    MemRefType,
    Op,
    Operand,
    Operands,
    RankedMemRef,
    Result,
    SymbolTables,
    Type,
    Value,
    VectorType,
    index,
)
from pyopt.ir.effects import EffectKind

if TYPE_CHECKING:
    from pyopt.syntax import Parser, Printer
    from pyopt.syntax.parser import OperandRef

__all__ = ["AccessOp", "DmaOp", "DmaStart", "DmaWait", "Load", "Prefetch", "Store", "VectorLoad", "VectorStore"]

_Vector = AnyVector.where("vector of any type values", lambda type: type.rank)


def _subscripted(p: Printer, memref: Value, subscripts: Applied) -> str:
    return f"{p.value(memref)}[{', '.join(inline_texts(p, subscripts))}]"


def _parse_memref(p: Parser, name: OperandRef) -> Value:
    return p.resolve(name, p.parse_type_of(MemRefType, "a memref type"))


class AccessOp(Op):
    """Touches `memref` at the results of `map` on `indices`."""

    memref = Operand(RankedMemRef)
    indices = Operands(index)
    map = Attr(AFFINE_MAP)

    @property
    def leading_operands(self) -> list[Value]:
        """Those before the indices: any stored value, and the buffer."""
        return self.operands[: len(self.operands) - len(self.indices)]

    @property
    def subscripts(self) -> Applied:
        return Applied(self.map, self.indices)

    @property
    def moved(self) -> Value:
        """What a load gives, or a store takes."""
        return (self.results or self.operands)[0]

    def verify_types(self) -> None:
        self.check(len(self.map.results) == self.memref.type.rank, "affine map num results must equal memref rank")
        self.check(len(self.indices) == self.map.inputs, "expects as many subscripts as affine map inputs")


class _Transfer(AccessOp):
    """Moves an element, or a vector of elements, out of a buffer or into it."""

    kind: ClassVar[EffectKind]
    is_vector: ClassVar[bool] = False

    @classmethod
    def parse(cls, p: Parser) -> Op:
        stored = [p.parse_operand()] if cls.kind == "write" else []
        if stored:
            p.expect(",")
        name, subscripts = p.parse_operand(), parse_inline_map(p)
        attrs = p.parse_attr_dict({"map": subscripts.map})
        p.expect(":")
        memref = _parse_memref(p, name)
        moved = memref.type.scalar
        if cls.is_vector:
            p.expect(",")
            moved = p.parse_type_of(VectorType, "a vector type")
        return cls.create(
            [*p.resolve_all(stored, moved), memref, *subscripts.operands], [] if stored else [moved], attrs
        )

    def print(self, p: Printer) -> str:
        stored = f"{p.value(self.moved)}, " if self.kind == "write" else ""
        access = f"{_subscripted(p, self.memref, self.subscripts)}{p.attr_dict(self, ('map',))}"
        return f" {stored}{access} : {p.types_of([self.memref, self.moved] if self.is_vector else [self.memref])}"

    def effects(self) -> Sequence[Effect]:
        return [Effect(self.kind, self.memref)]

    def verify_types(self) -> None:
        moved, element = self.moved.type, self.memref.type.element
        if self.is_vector:
            self.check(moved.scalar is element, "requires memref and vector types of the same elemental type")
        elif self.kind == "read":
            self.check(moved is element, "result type must match element type of memref")
        else:
            self.check(moved is element, "value to store must have the same type as memref element type")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        verify_roles(self, self.indices, self.map.dims, symbols)


class _Read(_Transfer):
    kind = "read"

    @classmethod
    def of(
        cls, memref: Value, indices: Sequence[Value], map: AffineMap | None = None, type: Type | None = None
    ) -> Self:
        """By default the indices are the subscripts, and the result is one element."""
        return cls(memref, indices, map=map or AffineMap.identity(len(indices)), result=type or memref.type.scalar)


class _Write(_Transfer):
    kind = "write"

    @classmethod
    def of(cls, value: Value, memref: Value, indices: Sequence[Value], map: AffineMap | None = None) -> Self:
        """By default the indices are the subscripts."""
        return cls(value, memref, indices, map=map or AffineMap.identity(len(indices)))


class Load(_Read, name="affine.load"):
    """Reads one element of a buffer."""

    result = Result(AnyType)


class Store(_Write, name="affine.store", order=["value"]):
    """Writes one element of a buffer."""

    value = Operand(AnyType)


class VectorLoad(_Read, name="affine.vector_load"):
    """Reads a vector from neighbouring elements of a buffer."""

    is_vector = True
    result = Result(_Vector)


class VectorStore(_Write, name="affine.vector_store", order=["value"]):
    """Writes a vector to neighbouring elements of a buffer."""

    is_vector = True
    value = Operand(_Vector)


def _verify_any_role(op: Op, indices: Sequence[Value], name: str, symbols: SymbolTables) -> None:
    valid = Role.NONE not in verified_roles(op, indices, symbols)
    op.check(valid, f"{name} must be a valid dimension or symbol identifier")


class Prefetch(AccessOp, name="affine.prefetch"):
    """Hints that an element will be needed soon."""

    is_write = Attr(BOOL, "isWrite")
    locality = Attr(I32.where("an i32 from 0 to 3", lambda hint: 0 <= hint <= 3), "localityHint")
    is_data_cache = Attr(BOOL, "isDataCache")

    @classmethod
    def parse(cls, p: Parser) -> Op:
        name, subscripts = p.parse_operand(), parse_inline_map(p)
        p.expect(",")
        attrs: dict[str, Attribute] = {"map": subscripts.map}
        attrs["isWrite"] = BOOL.wrap(p.parse_choice(("read", "write")) == "write")
        p.expect(",", "locality", "<")
        attrs["localityHint"] = I32.parse(p)
        p.expect(">", ",")
        attrs["isDataCache"] = BOOL.wrap(p.parse_choice(("data", "instr")) == "data")
        attrs = p.parse_attr_dict(attrs)
        p.expect(":")
        return cls.create([_parse_memref(p, name), *subscripts.operands], (), attrs)

    def print(self, p: Printer) -> str:
        access, cache = "write" if self.is_write else "read", "data" if self.is_data_cache else "instr"
        hints = f"{access}, locality<{self.locality}>, {cache}{p.attr_dict(self, self.spec.inherent)}"
        return f" {_subscripted(p, self.memref, self.subscripts)}, {hints} : {p.attr(self.memref.type)}"

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        _verify_any_role(self, self.indices, "index", symbols)


class DmaOp(Op):
    """Its operands are some subscripted buffers, then counts. As upstream, the maps are plain attributes."""

    # The name and the effect of each buffer.
    buffers: ClassVar[dict[str, EffectKind]]
    count_choices: ClassVar[tuple[int, ...]]
    arguments = Operands(AnyType)

    def parts(self) -> tuple[list[tuple[Value, Applied]], list[Value]]:
        """Each buffer with its subscripts, and the counts."""
        accesses, rest = [], self.operands
        for name in self.buffers:
            map = self.attrs.get(f"{name}_map")
            if not isinstance(map, AffineMap):
                raise self.error(f"requires the affine map attribute '{name}_map'")
            self.check(len(rest) > map.inputs, "incorrect number of operands")
            accesses.append((rest[0], Applied(map, rest[1 : 1 + map.inputs])))
            rest = rest[1 + map.inputs :]
        return accesses, rest

    @classmethod
    def parse(cls, p: Parser) -> Op:
        accesses = []
        for _ in cls.buffers:
            accesses.append((p.parse_operand(), parse_inline_map(p)))
            p.expect(",")
        counts = [p.resolve(p.parse_operand(), index)]
        if p.accept(","):
            counts += p.resolve_all(p.parse_operands(), index)
        if len(counts) not in cls.count_choices:
            raise p.error("expected the number of elements, and for a transfer perhaps two stride related operands")
        p.expect(":")
        memrefs = p.resolve_all([name for name, _ in accesses], p.parse_types())
        operands: list[Value] = []
        attrs: dict[str, Attribute] = {}
        for name, memref, (_, subscripts) in zip(cls.buffers, memrefs, accesses, strict=True):
            operands += [memref, *subscripts.operands]
            attrs[f"{name}_map"] = subscripts.map
        return cls.create([*operands, *counts], (), attrs)

    def print(self, p: Printer) -> str:
        accesses, counts = self.parts()
        buffers = ", ".join(_subscripted(p, *access) for access in accesses)
        return f" {buffers}, {p.values(counts)} : {p.types_of(memref for memref, _ in accesses)}"

    def effects(self) -> Sequence[Effect]:
        return [Effect(kind, access[0]) for kind, access in zip(self.buffers.values(), self.parts()[0], strict=True)]

    def verify_types(self) -> None:
        accesses, counts = self.parts()
        self.check(len(counts) in self.count_choices, "incorrect number of operands")
        for name, (memref, subscripts) in zip(self.buffers, accesses, strict=True):
            described = {"src": "source", "dst": "destination"}.get(name, name)
            self.check(isinstance(memref.type, MemRefType), f"expected DMA {described} to be of memref type")
            indexed = all(value.type is index for value in subscripts.operands)
            self.check(indexed, f"{name} index to {self.name.partition('.')[2]} must have 'index' type")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        for name, (_, subscripts) in zip(self.buffers, self.parts()[0], strict=True):
            _verify_any_role(self, subscripts.operands, f"{name} index", symbols)


class DmaStart(DmaOp, name="affine.dma_start"):
    """Starts copying elements from one buffer to another, and signals a tag when that is done."""

    buffers: ClassVar[dict[str, EffectKind]] = {"src": "read", "dst": "write", "tag": "read"}
    count_choices = (1, 3)


class DmaWait(DmaOp, name="affine.dma_wait"):
    """Waits until the copy with a tag is done."""

    buffers: ClassVar[dict[str, EffectKind]] = {"tag": "read"}
    count_choices = (1,)

    def effects(self) -> Sequence[Effect]:
        # Waiting changes what later reads see, so it is never dead.
        return [*super().effects(), Effect("write")]

"""Constants, globals and their addresses."""

from __future__ import annotations

from typing import Any, ClassVar

from pyopt.dialects.llvm.attributes import LINKAGE, UNNAMED_ADDRESS, VISIBILITY, PoisonAttr, UndefAttr, ZeroAttr
from pyopt.dialects.llvm.types import AnyValue, ArrayType, Pointer
from pyopt.ir import (
    ANY_ATTR,
    ANY_TYPE,
    FLAT_SYMBOL_REF,
    I32,
    I64,
    STRING,
    SYMBOL_NAME,
    Attr,
    Attribute,
    Body,
    ConstantLike,
    Flag,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    IsolatedFromAbove,
    NumberType,
    Op,
    OptionalAttr,
    Region,
    Result,
    StringAttr,
    Symbol,
    SymbolRefAttr,
    SymbolTables,
    Type,
    dialect,
    i8,
)
from pyopt.ir.builtin.attributes import name_text
from pyopt.syntax import Parser, Printer


class Constant(ConstantLike, name="llvm.mlir.constant"):
    """A number, or the elements of a vector or an array. An integer attribute may have another type than the result."""

    value = Attr(ANY_ATTR)
    result = Result(AnyValue)
    syntax = "`(` $value `)` attr-dict `:` type($result)"

    def verify_types(self) -> None:
        value, type = self.value, self.result.type
        if isinstance(value, IntegerAttr):
            self.check(isinstance(type, IntegerType), "expected integer type")
        elif isinstance(value, FloatAttr):
            fits = isinstance(type, NumberType) and type.width == value.type.width
            self.check(fits, f"expected float type or integer type of width {value.type.width}")
        else:
            self.check(not isinstance(type, NumberType), "expected vector, array or struct type")


class _Filler(ConstantLike):
    filler: ClassVar[Attribute]
    result = Result(AnyValue)
    syntax = "attr-dict `:` type($result)"

    @property
    def constant(self) -> Attribute:
        return self.filler


class Zero(_Filler, name="llvm.mlir.zero"):
    """All bits zero; as a pointer, null."""

    filler = ZeroAttr()


class Undef(_Filler, name="llvm.mlir.undef"):
    """Any value, and perhaps another at each use."""

    filler = UndefAttr()


class Poison(_Filler, name="llvm.mlir.poison"):
    """A value that makes poison of whatever depends on it."""

    filler = PoisonAttr()


class Linked(Symbol):
    """A function or a global, as the linker sees it."""

    has_linkage = True
    linkage = Attr(LINKAGE, default="external")
    link_visibility = Attr(VISIBILITY, "visibility_", default="default")
    unnamed_address = Attr(UNNAMED_ADDRESS, "unnamed_addr", default="none")
    dso_local = Flag()
    section = OptionalAttr(STRING)
    alignment = OptionalAttr(I64)
    comdat = OptionalAttr(SymbolRefAttr)
    # The attributes that the custom form of each spells out.
    spelled: ClassVar[tuple[str, ...]] = ("sym_name", "linkage", "visibility_", "unnamed_addr", "comdat")

    def keywords(self, before_address: str = "") -> str:
        words = self.linkage, self.link_visibility, before_address, self.unnamed_address
        return " ".join([word for word in words if word not in ("", "default", "none")])

    @staticmethod
    def parse_comdat(p: Parser) -> Attribute | None:
        return p.parse_enclosed("()", p.parse_attribute) if p.accept("comdat") else None

    def comdat_text(self, p: Printer) -> str:
        return f" comdat({p.attr(self.comdat)})" if self.comdat else ""

    @staticmethod
    def parse_keywords(p: Parser, **choices: Any) -> dict[str, str]:
        """For each field in turn, one of its keywords, if that is next."""
        return {field: p.parse_keyword() for field, keywords in choices.items() if p.token in keywords}


LINK_KEYWORDS = {"linkage": LINKAGE.cases, "link_visibility": ("hidden", "protected")}
UNNAMED_KEYWORDS = ("local_unnamed_addr", "unnamed_addr")


def _string_type(text: StringAttr) -> Type:
    return ArrayType(len(text.value.encode("utf-8", "surrogateescape")), i8)


class Global(Linked, IsolatedFromAbove, name="llvm.mlir.global"):
    """A variable, or a `constant`, that starts as `value` or as what its region returns; with neither, declared."""

    sym_name = Attr(SYMBOL_NAME)
    type = Attr(ANY_TYPE, "global_type")
    value = OptionalAttr(ANY_ATTR)
    constant = Flag()
    thread_local = Flag("thread_local_")
    externally_initialized = Flag()
    space = Attr(I32, "addr_space", default=0)
    dbg_exprs = OptionalAttr(ANY_ATTR)
    target_specific_attrs = OptionalAttr(ANY_ATTR)
    initializer = Body(blocks="optional")

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields: dict[str, Any] = cls.parse_keywords(p, **LINK_KEYWORDS)
        fields |= cls.parse_keywords(p, thread_local=["thread_local"], unnamed_address=UNNAMED_KEYWORDS)
        fields |= cls.parse_keywords(p, thread_local=["thread_local"], constant=["constant"])
        name = p.parse_symbol_name()
        value = p.parse_enclosed("()", lambda: None if p.token == ")" else p.parse_attribute())
        fields["comdat"], attrs = cls.parse_comdat(p), p.parse_attr_dict()
        if not p.accept(":") and not isinstance(value, StringAttr):
            raise p.error("type can only be omitted for string globals")
        type = p.parse_type() if p.tokens[p.pos - 1] == ":" else _string_type(value)  # type: ignore[arg-type]
        body = p.parse_region() if p.token == "{" else Region()
        return cls(sym_name=name, type=type, value=value, initializer=body, attrs=attrs, **fields)

    def print(self, p: Printer) -> str:
        head = self.keywords("thread_local" * self.thread_local) + " constant" * self.constant
        spelled = (*self.spelled, "global_type", "value", "constant", "thread_local_")
        attrs = {"addr_space": I32.wrap(0)} | {name: attr for name, attr in self.attrs.items() if name not in spelled}
        text = f" {head} @{name_text(self.sym_name)}({p.attr(self.value) if self.value else ''})"
        text += f"{self.comdat_text(p)} {p.dictionary(attrs)}"
        if isinstance(self.value, StringAttr):
            return text
        return f"{text} : {p.attr(self.type)}" + (f" {p.region(self.initializer)}" if self.initializer.blocks else "")

    def verify(self) -> None:
        self.check(AnyValue.accepts(self.type), "expects type to be a valid element type for an LLVM global")
        self.check(not (self.value and self.initializer.blocks), "cannot have both initializer value and region")
        self.check(
            self.linkage != "appending" or isinstance(self.type, ArrayType),
            "expected array type for 'appending' linkage",
        )
        if isinstance(self.value, StringAttr):
            fits = self.type is _string_type(self.value)
            self.check(fits, "requires an i8 array type of the length equal to that of the string attribute")


class AddressOf(ConstantLike, name="llvm.mlir.addressof"):
    """A pointer to a global or a function."""

    symbol = Attr(FLAT_SYMBOL_REF, "global_name")
    result = Result(Pointer)
    syntax = "$symbol attr-dict `:` type($result)"

    @property
    def constant(self) -> Attribute:
        return self.attrs["global_name"]

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        found = symbols.lookup(self, self.symbol)
        is_known = isinstance(found, Linked) or (found is not None and not found.is_registered)
        self.check(is_known, "must reference a global defined by 'llvm.mlir.global' or 'llvm.func'")
        if isinstance(found, Global):
            self.check(
                found.space == self.result.type.space,
                "pointer address space must match address space of the referenced global",
            )


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    if not AnyValue.accepts(type):
        return None
    if isinstance(attr, SymbolRefAttr):
        return AddressOf(symbol=attr.root, result=type) if Pointer.accepts(type) else None
    if filler := next((kind for kind in (Zero, Undef, Poison) if kind.filler is attr), None):
        return filler(result=type)
    return Constant(value=attr, result=type) if getattr(attr, "type", None) is type else None


dialect("llvm").make_constant = _make_constant

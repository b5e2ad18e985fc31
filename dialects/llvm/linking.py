"""What a module tells the linker and the loader, beyond its functions and globals."""

from __future__ import annotations

from typing import Any, ClassVar

from pyopt.dialects.llvm.constants import LINK_KEYWORDS, UNNAMED_KEYWORDS, Linked
from pyopt.dialects.llvm.functions import Func
from pyopt.dialects.llvm.metadata import ModuleFlag
from pyopt.dialects.llvm.types import AnyValue, Pointer
from pyopt.ir import (
    ANY_ATTR,
    ANY_TYPE,
    FLAT_SYMBOL_REF,
    I32,
    STRING,
    SYMBOL_NAME,
    ArrayOf,
    Attr,
    Body,
    Flag,
    IntegerEnum,
    IsolatedFromAbove,
    NoTerminator,
    Op,
    Pure,
    Result,
    Symbol,
    SymbolTable,
    SymbolTables,
)
from pyopt.ir.builtin.attributes import name_text
from pyopt.ir.declaration.attr_kinds import InstanceOf
from pyopt.syntax import Parser, Printer


class ComdatSelector(Symbol, name="llvm.comdat_selector"):
    """How the linker chooses among the definitions that refer to this."""

    sym_name = Attr(SYMBOL_NAME)
    kind = Attr(IntegerEnum(["any", "exactmatch", "largest", "nodeduplicate", "samesize"]), "comdat")
    syntax = "$sym_name $kind attr-dict"


class Comdat(SymbolTable, Symbol, NoTerminator, name="llvm.comdat"):
    """Holds selectors."""

    sym_name = Attr(SYMBOL_NAME)
    body = Body()
    syntax = "$sym_name $body attr-dict"

    def verify(self) -> None:
        holds_selectors = all(isinstance(op, ComdatSelector) for op in self.body.block.ops)
        self.check(holds_selectors, "only comdat selector symbols can appear in a comdat region")


class Alias(Linked, IsolatedFromAbove, name="llvm.mlir.alias"):
    """Another name for the address that its region returns."""

    sym_name = Attr(SYMBOL_NAME)
    type = Attr(ANY_TYPE, "alias_type")
    thread_local = Flag("thread_local_")
    initializer = Body()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        keywords = {**LINK_KEYWORDS, "thread_local": ["thread_local"], "unnamed_address": UNNAMED_KEYWORDS}
        fields: dict[str, Any] = cls.parse_keywords(p, **keywords)
        name, attrs = p.parse_symbol_name(), p.parse_attr_dict()
        p.expect(":")
        return cls(sym_name=name, type=p.parse_type(), initializer=p.parse_region(), attrs=attrs, **fields)

    def print(self, p: Printer) -> str:
        attrs = p.attr_dict(self, (*self.spelled, "alias_type", "thread_local_"))
        head = f"{self.keywords('thread_local' * self.thread_local)} @{name_text(self.sym_name)}{attrs}"
        return f" {head} : {p.attr(self.type)} {p.region(self.initializer)}"

    def verify(self) -> None:
        self.check(AnyValue.accepts(self.type), "expects type to be a valid element type for an LLVM global alias")
        is_allowed = self.linkage not in ("common", "appending", "extern_weak")
        self.check(is_allowed, f"'{self.linkage}' linkage not supported in aliases")

    def verify_regions(self) -> None:
        returned = self.initializer.block.terminator.operand_types
        self.check(
            len(returned) == 1 and Pointer.accepts(returned[0]), "initializer region must always return a pointer"
        )


class IFunc(Linked, name="llvm.mlir.ifunc"):
    """A function whose address `resolver` gives when the program is loaded."""

    sym_name = Attr(SYMBOL_NAME)
    type = Attr(ANY_TYPE, "i_func_type")
    resolver = Attr(FLAT_SYMBOL_REF)
    resolver_type = Attr(ANY_TYPE)
    space = Attr(I32, "address_space", default=0)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields: dict[str, Any] = cls.parse_keywords(p, **LINK_KEYWORDS, unnamed_address=UNNAMED_KEYWORDS)
        name = p.parse_symbol_name()
        p.expect(":")
        type = p.parse_type()
        p.expect(",")
        fields |= {"resolver_type": p.parse_type(), "resolver": p.parse_symbol_name(), "attrs": p.parse_attr_dict()}
        return cls(sym_name=name, type=type, **fields)

    def print(self, p: Printer) -> str:
        attrs = p.attr_dict(self, (*self.spelled, "i_func_type", "resolver", "resolver_type"))
        types = p.attrs([self.type, self.resolver_type])
        return f" {self.keywords()} @{name_text(self.sym_name)} : {types} @{name_text(self.resolver)}{attrs}"

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        self.check(isinstance(symbols.lookup(self, self.resolver), Func | Alias), "must have a function resolver")


class _Structors(Op):
    key: ClassVar[str]
    priorities = Attr(ArrayOf(I32))
    data = Attr(ArrayOf(ANY_ATTR))

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        functions = getattr(self, self.key)
        are_paired = len(functions) == len(self.priorities) == len(self.data)
        self.check(are_paired, f"{self.key}, priorities and data must have the same number of elements")
        for name in functions:
            found = symbols.lookup(self, name)
            self.check(isinstance(found, Func), f"'{name}' does not reference a valid LLVM function")
            self.check(isinstance(found, Func) and not found.is_declaration, f"'{name}' does not have a definition")


_PRIORITIES = "`,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"


class GlobalCtors(_Structors, name="llvm.mlir.global_ctors"):
    """The functions that run when the module is loaded."""

    key = "ctors"
    ctors = Attr(ArrayOf(FLAT_SYMBOL_REF))
    syntax = f"`ctors` `=` $ctors {_PRIORITIES}"


class GlobalDtors(_Structors, name="llvm.mlir.global_dtors"):
    """The functions that run when the module is unloaded."""

    key = "dtors"
    dtors = Attr(ArrayOf(FLAT_SYMBOL_REF))
    syntax = f"`dtors` `=` $dtors {_PRIORITIES}"


class LinkerOptions(Op, name="llvm.linker_options"):
    """Flags for the linker."""

    options = Attr(ArrayOf(STRING))
    syntax = "$options attr-dict"


class ModuleFlags(Op, name="llvm.module_flags"):
    """Settings of the whole module, and how linking merges them."""

    flags = Attr(ArrayOf(InstanceOf(ModuleFlag)))
    syntax = "$flags attr-dict"


class DSOLocalEquivalent(Pure, name="llvm.dso_local_equivalent"):
    """A pointer that calls a function, and is resolved within the same library."""

    function = Attr(FLAT_SYMBOL_REF, "function_name")
    result = Result(Pointer)
    syntax = "$function attr-dict `:` type($result)"

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        is_known = isinstance(symbols.lookup(self, self.function), Func | Alias)
        self.check(is_known, "must reference a global defined by 'llvm.func' or 'llvm.mlir.alias'")

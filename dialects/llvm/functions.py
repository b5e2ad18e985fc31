"""Functions, calls and returns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.llvm.attributes import CALLING_CONVENTION, TAIL_CALL, FastMath
from pyopt.dialects.llvm.constants import LINK_KEYWORDS, UNNAMED_KEYWORDS, Global, Linked
from pyopt.dialects.llvm.types import AnyValue, FuncType, PointerType, is_compatible
from pyopt.ir import (
    ANY_ATTR,
    DENSE_I32S,
    FLAT_SYMBOL_REF,
    STRING,
    Attr,
    Attribute,
    AttrKind,
    CallLike,
    Derived,
    Flag,
    FunctionLike,
    FunctionType,
    Op,
    Operands,
    OptionalAttr,
    OptionalOperand,
    OptionalResult,
    Region,
    ReturnLike,
    SymbolTables,
    Type,
    Value,
)
from pyopt.ir.builtin.attributes import name_text
from pyopt.ir.interfaces.control import types_text
from pyopt.ir.interfaces.functions import DICTIONARIES
from pyopt.syntax import Parser, Printer
from pyopt.syntax.signatures import attributed_types_text, parse_function_body, parse_parameters, signature_text


class _Signature(AttrKind[FunctionType]):
    """Stored as `!llvm.func`, and seen as any other function's type is."""

    description = "type attribute of LLVM function type"

    def matches(self, attr: Attribute) -> bool:
        return isinstance(attr, FuncType)

    def unwrap(self, attr: FuncType) -> FunctionType:
        return FunctionType(attr.inputs, attr.results)


class _Hinted(Op):
    """What a function, or one call of it, may tell the optimizer."""

    convention = Attr(CALLING_CONVENTION, "CConv", default="ccc")
    memory_effects = OptionalAttr(ANY_ATTR)
    convergent = Flag()
    no_unwind = Flag()
    will_return = Flag()
    no_inline = Flag()
    always_inline = Flag()
    inline_hint = Flag()


class Func(FunctionLike, Linked, _Hinted, name="llvm.func"):
    """A function of at most one result; with no body, the declaration of an external one."""

    function_type = Attr(_Signature())
    sym_visibility = OptionalAttr(STRING)
    passthrough = OptionalAttr(ANY_ATTR)

    @classmethod
    def define(cls, name: str, inputs: Sequence[Type], results: Sequence[Type], **fields: Any) -> Func:
        """A function with an empty entry block."""
        return cls(sym_name=name, function_type=FuncType.of(inputs, results), body=Region.of(inputs), **fields)

    @property
    def signature(self) -> FuncType:
        return self.attrs["function_type"].expect(FuncType)

    def set_signature(self, inputs: Sequence[Type] | None = None, results: Sequence[Type] | None = None) -> None:
        old = self.signature
        inputs, results = old.inputs if inputs is None else inputs, old.results if results is None else results
        self.attrs["function_type"] = FuncType.of(inputs, results, old.is_variadic)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields: dict[str, Any] = cls.parse_keywords(
            p, **LINK_KEYWORDS, unnamed_address=UNNAMED_KEYWORDS, convention=CALLING_CONVENTION.cases
        )
        name, parameters = p.parse_symbol_name(), parse_parameters(p, may_be_variadic=True)
        fields |= {key: value for key, value in parameters.fields.items() if value is not None}
        signature = fields["function_type"]
        fields["function_type"] = FuncType.of(signature.inputs, signature.results, parameters.is_variadic)
        attrs = p.parse_keyword_attr_dict()
        return cls(sym_name=name, attrs=attrs, body=parse_function_body(p, parameters.arguments), **fields)

    def print(self, p: Printer) -> str:
        words = self.linkage, self.link_visibility, self.unnamed_address, self.convention
        head = "".join([f" {word}" for word in words if word not in ("external", "default", "none", "ccc")])
        spelled = (
            "sym_name",
            "function_type",
            "arg_attrs",
            "res_attrs",
            "linkage",
            "visibility_",
            "unnamed_addr",
            "CConv",
        )
        text = f"{head} {signature_text(p, self, self.signature.is_variadic)}{p.attr_dict(self, spelled, 'attributes')}"
        return text if self.is_declaration else f"{text} {p.region(self.body, entry_args=False)}"

    def verify(self) -> None:
        self.check(is_compatible(self.signature), "expects LLVM types for its arguments and result")
        self.check(self.linkage != "common", "functions cannot have 'common' linkage")
        is_external = self.linkage in ("external", "extern_weak")
        self.check(
            is_external or not self.is_declaration, "external functions must have 'external' or 'extern_weak' linkage"
        )


class Return(ReturnLike, name="llvm.return"):
    """Leaves the function, or gives a global its first value."""

    value = OptionalOperand(AnyValue)
    syntax = "attr-dict ($value^ `:` type($value))?"

    def verify(self) -> None:
        owner = self.parent_op
        if isinstance(owner, Func | Global):
            expected = owner.signature.results if isinstance(owner, Func) else (owner.type,)
            self.check(len(expected) == len(self.operands), f"expected {'1 operand' if expected else 'no operands'}")
            self.check(tuple(self.operand_types) == expected, "mismatching result types")


class _Calling(FastMath):
    arguments = Operands(AnyValue)
    # Operand bundles are not supported, but the generic form has their empty segment.
    bundle_operands = Operands(Derived(list))
    op_bundle_sizes = Attr(DENSE_I32S, default=())
    arg_attrs = OptionalAttr(DICTIONARIES)
    res_attrs = OptionalAttr(DICTIONARIES)
    output = OptionalResult(AnyValue)

    def verify_types(self) -> None:
        self.check(not self.op_bundle_sizes, "operand bundles are not supported")


class Call(_Calling, _Hinted, CallLike, name="llvm.call"):
    """Calls a function by name, or with no `callee`, the one that its first operand points to."""

    callee = OptionalAttr(FLAT_SYMBOL_REF)
    variadic_type = OptionalAttr(FuncType, "var_callee_type")
    tail_call = Attr(TAIL_CALL, "TailCallKind", default="none")

    @classmethod
    def to(cls, function: Func, arguments: Sequence[Value]) -> Call:
        type = function.signature
        output, variadic_type = next(iter(type.results), None), type if type.is_variadic else None
        return cls(arguments, callee=function.sym_name, output=output, variadic_type=variadic_type)

    @property
    def called(self) -> str | Value:
        return self.arguments[0] if self.callee is None else self.callee

    @property
    def call_arguments(self) -> Sequence[Value]:
        return self.arguments[self.callee is None :]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        fields: dict[str, Any] = Linked.parse_keywords(
            p, convention=CALLING_CONVENTION.cases, tail_call=TAIL_CALL.cases
        )
        pointer = [p.parse_operand()] if p.at_operand() else []
        callee, names = None if pointer else p.parse_symbol_name(), p.parse_operands("()")
        variadic_type = p.parse_enclosed("()", p.parse_type) if p.accept("vararg") else None
        attrs = p.parse_attr_dict()
        p.expect(":")
        types = [p.parse_type() for _ in pointer]
        if pointer:
            p.expect(",")
        fields |= {key: value for key, value in parse_parameters(p).fields.items() if value is not None}
        signature = fields.pop("function_type")
        if len(signature.results) > 1:
            raise p.error("expected function with 0 or 1 result")
        arguments, output = (
            p.resolve_all(pointer + names, [*types, *signature.inputs]),
            next(iter(signature.results), None),
        )
        return cls(arguments, callee=callee, variadic_type=variadic_type, output=output, attrs=attrs, **fields)

    def print(self, p: Printer) -> str:
        head = "".join([f" {word}" for word in (self.convention, self.tail_call) if word not in ("ccc", "none")])
        callee, arguments = self.called, self.call_arguments
        target = f"@{name_text(callee)}" if isinstance(callee, str) else p.values([callee])
        variadic = f" vararg({p.attr(self.variadic_type)})" if self.variadic_type else ""
        attrs = p.attr_dict(self, ("callee", "var_callee_type", "CConv", "TailCallKind", "arg_attrs", "res_attrs"))
        pointer = "" if isinstance(callee, str) else f"{p.attr(callee.type)}, "
        inputs = attributed_types_text(p, [each.type for each in arguments], self.arg_attrs)
        results = (
            f"({attributed_types_text(p, self.result_types, self.res_attrs)})"
            if self.res_attrs
            else p.result_types(self.result_types)
        )
        return f"{head} {target}({p.values(arguments)}){variadic}{attrs} : {pointer}({inputs}) -> {results}"

    def verify_types(self) -> None:
        has_target = self.callee is not None or (self.arguments and isinstance(self.arguments[0].type, PointerType))
        self.check(has_target, "indirect call expects a pointer as callee")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        if self.callee is None:
            return
        function = symbols.lookup(self, self.callee)
        if not isinstance(function, Func):
            raise self.error(f"'{self.callee}' does not reference a valid LLVM function")
        type, given = function.signature, tuple(self.operand_types)
        self.check(not type.is_variadic or self.variadic_type, "missing var_callee_type attribute for vararg call")
        if (given[: len(type.inputs)] if type.is_variadic else given) != type.inputs:
            raise self.error(
                f"operand type mismatch: expected {types_text(type.inputs)}, but provided {types_text(given)}"
            )
        if tuple(self.result_types) != type.results:
            raise self.error(f"result type mismatch: expected {types_text(type.results)}")


class CallIntrinsic(_Calling, name="llvm.call_intrinsic"):
    """Calls an LLVM intrinsic by its name."""

    intrin = Attr(STRING)
    syntax = "$intrin `(` $arguments `)` attr-dict `:` functional-type($arguments, results)"

    def verify_types(self) -> None:
        self.check(self.intrin.startswith("llvm."), "intrinsic name must start with 'llvm.'")

"""Functions, calls and returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import new_class
from typing import Any

from pyopt.dialects.llvm.attributes import CALLING_CONVENTION, TAIL_CALL, FastMath
from pyopt.dialects.llvm.bundles import Bundled
from pyopt.dialects.llvm.constants import LINK_KEYWORDS, UNNAMED_KEYWORDS, Global, Linked
from pyopt.dialects.llvm.metadata import MemoryEffects, VScaleRange
from pyopt.dialects.llvm.types import AnyValue, FuncType, PointerType, is_compatible
from pyopt.ir import (
    ANY_ATTR,
    FLAT_SYMBOL_REF,
    I32,
    STRING,
    ArrayOf,
    Attr,
    Attribute,
    AttrKind,
    CallLike,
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
from pyopt.ir.builtin.attributes import name_text, quote
from pyopt.ir.interfaces.control import types_text
from pyopt.ir.interfaces.functions import DICTIONARIES
from pyopt.syntax import OperandRef, Parser, Printer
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
    memory_effects = OptionalAttr(MemoryEffects)
    convergent = Flag()
    no_unwind = Flag()
    will_return = Flag()
    no_inline = Flag()
    always_inline = Flag()
    inline_hint = Flag()


# The attributes of a function that only a back end reads.
_Tuned: type[Op] = new_class(
    "_Tuned",
    (Op,),
    exec_body=lambda body: body.update(
        {
            name: OptionalAttr(ANY_ATTR)
            for name in (
                *("garbageCollector", "function_entry_count", "frame_pointer", "uwtable_kind", "optimize_none"),
                *("target_cpu", "tune_cpu", "target_features", "reciprocal_estimates", "prefer_vector_width"),
                *("no_infs_fp_math", "no_nans_fp_math", "no_signed_zeros_fp_math", "fp_contract"),
                *("denormal_fp_math", "denormal_fp_math_f32", "instrument_function_entry", "instrument_function_exit"),
                *("vec_type_hint", "work_group_size_hint", "reqd_work_group_size", "intel_reqd_sub_group_size"),
                *("arm_streaming", "arm_locally_streaming", "arm_streaming_compatible"),
                *("arm_new_za", "arm_in_za", "arm_out_za", "arm_inout_za", "arm_preserves_za"),
            )
        }
    ),
)


class Func(FunctionLike, Linked, _Hinted, _Tuned, name="llvm.func"):  # type: ignore[misc,valid-type]
    """A function of at most one result; with no body, the declaration of an external one."""

    function_type = Attr(_Signature())
    sym_visibility = OptionalAttr(STRING)
    passthrough = OptionalAttr(ArrayOf(ANY_ATTR))
    personality = OptionalAttr(FLAT_SYMBOL_REF)
    vscale_range = OptionalAttr(VScaleRange)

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
        if p.accept("vscale_range"):
            p.expect("(")
            low = I32.parse(p)
            p.expect(",")
            fields["vscale_range"] = VScaleRange.of(minRange=low, maxRange=I32.parse(p))
            p.expect(")")
        fields["comdat"], attrs = cls.parse_comdat(p), p.parse_keyword_attr_dict()
        return cls(sym_name=name, attrs=attrs, body=parse_function_body(p, parameters.arguments), **fields)

    def print(self, p: Printer) -> str:
        words = self.linkage, self.link_visibility, self.unnamed_address, self.convention
        head = "".join([f" {word}" for word in words if word not in ("external", "default", "none", "ccc")])
        text = f"{head} {signature_text(p, self, self.signature.is_variadic)}"
        if scales := self.vscale_range:
            text += f" vscale_range({scales.get('minRange').value}, {scales.get('maxRange').value})"
        spelled = (*self.spelled, "function_type", "arg_attrs", "res_attrs", "CConv", "vscale_range")
        text += self.comdat_text(p) + p.attr_dict(self, spelled, "attributes")
        return text if self.is_declaration else f"{text} {p.region(self.body, entry_args=False)}"

    def verify(self) -> None:
        self.check(is_compatible(self.signature), "expects LLVM types for its arguments and result")
        self.check(self.linkage != "common", "functions cannot have 'common' linkage")
        self.check(
            not (self.no_inline and self.always_inline), "no_inline and always_inline attributes are incompatible"
        )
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


class _Calling(Bundled):
    """An op of this family declares `arguments` as its first operands."""

    arg_attrs = OptionalAttr(DICTIONARIES)
    res_attrs = OptionalAttr(DICTIONARIES)

    @classmethod
    def parse_tail(cls, p: Parser, names: Sequence[OperandRef], has_pointer: bool = False) -> dict[str, Any]:
        """The bundles, the attributes and the types."""
        fields = {**cls.bundle_fields(cls.parse_bundles(p)), "attrs": p.parse_attr_dict()}
        p.expect(":")
        types = [p.parse_type()] if has_pointer else []
        if has_pointer:
            p.expect(",")
        fields |= {key: value for key, value in parse_parameters(p).fields.items() if value is not None}
        signature = fields.pop("function_type")
        if len(signature.results) > 1:
            raise p.error("expected function with 0 or 1 result")
        arguments = p.resolve_all(names, [*types, *signature.inputs])
        return {**fields, "arguments": arguments, "output": next(iter(signature.results), None)}

    def tail_text(self, p: Printer, arguments: Sequence[Value], spelled: Sequence[str], pointer: str = "") -> str:
        attrs = p.attr_dict(self, (*spelled, "arg_attrs", "res_attrs", "op_bundle_sizes", "op_bundle_tags"))
        inputs = attributed_types_text(p, [each.type for each in arguments], self.arg_attrs)
        results = (
            f"({attributed_types_text(p, self.result_types, self.res_attrs)})"
            if self.res_attrs
            else p.result_types(self.result_types)
        )
        return f"{self.bundles_text(p)}{attrs} : {pointer}({inputs}) -> {results}"


def verify_dictionaries(op: Op, arguments: Sequence[Value]) -> None:
    """For a call or an intrinsic, whose arguments and result may have attributes."""
    for what, field, values in (("argument", "arg_attrs", arguments), ("result", "res_attrs", op.results)):
        given = getattr(op, field, None)
        op.check(not given or len(given) == len(values), f"expects one {what} attribute dictionary for each {what}")


class Targeted(_Calling, CallLike):
    callee = OptionalAttr(FLAT_SYMBOL_REF)
    variadic_type = OptionalAttr(FuncType, "var_callee_type")

    @property
    def called(self) -> str | Value:
        return self.operands[0] if self.callee is None else self.callee

    @property
    def call_arguments(self) -> Sequence[Value]:
        return getattr(self, "arguments")[self.callee is None :]  # type: ignore[no-any-return]  # noqa: B009

    @classmethod
    def parse_call(cls, p: Parser, after_arguments: Callable[[], dict[str, Any]] = dict) -> dict[str, Any]:
        pointer = [p.parse_operand()] if p.at_operand() else []
        callee, names, fields = None if pointer else p.parse_symbol_name(), p.parse_operands("()"), after_arguments()
        variadic_type = p.parse_enclosed("()", p.parse_type) if p.accept("vararg") else None
        return {
            **fields,
            "callee": callee,
            "variadic_type": variadic_type,
            **cls.parse_tail(p, pointer + names, bool(pointer)),
        }

    def call_text(self, p: Printer, after_arguments: str = "") -> str:
        callee, arguments = self.called, self.call_arguments
        target = f"@{name_text(callee)}" if isinstance(callee, str) else p.values([callee])
        variadic = f" vararg({p.attr(self.variadic_type)})" if self.variadic_type else ""
        pointer = "" if isinstance(callee, str) else f"{p.attr(callee.type)}, "
        tail = self.tail_text(p, arguments, ("callee", "var_callee_type", "CConv", "TailCallKind"), pointer)
        return f" {target}({p.values(arguments)}){after_arguments}{variadic}{tail}"

    def verify_types(self) -> None:
        has_target = self.callee is not None or (self.operands and isinstance(self.operands[0].type, PointerType))
        self.check(has_target, "indirect call expects a pointer as callee")
        verify_dictionaries(self, self.call_arguments)


class Call(Targeted, FastMath, _Hinted, name="llvm.call"):
    """Calls a function by name, or with no `callee`, the one that its first operand points to."""

    arguments = Operands(AnyValue)
    bundle_operands = Operands(AnyValue)
    tail_call = Attr(TAIL_CALL, "TailCallKind", default="none")
    access_groups = OptionalAttr(ANY_ATTR)
    alias_scopes = OptionalAttr(ANY_ATTR)
    noalias_scopes = OptionalAttr(ANY_ATTR)
    tbaa = OptionalAttr(ANY_ATTR)
    output = OptionalResult(AnyValue)

    @classmethod
    def to(cls, function: Func, arguments: Sequence[Value]) -> Call:
        type = function.signature
        output, variadic_type = next(iter(type.results), None), type if type.is_variadic else None
        return cls(arguments, callee=function.sym_name, output=output, variadic_type=variadic_type)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        keywords = {"convention": CALLING_CONVENTION.cases, "tail_call": TAIL_CALL.cases}
        fields: dict[str, Any] = Linked.parse_keywords(p, **keywords)
        return cls(**fields, **cls.parse_call(p))

    def print(self, p: Printer) -> str:
        head = "".join([f" {word}" for word in (self.convention, self.tail_call) if word not in ("ccc", "none")])
        return head + self.call_text(p)

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        if self.callee is None:
            return
        function = symbols.lookup(self, self.callee)
        if isinstance(function, Linked) and not isinstance(function, Func | Global):
            return  # an alias, or one that the loader resolves
        if not isinstance(function, Func):
            raise self.error(f"'{self.callee}' does not reference a valid LLVM function")
        type, given = function.signature, tuple([each.type for each in self.call_arguments])
        self.check(not type.is_variadic or self.variadic_type, "missing var_callee_type attribute for vararg call")
        if (given[: len(type.inputs)] if type.is_variadic else given) != type.inputs:
            raise self.error(
                f"operand type mismatch: expected {types_text(type.inputs)}, but provided {types_text(given)}"
            )
        if tuple(self.result_types) != type.results:
            raise self.error(f"result type mismatch: expected {types_text(type.results)}")


class CallIntrinsic(_Calling, FastMath, name="llvm.call_intrinsic"):
    """Calls an LLVM intrinsic by its name."""

    arguments = Operands(AnyValue)
    bundle_operands = Operands(AnyValue)
    intrin = Attr(STRING)
    output = OptionalResult(AnyValue)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        return cls(intrin=p.parse_string(), **cls.parse_tail(p, p.parse_operands("()")))

    def print(self, p: Printer) -> str:
        return f" {quote(self.intrin)}({p.values(self.arguments)}){self.tail_text(p, self.arguments, ['intrin'])}"

    def verify_types(self) -> None:
        self.check(self.intrin.startswith("llvm."), "intrinsic name must start with 'llvm.'")
        verify_dictionaries(self, self.arguments)

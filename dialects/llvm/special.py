"""The instructions and intrinsics that no lowering here makes. They are read and printed, and not run."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.cf import SwitchLike, destination_text
from pyopt.dialects.llvm.attributes import TAIL_CALL, FastMath
from pyopt.dialects.llvm.intrinsics import Intrinsic, declare_intrinsics
from pyopt.dialects.llvm.metadata import AliasScope, BlockAddressAttr, BlockTagId
from pyopt.dialects.llvm.types import AnyValue, Floats, Integers, Pointer, TokenType, ptr
from pyopt.ir import (
    ANY_ATTR,
    BOOL,
    DENSE_I32S,
    I64,
    STRING,
    ArrayOf,
    Attr,
    Branch,
    Flag,
    IntegerAttr,
    IntegerEnum,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalResult,
    Pure,
    Result,
    Successors,
    Value,
    i1,
    same_as,
)
from pyopt.syntax import Parser, Printer


class ForeignOp(Op):
    """The interpreter refuses it."""


class InlineAsm(ForeignOp, name="llvm.inline_asm"):
    """Assembly text, with constraints that bind its operands."""

    inputs = Operands(AnyValue)
    assembly = Attr(STRING, "asm_string")
    constraints = Attr(STRING)
    has_side_effects = Flag()
    is_align_stack = Flag()
    tail_call = Attr(TAIL_CALL, "tail_call_kind", default="none")
    flavour = OptionalAttr(IntegerEnum(["att", "intel"]), "asm_dialect")
    operand_attrs = OptionalAttr(ArrayOf(ANY_ATTR))
    output = OptionalResult(AnyValue)
    syntax = (
        "(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)? "
        "(`tail_call_kind` `=` $tail_call^)? (`asm_dialect` `=` $flavour^)? (`operand_attrs` `=` $operand_attrs^)? "
        "attr-dict $assembly `,` $constraints ` ` `` $inputs `:` functional-type(operands, results)"
    )

    def verify_types(self) -> None:
        self.check(self.tail_call != "musttail", "tail call kind 'musttail' is not supported by this operation")


class VaArg(ForeignOp, name="llvm.va_arg"):
    """The next of a function's variadic arguments."""

    arguments = Operand(Pointer)
    result = Result(AnyValue)
    syntax = "$arguments attr-dict `:` functional-type(operands, results)"


class NoToken(ForeignOp, Pure, name="llvm.mlir.none"):
    """The empty token."""

    result = Result(TokenType())
    syntax = "attr-dict `:` type($result)"


class BlockTag(ForeignOp, name="llvm.blocktag"):
    """Names its block, for `llvm.blockaddress`."""

    tag = Attr(BlockTagId)
    syntax = "$tag attr-dict"


class BlockAddress(ForeignOp, Pure, name="llvm.blockaddress"):
    """The address of a tagged block."""

    place = Attr(BlockAddressAttr, "block_addr")
    result = Result(Pointer)
    syntax = "$place attr-dict `:` type($result)"


class IndirectBr(ForeignOp, Branch, name="llvm.indirectbr"):
    """Goes to the block that has the address, which is one of those listed."""

    address = Operand(Pointer)
    arguments = Operands()
    sizes = Attr(DENSE_I32S, "indbr_operand_segments")
    targets = Successors()

    def _span(self, at: int) -> slice:
        return slice(sum(self.sizes[:at]), sum(self.sizes[: at + 1]))

    def successor_operands(self, at: int) -> list[Value]:
        return self.arguments[self._span(at)]

    def set_successor_operands(self, at: int, values: Sequence[Value]) -> None:
        arguments, sizes = self.arguments, list(self.sizes)
        arguments[self._span(at)], sizes[at] = values, len(values)
        self.arguments, self.sizes = arguments, sizes

    @classmethod
    def parse(cls, p: Parser) -> Op:
        name = p.parse_operand()
        p.expect(":")
        address = p.resolve(name, p.parse_type())
        p.expect(",")
        listed = p.parse_list("[", "]", lambda: SwitchLike.parse_destination(p))
        arguments, sizes = [value for _, values in listed for value in values], [len(values) for _, values in listed]
        return cls(address, arguments, sizes=sizes, targets=[block for block, _ in listed], attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        lines = [f"{p.newline}{destination_text(self, p, at)}" for at in range(len(self.successors))]
        listed = ",".join(lines) + p.newline * bool(lines)
        return f" {p.typed_values([self.address])}, [{listed}]{p.attr_dict(self, self.spec.inherent)}"

    def verify(self) -> None:
        matches = len(self.sizes) == len(self.successors) and sum(self.sizes) == len(self.arguments)
        self.check(matches and min(self.sizes, default=0) >= 0, "needs one operand segment for each successor")


class _Special(Intrinsic, ForeignOp):
    pass


class OnState(_Special):
    arguments = Operand(Pointer)
    syntax = "$arguments attr-dict `:` type($arguments)"


class VariadicCopy(_Special):
    dest = Operand(Pointer)
    source = Operand(Pointer)
    syntax = "$source `to` $dest attr-dict `:` type($dest) `,` type($source)"


class Identity(_Special):
    operand = Operand(AnyValue)
    result = Result(same_as(operand))
    syntax = "$operand attr-dict `:` type($operand)"


class InvariantStart(_Special):
    size = Attr(I64)
    pointer = Operand(Pointer)
    result = Result(ptr)
    syntax = "$size `,` $pointer attr-dict `:` type($pointer)"


class InvariantEnd(_Special):
    start = Operand(ptr)
    size = Attr(I64)
    pointer = Operand(Pointer)
    syntax = "$start `,` $size `,` $pointer attr-dict `:` type($pointer)"


class ScopeDeclaration(_Special):
    scope = Attr(AliasScope)
    syntax = "$scope attr-dict"


class StrictExtension(_Special):
    source = Operand(Floats | Integers)
    exceptions = Attr(IntegerEnum(["ignore", "maytrap", "strict"]), "fpExceptionBehavior")
    result = Result(Floats)
    syntax = "$source $exceptions attr-dict `:` type($source) `to` type($result)"


class StrictRounding(StrictExtension):
    rounding = Attr(
        IntegerEnum({"towardzero": 0, "tonearest": 1, "upward": 2, "downward": 3, "tonearestaway": 4, "dynamic": 7}),
        "roundingmode",
    )
    syntax = "$source $rounding $exceptions attr-dict `:` type($source) `to` type($result)"


class Suspension(_Special):
    state = Operand(TokenType())
    is_final = Operand(i1)
    result = Result(Integers)
    syntax = "$state `,` $is_final attr-dict `:` type($result)"


class Called(_Special):
    inputs = Operands(AnyValue)
    result = Result(AnyValue)
    syntax = "`(` $inputs `)` attr-dict `:` functional-type(operands, results)"


class FloatCalled(Called, FastMath):
    pass


class InlineCopy(_Special):
    dest = Operand(Pointer)
    source = Operand(Pointer | Integers)
    length = Attr(IntegerAttr, "len")
    is_volatile = Attr(BOOL, "isVolatile")


class ActiveLanes(_Special):
    first = Operand(Integers)
    end = Operand(same_as(first))
    result = Result(Integers)
    syntax = "$first `,` $end attr-dict `:` type($first) `,` type($end) `to` type($result)"


class Listed(_Special):
    inputs = Operands(AnyValue)
    result = Result(AnyValue)
    syntax = "$inputs attr-dict `:` functional-type(operands, results)"


class CoroutineFact(_Special):
    result = Result(Integers)
    syntax = "attr-dict `:` type($result)"


declare_intrinsics(
    {
        OnState: "vastart vaend coro.resume",
        VariadicCopy: "vacopy",
        Identity: "launder.invariant.group strip.invariant.group ssa.copy",
        InvariantStart: "invariant.start",
        InvariantEnd: "invariant.end",
        ScopeDeclaration: "experimental.noalias.scope.decl",
        StrictExtension: "experimental.constrained.fpext",
        StrictRounding: " ".join(f"experimental.constrained.{name}" for name in ("fptrunc", "sitofp", "uitofp")),
        Listed: "coro.id coro.begin coro.save coro.end coro.free coro.promise ptrmask eh.typeid.for",
        Suspension: "coro.suspend",
        Called: "lround llround lrint llrint",
        FloatCalled: "ldexp frexp",
        InlineCopy: "memcpy.inline memset.inline",
        ActiveLanes: "get.active.lane.mask",
        CoroutineFact: "coro.size coro.align",
    }
)

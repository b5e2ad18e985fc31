"""Ops that find things in the payload, rearrange handles and parameters, and report on them."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.transform.base import FUNCTIONAL, TARGET_TYPE, InPlace, Looking
from pyopt.dialects.transform.types import AnyHandle, HandleOrParam, OpHandle, Param, ValueHandle
from pyopt.ir import (
    ANY_ATTR,
    ANY_TYPE,
    BOOL,
    DENSE_I64S,
    DICTIONARY,
    I64,
    STRING,
    ArrayOf,
    Attr,
    Derived,
    Flag,
    IntegerEnum,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Result,
    Results,
    i32,
    same_as,
)
from pyopt.syntax import Directive, Parser, Printer


class _Navigation(Looking):
    target = Operand(OpHandle)
    result = Result(OpHandle)
    syntax = f"$target {FUNCTIONAL}"


class Match(_Navigation, name="transform.structured.match"):
    """The ops inside the target, itself included, that meet every given condition."""

    ops = OptionalAttr(ArrayOf(STRING))
    interface = OptionalAttr(IntegerEnum(["LinalgOp", "TilingInterface", "LoopLikeInterface"], i32))
    op_attrs = OptionalAttr(DICTIONARY)
    filter_result_type = OptionalAttr(ANY_TYPE)
    filter_operand_types = OptionalAttr(ArrayOf(ANY_TYPE))
    syntax = (
        "(`ops` `{` $ops^ `}`)? (`interface` `{` $interface^ `}`)? (`attributes` $op_attrs^)? "
        "(`filter_result_type` `=` $filter_result_type^)? (`filter_operand_types` `=` $filter_operand_types^)? "
        f"`in` $target {FUNCTIONAL}"
    )


class Select(_Navigation, name="transform.select"):
    """Those of the targets that have a name."""

    op_name = Attr(STRING)
    syntax = f"$op_name `in` $target {FUNCTIONAL}"


class Cast(_Navigation, name="transform.cast"):
    """The same ops under another type."""

    syntax = f"$target {TARGET_TYPE} `to` type($result)"


class GetParentOp(_Navigation, name="transform.get_parent_op"):
    """For each target, the nearest op around it that meets the conditions, or the nth nearest."""

    isolated_from_above = Flag()
    allow_empty_results = Flag()
    op_name = OptionalAttr(STRING)
    deduplicate = Flag()
    nth_parent = Attr(I64.where("a positive 64-bit integer", lambda count: count > 0), default=1)


class GetProducerOfOperand(_Navigation, name="transform.get_producer_of_operand"):
    """The op that defines an operand of each target."""

    operand_number = Attr(I64)
    syntax = f"$target `[` $operand_number `]` {FUNCTIONAL}"


class GetConsumersOfResult(_Navigation, name="transform.get_consumers_of_result"):
    """The ops that use a result of the one target."""

    result_number = Attr(I64)
    syntax = f"$target `[` $result_number `]` {FUNCTIONAL}"


class GetDefiningOp(Looking, name="transform.get_defining_op"):
    """The op that defines each value."""

    target = Operand(ValueHandle)
    result = Result(OpHandle)
    syntax = f"$target {FUNCTIONAL}"


class Positions(Directive):
    """`all`, or `0, -1`, or `except(0, -1)`."""

    @staticmethod
    def parse(p: Parser) -> tuple[list[int], bool, bool]:
        if p.accept("all"):
            return [], False, True
        if p.accept("except"):
            return p.parse_list("(", ")", p.parse_integer), True, False
        return p.parse_separated(p.parse_integer), False, False

    @staticmethod
    def print(p: Printer, positions: Sequence[int], is_inverted: bool, is_all: bool) -> str:
        listed = ", ".join(map(str, positions))
        return "all" if is_all else f"except({listed})" if is_inverted else listed


class PickingValues(Looking):
    target = Operand(OpHandle)
    positions = Attr(DENSE_I64S, "raw_position_list")
    is_inverted = Flag()
    is_all = Flag()
    result = Result(ValueHandle)
    syntax = f"$target `[` custom<Positions>($positions, $is_inverted, $is_all) `]` {FUNCTIONAL}"


class GetOperand(PickingValues, name="transform.get_operand"):
    """Some operands of each target. A negative position counts from the end."""


class GetResult(PickingValues, name="transform.get_result"):
    """Some results of each target."""


class GetType(Looking, name="transform.get_type"):
    """The type of each value, or of its elements."""

    value = Operand(ValueHandle)
    elemental = Flag()
    result = Result(Param)
    syntax = f"(`elemental` $elemental^)? $value {FUNCTIONAL}"


class MergeHandles(Looking, name="transform.merge_handles"):
    """The entries of all its operands."""

    handles = Operands(HandleOrParam, same_as("result"))
    deduplicate = Flag()
    result = Result(HandleOrParam)
    syntax = "(`deduplicate` $deduplicate^)? $handles attr-dict `:` type($result)"


class SplitHandle(Looking, name="transform.split_handle"):
    """A handle for each entry. Those past the last result go to `overflow_result`, if there is one."""

    handle = Operand(HandleOrParam)
    pass_through_empty_handle = Attr(BOOL, default=True)
    fail_on_payload_too_small = Attr(BOOL, default=True)
    overflow_result = OptionalAttr(I64)
    outputs = Results(HandleOrParam)
    syntax = f"$handle {FUNCTIONAL}"

    def verify_types(self) -> None:
        is_valid = self.overflow_result is None or 0 <= self.overflow_result < len(self.results)
        self.check(is_valid, "overflow_result is not a valid result index")


class Replicate(Looking, name="transform.replicate"):
    """The entries of each handle, as many times over as `pattern` has ops."""

    pattern = Operand(OpHandle)
    handles = Operands(HandleOrParam)
    outputs = Results(Derived(list, handles))
    syntax = "`num` `(` $pattern `)` $handles attr-dict `:` type($pattern) `,` type($handles)"


class NumAssociations(Looking, name="transform.num_associations"):
    """How many entries a handle has."""

    handle = Operand(HandleOrParam)
    result = Result(Param)
    syntax = f"$handle {FUNCTIONAL}"


class ParamConstant(Looking, name="transform.param.constant"):
    """An attribute as a parameter."""

    value = Attr(ANY_ATTR)
    result = Result(Param)
    syntax = "$value attr-dict `->` type($result)"


class MatchOperationName(Looking, name="transform.match.operation_name"):
    """Fails unless the one target has one of the names."""

    target = Operand(OpHandle)
    op_names = Attr(ArrayOf(STRING))
    syntax = f"$target $op_names {TARGET_TYPE}"


class MatchOperationEmpty(Looking, name="transform.match.operation_empty"):
    """Fails unless the handle has no ops."""

    target = Operand(OpHandle)
    syntax = f"$target {TARGET_TYPE}"


class MatchParamCmpI(Looking, name="transform.match.param.cmpi"):
    """Fails unless each integer of `param` compares so with its counterpart in `reference`."""

    param = Operand(Param)
    reference = Operand(same_as(param))
    predicate = Attr(IntegerEnum(["eq", "ne", "lt", "le", "gt", "ge"], i32))
    syntax = "$predicate $param `,` $reference attr-dict `:` type($param)"


class Annotate(InPlace, name="transform.annotate"):
    """Gives each target an attribute: the parameter, or else `unit`."""

    key = Attr(STRING, "name")
    param = OptionalOperand(Param)
    syntax = "$target $key attr-dict (`=` $param^)? `:` type($target) (`,` type($param)^)?"


class Print(Looking, name="transform.print"):
    """Prints the targets, or the whole payload, on standard output."""

    target = OptionalOperand(OpHandle)
    title = OptionalAttr(STRING, "name")
    assume_verified = Flag()
    use_local_scope = Flag()
    skip_regions = Flag()
    syntax = "$target attr-dict (`:` type($target)^)?"


class EmitRemarkAt(Looking, name="transform.debug.emit_remark_at"):
    """Emits a remark at each op or value."""

    at = Operand(AnyHandle)
    message = Attr(STRING)
    syntax = "$at `,` $message attr-dict `:` type($at)"


class EmitParamAsRemark(Looking, name="transform.debug.emit_param_as_remark"):
    """Emits a parameter as a remark, at each anchor or else here."""

    param = Operand(Param)
    anchor = OptionalOperand(OpHandle)
    message = OptionalAttr(STRING)
    syntax = "$param (`,` $message^)? (`at` $anchor^)? attr-dict `:` type($param) (`,` type($anchor)^)?"

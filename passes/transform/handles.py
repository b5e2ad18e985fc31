"""What the steps do that find things in the payload, rearrange handles and report on them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from pyopt.diagnostics import emit
from pyopt.dialects import linalg, transform
from pyopt.dialects.tiling import is_tileable
from pyopt.ir import UNIT, Diagnostic, IntegerAttr, Loop, Op, Value, i64
from pyopt.passes.transform.interpreter import Interpreter, Outcome, Silenceable, applies, applies_to_each
from pyopt.syntax import PrintOptions, print_op

_INTERFACES: dict[str | None, Callable[[Op], bool]] = {
    None: lambda op: True,
    "LinalgOp": lambda op: isinstance(op, linalg.Structured),
    "TilingInterface": is_tileable,
    "LoopLikeInterface": lambda op: isinstance(op, Loop),
}


@applies(transform.Match)
def match(op: transform.Match, run: Interpreter) -> Outcome:
    names, has_interface, operand_types = op.ops, _INTERFACES[op.interface], op.filter_operand_types
    attrs = op.op_attrs.entries if op.op_attrs else ()

    def matches(each: Op) -> bool:
        if (names is not None and each.name not in names) or not has_interface(each):
            return False
        own = {**each.implied_attrs(), **each.attrs}
        wanted = operand_types * len(each.operands) if operand_types and len(operand_types) == 1 else operand_types
        return (
            all(own.get(name) is value for name, value in attrs)
            and (op.filter_result_type is None or each.result_types == [op.filter_result_type])
            and (wanted is None or each.operand_types == [*wanted])
        )

    op.check(len(run[op.target]) == 1, "requires exactly one target handle")
    return [filter(matches, run[op.target][0].walk(parents_last=True))]


@applies(transform.Select)
def select(op: transform.Select, run: Interpreter) -> Outcome:
    return [[each for each in run[op.target] if each.name == op.op_name]]


@applies(transform.Cast)
def cast(op: transform.Cast, run: Interpreter) -> Outcome:
    return [run[op.target]]


@applies(transform.GetParentOp)
def get_parent_op(op: transform.GetParentOp, run: Interpreter) -> Outcome:
    parents = []
    for target in run[op.target]:
        around = [each for each in target.ancestors() if op.op_name in (None, each.name)]
        around = [each for each in around if each.is_isolated or not op.isolated_from_above]
        if len(around) < op.nth_parent and op.allow_empty_results:
            return [None]
        if len(around) < op.nth_parent:
            raise Silenceable(op, "could not find a parent op that matches all requirements", target)
        parents.append(around[op.nth_parent - 1])
    return [dict.fromkeys(parents) if op.deduplicate else parents]


@applies_to_each(transform.GetProducerOfOperand, Op)
def get_producer_of_operand(op: transform.GetProducerOfOperand, target: Op, run: Interpreter) -> Outcome:
    at = op.operand_number
    if not 0 <= at < len(target.operands) or target.operands[at].op is None:
        raise Silenceable(op, f"could not find a producer for operand number: {at} of '{target.name}'", target)
    return [target.operands[at].op]


@applies(transform.GetConsumersOfResult)
def get_consumers_of_result(op: transform.GetConsumersOfResult, run: Interpreter) -> Outcome:
    if not run[op.target]:
        return [None]
    target = run.only(op, op.target, Op)
    op.check(0 <= op.result_number < len(target.results), "result number overflow")
    return [reversed(target.results[op.result_number].users)]


@applies(transform.GetDefiningOp)
def get_defining_op(op: transform.GetDefiningOp, run: Interpreter) -> Outcome:
    if any(value.op is None for value in run[op.target]):
        raise Silenceable(op, "cannot get defining op of block argument")
    return [[value.op for value in run[op.target]]]


def _picked(op: transform.PickingValues, target: Op, values: Sequence[Value]) -> Outcome:
    for position in op.positions:
        if not -len(values) <= position < len(values):
            raise Silenceable(op, f"position {position} is out of bounds for {len(values)} values", target)
    listed = [values[position] for position in op.positions]
    return [[each for each in values if each not in listed] if op.is_all or op.is_inverted else listed]


@applies_to_each(transform.GetOperand, Op)
def get_operand(op: transform.GetOperand, target: Op, run: Interpreter) -> Outcome:
    return _picked(op, target, target.operands)


@applies_to_each(transform.GetResult, Op)
def get_result(op: transform.GetResult, target: Op, run: Interpreter) -> Outcome:
    return _picked(op, target, target.results)


@applies(transform.GetType)
def get_type(op: transform.GetType, run: Interpreter) -> Outcome:
    return [[value.type.scalar if op.elemental else value.type for value in run[op.value]]]


@applies(transform.MergeHandles)
def merge_handles(op: transform.MergeHandles, run: Interpreter) -> Outcome:
    entries = [each for handle in op.handles for each in run[handle]]
    return [dict.fromkeys(entries) if op.deduplicate else entries]


@applies(transform.SplitHandle)
def split_handle(op: transform.SplitHandle, run: Interpreter) -> Outcome:
    entries, count = run[op.handle], len(op.results)
    may_lack = not op.fail_on_payload_too_small or (not entries and op.pass_through_empty_handle)
    if (len(entries) > count and op.overflow_result is None) or (len(entries) < count and not may_lack):
        raise Silenceable(op, f"expected to contain {count} payloads but it contains {len(entries)} payloads")
    return [entries[at : at + 1] + (entries[count:] if at == op.overflow_result else []) for at in range(count)]


@applies(transform.Replicate)
def replicate(op: transform.Replicate, run: Interpreter) -> Outcome:
    return [run[handle] * len(run[op.pattern]) for handle in op.handles]


@applies(transform.NumAssociations)
def num_associations(op: transform.NumAssociations, run: Interpreter) -> Outcome:
    return [IntegerAttr(len(run[op.handle]), i64)]


@applies(transform.ParamConstant)
def param_constant(op: transform.ParamConstant, run: Interpreter) -> Outcome:
    return [op.value]


@applies(transform.MatchOperationName)
def match_operation_name(op: transform.MatchOperationName, run: Interpreter) -> None:
    if run.only(op, op.target, Op).name not in op.op_names:
        raise Silenceable(op, "wrong operation name")


@applies(transform.MatchOperationEmpty)
def match_operation_empty(op: transform.MatchOperationEmpty, run: Interpreter) -> None:
    if run[op.target]:
        raise Silenceable(op, "operation is not empty")


@applies(transform.MatchParamCmpI)
def match_param_cmpi(op: transform.MatchParamCmpI, run: Interpreter) -> None:
    numbers, references = run.numbers(op, op.param), run.numbers(op, op.reference)
    if len(numbers) != len(references):
        raise Silenceable(op, f"parameters have different payload lengths ({len(numbers)} vs {len(references)})")
    for number, reference in zip(numbers, references, strict=True):
        if not getattr(operator, op.predicate)(number, reference):
            raise Silenceable(op, f"expected parameter to be {op.predicate} {reference}, got {number}")


@applies(transform.Annotate)
def annotate(op: transform.Annotate, run: Interpreter) -> None:
    targets, values = run[op.target], run[op.param] if op.param else [UNIT]
    if len(values) not in (1, len(targets)):
        raise Silenceable(op, f"parameter and target have different payload lengths ({len(values)} vs {len(targets)})")
    for at, target in enumerate(targets):
        target.attrs[op.key] = values[at % len(values)]


@applies(transform.Print)
def print_payload(op: transform.Print, run: Interpreter) -> None:
    print(f"[[[ IR printer: {f'{op.title} ' if op.title else ''}{'' if op.target else 'top-level '}]]]")
    for each in run[op.target] if op.target else [run.root]:
        print(print_op(each, PrintOptions(local_scope=op.use_local_scope)), flush=True)


@applies(transform.EmitRemarkAt)
def emit_remark_at(op: transform.EmitRemarkAt, run: Interpreter) -> None:
    for each in run[op.at]:
        remark = Diagnostic("remark", op.message, each.loc)
        if isinstance(each, Value):
            remark.note(f"value handle points to {'an op result' if each.op else 'a block argument'} #{each.index}")
        emit(remark)


@applies(transform.EmitParamAsRemark)
def emit_param_as_remark(op: transform.EmitParamAsRemark, run: Interpreter) -> None:
    message = f"{op.message} " * bool(op.message) + ", ".join(map(str, run[op.param]))
    for each in run[op.anchor] if op.anchor else [op]:
        emit(Diagnostic("remark", message, each.loc))

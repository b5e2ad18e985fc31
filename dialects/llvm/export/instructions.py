"""The instruction that each op is."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from pyopt.dialects import llvm
from pyopt.dialects.llvm.export.constants import address_opcode
from pyopt.dialects.llvm.export.names import convention_text
from pyopt.dialects.llvm.export.writer import BodyWriter, export, unwritable
from pyopt.ir import DictAttr, FloatType, Op, Value, VectorType
from pyopt.ir.builtin.attributes import quote

_FLAGS = {"isExact": "exact", "isDisjoint": "disjoint", "nonNeg": "nneg"}
_FAST_MATH = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
_HINTS = {
    "convergent": "convergent",
    "no_unwind": "nounwind",
    "will_return": "willreturn",
    "no_inline": "noinline",
    "always_inline": "alwaysinline",
    "inline_hint": "inlinehint",
    "optimize_none": "optnone",
}


def hints_text(op: Op) -> str:
    """What a function or a call tells the optimizer."""
    return "".join([f" {word}" for key, word in _HINTS.items() if key in op.attrs])


def with_flags(opcode: str, op: Op) -> str:
    words = [opcode, *[word for key, word in _FLAGS.items() if key in op.attrs]]
    if isinstance(op, llvm.MayOverflow):
        words += sorted(op.overflow, reverse=True)
    # LLVM takes these only where floats are compared or come out.
    given = op.fastmath if isinstance(op, llvm.FastMath) else ()
    if given and (isinstance(op, llvm.FCmp) or any(isinstance(type.scalar, FloatType) for type in op.result_types)):
        words += ["fast"] if len(given) == len(_FAST_MATH) else [flag for flag in _FAST_MATH if flag in given]
    return " ".join(words)


def _opcode(op: Op) -> str:
    return with_flags(op.name.removeprefix("llvm."), op)


@export(llvm.IntegerBinaryOp, llvm.FloatBinaryOp)
def _binary(op: llvm.IntegerBinaryOp, w: BodyWriter) -> str:
    return f"{_opcode(op)} {w.typed(op.lhs)}, {w.value(op.rhs)}"


@export(llvm.ICmp, llvm.FCmp)
def _comparison(op: llvm.ICmp, w: BodyWriter) -> str:
    return f"{_opcode(op)} {op.predicate.lstrip('_')} {w.typed(op.lhs)}, {w.value(op.rhs)}"


@export(llvm.FNeg, llvm.Freeze, llvm.Select, llvm.ExtractElement, llvm.InsertElement, llvm.Unreachable)
def _on_operands(op: Op, w: BodyWriter) -> str:
    return f"{_opcode(op)} {w.operands(op.operands)}".rstrip()


@export(llvm.CastOp, llvm.Bitcast)
def _cast(op: llvm.CastOp, w: BodyWriter) -> str:
    return f"{_opcode(op)} {w.typed(op.source)} to {w.type(op.result.type)}"


@export(llvm.ExtractValue, llvm.InsertValue)
def _member(op: llvm.ExtractValue, w: BodyWriter) -> str:
    if not op.position:
        return f"select i1 true, {w.operands(op.operands[-1:] * 2)}"
    return f"{op.name.removeprefix('llvm.')} {w.operands(op.operands)}, {', '.join(map(str, op.position))}"


@export(llvm.ShuffleVector)
def _shuffle(op: llvm.ShuffleVector, w: BodyWriter) -> str:
    picks = ", ".join([f"i32 {'poison' if at < 0 else at}" for at in op.mask])
    mask = f"<{picks}>" if any(op.mask) else "zeroinitializer"
    scale = "vscale x " * op.v1.type.expect(VectorType).is_scalable
    return f"shufflevector {w.operands(op.operands)}, <{scale}{len(op.mask)} x i32> {mask}"


def _aligned(alignment: int | None) -> str:
    return f", align {alignment}" if alignment else ""


@export(llvm.Alloca)
def _alloca(op: llvm.Alloca, w: BodyWriter) -> str:
    space = f", addrspace({op.result.type.space})" if op.result.type.space else ""
    return f"alloca {'inalloca ' * op.inalloca}{w.type(op.element)}, {w.typed(op.count)}{_aligned(op.alignment)}{space}"


@export(llvm.GetElementPtr)
def _address(op: llvm.GetElementPtr, w: BodyWriter) -> str:
    indices = [w.typed(each) if isinstance(each, Value) else f"i32 {each}" for each in op.indices]
    return ", ".join([f"{address_opcode(op)} {w.type(op.element)}", w.typed(op.base), *indices])


def _ordered(scope: str | None, *orderings: str) -> str:
    return (f" syncscope({quote(scope)})" if scope else "") + "".join([f" {each}" for each in orderings])


@export(llvm.Load, llvm.Store)
def _access(op: llvm.Load, w: BodyWriter) -> str:
    is_atomic = op.ordering != "not_atomic"
    text = f"{op.name.removeprefix('llvm.')}{' atomic' * is_atomic}{' volatile' * op.volatile} "
    text += "".join([f"{w.type(type)}, " for type in op.result_types]) + w.operands(op.operands)
    text += _ordered(op.scope, op.ordering) * is_atomic + _aligned(op.alignment)
    if op.nontemporal:
        text += f", !nontemporal {w.names.node('i32 1')}"
    return f"{text}, !invariant.load {w.names.node('')}" if "invariant" in op.attrs else text


@export(llvm.AtomicRMW)
def _read_modify_write(op: llvm.AtomicRMW, w: BodyWriter) -> str:
    head = f"atomicrmw {'volatile ' * op.volatile}{op.operation.lstrip('_')}"
    return f"{head} {w.operands(op.operands)}{_ordered(op.scope, op.ordering)}{_aligned(op.alignment)}"


@export(llvm.CmpXchg)
def _compare_and_exchange(op: llvm.CmpXchg, w: BodyWriter) -> str:
    tail = _ordered(op.scope, op.success_ordering, op.failure_ordering) + _aligned(op.alignment)
    return f"cmpxchg {'weak ' * op.weak}{'volatile ' * op.volatile}{w.operands(op.operands)}{tail}"


@export(llvm.Fence)
def _fence(op: llvm.Fence, w: BodyWriter) -> str:
    return f"fence{_ordered(op.scope, op.ordering)}"


def attributed(w: BodyWriter, values: Sequence[Value], attributes: Sequence[DictAttr] | None) -> list[str]:
    pairs = zip_longest(values, attributes or ())
    return [f"{w.type(value.type)} {w.names.attributes(each)}{w.value(value)}" for value, each in pairs]


@export(llvm.Call)
def _call(op: llvm.Call, w: BodyWriter) -> str:
    if op.op_bundle_sizes:
        raise unwritable(op)
    target = w.names.symbol(op.called) if isinstance(op.called, str) else w.value(op.called)
    result = w.names.attributes(op.res_attrs[0] if op.res_attrs else None)
    result += w.type(op.variadic_type or next(iter(op.result_types), llvm.void))
    head = with_flags("call" if op.tail_call == "none" else f"{op.tail_call} call", op)
    arguments = ", ".join(attributed(w, op.call_arguments, op.arg_attrs))
    return f"{head} {convention_text(op.convention)}{result} {target}({arguments}){hints_text(op)}"


@export(llvm.Return)
def _return(op: llvm.Return, w: BodyWriter) -> str:
    return f"ret {w.operands(op.operands) or 'void'}"


@export(llvm.Br)
def _branch(op: llvm.Br, w: BodyWriter) -> str:
    return f"br {w.edge(op, 0)}"


@export(llvm.CondBr)
def _conditional_branch(op: llvm.CondBr, w: BodyWriter) -> str:
    return f"br {w.typed(op.operands[0])}, {w.edge(op, 0)}, {w.edge(op, 1)}"


@export(llvm.Switch)
def _switch(op: llvm.Switch, w: BodyWriter) -> str:
    head, type = f"switch {w.typed(op.flag)}, {w.edge(op, 0)}", w.type(op.flag.type)
    op.check(len(set(op.cases)) == len(op.cases), "has two equal cases, which LLVM IR cannot have")
    cases = [f"    {type} {case}, {w.edge(op, at)}\n" for at, case in enumerate(op.cases, 1)]
    return f"{head} [\n{''.join(cases)}  ]"

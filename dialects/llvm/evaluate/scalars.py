"""The ops on values that `semantics` alone does not describe: those with pointers, aggregates or several results."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.algebra import Term
from pyopt.algebra.meanings import Meaning, meaning_of
from pyopt.dialects import arith, llvm, math
from pyopt.dialects.llvm.evaluate.values import (
    filled,
    from_bytes,
    is_aggregate,
    member_types,
    members,
    number_of,
    to_bytes,
)
from pyopt.dialects.llvm.layout import bit_width
from pyopt.execute import Array, CannotRun, Kernel, Machine, Poison, Translator, evaluate, kernel, kernel_of, translate
from pyopt.execute.elementwise import Elementwise
from pyopt.execute.values import PoisonUse
from pyopt.ir import Op, Type, Value

kernel(llvm.Select)(kernel.all_for(arith.Select)[0])


@kernel(llvm.ICmp, llvm.IntToPtr, llvm.PtrToInt, llvm.AddrSpaceCast, llvm.GetElementPtr)
def _on_addresses(op: Op, machine: Machine) -> Kernel:
    def as_numbers(type: Type) -> Type:
        return type.with_scalar(number_of(type))

    twin = op.remade([Value(as_numbers(type)) for type in op.operand_types], [as_numbers(op.result.type)])
    twin.loc = op.loc
    return Elementwise(twin, machine, None, meaning_of(twin))


@evaluate(llvm.Bitcast)
def _bitcast(op: llvm.Bitcast, machine: Machine, value: Any) -> Any:
    if bit_width(op.source.type) != bit_width(op.result.type):
        raise CannotRun("cannot be run: its types differ in size")
    return from_bytes(to_bytes(value, op.source.type), op.result.type)


def _frozen(value: Any, type: Type) -> Any:
    if isinstance(value, Poison):
        return filled(type, 0)
    if is_aggregate(type):
        return tuple(map(_frozen, value, member_types(type)))
    if isinstance(value, Array):
        return Array(np.where(value.all_marks, np.zeros((), value.data.dtype), value.data))
    return value


evaluate(llvm.Freeze)(lambda op, machine, value: _frozen(value, op.result.type))


def _applying(t: Translator, op: Op, function: Callable[..., Any]) -> None:
    t.line(f"{t.name(op.result)} = {t.constant(function)}({t.names(op.operands)})")


@translate(llvm.WithOverflow)
def _with_overflow(op: llvm.WithOverflow, t: Translator) -> None:
    name, number = op.llvm_name.split(".")[1], number_of(op.lhs.type)

    def result_and_flag(a: Term, b: Term) -> tuple[Term, Term]:
        exact = getattr(operator, name[1:])(*((a, b) if name[0] == "s" else (a.unsigned, b.unsigned)))
        kept = exact.wrapped(number)
        return kept, (kept if name[0] == "s" else kept.unsigned) != exact

    twin = arith.AddUIExtended(Value(op.lhs.type), Value(op.lhs.type))
    described = Meaning(result_and_flag, [number, number], [type.scalar for type in twin.result_types])
    both = Elementwise(twin, t.machine, None, described)
    _applying(t, op, lambda a, b: tuple(both(a, b)))


@translate(llvm.FloatPair)
def _sine_and_cosine(op: llvm.FloatPair, t: Translator) -> None:
    both = kernel_of(math.SinCos(Value(op.operand.type), fastmath=op.fastmath), t.machine)
    if both is None:
        raise CannotRun(f"cannot be run on '{op.operand.type}'")
    _applying(t, op, lambda x: tuple(both(x)))


@translate(llvm.ExtractValue)
def _extract(op: llvm.ExtractValue, t: Translator) -> None:
    container, result = t.name(op.container), t.name(op.result)
    with t.block("try"):
        t.line(f"{result} = {container}{''.join(f'[{at}]' for at in op.position)}")
    with t.block(f"except {t.constant(PoisonUse)} as use"):
        t.line(f"{result} = {t.constant(filled)}({t.constant(op.result.type)}, {t.constant(Poison)}(use.origin))")


def _inserted(type: Type, position: Sequence[int], container: Any, value: Any) -> Any:
    if not position:
        return value
    changed, at = [*members(container, type)], position[0]
    inner = llvm.member_type(type, [at]) if position[1:] else type
    changed[at] = _inserted(inner, position[1:], changed[at], value)
    return tuple(changed)


translate(llvm.InsertValue)(lambda op, t: _applying(t, op, partial(_inserted, op.container.type, op.position)))

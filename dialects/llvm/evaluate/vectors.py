"""The ops that move or combine a vector's elements."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from pyopt.dialects import llvm
from pyopt.dialects.arith.reductions import combining_op
from pyopt.dialects.llvm.evaluate.values import filled, number_of
from pyopt.execute import Array, Machine, Poison, UndefinedBehaviour, evaluate, fit_array
from pyopt.ir import Op


def _bad_position(op: Op, machine: Machine, vector: Array, position: int | Poison) -> Poison | None:
    if isinstance(position, Poison):
        return position
    return None if _lane(op, position) < vector.shape[0] else machine.poison(op, "the position was out of range")


def _lane(op: Any, position: int) -> int:
    return int(op.position.type.unsigned(position))


@evaluate(llvm.ExtractElement)
def _extract(op: Op, machine: Machine, vector: Array, position: int) -> Any:
    poison = _bad_position(op, machine, vector, position)
    return vector.item([_lane(op, position)]) if poison is None else poison


@evaluate(llvm.InsertElement)
def _insert(op: Op, machine: Machine, vector: Array, value: Any, position: int) -> Any:
    poison = _bad_position(op, machine, vector, position)
    return vector.updated(_lane(op, position), value) if poison is None else filled(op.result.type, poison)


@evaluate(llvm.ShuffleVector)
def _shuffle(op: llvm.ShuffleVector, machine: Machine, *sides: Array) -> Array:
    if -1 in op.mask:
        sides += (Array.splat(machine.poison(op, "its mask has a -1"), [1], number_of(op.result.type)),)
    return Array.combine(lambda *each: np.concatenate(each)[[*op.mask]], *sides)


@evaluate(llvm.Steps)
def _steps(op: llvm.Steps, machine: Machine) -> Array:
    return Array(fit_array(np.arange(op.result.type.static_shape[0]), op.result.type.element))


@evaluate(llvm.intrinsic("vector.interleave2"))
def _interleave(op: Op, machine: Machine, inputs: list[Array]) -> Array:
    return Array.combine(lambda *each: np.stack(each, axis=1).reshape(-1), *inputs)


@evaluate(llvm.intrinsic("vector.deinterleave2"))
def _deinterleave(op: Op, machine: Machine, inputs: list[Array]) -> tuple[Array, ...]:
    return tuple(inputs[0].map(lambda data: data.reshape(-1, 2).T).rows())


def _span(position: int, count: int, whole: Array) -> slice:
    if position % count or not 0 <= position <= whole.shape[0] - count:
        raise UndefinedBehaviour(f"has no part of {count} elements at {position} in a vector of {whole.shape[0]}")
    return slice(position, position + count)


@evaluate(llvm.PartOfVector)
def _part(op: llvm.PartOfVector, machine: Machine, source: Array) -> Array:
    return source.map(lambda data: data[_span(op.position, op.result.type.static_shape[0], source)])


@evaluate(llvm.IntoVector)
def _into(op: llvm.IntoVector, machine: Machine, dest: Array, source: Array) -> Array:
    return dest.updated(_span(op.position, source.shape[0], dest), source)


_KINDS = {
    "smax": "maxsi",
    "smin": "minsi",
    "umax": "maxui",
    "umin": "minui",
    "fadd": "add",
    "fmul": "mul",
    "fmax": "maxnumf",
    "fmin": "minnumf",
    "fmaximum": "maximumf",
    "fminimum": "minimumf",
}


def _reduced(op: Any, machine: Machine, terms: list[Any]) -> Any:
    name, element = op.llvm_name.rpartition(".")[2], op.result.type
    kind = combining_op(_KINDS.get(name, name), element)
    return reduce(machine.combiner(kind, element, getattr(op, "fastmath", frozenset())), terms)


evaluate(llvm.IntegerReduction, llvm.FloatReduction)(lambda op, machine, vector: _reduced(op, machine, vector.items()))
evaluate(llvm.OrderedReduction)(lambda op, machine, start, vector: _reduced(op, machine, [start, *vector.items()]))


@evaluate(llvm.MaskedReduction)
def _masked_reduction(op: Op, machine: Machine, start: Any, vector: Array, mask: Array, length: int) -> Any:
    if not 0 <= length <= vector.shape[0]:
        raise UndefinedBehaviour(f"has the length {length} for a vector of {vector.shape[0]}")
    pairs = zip(vector.items(), mask.items()[:length], strict=False)
    return _reduced(op, machine, [start, *(item for item, is_on in pairs if is_on)])

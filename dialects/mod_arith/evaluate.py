"""Runs `mod_arith` with exact integers. A residue is an int in [0, q), and an RNS value is `Limbs`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from pyopt.algebra.dtypes import Data
from pyopt.dialects import mod_arith
from pyopt.dialects.mod_arith import ModularType
from pyopt.execute import (
    Array,
    Machine,
    Poison,
    TypeModel,
    UndefinedBehaviour,
    as_array,
    constant_value,
    elementwise,
    evaluate,
    type_model,
)
from pyopt.ir import IntegerType, Op, ShapedType, Type


@dataclass(frozen=True)
class Limbs:
    """Not a tuple, which numpy would take for a row of an array."""

    residues: tuple[int, ...]


Modular = int | Limbs


def residues_of(value: Modular) -> Sequence[int]:
    return value.residues if isinstance(value, Limbs) else (value,)


def modular_value(numbers: Iterable[int], type: Type) -> Modular:
    """The value whose limbs are congruent to the numbers."""
    scalar = type.scalar.expect(ModularType)
    residues = tuple([number % modulus for number, modulus in zip(numbers, scalar.moduli, strict=True)])
    return Limbs(residues) if scalar.storage_shape else residues[0]


def integer_of(residues: Sequence[int], moduli: Sequence[int], first_negative: int) -> int:
    """The integer that has these residues, by the Chinese remainder theorem."""
    whole = math.prod(moduli)
    number = sum(x * (whole // q) * pow(whole // q, -1, q) for x, q in zip(residues, moduli, strict=True)) % whole
    return number - whole * (number >= first_negative)


def sample_residue(random: Random, modulus: int, at_edges: bool) -> int:
    edges = (0, 1, -1, -1, -2, modulus // 2, modulus // 2 - 1, modulus // 2 + 1)
    return random.choice(edges) % modulus if at_edges else random.randrange(modulus)


def are_reduced(numbers: Data, moduli: Sequence[int]) -> bool:
    """With several moduli, the last dimension has one number for each."""
    limbs = numbers.reshape(-1, len(moduli)).T
    return all(limb.min() >= 0 and int(limb.max()) < modulus for limb, modulus in zip(limbs, moduli, strict=True))


class ModularModel(TypeModel[ModularType]):
    @property
    def shape(self) -> tuple[int, ...]:
        return self.type.storage_shape

    @property
    def limits(self) -> tuple[int, int] | None:
        return None if self.shape else (0, self.type.moduli[0] - 1)

    def to_numbers(self, value: Modular) -> Any:
        return value.residues if isinstance(value, Limbs) else value

    def from_numbers(self, numbers: Data) -> Modular:
        return modular_value(map(self.type.storage.wrap, numbers.flat), self.type)

    def keeps(self, numbers: Data) -> bool:
        return are_reduced(numbers, self.type.moduli)

    def sample(self, random: Random, at_edges: bool) -> Modular:
        return modular_value([sample_residue(random, modulus, at_edges) for modulus in self.type.moduli], self.type)


type_model(mod_arith.ModArithType)(ModularModel)


def _encapsulated(integers: Any, type: Type) -> Any:
    scalar = type.scalar.expect(ModularType)
    array, count = as_array(integers, scalar.storage), len(scalar.moduli)
    items = array.items()
    groups = [items[at : at + count] for at in range(0, len(items), count)]
    values = [next(filter(lambda x: isinstance(x, Poison), group), group) for group in groups]
    values = [each if isinstance(each, Poison) else modular_value(each, scalar) for each in values]
    result = Array.of(values, array.shape[: len(array.shape) - len(scalar.storage_shape)], scalar)
    return result if isinstance(type, ShapedType) else result.item()


@evaluate(mod_arith.Constant)
def constant(op: mod_arith.Constant, machine: Machine) -> Any:
    return _encapsulated(constant_value(op.value), op.result.type)


@evaluate(mod_arith.Encapsulate)
def encapsulate(op: mod_arith.Encapsulate, machine: Machine, integers: Any) -> Any:
    type = op.result.type.scalar.expect(ModularType)
    if op.reduced:
        array = as_array(integers, type.storage)
        is_outside = (array.data < 0) | (array.data >= np.array(type.moduli, array.data.dtype))
        if np.any(is_outside & (array.all_marks == 0)):
            raise UndefinedBehaviour(f"is marked `reduced`, but an integer is outside the range of '{type}'")
    return _encapsulated(integers, op.result.type)


@evaluate(mod_arith.Extract)
def extract(op: mod_arith.Extract, machine: Machine, residues: Any) -> Any:
    type = op.input.type.scalar.expect(ModularType)
    array, count = as_array(residues, type), len(type.moduli)
    numbers = [x for each in array.items() for x in ([each] * count if isinstance(each, Poison) else residues_of(each))]
    result = Array.of(numbers, (*array.shape, *type.storage_shape), type.storage)
    return result if isinstance(op.result.type, ShapedType) else result.item()


@elementwise(mod_arith.Lift)
def lift(op: mod_arith.Lift, x: int) -> int:
    modulus = op.input.type.scalar.expect(mod_arith.ModArithType).modulus
    return x - modulus if op.lift_type == "centered" and x >= mod_arith.first_negative(modulus) else x


@elementwise(mod_arith.ArithmeticOp, mod_arith.Reduce)
def arithmetic(op: mod_arith.ArithmeticOp | mod_arith.Reduce, *operands: Modular) -> Modular:
    return modular_value(map(mod_arith.ON_INTEGERS[type(op)], *map(residues_of, operands)), op.result.type)


@elementwise(mod_arith.ModSwitch)
def switch_modulus(op: Op, x: Modular) -> Modular:
    source, target = (value.type.scalar.expect(ModularType) for value in (op.operands[0], op.results[0]))
    number = integer_of(residues_of(x), source.moduli, mod_arith.first_negative_in_switch(source, target))
    return modular_value([number] * len(target.moduli), target)


@elementwise(mod_arith.BarrettReduce)
def barrett_reduce(op: mod_arith.BarrettReduce, x: int) -> int:
    type, modulus = op.result.type.scalar.expect(IntegerType), op.modulus.value
    quotient = type.unsigned(x) * ((1 << op.shift) // modulus) >> op.shift
    return type.wrap(x - quotient * modulus)


@elementwise(mod_arith.SubIfGE)
def subtract_if_at_least(op: mod_arith.SubIfGE, x: int, y: int) -> int:
    type = op.result.type.scalar.expect(IntegerType)
    return type.wrap(x - y) if type.unsigned(x) >= type.unsigned(y) else x

"""Ops that rename, repeat, split or join what a thread holds."""

from __future__ import annotations

from pyopt.dialects.wave.arithmetic import RegisterOp
from pyopt.dialects.wave.base import EXPR_LIST, INDEXES, NON_NEGATIVE, ONE_EXPR, POSITIVE, SIGNATURE
from pyopt.dialects.wave.scopes import hyperparameters_of
from pyopt.dialects.wave.types import InRegisters, Shape, element_type, is_tensor, length_of, shape_of, shape_text
from pyopt.ir import DICTIONARY, Attr, NumberType, Operand, Operands, Type, Value
from pyopt.syntax import Directive, OperandRef, Parser, Printer

_CONVERSION = f"$value {INDEXES} `:` type($value) `to` type($result)"
_CONSTANTS = EXPR_LIST.where(
    "#wave.expr_list of constants",
    lambda listed: listed.has_only() and all(each.constant is not None for each in listed.results),
)


def element_width(value: Value) -> int:
    return element_type(value).expect(NumberType).width


class _Rearrangement(RegisterOp):
    value = Operand(InRegisters)

    def verify_types(self) -> None:
        self.check_elements_agree([self.value, self.result])


class Broadcast(_Rearrangement, name="wave.broadcast"):
    """Repeats a tensor along new dimensions."""

    syntax = f"$value {INDEXES} {SIGNATURE}"

    def verify_types(self) -> None:
        self.check(not is_tensor(self.result) or shape_of(self.result) is not None, "needs a known result shape")
        self.check_shapes(shape_of(self.value), shape_of(self.result))

    def check_shapes(self, source: Shape, result: Shape) -> None:
        if source is not None and result is not None and source != tuple(dim for dim in result if dim in source):
            raise self.error(f"expects the dimensions {shape_text(source)}, in that order, in {shape_text(result)}")


class Permute(_Rearrangement, name="wave.permute"):
    """Reorders the dimensions. No data moves."""

    syntax = _CONVERSION

    def verify_types(self) -> None:
        self.check_shapes(shape_of(self.value), shape_of(self.result))

    def check_shapes(self, source: Shape, result: Shape) -> None:
        if source is not None and result is not None and sorted(source) != sorted(result):
            raise self.error(f"expects a permutation of {shape_text(source)}, but gives {shape_text(result)}")


class Extract(_Rearrangement, name="wave.extract"):
    """One element of the thread's vector; the tensor loses a dimension."""

    position = Attr(ONE_EXPR)
    syntax = f"$value `[` $position `]` {INDEXES} {SIGNATURE}"

    def verify_types(self) -> None:
        self.check(length_of(self.result) in (None, 1), "gives a vector of one element")
        known = all(shape_of(value) is not None for value in (self.value, self.result) if is_tensor(value))
        self.check(known, "needs known shapes")
        source, result = shape_of(self.value), shape_of(self.result)
        if source is not None and result is not None:
            drops_one = len(result) == len(source) - 1 and set(result) <= set(source)
            self.check(drops_one, f"expects its result to lack exactly one dimension of {shape_text(source)}")


class ExtractSlice(_Rearrangement, name="wave.extract_slice"):
    """A part of the thread's vector."""

    offset = Attr(_CONSTANTS)
    size = Attr(_CONSTANTS)
    stride = Attr(_CONSTANTS)
    syntax = f"$value attr-dict {SIGNATURE}"

    def verify_types(self) -> None:
        self.check_shapes_agree([self.value, self.result])
        ranks = {len(each.results) for each in (self.offset, self.size, self.stride)}
        self.check(len(ranks) == 1, "expects offset, size and stride to have the same number of expressions")


class OneTypeForAll(Directive):
    """One type, which each of the operands has."""

    @staticmethod
    def parse(p: Parser, operands: list[OperandRef]) -> list[Type]:
        return [p.parse_type()] * len(operands)

    @staticmethod
    def print(p: Printer, operands: list[Value], types: list[Type]) -> str:
        return p.attr(types[0])


class Reshape(RegisterOp, name="wave.reshape"):
    """Joins several vectors of each thread into one, or takes one of `num_slices` equal parts of a vector."""

    sources = Operands(InRegisters)
    target_vector_shape = Attr(DICTIONARY)
    logical_slice = Attr(NON_NEGATIVE, default=0)
    num_slices = Attr(POSITIVE, default=1)
    syntax = f"$sources {INDEXES} `:` custom<OneTypeForAll>(ref($sources), type($sources)) `to` type($result)"

    def verify_types(self) -> None:
        self.check(self.sources, "needs at least one operand")
        self.check(len(set(self.operand_types)) == 1, "expects all operands to have one type")
        self.check_elements_agree([*self.sources, self.result])
        self.check(self.logical_slice < self.num_slices, "expects logical_slice to be less than num_slices")
        part, whole = length_of(self.sources[0]), length_of(self.result)
        if part and whole and len(self.sources) == 1:
            self.check(part == whole * self.num_slices, f"cannot cut {part} elements into {self.num_slices} x {whole}")
        elif part and whole:
            self.check(whole in (part, part * len(self.sources)), f"cannot join its operands into {whole} elements")
        if shape := shape_of(self.result):
            named = self.target_vector_shape.mapping.keys()
            self.check(named <= set(shape), "may name only dimensions of its result in target_vector_shape")
            self.check(shape[-1] in named, f"needs the last dimension, {shape[-1]}, in target_vector_shape")


class Bitcast(RegisterOp, name="wave.bitcast"):
    """The same bits as elements of another type. If their width differs, so does the size of one dimension."""

    value = Operand(InRegisters)
    syntax = _CONVERSION

    def scaled_position(self) -> int | None:
        """Where in the shapes the dimension that changes size is."""
        is_derived = hyperparameters_of(self).is_derived
        pairs = list(zip(shape_of(self.value) or (), shape_of(self.result) or (), strict=False))
        scaled = [at for at, pair in enumerate(pairs) if any(map(is_derived, pair))]
        self.check(len(scaled) <= 1, "may have a derived hyperparameter at only one position of its shapes")
        return scaled[0] if scaled else None

    def verify(self) -> None:
        old, new = element_width(self.value), element_width(self.result)
        divides = min(old, new) and max(old, new) % min(old, new) == 0
        self.check(divides, f"needs one element width to be a multiple of the other, but they are {old} and {new}")
        sizes = length_of(self.value), length_of(self.result)
        source, result = shape_of(self.value), shape_of(self.result)
        if source is not None and result is not None:
            self.check(source and len(source) == len(result), "expects shapes of the same, non-zero rank")
            scaled = self.scaled_position()
            for at, (before, after) in enumerate(zip(source, result, strict=True)):
                self.check(at == scaled or before == after, f"cannot rename {before} to {after}: neither is derived")
            if scaled is None:
                self.check(old == new, "changes the element width, so one dimension must be a derived hyperparameter")
            else:
                sizes = hyperparameters_of(self).size(source[scaled]), hyperparameters_of(self).size(result[scaled])
        if sizes[0] and sizes[1] and sizes[0] * old != sizes[1] * new:
            raise self.error(f"turns {sizes[0] * old} bits into {sizes[1] * new}")

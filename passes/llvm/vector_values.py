"""Lowers the ops that make, rearrange and print vectors. A vector of several rows is an array of them in LLVM."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import arith, build, llvm, vector
from pyopt.dialects.vector.lower.rows import positions
from pyopt.ir import IntegerType, Mixed, Op, Type, Value, VectorType, bf16, f16, f32, f64, i16, i32, i64, index
from pyopt.passes.llvm.base import (
    call_external,
    index_constant,
    integer_constant,
    is_emulated,
    member,
    option,
    text_constant,
    types_of,
)
from pyopt.rewrite import Converter, Lowerings, Replacement

lowerings = Lowerings()


def _poison(b: Converter, type: Type) -> Value[Any]:
    return b(llvm.Poison(result=b.types(type)))


def _lane(b: Converter, entry: Mixed) -> Value:
    return integer_constant(b, entry, i64) if isinstance(entry, int) else b.converted(entry)


def _split_position(op: vector.Extract | vector.Insert, whole: VectorType) -> tuple[list[int], Mixed | None] | None:
    """The position among the arrays, and the lane if it goes on to one. None unless the first is static."""
    position = [*op.position] if whole.rank else [0]
    lane = position.pop() if len(position) >= whole.rank else None
    static = [entry for entry in position if isinstance(entry, int) and entry >= 0]
    return (static, lane) if len(static) == len(position) else None


@lowerings(vector.Extract)
def extract(op: vector.Extract, b: Converter) -> Value | None:
    split = _split_position(op, op.source.type)
    if split is None or op.result.type is not vector.part_type(op.source.type, len(op.position)):
        return None
    (position, lane), source = split, b.converted(op.source)
    part = member(b, source, *position) if position else source
    return part if lane is None else b(llvm.ExtractElement(part, _lane(b, lane)))


@lowerings(vector.Insert)
def insert(op: vector.Insert, b: Converter) -> Value | None:
    split = _split_position(op, op.dest.type)
    if split is None:
        return None
    (position, lane), (part, dest) = split, b.all_converted([op.value, op.dest])
    if lane is not None:
        part = b(llvm.InsertElement(member(b, dest, *position) if position else dest, part, _lane(b, lane)))
    return b(llvm.InsertValue(dest, part, position=position)) if position else part


@lowerings(vector.Broadcast)
def splat(op: vector.Broadcast, b: Converter) -> Value | None:
    """The scalar goes into the first lane, and from there into all."""
    if isinstance(op.source.type, VectorType):
        return None
    type, scalar = op.result.type, b.converted(op.source)
    blank = whole = _poison(b, type)
    if type.rank > 1:
        blank = _poison(b, vector.part_type(type, type.rank - 1))
    first = b(llvm.InsertElement(blank, scalar, integer_constant(b, 0, i32)))
    if type.rank <= 1:
        is_single = type.element_count == 1 and not type.is_scalable
        return first if is_single else b(llvm.ShuffleVector(first, blank, mask=[0] * type.shape[0]))
    row = b(llvm.ShuffleVector(first, first, mask=[0] * type.shape[-1]))
    for position in positions(type.shape[:-1]):
        whole = b(llvm.InsertValue(whole, row, position=position))
    return whole


@lowerings(vector.Shuffle)
def shuffle(op: vector.Shuffle, b: Converter) -> Value:
    """LLVM's own takes only two rows of one length."""
    (first, second), type, count = b.all_converted(op.operands), op.result.type, op.row_counts[0]
    if type.rank == 1 and first.type is second.type:
        return b(llvm.ShuffleVector(first, second, mask=op.mask))
    whole = _poison(b, type)
    for at, picked in enumerate(op.mask):
        source, place = (first, picked) if picked < count else (second, picked - count)
        if picked == vector.POISON_INDEX:
            continue
        if type.rank == 1:
            element = b(llvm.ExtractElement(source, index_constant(b, place)))
            whole = b(llvm.InsertElement(whole, element, index_constant(b, at)))
        else:
            whole = b(llvm.InsertValue(whole, member(b, source, place), position=[at]))
    return whole


def on_one_row(op: Op) -> bool:
    return all(len(vector.dims_of(each.type)) <= 1 for each in (*op.operands, *op.results))


@lowerings(vector.FromElements)
def from_elements(op: vector.FromElements, b: Converter) -> Value | None:
    if not on_one_row(op):
        return None
    elements, row = b.all_converted(op.elements), _poison(b, op.result.type)
    for at, element in enumerate(elements):
        row = b(llvm.InsertElement(row, element, _lane(b, at)))
    return row


@lowerings(vector.ToElements)
def to_elements(op: vector.ToElements, b: Converter) -> Replacement | None:
    if not on_one_row(op):
        return None
    source = b.converted(op.source)
    # Any value can stand for an element that is not used.
    return [
        b(llvm.ExtractElement(source, _lane(b, at))) if each.users else source for at, each in enumerate(op.results)
    ]


@lowerings(vector.Bitcast)
def bitcast(op: vector.Bitcast, b: Converter) -> Op | None:
    return llvm.Bitcast(b.converted(op.source), result=b.types(op.result.type)) if on_one_row(op) else None


@lowerings(vector.FMA)
def multiply_add(op: vector.FMA, b: Converter) -> Op | None:
    is_plain = on_one_row(op) and not is_emulated(op.result.type)
    return llvm.intrinsic("fmuladd")(*b.all_converted(op.operands)) if is_plain else None


@lowerings(vector.Interleave)
def interleave(op: vector.Interleave, b: Converter) -> Op | None:
    if not on_one_row(op):
        return None
    halves, type = b.all_converted(op.operands), op.result.type
    if type.is_scalable:
        return llvm.intrinsic("vector.interleave2")(halves, result=b.types(type))
    return llvm.ShuffleVector(*halves, mask=[at // 2 + at % 2 * type.shape[0] // 2 for at in range(type.shape[0])])


@lowerings(vector.Deinterleave)
def deinterleave(op: vector.Deinterleave, b: Converter) -> Replacement | None:
    if not on_one_row(op):
        return None
    source, type = b.converted(op.source), op.source.type
    if type.is_scalable:
        halves = llvm.StructType(b.types.flat(op.result_types))
        pair = b(llvm.intrinsic("vector.deinterleave2")([source], result=halves))
        return [member(b, pair, at) for at in (0, 1)]
    blank = _poison(b, type)
    return [b(llvm.ShuffleVector(source, blank, mask=range(first, type.shape[0], 2))) for first in (0, 1)]


# Scalable vectors.


@lowerings(vector.Vscale)
def scale(op: vector.Vscale, b: Converter) -> Op:
    return llvm.intrinsic("vscale")(result=types_of(b).index)


@lowerings(vector.Step)
def step(op: vector.Step, b: Converter) -> Op:
    return llvm.intrinsic("stepvector")(result=b.types(op.result.type))


@lowerings(vector.CreateMask)
def scalable_mask(op: vector.CreateMask, b: Converter) -> Op | None:
    if op.result.type.scalable != (True,):
        return None
    lanes = op.result.type.with_scalar(i32 if option(b, "force_32bit_vector_indices") else i64)
    steps = b(llvm.intrinsic("stepvector")(result=lanes))
    bound = b(vector.Broadcast(build.convert(b, op.sizes[0], lanes.element), result=lanes))
    return arith.CmpI(steps, bound, predicate="slt")


@lowerings(vector.ScalableExtract)
def scalable_extract(op: vector.ScalableExtract, b: Converter) -> Op:
    return llvm.intrinsic("vector.extract")(b.converted(op.source), position=op.pos, result=b.types(op.result.type))


@lowerings(vector.ScalableInsert)
def scalable_insert(op: vector.ScalableInsert, b: Converter) -> Op:
    value, dest = b.all_converted(op.operands)
    return llvm.intrinsic("vector.insert")(dest, value, position=op.pos)


# Printing, by the functions of mlir-runner's library.

_PRINTERS: dict[Type, str] = {f16: "printF16", bf16: "printBF16", f32: "printF32", f64: "printF64", index: "printU64"}
_MARKS = {"newline": "printNewline", "comma": "printComma", "open": "printOpen", "close": "printClose"}


def _print_number(b: Converter, number: Value[Any]) -> bool:
    type = number.type
    if type not in _PRINTERS and not (isinstance(type, IntegerType) and type.width <= 64):
        return False
    argument = b.converted(number)
    if type in (f16, bf16):
        argument = b(llvm.Bitcast(argument, result=i16))
    elif isinstance(argument.type, IntegerType):
        argument = build.convert(b, argument, i64, unsigned=type is index or type.is_unsigned or type.width == 1)
    call_external(b, _PRINTERS.get(type) or ("printU64" if type.is_unsigned else "printI64"), [argument])
    return True


@lowerings(vector.Print)
def print_scalar(op: vector.Print, b: Converter) -> Replacement | None:
    if op.source and not _print_number(b, op.source):
        return None
    if op.text is not None:
        call_external(b, "printString", [text_constant(b, "vector_print_str", op.text)])
    elif op.punctuation in _MARKS:
        call_external(b, _MARKS[op.punctuation], [])
    return []

"""The few folds that upstream has; the rest is left to LLVM."""

from __future__ import annotations

from pyopt.dialects import llvm
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    ConstantLike,
    DenseAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    NumberType,
    Op,
    Value,
    VectorType,
    constant_of,
    i1,
)
from pyopt.rewrite import Folded, fed_by, fold

# A constant index of an address has this many bits.
_INDEX_BITS = 29


def _integer(value: Value) -> int | None:
    """A scalar constant, as its result's type has it."""
    attr = constant_of(value)
    if not isinstance(attr, IntegerAttr) or not isinstance(value.type, IntegerType):
        return None
    return value.type.wrap(attr.value & 1 if attr.type is i1 else attr.value)


@fold(llvm.Or, llvm.Shl, llvm.ZExt)
@fed_by(ConstantLike)
def compute_integers(op: Op) -> Folded:
    """or, shl or zext of constants -> a constant"""
    numbers = [number for number in map(_integer, op.operands) if number is not None]
    if len(numbers) != len(op.operands):
        return None
    type = op.result.type.expect(IntegerType)
    if isinstance(op, llvm.ZExt):
        return IntegerAttr(op.source.type.expect(IntegerType).unsigned(numbers[0]), type)
    if isinstance(op, llvm.Or):
        return IntegerAttr(numbers[0] | numbers[1], type)
    return IntegerAttr(type.wrap(numbers[0] << numbers[1]), type) if 0 <= numbers[1] < type.width else None


@fold(llvm.ICmp)
def compare_known(op: llvm.ICmp) -> Folded:
    """x == x -> true; alloca == null -> false"""
    makers = {type(each.op) for each in op.operands}
    if op.predicate not in ("eq", "ne") or not (op.lhs is op.rhs or makers == {llvm.Alloca, llvm.Zero}):
        return None
    holds, result = -((op.lhs is op.rhs) == (op.predicate == "eq")), op.result.type
    return DenseAttr.of(result, [holds]) if isinstance(result, VectorType) else IntegerAttr(holds, i1)


@fold(llvm.Bitcast, llvm.AddrSpaceCast)
def skip_casts(op: llvm.Bitcast | llvm.AddrSpaceCast) -> Folded:
    """cast(x) to its own type -> x; cast(cast(x)) -> cast(x)"""
    if op.source.type is op.result.type:
        return op.source
    inner = op.source.defined_by(type(op))
    if inner is None or inner is op:
        return None
    if inner.source.type is op.result.type:
        return inner.source
    op.set_operand(0, inner.source)
    return True


@fold(llvm.GetElementPtr)
def take_constant_indices(op: llvm.GetElementPtr) -> Folded:
    """p[0] -> p; p[%c] -> p[c]"""

    def static(index: Value | int) -> Value | int:
        number = index if isinstance(index, int) else _integer(index)
        return index if number is None or not -(1 << _INDEX_BITS - 1) <= number < 1 << _INDEX_BITS - 1 else number

    indices = [*map(static, op.indices)]
    if indices == [0] and op.base.type is op.result.type:
        return op.base
    if indices == op.indices:
        return None
    op.indices = indices
    return True


@fold(llvm.ShuffleVector)
def keep_only_element(op: llvm.ShuffleVector) -> Folded:
    """shuffle(x, y, [0]) -> x, for vectors of one element"""
    return op.v1 if op.mask == (0,) and op.v1.type is op.result.type and not op.v1.type.is_scalable else None


def _member(attr: Attribute | None, at: int) -> Attribute | None:
    if isinstance(attr, DenseAttr):
        is_row = attr.type.rank == 1 and isinstance(attr.type.element, NumberType)
        return attr.element(at) if is_row and at < attr.type.element_count else None
    if isinstance(attr, ArrayAttr):
        return attr.elements[at] if at < len(attr.elements) else None
    return attr if isinstance(attr, llvm.FillerAttr) else None


@fold(llvm.ExtractValue)
def forward_member(op: llvm.ExtractValue) -> Folded:
    """Reads through extractions, constants, and the insertions at other positions."""
    container, position = op.container, op.position
    if (inner := container.defined_by(llvm.ExtractValue)) and inner is not op:
        op.container, op.position = inner.container, inner.position + position
        return True
    if attr := constant_of(container):
        for at in position:
            attr = _member(attr, at)
        # A dense constant's elements may each be only a part of a member.
        is_whole = not isinstance(attr, IntegerAttr | FloatAttr) or isinstance(op.result.type, NumberType)
        return attr if is_whole else None
    seen = set()
    while (insert := container.defined_by(llvm.InsertValue)) and insert not in seen:
        seen.add(insert)
        shared = min(len(position), len(insert.position))
        if insert.position == position:
            return insert.value
        if insert.position[:shared] != position[:shared]:
            container = insert.container
        elif len(position) > shared:
            container, position = insert.value, position[shared:]
        else:
            break
    if container is op.container:
        return None
    op.container, op.position = container, position
    return True

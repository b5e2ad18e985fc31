"""An element is read from where it was made, and tensors of constants become constants."""

from __future__ import annotations

from pyopt.analysis import is_effect_free
from pyopt.dialects import arith
from pyopt.dialects.tensor import Cast, Extract, ExtractSlice, FromElements, Gather, Generate, Insert, Reshape, Splat
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    ComplexType,
    DenseAttr,
    FloatAttr,
    IntegerAttr,
    NumberType,
    SparseAttr,
    TensorType,
    Value,
    constant_int,
    constant_of,
    number_attr,
    uniform_number,
)
from pyopt.ir.builtin.elements import number_part, storage_size
from pyopt.ir.interfaces.slices import same_mixed
from pyopt.memo import cache
from pyopt.rewrite import Folded, Rewriter, fold, pattern


def _is_out_of_bounds(op: Extract | Insert) -> bool:
    pairs = zip(map(constant_int, op.indices), op.accessed_type.shape, strict=True)
    return any(at is not None and (at < 0 or (size is not None and at >= size)) for at, size in pairs)


def _complex_element(constant: Attribute | None, position: int | None) -> ArrayAttr | None:
    """As its two parts, which is how a complex constant is held."""
    if not isinstance(constant, DenseAttr) or (position is None and not constant.is_splat):
        return None
    size = storage_size(constant.type.element)
    start = 0 if constant.is_splat else size * (position or 0)
    parts = DenseAttr(TensorType((2,), number_part(constant.type.element)), constant.data[start : start + size])
    return ArrayAttr((parts.element(0), parts.element(1)))


@cache
def _entry_numbers(constant: SparseAttr) -> dict[tuple[int | None, ...], int]:
    """Of coordinates that are listed twice, the first entry counts."""
    return {tuple(place): number for number, place in reversed([*enumerate(constant.coordinates())])}


@fold(Extract)
def extract_of_constant(op: Extract) -> Folded:
    """An element of a splat, or one at constant indices of any other constant, is a constant."""
    constant, position = constant_of(op.tensor), op.constant_position
    if _is_out_of_bounds(op):
        return None
    if isinstance(op.result.type, ComplexType):
        return _complex_element(constant, position)
    if position is None:
        return uniform_number(constant)
    if isinstance(constant, SparseAttr) and isinstance(constant.values, DenseAttr):
        number = _entry_numbers(constant).get(tuple(map(constant_int, op.indices)))
        return number_attr(0, op.result.type) if number is None else constant.values.element(number)
    return constant.element(position) if isinstance(constant, DenseAttr) else None


@fold(Extract)
def extract_of_given_element(op: Extract) -> Folded:
    """from_elements(a, b)[1] -> b, and insert(a, t, i)[i] -> a"""
    producer = op.tensor.op
    if isinstance(producer, FromElements) and op.constant_position is not None:
        return producer.operands[op.constant_position]
    return producer.scalar if isinstance(producer, Insert) and same_mixed(producer.indices, op.indices) else None


@pattern(Extract)
def extract_from_source(op: Extract, rewriter: Rewriter) -> bool:
    """cast(t)[i] -> t[i], and index_cast(t)[i] -> index_cast(t[i])"""
    producer = op.tensor.op
    if not isinstance(producer, Cast | arith.IndexCast) or not isinstance(producer.source.type, TensorType):
        return False
    element = rewriter(Extract(producer.source, op.indices))
    return rewriter.replace(
        op, element if isinstance(producer, Cast) else arith.IndexCast(element, result=op.result.type)
    )


@pattern(Extract)
def extract_of_generate(op: Extract, rewriter: Rewriter) -> bool:
    """generate(f)[i] -> f(i), if f does not touch memory."""
    generate = op.tensor.defined_by(Generate)
    if generate is None or not is_effect_free(generate):
        return False
    return rewriter.replace(op, rewriter.clone_body(generate.body.block, op.indices))


@fold(Insert)
def insert_into_equal_splat(op: Insert) -> Folded:
    """insert(c, splat(c), i) -> splat(c)"""
    element = uniform_number(constant_of(op.dest))
    return op.dest if element is not None and element is constant_of(op.scalar) and not _is_out_of_bounds(op) else None


def _constant_bytes(element: Value) -> bytes | None:
    """The data of a constant element."""
    constant = constant_of(element)
    parts = (
        constant.elements if isinstance(constant, ArrayAttr) and isinstance(element.type, ComplexType) else [constant]
    )
    numbers = [part for part in parts if isinstance(part, IntegerAttr | FloatAttr)]
    return DenseAttr.of_attrs(TensorType((), element.type), numbers).data if numbers else None


@fold(FromElements, Splat)
def tensor_of_constants(op: FromElements | Splat) -> Folded:
    """A static tensor of constant elements is a constant."""
    type, data = op.result.type, []
    if not type.is_static or not (op.operands or isinstance(type.element, NumberType)):
        return None
    for element in op.operands:
        if (each := _constant_bytes(element)) is None:
            return None
        data.append(each)
    return DenseAttr(type, b"".join(data))


@fold(ExtractSlice, Gather, Reshape)
def part_of_splat(op: ExtractSlice | Gather | Reshape) -> Folded:
    """Whatever is taken from a splat constant is a splat."""
    constant, type = constant_of(op.source), op.result.type
    if isinstance(constant, DenseAttr) and constant.is_splat and isinstance(type, TensorType) and type.is_static:
        return constant.with_type(type)
    return None

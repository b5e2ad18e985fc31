"""Attributes, and the regions that initialize globals, as LLVM's constants."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from itertools import cycle

from pyopt.dialects import llvm
from pyopt.dialects.llvm.export.names import Names, members_text
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    Block,
    DenseAttr,
    DenseResourceAttr,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    IntegralType,
    IRError,
    NumberType,
    Op,
    SparseAttr,
    StringAttr,
    SymbolRefAttr,
    Type,
    Value,
    VectorType,
    i1,
    require,
)
from pyopt.ir.builtin.attributes import quote
from pyopt.ir.builtin.elements import number_part

ZERO = "zeroinitializer"
_FILLERS: dict[type[Op], str] = {llvm.Zero: ZERO, llvm.Undef: "undef", llvm.Poison: "poison"}
_FILLER_ATTRIBUTES = {"llvm.zero": ZERO, "llvm.undef": "undef", "llvm.poison": "poison"}
# The ops that are no instruction: their text stands wherever they are used.
INLINE: tuple[type[Op], ...] = (llvm.Constant, llvm.AddressOf, *_FILLERS)


def bytes_text(data: bytes) -> str:
    return 'c"\\' + data.hex("\\") + '"' if data else 'c""'


def _float_text(bits: int, type: FloatType) -> str:
    if type.width == 128:
        return f"0xL{bits % (1 << 64):016X}{bits >> 64:016X}"
    if type.width not in (32, 64):
        return f"0x{'K' if type.width == 80 else 'H' if type.name == 'f16' else 'R'}{bits:0{type.width // 4}X}"
    number = type.encoding.decode(bits)
    is_exact = number - number == 0 and float(f"{number:e}") == number
    return f"{number:e}" if is_exact else f"0x{struct.pack('>d', number).hex().upper()}"


def _number_text(number: int, source: NumberType, type: Type) -> str:
    """`number` is an integer's value or a float's bits."""
    if isinstance(type, FloatType) and isinstance(source, FloatType):
        return _float_text(number if source is type else source.encoding.convert(number, type.encoding), type)
    if not isinstance(type, IntegerType) or (isinstance(source, FloatType) and source.width != type.width):
        raise IRError(f"has a value of '{source}' where '{type}' is needed")
    number = number & 1 if source is i1 else number
    return ("false", "true")[number & 1] if type is i1 else str(type.wrap(number))


def member_types(type: Type) -> tuple[Type, ...]:
    if isinstance(type, VectorType):
        return (type.element,) * type.static_shape[0]
    return (type.element,) * type.count if isinstance(type, llvm.ArrayType) else type.expect(llvm.StructType).elements


def _has_members(type: Type) -> bool:
    return isinstance(type, VectorType | llvm.ArrayType | llvm.StructType)


def leaves(type: Type) -> dict[Type, int]:
    """How many scalars of each type there are in it."""
    if isinstance(type, llvm.ArrayType | VectorType):
        count = type.count if isinstance(type, llvm.ArrayType) else type.shape[0] or 0
        return {leaf: number * count for leaf, number in leaves(type.element).items()}
    found = {} if _has_members(type) else {type: 1}
    for member in type.elements if isinstance(type, llvm.StructType) else ():
        for leaf, number in leaves(member).items():
            found[leaf] = found.get(leaf, 0) + number
    return found


def _joined(names: Names, type: Type, members: list[str]) -> str:
    pairs = zip(member_types(type), members, strict=True)
    return members_text(type, [f"{names.type(member)} {text}" for member, text in pairs])


def _filled(names: Names, type: Type, numbers: Iterator[int], source: NumberType, is_splat: bool) -> str:
    if not _has_members(type):
        return _number_text(next(numbers), source, type)
    if is_splat and isinstance(type, VectorType):
        return f"splat ({names.type(type.element)} {_number_text(next(numbers), source, type.element)})"
    return _joined(names, type, [_filled(names, each, numbers, source, is_splat) for each in member_types(type)])


def as_dense(value: Attribute) -> Attribute:
    return value.to_dense() if isinstance(value, DenseResourceAttr | SparseAttr) else value


def _elements_text(names: Names, dense: DenseAttr, type: Type) -> str:
    part = number_part(dense.type.element)
    if _has_members(type) and not dense.data.strip(b"\0"):
        return ZERO
    numbers = dense.stored_numbers()
    fits = dense.is_splat or len(numbers) == sum(leaves(type).values())
    require(fits, f"has {len(numbers)} numbers, which do not fill the type '{type}'")
    return _filled(names, type, cycle(numbers), part, len(numbers) == 1)


def _filler_text(filler: str, type: Type) -> str:
    if filler != ZERO or _has_members(type):
        return filler
    return _number_text(0, type, type) if isinstance(type, NumberType) else "null"


def attribute_text(names: Names, value: Attribute, type: Type) -> str:
    match value := as_dense(value):
        case IntegerAttr():
            return _filled(names, type, cycle([value.value]), value.type.expect(IntegralType), True)
        case FloatAttr():
            return _filled(names, type, cycle([value.bits]), value.type, True)
        case DenseAttr():
            return _elements_text(names, value, type)
        case StringAttr():
            return f"c{quote(value.value)}"
        case SymbolRefAttr():
            return names.symbol(value.root)
        case ArrayAttr() if _has_members(type) and len(value.elements) == len(member_types(type)):
            pairs = zip(value.elements, member_types(type), strict=True)
            return _joined(names, type, [attribute_text(names, each, member) for each, member in pairs])
    require(value.mnemonic in _FILLER_ATTRIBUTES, f"has a value that cannot be written as one of '{type}'")
    return _filler_text(_FILLER_ATTRIBUTES[value.mnemonic], type)


def address_opcode(op: llvm.GetElementPtr) -> str:
    flags = ("inbounds" if "inbounds" in op.no_wrap else "nusw", "nuw")
    return " ".join(["getelementptr", *[flag for flag in flags if flag in op.no_wrap]])


def inline_text(names: Names, op: Op) -> str:
    if isinstance(op, llvm.Constant):
        return attribute_text(names, op.value, op.result.type)
    return (
        names.symbol(op.symbol)
        if isinstance(op, llvm.AddressOf)
        else _filler_text(_FILLERS[type(op)], op.results[0].type)
    )


# A constant that is being put together: its text, or its members.
_Tree = str | list["_Tree"]


def _tree_text(names: Names, tree: _Tree, type: Type) -> str:
    if isinstance(tree, str):
        return tree
    return _joined(names, type, [_tree_text(names, *each) for each in zip(tree, member_types(type), strict=True)])


def _members(tree: _Tree, type: Type) -> list[_Tree]:
    if isinstance(tree, list):
        return tree
    require(tree in _FILLERS.values(), "takes a constant apart, which cannot be done in an initializer")
    return [_filler_text(tree, each) for each in member_types(type)]


def _inserted(tree: _Tree, type: Type, position: list[int], value: _Tree) -> _Tree:
    if not position:
        return value
    members, at = _members(tree, type), position[0]
    members[at] = _inserted(members[at], llvm.member_type(type, [at]), position[1:], value)
    return members


def _copied(tree: _Tree) -> _Tree:
    return tree if isinstance(tree, str) else [*map(_copied, tree)]


def initializer_text(names: Names, block: Block) -> str:
    trees: dict[Value, _Tree] = {}

    def taken(value: Value) -> _Tree:
        return trees[value] if value.has_one_use else _copied(trees[value])

    def typed(value: Value) -> str:
        return f"{names.type(value.type)} {_tree_text(names, trees[value], value.type)}"

    def tree_of(op: Op) -> _Tree:
        if isinstance(op, INLINE):
            return inline_text(names, op)
        if isinstance(op, llvm.InsertValue):
            return _inserted(taken(op.container), op.result.type, [*op.position], taken(op.value))
        if isinstance(op, llvm.GetElementPtr):
            indices = [typed(each) if isinstance(each, Value) else f"i32 {each}" for each in op.indices]
            return f"{address_opcode(op)} ({', '.join([names.type(op.element), typed(op.base), *indices])})"
        opcode = op.name.removeprefix("llvm.")
        if isinstance(op, llvm.Bitcast | llvm.IntToPtr | llvm.PtrToInt | llvm.AddrSpaceCast | llvm.Trunc):
            return f"{opcode} ({typed(op.source)} to {names.type(op.result.type)})"
        require(isinstance(op, llvm.Add | llvm.Sub | llvm.XOr), "is not among the constant expressions of LLVM IR")
        return f"{opcode} ({', '.join(map(typed, op.operands))})"

    *ops, end = block.ops
    for op in ops:
        try:
            trees.update(zip(op.results, [tree_of(op)], strict=True))
        except IRError as error:
            raise error.locate(op.loc, f"'{op.name}' op ") from None
    end.check(isinstance(end, llvm.Return), "cannot end an initializer")
    return _tree_text(names, trees[end.operands[0]], end.operands[0].type)

"""What the conversions to `llvm` share: the types, the pass, and small pieces that many rules build.

A pass `convert-X-to-llvm` is a subclass of `ToLLVM` whose `lowerings` hold its rules; `convert-to-llvm` gathers them.
A rule is offered only an op whose types LLVM can hold, and gets its operands from `b.converted`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, ClassVar

from pyopt.dialects import llvm
from pyopt.ir import (
    BaseMemRefType,
    ComplexType,
    DenseAttr,
    FloatType,
    FunctionType,
    IndexType,
    IntegerAttr,
    IntegerType,
    IRError,
    MemRefType,
    NumberType,
    Op,
    Region,
    SymbolTable,
    SymbolTables,
    TensorType,
    Type,
    Value,
    VectorType,
    i8,
    index,
)
from pyopt.ir.interfaces.functions import FunctionLike
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Converter, Lowerings, TypeConverter
from pyopt.rewrite.partial import convert_partly


def address_space(type: BaseMemRefType) -> int | None:
    """None unless it is given as a number, or not at all."""
    space = type.memory_space
    return 0 if space is None else space.value if isinstance(space, IntegerAttr) else None


class LLVMTypes(TypeConverter):
    """A type that has no counterpart stays as it is. `options` is the pass, for the rules that have some."""

    def __init__(self, options: ToLLVM) -> None:
        super().__init__(lambda type: self._counterpart(type) or type)
        self.options, self.index = options, IntegerType(options.index_bitwidth or 64)
        self.symbols = SymbolTables()
        self.is_compact: bool = getattr(options, "compact", False)
        # Where it is, each region has one op for each index constant.
        self.constants: dict[tuple[Region, int], Op] = {}

    def holds(self, type: Type) -> bool:
        return llvm.is_compatible(self(type))

    def _counterpart(self, type: Type) -> Type | None:
        match type:
            case IndexType():
                return self.index
            case IntegerType() | FloatType() if isinstance(type, IntegerType) or type.width <= 8:
                return IntegerType(type.width)
            case FunctionType():
                return llvm.ptr
            case ComplexType():
                return llvm.StructType((self(type.element),) * 2)
            case VectorType() if not any(type.scalable[:-1]):
                nested: Type = VectorType(type.shape[-1:] or (1,), self(type.element), type.scalable[-1:])
                for size in reversed(type.shape[:-1]):
                    nested = llvm.ArrayType(size, nested)
                return nested
            case BaseMemRefType() if (space := address_space(type)) is not None and self.holds(type.element):
                if not isinstance(type, MemRefType):
                    return llvm.StructType((self.index, llvm.ptr))
                is_strided = type.strides_and_offset() is not None
                return llvm.descriptor_type(type.rank, self.index, space) if is_strided else None
            case llvm.LLVMType():
                return type.map_children(self.attribute)
        return None


def types_of(b: Converter) -> LLVMTypes:
    assert isinstance(b.types, LLVMTypes)
    return b.types


def option(b: Converter, name: str, default: Any = False) -> Any:
    """One of the running pass's. `convert-to-llvm` lacks those of the passes whose rules it gathers."""
    return getattr(types_of(b).options, name, default)


class ToLLVM(Pass):
    """Converts the ops that it has rules for, and leaves casts where the others meet them."""

    lowerings: ClassVar[Lowerings]
    index_bitwidth = Option(0, "The bits of an index; 0 for 64.")

    def run(self, op: Op) -> None:
        self.convert(op, self.lowerings)

    def convert(self, op: Op, lowerings: Lowerings) -> None:
        types = LLVMTypes(self)
        is_held: dict[Type, bool] = {}

        def may_convert(each: Op) -> bool:
            if each.dialect == "llvm":
                return False
            for value in (*each.operands, *each.results) if lowerings.get(type(each)) else ():
                if value.type not in is_held:
                    is_held[value.type] = types.holds(value.type)
                if not is_held[value.type]:
                    return False
            return True

        convert_partly(op, lowerings, types, may_convert)


def index_constant(b: Converter, number: int) -> Value[Any]:
    types, region = types_of(b), b.block and b.block.parent
    shared = types.constants.get((region, number)) if region else None
    constant = shared or llvm.Constant(value=IntegerAttr(number, index), result=types.index, loc=b.loc)
    if not types.is_compact or not region:
        return b.insert(constant).result
    if not shared or b.block is constant.parent:
        b.anchor = constant.next if b.anchor is constant else b.anchor
        types.constants[region, number] = constant.detach()
        region.blocks[0].insert(constant, region.blocks[0].first)
    return constant.result


def integer_constant(b: Converter, number: int, type: IntegerType) -> Value[Any]:
    return b(llvm.Constant(value=IntegerAttr(number, type), result=type))


def size_in_bytes(b: Converter, element: Type, count: Value | int = 1) -> Value[Any]:
    """How far so many elements of an LLVM type reach, as the target lays them out."""
    end = b(llvm.GetElementPtr.of(b(llvm.Zero(result=llvm.ptr)), element, [count]))
    return b(llvm.PtrToInt(end, result=types_of(b).index))


def natural_alignment(type: Type) -> int:
    """The bytes of a number or of a vector's row, rounded up to a power of two; 8 for any other LLVM type."""
    while isinstance(type, llvm.ArrayType):
        type = type.element
    lanes = type.element_count if isinstance(type, VectorType) else 1
    bits = lanes * (type.scalar.width if isinstance(type.scalar, NumberType) else 64)
    return 1 << ((bits - 1) // 8).bit_length()


def packed(b: Converter, values: Sequence[Value], type: Type | None = None) -> Value[Any]:
    """A struct of the values."""
    whole = b(llvm.Poison(result=type or llvm.StructType(tuple(value.type for value in values))))
    for at, value in enumerate(values):
        whole = b(llvm.InsertValue(whole, value, position=[at]))
    return whole


def member(b: Converter, aggregate: Value, *position: int) -> Value[Any]:
    return b(llvm.ExtractValue(aggregate, position=position))


def per_row(b: Converter, op: Op, build: Callable[[list[Value], Type], Value]) -> Value:
    """An elementwise op's result. `build` gets scalars or vectors of one dimension, and the type to make of them."""
    return all_per_row(b, op, lambda operands, type: [build(operands, type)])[0]


def all_per_row(b: Converter, op: Op, build: Callable[[list[Value], Type], list[Value]]) -> list[Value]:
    """The same for several results. The type that `build` gets is for the first."""
    operands, type = b.all_converted(op.operands), op.results[0].type
    if not isinstance(type, VectorType) or type.rank < 2 or not isinstance(operands[0].type, llvm.ArrayType):
        return build(operands, b.types(type))
    wholes = [b(llvm.Poison(result=b.types(each))) for each in op.result_types]
    for position in product(*map(range, type.shape[:-1])):
        rows = build([member(b, each, *position) for each in operands], llvm.member_type(wholes[0].type, position))
        wholes = [b(llvm.InsertValue(*pair, position=position)) for pair in zip(wholes, rows, strict=True)]
    return wholes


def is_emulated(type: Type) -> bool:
    """Whether it is a float that LLVM holds as an integer, and so cannot compute with."""
    return isinstance(type.scalar, FloatType) and type.scalar.width <= 8


def one_to_one(op: Op, b: Converter, kind: type[Op], **fields: Any) -> Value | None:
    """Lowers an elementwise op to one of `kind`, with its flags. None if it works on floats that LLVM lacks."""
    if any(map(is_emulated, (*op.operand_types, op.result.type))):
        return None
    flags = {name: getattr(op, name, None) for name in ("overflow", "fastmath", "exact") if name in kind.spec.fields}
    fields |= {name: value for name, value in flags.items() if value}
    attrs = op.discardable_attrs
    if "fastmath" in op.attrs and "fastmath" not in flags:  # as upstream, it stays as a note
        attrs["fastmath"] = op.attrs["fastmath"]
    return per_row(b, op, lambda operands, type: b(kind(*operands, result=type, attrs=attrs, **fields)))


def may_have_blocks(op: Op) -> bool:
    """Whether the region that the op is in may be split at it."""
    region, owner = op.block.parent, op.parent_op
    if region is None or owner is None:
        return False
    return isinstance(owner, FunctionLike) or owner.dialect == "omp" or len(region.blocks) > 1


def module_around(b: Converter) -> SymbolTable:
    owner = b.block.parent_op if b.block else None
    assert owner is not None
    table = owner if isinstance(owner, SymbolTable) else owner.enclosing(SymbolTable)
    assert table is not None
    return table


def call_external(b: Converter, name: str, arguments: Sequence[Value], result: Type | None = None) -> Any:
    """Calls a function of the C library or the runner's, which is declared if need be. Returns its result, if any."""
    module, type = module_around(b), llvm.FuncType(result or llvm.void, tuple(each.type for each in arguments))
    known = module.find_symbol(name)
    if known is None:
        with b.excursion():
            b.at_start(module.regions[0].block).insert(llvm.Func(sym_name=name, function_type=type, body=Region()))
    elif isinstance(known, FunctionLike) and _serves_as(b, known, type):
        result = next(iter(b.types.flat(known.function_type.results)), None)
    else:
        raise IRError(f"it needs the function @{name} of the type '{type}', but the name is taken")
    return b.insert(llvm.Call(arguments, callee=name, output=result)).output


def _serves_as(b: Converter, function: FunctionLike, wanted: llvm.FuncType) -> bool:
    """A declaration may have a result that is not wanted, as C's `puts` has."""
    inputs, results = b.types.flat(function.function_type.inputs), b.types.flat(function.function_type.results)
    is_spare = function.is_declaration and len(results) == 1 and not wanted.results
    return inputs == tuple(wanted.inputs) and (is_spare or results == tuple(wanted.results))


def text_constant(b: Converter, name: str, text: str) -> Value[Any]:
    """A pointer to a new constant with the text as a C string. Its symbol starts with `name`."""
    module, data = module_around(b), text.encode("utf-8", "surrogateescape") + b"\0"
    type, value = llvm.ArrayType(len(data), i8), DenseAttr.of(TensorType((len(data),), i8), [*data])
    symbol = llvm.Global(sym_name=name, type=type, value=value, constant=True, linkage="private", loc=b.loc)
    types_of(b).symbols.insert(module, symbol, module.regions[0].block.first)
    return b(llvm.GetElementPtr.of(b(llvm.AddressOf(symbol=symbol.sym_name, result=llvm.ptr)), type, [0]))

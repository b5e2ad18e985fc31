"""Calls of intrinsics, whose names end in some of their types, and which take some attributes as arguments."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import llvm
from pyopt.dialects.llvm.export.constants import attribute_text
from pyopt.dialects.llvm.export.hints import HINTS
from pyopt.dialects.llvm.export.instructions import attributed, with_flags
from pyopt.dialects.llvm.export.writer import BodyWriter, export, unwritable
from pyopt.ir import IntegerAttr, Op, Type, VectorType
from pyopt.ir.builtin.attributes import quote
from pyopt.ir.registry import OpTable

_RESULT = -1
# The operands whose types end the name. A family that is not here leaves them to LLVM's parser.
_OVERLOADED: OpTable[Sequence[int]] = OpTable()
for _positions, _families in {
    (): (llvm.Trap,),
    (0,): (
        *(llvm.FloatUnary, llvm.FloatBinary, llvm.FloatTernary, llvm.FloatClass, llvm.FloatPair, llvm.IntegerUnary),
        *(llvm.ZeroCount, llvm.Magnitude, llvm.IntegerBinary, llvm.WithOverflow, llvm.IntegerReduction),
        *(llvm.FloatReduction, llvm.PackedWrite, llvm.Prefetch, llvm.OnPointer),
    ),
    (1,): (llvm.OrderedReduction, llvm.MaskedReduction),
    (0, 1): (llvm.FloatPower, llvm.IntoVector, llvm.MaskedWrite),
    (0, 2): (llvm.BlockFill,),
    (0, 1, 2): (llvm.BlockCopy,),
    (_RESULT,): (llvm.Steps, llvm.Scale, llvm.PackedRead, llvm.StackMark),
    (_RESULT, 0): (llvm.PartOfVector, llvm.MaskedRead),
}.items():
    for _family in _families:
        _OVERLOADED.add(_family, _positions)

# The attributes that follow the operands, in this order, and those that say nothing that the call needs.
_IMMEDIATE = ("bit", "is_zero_poison", "is_int_min_poison", "pos", "isVolatile", "rw", "hint", "cache")
_NOT_PASSED = {"fastmathFlags", "arg_attrs", "res_attrs", *HINTS}


def _suffix(type: Type) -> str:
    if isinstance(type, VectorType):
        return f"{'nx' * type.is_scalable}v{type.shape[0]}{_suffix(type.element)}"
    return f"p{type.space}" if isinstance(type, llvm.PointerType) else str(type)


def _call(op: Op, w: BodyWriter, name: str, arguments: Sequence[str], types: Sequence[Type]) -> str:
    result = w.type(next(iter(op.result_types), llvm.void))
    if (overloaded := _OVERLOADED.get(type(op))) is not None:
        name += "".join([f".{_suffix([*op.operands, *op.results][at].type)}" for at in overloaded])
        w.names.declarations[name] = f"declare {result} @{name}({', '.join(map(w.type, types))})"
    return f"{with_flags('call', op)} {result} {w.names.symbol(name)}({', '.join(arguments)})"


@export(llvm.Intrinsic)
def _intrinsic(op: llvm.Intrinsic, w: BodyWriter) -> str:
    inherent = op.spec.inherent & op.attrs.keys()
    if inherent - _NOT_PASSED - {*_IMMEDIATE} or len(op.results) > 1:
        raise unwritable(op)
    immediates = [op.attrs[key].expect(IntegerAttr) for key in _IMMEDIATE if key in inherent]
    arguments = attributed(w, op.operands, getattr(op, "arg_attrs", None))
    arguments += [f"{w.type(each.type)} {attribute_text(w.names, each, each.type)}" for each in immediates]
    return _call(op, w, op.llvm_name, arguments, [*op.operand_types, *(each.type for each in immediates)])


@export(llvm.MaskedRead, llvm.MaskedWrite)
def _masked(op: llvm.MaskedRead, w: BodyWriter) -> str:
    arguments, types = [*map(w.typed, op.operands)], op.operand_types
    at = 0 if op.results else 1
    arguments[at] = f"{w.type(op.address.type)} {f'align {op.alignment} ' * bool(op.alignment)}{w.value(op.address)}"
    if op.results and not op.pass_thru:
        arguments, types = [*arguments, f"{w.type(op.result.type)} poison"], [*types, op.result.type]
    return _call(op, w, op.llvm_name, arguments, types)


@export(llvm.Assume)
def _assume(op: llvm.Assume, w: BodyWriter) -> str:
    w.names.declarations["llvm.assume"] = "declare void @llvm.assume(i1)"
    bundles = ", ".join([f"{quote(tag)}({w.operands(values)})" for tag, values in op.bundles])
    return f"call void @llvm.assume({w.typed(op.condition)})" + f" [ {bundles} ]" * bool(bundles)


@export(llvm.CallIntrinsic)
def _named_intrinsic(op: llvm.CallIntrinsic, w: BodyWriter) -> str:
    if op.op_bundle_sizes:
        raise unwritable(op)
    return _call(op, w, op.intrin, attributed(w, op.arguments, op.arg_attrs), op.operand_types)

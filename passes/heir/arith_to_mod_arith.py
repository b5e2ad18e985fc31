from __future__ import annotations

from pyopt.dialects import arith, build, func, linalg, memref, mod_arith
from pyopt.dialects.mod_arith import ModArithType, storage_type
from pyopt.ir import (
    BaseMemRefType,
    BaseTensorType,
    Builder,
    DenseAttr,
    FunctionType,
    IntegerAttr,
    IntegerType,
    IRError,
    Op,
    RankedType,
    SymbolTables,
    Type,
    Value,
    require,
    verify,
)
from pyopt.passes.polynomial.terms import machine_width
from pyopt.pipeline import Option, Pass
from pyopt.pipeline.runner import run_pass
from pyopt.rewrite import Converter, Lowerings, Replacement, TypeConverter, convert
from pyopt.rewrite.conversion import is_structural

_ARITHMETIC: dict[type, type[Op]] = {arith.AddI: mod_arith.Add, arith.SubI: mod_arith.Sub, arith.MulI: mod_arith.Mul}
# Their ops hold or move elements, and never look at one.
_CONTAINER_DIALECTS = ("affine", "bufferization", "linalg", "memref", "tensor")


class ArithToModArith(Pass, name="arith-to-mod-arith"):
    """Turns integers into residues, in signatures too, and their sums and products into `mod_arith`.

    Any other op works on the integers nearest zero, between a `lift` and an `encapsulate`. `i1`, `index`, vectors,
    globals and external functions keep their types.
    """

    anchor = "builtin.module"
    changes_interface = True
    modulus = Option(0, "The modulus for every width. Without it, `iN` is taken modulo 2**N, which changes no result.")

    example = """
        func.func @f(%x: i16, %y: i8) -> i16 {
          %wide = arith.extsi %y : i8 to i16
          %product = arith.muli %x, %wide : i16
          return %product : i16
        }
    """

    def run(self, op: Op) -> None:
        require(self.modulus >= 0, f"the modulus must be positive, but got {self.modulus}")
        if op.find(linalg.Structured):  # a named op's body is implied, so it cannot change
            run_pass(op, "linalg-generalize-named-ops")
        original, symbols, lowerings = set(op.walk()), SymbolTables(), Lowerings()

        @lowerings(Op)
        def lower(each: Op, c: Converter) -> Replacement | bool:
            if each not in original or isinstance(each, memref.Global | memref.GetGlobal) or _is_external(each):
                return True
            callee = symbols.lookup(each, each.callee) if isinstance(each, func.Call) else None
            if _is_external(callee) or any(operand.defined_by(memref.GetGlobal) for operand in each.operands):
                return _on_integers(each, c)
            return self._on_residues(each, c) or _on_integers(each, c)

        convert(op, lowerings, lambda each: False, TypeConverter(self._residue_type))
        try:
            verify(op)
        except IRError as error:
            raise error.note("this op needs integers, so --arith-to-mod-arith cannot convert the program") from None

    def _residue_type(self, type: Type) -> Type | None:
        if isinstance(type, FunctionType):
            return None
        element = type.scalar if isinstance(type, BaseTensorType | BaseMemRefType) else type
        if not isinstance(element, IntegerType) or element.sign or element.width <= 1:
            return type
        modulus = self.modulus or 1 << element.width
        needed = modulus.bit_length() + 1
        return type.with_scalar(
            ModArithType(modulus, IntegerType(max(64, machine_width(needed)) if self.modulus else needed))
        )

    def _on_residues(self, op: Op, c: Converter) -> Op | Value | bool:
        if isinstance(op, memref.ExtractAlignedPointerAsIndex):  # residues are stored in other bytes
            return False
        if is_structural(op) or op.dialect in _CONTAINER_DIALECTS or isinstance(op, arith.Select | func.Constant):
            return c.retype(op)
        if len(op.results) != 1 or any(c.types(each) is each for each in (*op.operand_types, *op.result_types)):
            return False
        result, operands = c.types(op.results[0].type), c.all_converted(op.operands)
        if isinstance(op, arith.Constant) and isinstance(op.value, IntegerAttr):
            return mod_arith.Constant.of(op.value.value, result)
        if isinstance(op, arith.Constant) and isinstance(op.value, DenseAttr):
            modulus, stored = result.scalar.expect(ModArithType).modulus, storage_type(result).expect(RankedType)
            numbers = [number % modulus for number in op.value.stored_numbers()]
            return mod_arith.Constant(value=DenseAttr.of(stored, numbers), result=result)
        if isinstance(op, arith.ExtSI) or (isinstance(op, arith.TruncI) and not self.modulus):
            return operands[0] if self.modulus else mod_arith.ModSwitch(operands[0], result=result)
        return type(op) in _ARITHMETIC and _ARITHMETIC[type(op)](*operands)


def _is_external(op: Op | None) -> bool:
    return isinstance(op, func.Func) and op.is_declaration


def _on_integers(op: Op, c: Converter) -> list[Value]:
    require(not op.regions, "it has regions, and no form on residues")
    operands = [each if _keeps_type(each, c) else _lifted(c, c.converted(each), each.type) for each in op.operands]
    return [
        each if c.types(each.type) is each.type else _encapsulated(c, each, c.types(each.type))
        for each in c.insert(op.remade(operands)).results
    ]


def _keeps_type(value: Value, c: Converter) -> bool:
    return c.types(value.type) is value.type or bool(value.defined_by(memref.GetGlobal))


def _check_is_value(type: Type) -> None:
    require(not isinstance(type, BaseMemRefType | FunctionType), f"it needs '{type}' to stay on integers")


def _lifted(b: Builder, residues: Value, type: Type) -> Value:
    _check_is_value(type)
    return build.convert(
        b, b(mod_arith.Lift(residues, lift_type="centered", result=storage_type(residues.type))), type.scalar
    )


def _encapsulated(b: Builder, integers: Value, type: Type) -> Value:
    _check_is_value(integers.type)
    return b(mod_arith.Encapsulate(build.convert(b, integers, storage_type(type).scalar), result=type))

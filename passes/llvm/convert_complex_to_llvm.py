from __future__ import annotations

from collections.abc import Callable

from pyopt.dialects import arith, complex, llvm
from pyopt.dialects.arith.formulas import Number
from pyopt.dialects.complex.expand.algebraic import magnitude
from pyopt.dialects.complex.expand.division import QUOTIENTS
from pyopt.dialects.complex.expand.parts import Parts
from pyopt.ir import ComplexType, IntegerType, IRError, NumberType, Op, Type, Value
from pyopt.passes.llvm.base import ToLLVM, is_emulated, member, option, packed
from pyopt.passes.llvm.formulas import LLVMFormula
from pyopt.pipeline import Option
from pyopt.rewrite import Converter, Lowerings

lowerings = Lowerings()


class ConvertComplexToLLVM(ToLLVM, name="convert-complex-to-llvm"):
    """Lowers complex numbers to structs of their two parts, with `add`, `sub`, `mul`, `div` and `abs`.

    The other functions need `convert-complex-to-standard` first.
    """

    lowerings = lowerings
    complex_range = Option("basic", "Only improved division avoids overflow on the way.", choices=tuple(QUOTIENTS))
    example = """
        func.func @f(%x: f32) -> f32 {
          %z = complex.create %x, %x : complex<f32>
          %sum = complex.add %z, %z : complex<f32>
          %y = complex.im %sum : complex<f32>
          return %y : f32
        }
    """

    def run(self, op: Op) -> None:
        super().run(op)
        for left in op.walk():
            if left.dialect == "complex":
                raise IRError(
                    f"failed to legalize operation '{left.name}': run --convert-complex-to-standard first", left.loc
                )


lowerings(complex.Constant)(lambda op, b: llvm.Constant(result=b.types(op.result.type), attrs=op.attrs))
lowerings(complex.Create)(lambda op, b: packed(b, b.all_converted(op.operands)))
lowerings(complex.Re, complex.Im)(lambda op, b: member(b, b.converted(op.operands[0]), int(isinstance(op, complex.Im))))


def _parts(op: Op, b: Converter) -> list[Number]:
    """Those of each operand in turn."""
    formula = LLVMFormula(b, getattr(op, "fastmath", ()))
    return [formula(member(b, z, at)) for z in b.all_converted(op.operands) for at in (0, 1)]


_ARITHMETIC: dict[type[Op], Callable[..., Parts]] = {
    complex.Add: lambda a, b, c, d: (a + c, b + d),
    complex.Sub: lambda a, b, c, d: (a - c, b - d),
    complex.Mul: lambda a, b, c, d: (c * a - d * b, b * c + a * d),
}


@lowerings(*_ARITHMETIC, complex.Div)
def arithmetic(op: complex.BinaryOp, b: Converter) -> Value | None:
    if is_emulated(op.result.type.expect(ComplexType).element):
        return None
    range = option(b, "complex_range", "basic")
    parts, whole = _parts(op, b), b(llvm.Poison(result=b.types(op.result.type)))
    for at, part in enumerate(_ARITHMETIC.get(type(op), QUOTIENTS[range])(*parts)):
        whole = b(llvm.InsertValue(whole, part.value, position=[at]))
    return whole


@lowerings(complex.Abs)
def absolute_value(op: complex.Abs, b: Converter) -> Value | None:
    return None if is_emulated(op.result.type) else magnitude(*_parts(op, b)).value


def _reinterpreted(x: Number, type: Type) -> Number:
    return x if x.value.type is type else x.cast(arith.Bitcast, type)


@lowerings(complex.Bitcast)
def bitcast(op: complex.Bitcast, b: Converter) -> Value:
    """The real part has the low bits."""
    source, target = op.source.type, op.result.type
    if source is target:
        return b.converted(op.source)
    element = b.types((source if isinstance(source, ComplexType) else target.expect(ComplexType)).element)
    width = element.expect(NumberType).width
    half, whole = IntegerType(width), IntegerType(2 * width)
    if isinstance(source, ComplexType):
        low, high = (_reinterpreted(part, half).cast(arith.ExtUI, whole) for part in _parts(op, b))
        return _reinterpreted(low | high << high.like(width), b.types(target)).value
    bits = _reinterpreted(LLVMFormula(b)(b.converted(op.source)), whole)
    halves = [each.cast(arith.TruncI, half) for each in (bits, bits >> bits.like(width))]
    return packed(b, [_reinterpreted(each, element).value for each in halves])

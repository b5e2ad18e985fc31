from __future__ import annotations

from itertools import product

from pyopt.dialects import build, func, vector
from pyopt.dialects.math.libm import LIBM, libm_name
from pyopt.ir import (
    UNIT,
    FunctionType,
    IRError,
    Op,
    Region,
    SymbolTable,
    SymbolTables,
    Value,
    VectorType,
    bf16,
    f16,
    f32,
    f64,
)
from pyopt.pipeline import Pass
from pyopt.rewrite import Converter, Lowerings, convert
from pyopt.rewrite.conversion import fold_first


class ConvertMathToLibm(Pass, name="convert-math-to-libm"):
    """Turns `math` ops into calls to C's math library, and declares the functions.

    A vector takes one call for each element, and f16 and bf16 are computed in f32. An op that has no such function is
    an error, so run `convert-math-to-llvm` first.
    """

    anchor = "builtin.module"
    example = """
        func.func @f(%x: f16) -> f16 {
          %0 = math.erf %x : f16
          return %0 : f16
        }
    """

    def run(self, op: Op) -> None:
        self._symbols, lowerings = SymbolTables(), Lowerings()
        lowerings(Op)(fold_first)
        lowerings(Op)(self._call_for_each_element)
        convert(op, lowerings, lambda each: each.dialect == "math")

    def _call_for_each_element(self, op: Op, c: Converter) -> Value:
        whole = op.results[0].type
        if type(op) not in LIBM:
            raise IRError("the math library has no such function; --convert-math-to-llvm lowers most others")
        if not isinstance(whole, VectorType) or whole.is_scalable:
            return self._call(op, c, op.operands)
        result = build.constant(c, 0, whole)
        for position in product(*map(range, whole.static_shape)):
            element = self._call(op, c, [c(vector.Extract(each, position)) for each in op.operands])
            result = c(vector.Insert(element, result, position))
        return result

    def _call(self, op: Op, c: Converter, operands: list[Value]) -> Value:
        element = operands[0].type
        wide = f32 if element in (f16, bf16) else element
        if wide not in (f32, f64):
            raise IRError(f"the math library has no function on '{element}'")
        name = libm_name(type(op), wide)
        self._declare(op, name, FunctionType((wide,) * len(operands), (wide,)))
        call = func.Call([build.convert(c, each, wide) for each in operands], callee=name, outputs=[wide])
        return build.convert(c, c(call), element)

    def _declare(self, user: Op, name: str, signature: FunctionType) -> None:
        found, table = self._symbols.lookup(user, name), user.enclosing(SymbolTable)
        if found is None and table is not None:
            new = func.Func(
                sym_name=name, function_type=signature, sym_visibility="private", body=Region(), loc=user.loc
            )
            new.attrs["llvm.readnone"] = UNIT
            self._symbols.insert(table, new, before=table.regions[0].block.first)
        elif not (isinstance(found, func.Func) and found.is_declaration and found.function_type is signature):
            raise IRError(f"it needs the math library's @{name}, but the module has something else of that name")

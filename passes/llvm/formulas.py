"""Formulas that come out as `llvm` ops."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pyopt.dialects import arith
from pyopt.dialects.arith.formulas import Formula
from pyopt.ir import Attribute, Op, Value
from pyopt.passes.llvm.base import ToLLVM
from pyopt.pipeline.passes import pass_class
from pyopt.rewrite import Converter


class LLVMFormula(Formula):
    """Lowers each `arith` or `math` op as it is built, by that dialect's rules. All but constants get `attrs`."""

    def __init__(
        self, b: Converter, fastmath: Iterable[str] = (), attrs: Mapping[str, Attribute] | None = None
    ) -> None:
        super().__init__(b, fastmath)
        self._converter, self._attrs = b, attrs or {}

    def insert(self, op: Op) -> Value:
        if not isinstance(op, arith.Constant):
            op.attrs.update(self._attrs)
        conversion = pass_class(f"convert-{op.dialect}-to-llvm")
        assert issubclass(conversion, ToLLVM)
        lowered = conversion.lowerings.all_for(type(op))[0](op, self._converter)
        assert isinstance(lowered, Op | Value), f"{op.name} was declined"
        op.drop_references()
        return self._converter.values_of(lowered)[0]

"""Constants, and the shortest ways to build them."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import (
    TYPED_ATTR,
    Attr,
    Attribute,
    Builder,
    ConstantLike,
    DenseAttr,
    Derived,
    ElementsAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    Mixed,
    Op,
    Result,
    Type,
    Value,
    VectorType,
    dialect,
    index,
    splat_attr,
)


class Constant(ConstantLike, name="arith.constant"):
    """An integer, float or elements attribute as a value."""

    value = Attr(TYPED_ATTR)
    result = Result(Derived(lambda value: value.type, value))
    syntax = "attr-dict $value"

    @classmethod
    def of(cls, number: float, type: Type = index) -> Constant:
        """A scalar, or a splat of a shaped type."""
        return cls.create((), (type,), {"value": splat_attr(number, type)})

    def result_names(self) -> Sequence[str]:
        value = self.attrs["value"]
        if not isinstance(value, IntegerAttr):
            return ("cst",)
        if value.type.width == 1:
            return ("true" if value.value else "false",)
        signed = IntegerType(value.type.width).wrap(value.value) if value.type.is_unsigned else value.value
        return (f"c{signed}" if value.type is index else f"c{signed}_{value.type}",)

    def verify_types(self) -> None:
        value, type = self.value, self.result.type
        self.check(not _has_sign(type), "integer return type must be signless")
        self.check(
            isinstance(value, IntegerAttr | FloatAttr | ElementsAttr),
            "value must be an integer, float, or elements attribute",
        )
        if isinstance(type, VectorType) and type.is_scalable:
            self.check(isinstance(value, DenseAttr) and value.is_splat, "a scalable vector can only be a splat")


def _has_sign(type: Type) -> bool:
    return isinstance(type, IntegerType) and bool(type.sign)


def index_value(builder: Builder, entry: Mixed) -> Value:
    """An entry of a mixed list as a value."""
    return builder(Constant.of(entry)) if isinstance(entry, int) else entry


def _make_constant(attr: Attribute, type: Type) -> Op | None:
    fits = isinstance(attr, IntegerAttr | FloatAttr | ElementsAttr) and attr.type is type and not _has_sign(type)
    return Constant.create((), (type,), {"value": attr}) if fits else None


dialect("arith").make_constant = _make_constant

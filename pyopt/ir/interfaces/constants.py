"""Reading the numbers behind values."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import FloatAttr, IntegerAttr
from pyopt.ir.builtin.elements import DenseAttr
from pyopt.ir.builtin.layouts import Size
from pyopt.ir.builtin.types import NumberType
from pyopt.ir.declaration.fields import Mixed
from pyopt.ir.interfaces.traits import constant_of
from pyopt.ir.values import Value

_NUMBERS = (IntegerAttr, FloatAttr)


def uniform_number(attr: Attribute | None) -> IntegerAttr | FloatAttr | None:
    """A scalar constant itself, or the element of a splat."""
    if attr is None or isinstance(attr, _NUMBERS):
        return attr
    if isinstance(attr, DenseAttr):
        return attr.element() if attr.is_splat and isinstance(attr.type.element, NumberType) else None
    return None


def constant_int(value: Mixed | None) -> int | None:
    """The integer that an entry is known to be: a number, a constant's value, or that of a splat's elements."""
    if not isinstance(value, Value):
        return value
    number = uniform_number(constant_of(value))
    return number.value if isinstance(number, IntegerAttr) else None


def constant_float(value: Value) -> float | None:
    number = uniform_number(constant_of(value))
    return number.value if isinstance(number, FloatAttr) else None


def static_sizes(entries: Sequence[Mixed]) -> tuple[Size, ...]:
    """The entries as a type would show them: None for each value, even a constant one."""
    return tuple([entry if isinstance(entry, int) else None for entry in entries])

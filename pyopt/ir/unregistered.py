"""Ops of dialects that are not loaded. Nothing is assumed about them."""

from __future__ import annotations

from functools import cache
from types import new_class
from typing import ClassVar, Self

from pyopt.ir.blocks import CloneMap
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.core import Op


class UnregisteredOp(Op):
    is_registered: ClassVar[bool] = False
    # What stood between `<` and `>`.
    properties: Attribute | None = None

    def clone_in_order(self, mapping: CloneMap) -> Self:
        copy = super().clone_in_order(mapping)
        copy.properties = self.properties
        return copy


@cache
def unregistered_op(name: str) -> type[UnregisteredOp]:
    return new_class("UnregisteredOp", (UnregisteredOp,), {"name": name})

"""The tiling interface: how an op computes a part of its work. A dialect attaches it in its `tile` module."""

from __future__ import annotations

from typing import Any, Generic

from pyopt.ir import Op
from pyopt.ir.registry import OpTable
from pyopt.ir.values import OpT


class Tileable(Generic[OpT]):
    pass


tileable: OpTable[type[Tileable[Any]]] = OpTable("tile")


def is_tileable(op: Op) -> bool:
    return tileable.get(type(op)) is not None

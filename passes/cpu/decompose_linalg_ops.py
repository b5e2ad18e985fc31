from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pyopt.dialects import linalg
from pyopt.ir import Op
from pyopt.passes.structured.pack_lowering import lower_pack, lower_unpack
from pyopt.passes.structured.softmax import decompose_softmax
from pyopt.pipeline import Pass
from pyopt.rewrite import Declined

_DECOMPOSITIONS: dict[type[Op], Callable[[Any], object]] = {
    linalg.Softmax: decompose_softmax,
    linalg.Pack: lower_pack,
    linalg.Unpack: lower_unpack,
}


class DecomposeLinalgOps(Pass, name="decompose-linalg-ops"):
    """Spells out `softmax`, `pack` and `unpack` as structured ops, pads and reshapes, where that can be done."""

    example = """
        func.func @f(%x: tensor<4xf32>, %init: tensor<2x2xf32>) -> tensor<2x2xf32> {
          %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %init : tensor<4xf32> -> tensor<2x2xf32>
          return %y : tensor<2x2xf32>
        }
    """

    def run(self, op: Op) -> None:
        for each in op.walk():
            if decompose := _DECOMPOSITIONS.get(type(each)):
                with suppress(Declined):
                    decompose(each)

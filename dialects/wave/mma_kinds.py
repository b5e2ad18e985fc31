"""The matrix instructions, and which elements of their operands each lane holds."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects.wave.expressions import GPR_NUM, Expr, IndexMapping
from pyopt.ir import Enum, IntegerType, NumberType, Type

SCALE_RUN = 32
_LANES = 64
_HALVES = ("f16", "bf16")
_BYTE_FLOATS = ("f8E5M2", "f8E4M3FN", "f8E5M2FNUZ", "f8E4M3FNUZ", "f8E3M4")
_FLOAT_INPUTS = {
    "f16": _HALVES,
    "bf16": _HALVES,
    "f8": _BYTE_FLOATS,
    "f8f6f4": ("f8E5M2", "f8E4M3FN", "f8E3M4", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN"),
}


class MmaKind(NamedTuple):
    """An instruction on an MxK and an NxK matrix. M and N are both `size`."""

    size: int
    k: int
    inputs: str
    # Whether a lane holds two runs of four along K, and not one of eight.
    is_split: bool

    @staticmethod
    def named(name: str) -> MmaKind:
        _, shape, *variant, inputs = name.split("_")
        size, _, k = map(int, shape.split("x"))
        return MmaKind(size, k, inputs, variant == ["k4"])

    @property
    def is_scaled(self) -> bool:
        return self.inputs == "f8f6f4"

    def accepts(self, inputs: Type, accumulator: Type) -> bool:
        if self.inputs == "i8":
            return [each.width for each in (inputs, accumulator) if isinstance(each, IntegerType)] == [8, 32]
        return str(inputs) in _FLOAT_INPUTS[self.inputs] and str(accumulator) == "f32"

    def across_lanes(self, lane: Expr) -> IndexMapping:
        """The first operand along M; the second and the accumulator along N."""
        return IndexMapping.of(lane % self.size, 1, 1)

    def accumulator_rows(self, lane: Expr) -> IndexMapping:
        group, position = lane // self.size * 4, Expr.of(GPR_NUM)
        if self.size == 16:
            return IndexMapping.of(group, 4, 16)
        return IndexMapping.of(position // 4 * 8 % 32 + group + position % 4, 16, 32)

    def along_k(self, lane: Expr, element: NumberType) -> IndexMapping:
        count, position = self.size * self.k // _LANES, Expr.of(GPR_NUM)
        if not self.is_split and (count, element.width) != (32, 8):
            return IndexMapping.of(lane // self.size * count, count, 1)
        run = count // 2
        return IndexMapping.of(position // run * (self.k // 2) + lane // self.size * run + position % run, count, 1)

    def scales_along_k(self, lane: Expr) -> IndexMapping:
        """Counted in scales, one for each run of 32."""
        return IndexMapping.of(lane // self.size, 1, 1)


MMA_KIND = Enum(
    "wave.mma_kind",
    [
        *(f"f32_{shape}_f16" for shape in ("16x16x16", "32x32x8")),
        *(f"i32_{shape}_i8" for shape in ("16x16x16", "32x32x8", "16x16x32", "32x32x16")),
        *(f"f32_{shape}_{of}" for shape in ("16x16x32", "32x32x16") for of in ("f16", "bf16", "k8_f16", "f8", "k4_f8")),
        *(f"f32_{shape}_f8f6f4" for shape in ("16x16x128", "32x32x64")),
    ],
)

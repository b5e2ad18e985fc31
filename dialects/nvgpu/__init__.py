"""The matrix instructions of NVIDIA GPUs."""

from __future__ import annotations

from pyopt.dialects import gpu
from pyopt.ir import (
    BOOL,
    I32,
    I64,
    AnyVector,
    ArrayOf,
    Attr,
    Flag,
    NumberType,
    Op,
    Operand,
    Operands,
    Pure,
    RankedMemRef,
    Result,
    dialect,
    f32,
    index,
)

dialect("nvgpu").partial = True

WARP_SIZE = 32
_INPUTS = ("i4", "i8", "f16", "bf16", "f32", "f64")


def register_length(element: NumberType) -> int:
    """How many elements of a factor lie in one register."""
    return max(32 // element.width, 1)


class MmaSync(Pure, name="nvgpu.mma.sync"):
    """`a * transpose(b) + c`, on matrices that a warp holds. Each row of an operand is one register."""

    a = Operand(AnyVector)
    b = Operand(AnyVector)
    c = Operand(AnyVector)
    shape = Attr(ArrayOf(I64).where("an array of three integers", lambda sizes: len(sizes) == 3), "mmaShape")
    is_tf32 = Flag("tf32Enabled")
    result = Result(AnyVector)
    syntax = "`` `(` $a `,` $b `,` $c `)` attr-dict `:` `(` type($a) `,` type($b) `,` type($c) `)` `->` type($result)"

    def can_speculate(self) -> bool:
        return False

    def verify_types(self) -> None:
        element, (m, n, k) = self.a.type.element, self.shape
        self.check(self.b.type.element is element, "expects matrixA and matrixB to have one element type")
        self.check(str(element) in _INPUTS, f"expected input data type ({','.join(_INPUTS)})")
        self.check(not self.is_tf32 or element is f32, "expected tf32 tensor cores only for F32 operands")
        self.check(self.result.type is self.c.type, "expects a result of the type of matrixC")
        length = register_length(element.expect(NumberType))
        self.check(min(self.shape) > 0 and not (m % 8 or n % 8 or k % (4 * length)), f"has no instruction {m}x{n}x{k}")
        for name, value, area, row in (
            ("A", self.a, m * k, length),
            ("B", self.b, n * k, length),
            ("C", self.c, m * n, 2),
        ):
            shape = area // WARP_SIZE // row, row
            self.check(value.type.shape == shape, f"expected matrix {name} to be shaped ({shape[0]} x {shape[1]})")


class LdMatrix(Op, name="nvgpu.ldmatrix"):
    """Loads 8x8 tiles from shared memory as `nvgpu.mma.sync` takes them. Each lane says where one row starts."""

    source = Operand(RankedMemRef, effect="read")
    indices = Operands(index)
    transpose = Attr(BOOL)
    tiles = Attr(I32, "numTiles")
    result = Result(AnyVector)
    syntax = "$source `[` $indices `]` attr-dict `:` type($source) `->` type($result)"

    def verify(self) -> None:
        element = self.result.type.element
        self.check(gpu.is_shared(self.source.type), "expected a source in shared memory")
        self.check(len(self.indices) == self.source.type.rank, "expected an index for each dimension")
        self.check(isinstance(element, NumberType) and element.width <= 32, "works for 32b or lower")
        length = register_length(element.expect(NumberType))
        self.check(not self.transpose or length == 2, "transpose works only at 16b granularity")
        self.check(
            self.result.type.shape == (self.tiles, length), f"expected a result shaped ({self.tiles} x {length})"
        )

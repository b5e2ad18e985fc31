"""The matrix instructions."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from pyopt.ir import (
    I32,
    Attr,
    AttrKind,
    Constraint,
    Enum,
    Flag,
    FloatType,
    Operand,
    Pure,
    Result,
    Type,
    VectorType,
    f64,
    same_as,
)
from pyopt.syntax import Directive, Parser, Printer

WAVE_SIZE = 64
# The number of elements along K that share one scale.
SCALE_RUN = 32
NARROW_FLOATS = ("f8E5M2", "f8E4M3FN", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN")
_BROADCASTS = [f"bcast_{which}_16" for which in ("first", "second", "third", "fourth")]
PERMUTATION = Enum(
    "amdgpu.mfma_perm_b",
    ["none", "bcast_first_32", "bcast_second_32", "rotate_16_right", *_BROADCASTS],
    bracketed=False,
)


def _registers(lengths: Mapping[str, Collection[int | None]]) -> Constraint[Type]:
    """For each element type, the vector lengths that are allowed; None is a scalar."""
    names = [f"vector<{n}x{element}>" if n else element for element, allowed in lengths.items() for n in allowed]
    return Constraint(f"one of {', '.join(names)}", lambda type: str(type) in names)


def _one_of(*allowed: int) -> AttrKind[int]:
    return I32.where(f"one of {', '.join(map(str, allowed))}", allowed.__contains__)


def _length(type: Type) -> int:
    return type.element_count if isinstance(type, VectorType) else 1


_Source = _registers(
    {"f32": (None, 2), "f64": (None,), "i32": (None,), "i64": (None,), "f16": (4, 8), "bf16": (2, 4, 8)}
    | {"i8": (4, 8, 16), "f8E5M2FNUZ": (8,), "f8E4M3FNUZ": (8,)}
    | {name: (8, 32) if name.startswith("f8") else (32,) for name in NARROW_FLOATS}
)
_ScaledSource = _registers(dict.fromkeys(NARROW_FLOATS, (32,)))
_Scales = _registers({"f8E8M0FNU": (None, 4)})


class MatrixShape(Directive):
    """`16x16x4`"""

    @staticmethod
    def parse(p: Parser) -> tuple[int, ...]:
        shape = re.fullmatch(r"(\d{1,9})x(\d{1,9})x(\d{1,9})", p.token + p.peek())
        if shape is None:
            raise p.expected("a shape such as 16x16x4")
        p.pos += 2
        return tuple(map(int, shape.groups()))

    @staticmethod
    def print(p: Printer, m: int, n: int, k: int) -> str:
        return f"{m}x{n}x{k}"


class MatrixOp(Pure):
    """`a * transpose(b) + c`, on matrices that are spread over the 64 lanes of a wave."""

    a = Operand(_Source)
    b = Operand(_Source)
    c = Operand(_registers({"f64": (None, 4), "f32": (4, 16, 32), "i32": (4, 16, 32)}))
    m = Attr(_one_of(4, 16, 32))
    n = Attr(_one_of(4, 16, 32))
    k = Attr(_one_of(1, 2, 4, 8, 16, 32, 64, 128))
    result = Result(same_as(c))

    @property
    def is_plain(self) -> bool:
        """Whether it is one square block, with no lane modifiers."""
        return self.m == self.n >= 16

    def can_speculate(self) -> bool:
        return False


class Mfma(MatrixOp, name="amdgpu.mfma"):
    """Multiplies two matrices that a wave holds, and adds a third."""

    blocks = Attr(_one_of(1, 2, 4, 16), default=1)
    cbsz = Attr(I32, default=0)
    abid = Attr(I32, default=0)
    blgp = Attr(PERMUTATION, default="none")
    reduce_precision = Flag("reducePrecision")
    negate_a = Flag("negateA")
    negate_b = Flag("negateB")
    negate_c = Flag("negateC")
    syntax = (
        "custom<MatrixShape>($m, $n, $k) $a `*` $b `+` $c attr-dict `blgp` `=` ` ` $blgp "
        "`:` type($a) `,` type($b) `,` type($c)"
    )

    @property
    def is_plain(self) -> bool:
        return super().is_plain and (self.blocks, self.cbsz, self.blgp) == (1, 0, "none")

    def verify_types(self) -> None:
        a, b, c = self.operand_types
        if all(isinstance(each.scalar, FloatType) and each.scalar.width <= 8 for each in (a, b)):
            self.check(_length(a) == _length(b), "expected both small-float source vectors to have the same length")
        else:
            self.check(a is b, "expected both non-small-float source operand types to match exactly")
        # A scalar integer is packed bytes.
        sources = {"i32": 4, "i64": 8}.get(str(a), _length(a))
        for what, given, area in (("source", sources, self.m * self.k), ("result", _length(c), self.m * self.n)):
            wanted = area * self.blocks // WAVE_SIZE
            self.check(given == wanted, f"expected {wanted} {what} values for this operation but got {given}")
        if c.scalar is f64:
            self.check(self.blgp == "none" and not self.cbsz, "double-precision ops do not support permuting lanes")
        else:
            negates = self.negate_a or self.negate_b or self.negate_c
            self.check(not negates, "negation flags only available for double-precision operations")
        self.check(0 <= self.abid < 1 << min(max(self.cbsz, 0), 32), "block ID (abid) must be below 2 ** cbsz")


class ScaledMfma(MatrixOp, name="amdgpu.scaled_mfma"):
    """Like `amdgpu.mfma` on small floats, each run of 32 along K times a power of two."""

    a = Operand(_ScaledSource)
    b = Operand(_ScaledSource)
    c = Operand(_registers({"f32": (4, 16)}))
    scales_a = Operand(_Scales)
    scales_b = Operand(_Scales)
    m = Attr(_one_of(16, 32))
    n = Attr(_one_of(16, 32))
    k = Attr(_one_of(64, 128))
    scale_index_a = Attr(_one_of(0, 1, 2, 3), "scalesIdxA")
    scale_index_b = Attr(_one_of(0, 1, 2, 3), "scalesIdxB")
    syntax = (
        "custom<MatrixShape>($m, $n, $k) ` ` `(` $scales_a `[` $scale_index_a `]` `*` $a `)` `*` "
        "`(` $scales_b `[` $scale_index_b `]` `*` $b `)` `+` $c attr-dict "
        "`:` type($scales_a) `,` type($a) `,` type($scales_b) `,` type($b) `,` type($c)"
    )


_BYTES, _NIBBLES = ("i8", "si8", "ui8"), ("i4", "si4", "ui4")
_WmmaSource = _registers(
    {"f32": (2,)}
    | dict.fromkeys(("f16", "bf16", *_NIBBLES), (4, 8, 16))
    | dict.fromkeys(_BYTES, (4, 8, 16, 32))
    | dict.fromkeys(("f8E4M3FN", "f8E5M2"), (4, 8, 32, 64))
)


class Wmma(Pure, name="amdgpu.wmma"):
    """`a * transpose(b) + c`, on matrices that are spread over the lanes of a wave of an RDNA GPU."""

    a = Operand(_WmmaSource)
    b = Operand(_WmmaSource)
    c = Operand(_registers({"f32": (4, 8), "i32": (4, 8), "f16": (4, 8, 16), "bf16": (4, 8, 16)}))
    m = Attr(_one_of(16))
    n = Attr(_one_of(16))
    k = Attr(_one_of(4, 16, 32, 64, 128))
    subword_offset = Attr(_one_of(0, 1), "subwordOffset", default=0)
    unsigned_a = Flag("unsignedA")
    unsigned_b = Flag("unsignedB")
    clamp = Flag()
    result = Result(same_as(c))
    syntax = "custom<MatrixShape>($m, $n, $k) $a `*` $b `+` $c attr-dict `:` type($a) `,` type($b) `,` type($c)"

    def can_speculate(self) -> bool:
        return False

    def verify_types(self) -> None:
        a, b, c = self.operand_types
        is_float = isinstance(a.scalar, FloatType)
        self.check(_length(a) == _length(b), "source vectors have different lengths")
        self.check(is_float == isinstance(c.scalar, FloatType), "expected sources and result to be all floats or none")
        are_bytes = all(str(each.scalar).startswith("f8") for each in (a, b))
        self.check(a is b or are_bytes, "source element types must match (except for fp8/bf8)")
        has_flags = self.clamp or self.unsigned_a or self.unsigned_b
        self.check(not (is_float and has_flags), "clamp and unsigned flags are not supported for float types")

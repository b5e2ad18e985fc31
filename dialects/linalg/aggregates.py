"""Ops that stand for several loop nests: softmax, and the transforms of Winograd's convolution."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import (
    I64,
    AnyShaped,
    Attr,
    BaseMemRefType,
    Constraint,
    DestinationStyle,
    Effect,
    IntegerEnum,
    Operand,
    RankedTensor,
    RankedType,
    Result,
    Results,
    Size,
    TensorType,
    compatible_shapes,
    compatible_types,
    i32,
)

_INS_OUTS = "`ins` `(` $input `:` type($input) `)` `outs` `(` $output `:` type($output) `)`"


class _OneToOne(DestinationStyle):
    def verify_types(self) -> None:
        input, output = self.operand_types
        self.check(input.scalar is output.scalar, "failed to verify that input and output have same element type")


class Softmax(_OneToOne, name="linalg.softmax"):
    """`exp(x - max(x))`, divided by its sum, along one dimension."""

    input = Operand(AnyShaped)
    output = Operand(AnyShaped)
    dimension = Attr(I64)
    result_tensors = Results(RankedTensor)
    syntax = f"attr-dict `dimension` `(` $dimension `)` {_INS_OUTS} (`->` type($result_tensors)^)?"

    def effects(self) -> Sequence[Effect]:
        accesses = (Effect("read", self.input), Effect("read", self.output), Effect("write", self.output))
        return [each for each in accesses if each.value and isinstance(each.value.type, BaseMemRefType)]

    def verify_types(self) -> None:
        input, output = self.operand_types
        self.check(isinstance(output, RankedType) and compatible_types(input, output), "incompatible output shape")
        self.check(isinstance(input, RankedType) and 0 <= self.dimension < input.rank, "incorrect dimension specified")


def _tensor_of_rank(rank: int) -> Constraint[TensorType]:
    return RankedTensor.where(f"{rank}D tensor of any type values", lambda type: type.rank == rank)


class WinogradOp(_OneToOne):
    """A step of F(m, r), which gives `m` outputs of a filter of size `r` from a tile of `m + r - 1` inputs."""

    input = Operand(_tensor_of_rank(4))
    output = Operand(_tensor_of_rank(4))
    fmr = Attr(IntegerEnum(["F_2_3", "F_4_3", "F_2_5"], i32))
    result = Result()
    syntax = f"attr-dict `fmr` `(` $fmr `)` {_INS_OUTS} `->` type($result)"

    @property
    def m(self) -> int:
        return int(self.fmr[2])

    @property
    def r(self) -> int:
        return int(self.fmr[4])

    @property
    def tile(self) -> int:
        return self.m + self.r - 1

    def expected_shape(self) -> Sequence[Size]:
        raise NotImplementedError

    def verify_types(self) -> None:
        self.check(compatible_shapes(self.expected_shape(), self.output.type.shape), "the output shape is not expected")


class WinogradFilterTransform(WinogradOp, name="linalg.winograd_filter_transform"):
    """Takes an FHWC filter into the Winograd domain, as HWCF."""

    def expected_shape(self) -> Sequence[Size]:
        filters, height, width, channels = self.input.type.shape
        self.check(height in (self.r, 1), "expect filter height either equals to r or 1")
        self.check(width in (self.r, 1), "expect filter width either equals to r or 1")
        self.check(self.r in (height, width), "expect either filter height or width equals to r")
        return *[1 if size == 1 else self.tile for size in (height, width)], channels, filters


class WinogradInputTransform(WinogradOp, name="linalg.winograd_input_transform"):
    """Cuts an NHWC image into overlapping tiles, and takes each into the Winograd domain."""

    output = Operand(_tensor_of_rank(6))

    def expected_shape(self) -> Sequence[Size]:
        batch, *image, channels = self.input.type.shape
        tile: list[Size] = [self.tile, self.tile]
        for axis, size in enumerate(image):
            if size is not None and self.output.type.shape[axis] == 1:
                tile[axis] = 1
            elif size is not None:
                image[axis] = max(size - self.r + 1, 0) // self.m
        return *tile, *image, batch, channels


class WinogradOutputTransform(WinogradOp, name="linalg.winograd_output_transform"):
    """Takes tiles back from the Winograd domain, and adds them to an NHWF image."""

    input = Operand(_tensor_of_rank(6))

    def expected_shape(self) -> Sequence[Size]:
        shape, image = self.input.type.shape, list[Size]([None, None])
        for axis, name in enumerate(("height", "width")):
            size, count = shape[axis], shape[axis + 2]
            if size is not None and count is not None:
                self.check(size in (self.tile, 1), f"expect input {name} equals to input tile size")
                image[axis] = count if size == 1 else count * self.m
        return shape[4], *image, shape[5]

"""Ops that pack, pad and transpose the operands of structured ops, or rewrite them as other structured ops."""

from __future__ import annotations

from pyopt.dialects.transform.base import (
    FUNCTIONAL,
    Consuming,
    Replacing,
    TransformOp,
    integers,
    verify_permutation,
    verify_sizes,
)
from pyopt.dialects.transform.types import OpHandle, SizeHandle, handle_to
from pyopt.ir import (
    ANY_ATTR,
    BOOL,
    DENSE_I64S,
    I64,
    STRING,
    ArrayOf,
    Attr,
    Flag,
    IntegerEnum,
    Operand,
    Operands,
    Result,
    i32,
)

COPY_BACK_OPS = ("bufferization.materialize_in_destination", "linalg.copy", "none")


# Packing.


class Pack(Consuming, name="transform.structured.pack"):
    """Packs the operands of one target, with a tile size for each loop."""

    packed_sizes = Operands(OpHandle)
    static_packed_sizes = Attr(DENSE_I64S, default=())
    packed = Result(OpHandle)
    syntax = f"$target `packed_sizes` `=` custom<Sizes>($packed_sizes, $static_packed_sizes) {FUNCTIONAL}"

    def verify_types(self) -> None:
        verify_sizes(self, self.packed_sizes, self.static_packed_sizes)


class PackGreedily(Consuming, name="transform.structured.pack_greedily"):
    """Packs each target that holds a matrix product, by sizes for its m, n and k."""

    packed_sizes = Operands(OpHandle)
    static_sizes = Attr(DENSE_I64S, "static_matmul_packed_sizes", default=())
    multiples = Attr(DENSE_I64S, "matmul_padded_sizes_next_multiple_of", default=())
    inner_order = Attr(DENSE_I64S, "matmul_inner_dims_order", default=())
    packed = Result(OpHandle)
    syntax = (
        "$target `matmul_packed_sizes` `=` custom<Sizes>($packed_sizes, $static_sizes) "
        "(`matmul_padded_sizes_next_multiple_of` `=` $multiples^)? "
        f"`matmul_inner_dims_order` `=` $inner_order {FUNCTIONAL}"
    )

    def verify_types(self) -> None:
        verify_sizes(self, self.packed_sizes, self.static_sizes)
        counts = len(self.static_sizes), len(self.inner_order), len(self.multiples) or 3
        self.check(counts == (3, 3, 3), "expects an entry for each of m, n and k in its lists")
        verify_permutation(self, "matmul_inner_dims_order", self.inner_order)
        self.check(
            not any(size and multiple for size, multiple in zip(self.static_sizes, self.multiples, strict=False)),
            "at most one of the packed_size and the padded_sizes_next_multiple_of can be nonzero",
        )


class PackTranspose(TransformOp, name="transform.structured.pack_transpose"):
    """Reorders the tiles of one packed operand, and the dimensions within them."""

    relayout = Operand(OpHandle)
    computation = Operand(OpHandle)
    outer_perm = integers()
    inner_perm = integers()
    packed = Result(OpHandle)
    pack = Result(OpHandle)
    unpack = Result(OpHandle)
    consumes = ("relayout", "computation")
    result_name = ("packed_op", "pack_op", "un_pack_op")
    syntax = (
        "$relayout `with_compute_op` `(` $computation `)` (`outer_perm` `=` $outer_perm^)? "
        f"(`inner_perm` `=` $inner_perm^)? {FUNCTIONAL}"
    )

    def verify_types(self) -> None:
        verify_permutation(self, "inner_perm", self.inner_perm)
        verify_permutation(self, "outer_perm", self.outer_perm)
        self.check(self.inner_perm or self.outer_perm, "at least one of inner_perm or outer_perm must be specified")


class LowerPack(Consuming, name="transform.structured.lower_pack"):
    """Rewrites each `linalg.pack` as a pad, a reshape and a transpose."""

    target = Operand(handle_to("linalg.pack"))
    with_insert_slice = Attr(BOOL, "lowerPadLikeWithInsertSlice", default=True)
    pad = Result(handle_to("tensor.pad"))
    expand_shape = Result(handle_to("tensor.expand_shape"))
    transpose = Result(handle_to("linalg.transpose"))
    result_name = ("pad_op", "expand_shape_op", "transpose_op")


class LowerUnpack(Consuming, name="transform.structured.lower_unpack"):
    """Rewrites each `linalg.unpack` as a transpose, a reshape and a slice."""

    target = Operand(handle_to("linalg.unpack"))
    with_extract_slice = Attr(BOOL, "lowerUnpadLikeWithExtractSlice", default=True)
    empty = Result(handle_to("tensor.empty"))
    transpose = Result(handle_to("linalg.transpose"))
    collapse_shape = Result(handle_to("tensor.collapse_shape"))
    extract_slice = Result(handle_to("tensor.extract_slice"))
    result_name = ("empty_op", "transpose_op", "collapse_shape_op", "extract_slice_op")


# Padding.


class _Padding(Consuming):
    padding_values = Attr(ArrayOf(ANY_ATTR), default=())
    sizes = Operands(SizeHandle)
    padded = Result(OpHandle)
    pad = Result(OpHandle)


class Pad(_Padding, name="transform.structured.pad"):
    """Pads the operands of each target, so that the loops `padding_dimensions` have static trip counts."""

    padding_dimensions = Attr(ArrayOf(I64), default=())
    static_sizes = integers("static_pad_to_multiple_of")
    nofold_flags = Attr(ArrayOf(I64), default=())
    transpose_paddings = Attr(ArrayOf(ArrayOf(I64)), default=())
    copy_back_op = Attr(STRING, default=COPY_BACK_OPS[0])
    use_prescribed_tensor_shapes = Flag()
    copy = Result(OpHandle)
    result_name = ("padded", "pad", "copy")
    syntax = (
        "$target (`pad_to_multiple_of` custom<Sizes>($sizes, $static_sizes)^)? "
        f"(`use_prescribed_tensor_shapes` $use_prescribed_tensor_shapes^)? {FUNCTIONAL}"
    )

    def verify_types(self) -> None:
        flags, loops = [*self.nofold_flags], [*self.padding_dimensions]
        verify_sizes(self, self.sizes, self.static_sizes)
        self.check(set(flags) <= {0, 1}, f"expects nofold_flags to contain booleans (0/1), found {flags}")
        self.check(
            min(loops, default=0) >= 0, f"expects padding_dimensions to contain positive integers, found {loops}"
        )
        self.check(len(self.static_sizes) in (0, len(loops)), "expects as many multiples as padding_dimensions")
        for order in self.transpose_paddings:
            verify_permutation(self, "transpose_paddings", order)
        self.check(self.copy_back_op in COPY_BACK_OPS, "invalid copy_back_op")


class PadTilingInterface(_Padding, name="transform.structured.pad_tiling_interface"):
    """Pads the operands of each target, so that its loops have the given trip counts or multiples of them."""

    static_sizes = integers("static_padding_sizes")
    pad_to_multiple_of = Flag()
    result_name = ("padded", "pad")
    syntax = (
        "$target `to` (`padding_sizes` custom<Sizes>($sizes, $static_sizes)^)? "
        f"(`pad_to_multiple_of` $pad_to_multiple_of^)? {FUNCTIONAL}"
    )

    def verify_types(self) -> None:
        verify_sizes(self, self.sizes, self.static_sizes)


class _Hoisting(TransformOp):
    target = Operand(OpHandle)
    transpose = Attr(DENSE_I64S, default=())
    result = Result(OpHandle)

    def verify_types(self) -> None:
        verify_permutation(self, "transpose", self.transpose)


class HoistPad(_Hoisting, name="transform.structured.hoist_pad"):
    """Moves each `tensor.pad` out of a number of loops, and packs its tiles."""

    num_loops = Attr(I64)
    consumes = ("target",)
    syntax = f"$target `by` $num_loops `loops` (`,` `transpose` `by` $transpose^)? {FUNCTIONAL}"


class BuildPackingLoopNest(_Hoisting, name="transform.structured.hoist_pad.build_packing_loop_nest"):
    """Builds, ahead of a loop, the loops that `hoist_pad` would, and leaves the pad."""

    loop = Operand(OpHandle)
    syntax = f"$target `above` $loop (`,` `transpose` `by` $transpose^)? {FUNCTIONAL}"


# One structured op as others.


class Generalize(Replacing, name="transform.structured.generalize"):
    """Rewrites each target as a `linalg.generic`."""


class Specialize(Replacing, name="transform.structured.specialize"):
    """Rewrites each `linalg.generic` as the named op that it is."""


class Decompose(Replacing, name="transform.structured.decompose"):
    """Rewrites each convolution or pooling in two dimensions, one of which is 1, as one in one dimension."""


class DecomposeInterface(Replacing, name="transform.structured.decompose_interface"):
    """Rewrites each softmax as structured ops."""


class FlattenElementwise(Replacing, name="transform.structured.flatten_elementwise"):
    """Merges the loops of each elementwise op into one."""


class TransposeConv2D(Replacing, name="transform.structured.transpose_conv2d"):
    """Transposes the FHWC kernel of each convolution to HWCF."""


class TransposeMatmul(Replacing, name="transform.structured.transpose_matmul"):
    """Transposes one input of each matrix product."""

    side = Attr(IntegerEnum(["lhs", "rhs"], i32), "inputToTranspose", default="lhs")
    syntax = f"$target (`<` $side^ `>`)? {FUNCTIONAL}"


class WinogradConv2D(Replacing, name="transform.structured.winograd_conv2d"):
    """Rewrites each convolution as Winograd's transforms around a batch of matrix products."""

    fmr = Attr(IntegerEnum(["F_2_3", "F_4_3", "F_2_5"], i32))


class DecomposeWinograd(Replacing, name="transform.structured.decompose_winograd_op"):
    """Rewrites each of Winograd's transforms as loops over small matrix products."""


class ConvertConv2DToImg2Col(Consuming, name="transform.structured.convert_conv2d_to_img2col"):
    """Rewrites each convolution as a matrix product, on a copy of its windows."""

    columns = Result(OpHandle)
    transformed = Result(OpHandle)
    result_name = ("img2col_tensor", "transformed")


class SplitReduction(Consuming, name="transform.structured.split_reduction"):
    """Splits the reduction of each target into partial results and their total."""

    split_factor = Attr(I64, default=0)
    insert_split_dimension = Attr(I64, default=0)
    inner_parallel = Flag()
    use_scaling_algorithm = Flag()
    use_alloc = Flag()
    empty = Result(OpHandle)
    fill = Result(OpHandle)
    partial = Result(OpHandle)
    total = Result(OpHandle)
    result_name = ("init_or_alloc_op", "fill_op", "split_linalg_op", "combining_linalg_op")

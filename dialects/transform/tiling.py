"""Ops that tile, fuse, split and vectorize structured ops."""

from __future__ import annotations

from pyopt.dialects.transform.base import (
    FUNCTIONAL,
    TARGET_TYPE,
    Consuming,
    InPlace,
    Replacing,
    TransformOp,
    declare_pattern_sets,
    integers,
    verify_permutation,
    verify_sizes,
)
from pyopt.dialects.transform.types import OpHandle, SizeHandle
from pyopt.ir import (
    DENSE_BOOLS,
    DENSE_I64S,
    DYNAMIC,
    I64,
    ArrayAttr,
    ArrayOf,
    Attr,
    Flag,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Result,
    Results,
    same_as,
)
from pyopt.syntax import Parser, Printer


class TileUsingFor(Consuming, name="transform.structured.tile_using_for"):
    """Tiles each target, with an `scf.for` for each size that is not 0."""

    dynamic_sizes = Operands(SizeHandle)
    static_sizes = integers()
    interchange = integers()
    scalable_sizes = Attr(DENSE_BOOLS, default=(), shown=False)
    tiled = Result(OpHandle)
    loops = Results(OpHandle)
    result_name = ("tiled_linalg_op", "loops")
    syntax = (
        "$target `tile_sizes` custom<ScalableSizes>($dynamic_sizes, $static_sizes, $scalable_sizes) "
        f"(`interchange` `=` $interchange^)? {FUNCTIONAL}"
    )

    def verify_types(self) -> None:
        verify_sizes(self, self.dynamic_sizes, self.static_sizes)
        count = sum(map(bool, self.static_sizes))
        self.check(
            count == len(self.loops),
            f"expected number of loops to tile ({count}) to match number of `loops` results ({len(self.loops)})",
        )


class TileUsingForall(Consuming, name="transform.structured.tile_using_forall"):
    """Tiles each target into one `scf.forall`, by sizes or into a number of parts."""

    num_threads = Operands(SizeHandle)
    tile_sizes = Operands(SizeHandle)
    packed_num_threads = OptionalOperand(SizeHandle)
    packed_tile_sizes = OptionalOperand(SizeHandle)
    static_num_threads = integers()
    static_tile_sizes = integers()
    mapping = OptionalAttr(ArrayAttr)
    tiled = Result(OpHandle)
    loop = Result(OpHandle)
    result_name = ("tiled_op", "forall_op")
    syntax = (
        "$target oilist(`num_threads` custom<PackedSizes>($packed_num_threads, $num_threads, $static_num_threads) | "
        "`tile_sizes` custom<PackedSizes>($packed_tile_sizes, $tile_sizes, $static_tile_sizes)) "
        f"(`(` `mapping` `=` $mapping^ `)`)? {FUNCTIONAL}"
    )

    def verify_types(self) -> None:
        verify_sizes(self, self.num_threads, self.static_num_threads)
        verify_sizes(self, self.tile_sizes, self.static_tile_sizes)
        given = (self.static_num_threads, self.packed_num_threads, self.static_tile_sizes, self.packed_tile_sizes)
        self.check(any(given), "either (packed_)num_threads or (packed_)tile_sizes must be specified")


class Fuse(Consuming, name="transform.structured.fuse"):
    """Tiles each target, and computes in its loops the tiles of all the producers that can be tiled."""

    tile_sizes = Operands(SizeHandle)
    interchange = Operands(SizeHandle)
    static_tile_sizes = integers()
    static_interchange = integers("static_tile_interchange")
    apply_cleanup = Flag()
    use_forall = Flag()
    tiled = Result(OpHandle)
    loops = Results(OpHandle)
    result_name = ("transformed", "loops")
    syntax = (
        "$target oilist(`tile_sizes` custom<Sizes>($tile_sizes, $static_tile_sizes) | "
        f"`interchange` custom<Sizes>($interchange, $static_interchange)) {FUNCTIONAL}"
    )

    def verify_types(self) -> None:
        verify_sizes(self, self.tile_sizes, self.static_tile_sizes)
        verify_sizes(self, self.interchange, self.static_interchange)
        count = 1 if self.use_forall else sum(map(bool, self.static_tile_sizes))
        self.check(count == len(self.loops), f"expects {count} loop results")


class FuseIntoContainingOp(TransformOp, name="transform.structured.fuse_into_containing_op"):
    """Computes inside a loop the parts of the producers that it uses."""

    producer = Operand(OpHandle)
    container = Operand(OpHandle)
    fused = Result(OpHandle)
    new_container = Result(OpHandle)
    consumes, takes_repeats = ("producer",), True
    result_name = ("fused_op", "new_containing_op")
    syntax = f"$producer `into` $container {FUNCTIONAL}"


class _TileReduction(Consuming):
    reduction_dims = Attr(ArrayOf(I64), default=())
    fills = Results(OpHandle)
    partial = Result(OpHandle)
    combining = Result(OpHandle)
    loop = Result(OpHandle)


class TileReductionUsingFor(_TileReduction, name="transform.structured.tile_reduction_using_for"):
    """Keeps a partial result for each place in a tile of the reduction, and combines them after the loop."""

    tile_sizes = Attr(ArrayOf(I64), default=())
    syntax = f"$target (`reduction_dims` `=` $reduction_dims^)? `by` `tile_sizes` `=` $tile_sizes {FUNCTIONAL}"

    def result_names(self) -> list[str | None]:
        return [*["fill_op", *[None] * len(self.fills)][: len(self.fills)], "split_op", "combining_op", "for_op"]


class TileReductionUsingForall(_TileReduction, name="transform.structured.tile_reduction_using_forall"):
    """Reduces each tile to a partial result, in parallel, and combines them after the loop."""

    num_threads = Attr(DENSE_I64S, default=())
    tile_sizes = Attr(DENSE_I64S, default=())
    mapping = OptionalAttr(ArrayAttr)
    syntax = (
        "$target (`reduction_dims` `=` $reduction_dims^)? `by` (`num_threads` `=` $num_threads^)? "
        f"(`tile_sizes` `=` $tile_sizes^)? (`mapping` `=` $mapping^)? {FUNCTIONAL}"
    )

    def result_names(self) -> list[str | None]:
        return [*["fill_op", *[None] * len(self.fills)][: len(self.fills)], "split_op", "combining_op", "forall_op"]


class Interchange(Replacing, name="transform.structured.interchange"):
    """Reorders the loops of each `linalg.generic`."""

    permutation = integers("iterator_interchange")
    syntax = f"$target (`iterator_interchange` `=` $permutation^)? {FUNCTIONAL}"

    def verify_types(self) -> None:
        verify_permutation(self, "iterator_interchange", self.permutation)


class Scalarize(Replacing, name="transform.structured.scalarize"):
    """Tiles each dynamic loop by 1, which leaves a static op."""


class ConvertToLoops(Replacing, name="transform.structured.convert_to_loops"):
    """Turns each op on buffers into `scf.for` loops, and gives those."""


class MultiTileSizes(InPlace, name="transform.structured.multitile_sizes"):
    """Two tile sizes near `target_size` that cover a loop with no partial tile, and where the second starts."""

    dimension = Attr(I64)
    target_size = Attr(I64)
    divisor = Attr(I64, default=1)
    low = Result(SizeHandle)
    high = Result(same_as(low))
    split_point = Result(same_as(low))
    result_name = ("low_size", "high_size", "split_point")
    syntax = "$target attr-dict `:` functional-type($target, $low)"


class ContinuousTileSizes(InPlace, name="transform.structured.continuous_tile_sizes"):
    """`target_size` and the powers of two below it that cover a loop, and how much of the loop each covers."""

    dimension = Attr(I64)
    target_size = Attr(I64)
    tile_sizes = Result(SizeHandle)
    chunk_sizes = Result(same_as(tile_sizes))
    result_name = ("tile_sizes", "chunk_sizes")
    syntax = "$target attr-dict `:` functional-type($target, $tile_sizes)"


class Split(Replacing, name="transform.structured.split"):
    """Cuts each target in two along a loop, and gives the first parts and then the second. With `multiway`, in many."""

    dimension = Attr(I64)
    dynamic_size = OptionalOperand(SizeHandle)
    static_size = Attr(I64, "static_chunk_sizes")
    multiway = Flag()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        target = p.parse_operand()
        p.expect("after")
        dynamic = [p.parse_operand()] if p.at_operand() else []
        size, attrs = DYNAMIC if dynamic else p.parse_integer(), p.parse_attr_dict()
        p.expect(":")
        operands = p.resolve_all([target, *dynamic], p.parse_types())
        return cls.create(operands, [operands[0].type], {**attrs, "static_chunk_sizes": I64.wrap(size)})

    def print(self, p: Printer) -> str:
        size = p.value(self.dynamic_size) if self.dynamic_size else self.static_size
        attrs = p.attr_dict(self, ["static_chunk_sizes"])
        return f" {p.value(self.target)} after {size} {attrs} : {p.types_of(self.operands)}"

    def verify_types(self) -> None:
        is_dynamic = self.static_size == DYNAMIC
        self.check(is_dynamic == bool(self.dynamic_size), "expects either a dynamic or a static split point")


class Vectorize(Consuming, name="transform.structured.vectorize"):
    """Replaces each target by vector ops, which are masked where `vector_sizes` may exceed its loops."""

    dynamic_sizes = Operands(SizeHandle)
    static_sizes = integers("static_vector_sizes")
    vectorize_nd_extract = Flag()
    assume_dynamic_dims_match_vec_sizes = Flag()
    create_named_contraction = Flag()
    scalable_sizes = Attr(DENSE_BOOLS, default=(), shown=False)
    syntax = (
        "$target oilist(`vector_sizes` custom<ScalableSizes>($dynamic_sizes, $static_sizes, $scalable_sizes)) "
        f"{TARGET_TYPE} (`,` type($dynamic_sizes)^)?"
    )

    def verify_types(self) -> None:
        verify_sizes(self, self.dynamic_sizes, self.static_sizes)


class VectorizeChildren(Replacing, name="transform.structured.vectorize_children_and_apply_patterns"):
    """Vectorizes all the static ops inside each target that can be, and tidies the result."""

    fold_type_extensions_into_contract = Flag()
    vectorize_padding = Flag()
    vectorize_nd_extract = Flag()
    flatten_1d_depthwise_conv = Flag()
    disable_multi_reduction_to_contract_patterns = Flag()
    disable_transfer_permutation_map_lowering_patterns = Flag()


declare_pattern_sets(
    "linalg",
    {
        "tiling_canonicalization": "Tidies slices, loops and index arithmetic after tiling.",
        "pad_vectorization": "Makes a read of a padded tensor read the source, with that padding.",
    },
)

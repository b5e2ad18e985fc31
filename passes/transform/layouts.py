"""What the steps do that pack, pad, transpose and rewrite structured ops."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import linalg, scf, tensor, transform
from pyopt.ir import Attribute, IRError, Op, StringAttr
from pyopt.passes import schedule
from pyopt.passes.structured.packing import product_loops
from pyopt.passes.structured.pad_hoisting import build_packing_loops
from pyopt.passes.transform.interpreter import Interpreter, Outcome, applies, applies_to_each, gives_one_op
from pyopt.rewrite import Declined
from pyopt.syntax import Parser, Source

# Packing.


@applies(transform.Pack)
def pack(op: transform.Pack, run: Interpreter) -> Outcome:
    if not run[op.target]:
        return [None]
    sizes = run.sizes(op, op.packed_sizes, op.static_packed_sizes)
    return [schedule.pack(run.only(op, op.target, linalg.Structured), sizes).op]


@applies(transform.PackGreedily)
def pack_greedily(op: transform.PackGreedily, run: Interpreter) -> Outcome:
    """An op that holds no matrix product is handed on as it is."""
    found, sizes = [], run.sizes(op, op.packed_sizes, op.static_sizes)
    for target in [each for each in run[op.target] if isinstance(each, linalg.Structured)]:
        try:
            product_loops(target)
        except Declined:
            found.append(target)
        else:
            found.append(schedule.pack_greedily(target, sizes, op.inner_order, op.multiples).op)
    return [found]


@applies(transform.PackTranspose)
def pack_transpose(op: transform.PackTranspose, run: Interpreter) -> Outcome:
    if not run[op.relayout]:
        return [None] * 3
    relayout, computation = (
        run.only(op, op.relayout, linalg.RelayoutOp),
        run.only(op, op.computation, linalg.Structured),
    )
    return schedule.pack_transpose(relayout, computation, op.outer_perm, op.inner_perm)


@applies_to_each(transform.LowerPack, linalg.Pack)
def lower_pack(op: transform.LowerPack, target: linalg.Pack, run: Interpreter) -> Outcome:
    return schedule.lower_pack(target, bool(op.with_insert_slice))


@applies_to_each(transform.LowerUnpack, linalg.Unpack)
def lower_unpack(op: transform.LowerUnpack, target: linalg.Unpack, run: Interpreter) -> Outcome:
    return schedule.lower_unpack(target, bool(op.with_extract_slice))


# Padding.


def _padding_values(op: Op, values: Sequence[Attribute], target: linalg.Structured) -> list[Attribute]:
    """A string is read as a number of the operand's type."""
    read = [*values]
    for at, (value, element) in enumerate(zip(values, target.body.block.arg_types, strict=False)):
        if isinstance(value, StringAttr):
            try:
                read[at] = Parser(Source(value.value)).parse_attribute(element)
            except IRError:
                error = op.error(f"expects a padding that parses to '{element}', got {value}")
                raise error.note("when applied to this op", target.loc) from None
    return read


@applies_to_each(transform.Pad, linalg.Structured)
def pad(op: transform.Pad, target: linalg.Structured, run: Interpreter) -> Outcome:
    multiples, values = run.sizes(op, op.sizes, op.static_sizes), _padding_values(op, op.padding_values, target)
    nofold = [position for position, flag in enumerate(op.nofold_flags) if flag]
    return schedule.pad(
        target, op.padding_dimensions, multiples, values, nofold, op.copy_back_op, op.use_prescribed_tensor_shapes
    )


@applies_to_each(transform.PadTilingInterface, linalg.Structured)
def pad_to_sizes(op: transform.PadTilingInterface, target: linalg.Structured, run: Interpreter) -> Outcome:
    sizes, values = run.sizes(op, op.sizes, op.static_sizes), _padding_values(op, op.padding_values, target)
    return schedule.pad_to_sizes(target, sizes, values, op.pad_to_multiple_of)[:2]


@applies_to_each(transform.HoistPad, tensor.Pad)
def hoist_pad(op: transform.HoistPad, target: tensor.Pad, run: Interpreter) -> Outcome:
    return [schedule.hoist_pad(target, op.num_loops, op.transpose).pad]


@applies(transform.BuildPackingLoopNest)
def build_packing_loop_nest(op: transform.BuildPackingLoopNest, run: Interpreter) -> Outcome:
    built = build_packing_loops(run.only(op, op.target, tensor.Pad), run.only(op, op.loop, scf.For), op.transpose)
    return [built.loops[:1] or built.pad]


# One structured op as others.


gives_one_op(transform.Generalize, linalg.Structured, schedule.generalize)
gives_one_op(transform.Specialize, linalg.Structured, schedule.specialize)
gives_one_op(transform.Decompose, linalg.Structured, schedule.drop_unit_window)
gives_one_op(transform.DecomposeInterface, linalg.Softmax, schedule.decompose_softmax)
gives_one_op(transform.FlattenElementwise, linalg.Structured, schedule.flatten_elementwise)
gives_one_op(transform.TransposeConv2D, linalg.Structured, schedule.transpose_conv2d)
gives_one_op(transform.DecomposeWinograd, linalg.WinogradOp, schedule.decompose_winograd)


@applies_to_each(transform.TransposeMatmul, linalg.Structured)
def transpose_matmul(op: transform.TransposeMatmul, target: linalg.Structured, run: Interpreter) -> Outcome:
    return [schedule.transpose_matmul(target, int(op.side == "rhs"))]


@applies_to_each(transform.WinogradConv2D, linalg.Structured)
def winograd_conv2d(op: transform.WinogradConv2D, target: linalg.Structured, run: Interpreter) -> Outcome:
    return [schedule.winograd_conv2d(target, op.fmr)]


@applies_to_each(transform.ConvertConv2DToImg2Col, linalg.Structured)
def im2col(op: transform.ConvertConv2DToImg2Col, target: linalg.Structured, run: Interpreter) -> Outcome:
    columns, _, last = schedule.im2col(target)
    return [columns, last]


@applies_to_each(transform.SplitReduction, linalg.Structured)
def split_reduction(op: transform.SplitReduction, target: linalg.Structured, run: Interpreter) -> Outcome:
    return schedule.split_reduction(
        target, op.split_factor, op.insert_split_dimension, op.inner_parallel, op.use_scaling_algorithm, op.use_alloc
    )

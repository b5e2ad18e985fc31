from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.stack import may_repeat
from pyopt.dialects import affine, arith, build, cf, linalg, tensor
from pyopt.dialects.linalg.canonicalize.trivial import erase_identity
from pyopt.ir import (
    AffineMap,
    Block,
    DenseAttr,
    IntegerType,
    Op,
    TensorType,
    Value,
    constant_of,
    is_effect_free,
    uniform_number,
)
from pyopt.passes.linalg.borrowed_patterns import canonicalizations
from pyopt.passes.linalg.carried_tensors import is_carried, would_read_too_late
from pyopt.passes.linalg.operands import (
    Access,
    accesses_of,
    bound_all_loops,
    rebuild,
    replace_inputs,
    unused_operand_patterns,
)
from pyopt.passes.linalg.reshape_fusion import has_one_use, reshape_patterns
from pyopt.pipeline import Option, Pass
from pyopt.rewrite import Patterns, Rewriter, apply_patterns

# Each fusion looks at all the operands and at the producer's body. Past these sizes a chain goes on in a new op, which
# keeps the time linear in its length.
_MOST_OPERANDS = 64
_LARGEST_BODY = 1000


class FuseElementwiseOps(Pass, name="linalg-fuse-elementwise-ops"):
    """Merges each parallel `linalg.generic` on tensors into the only generic that reads its result.

    Fills and splat constants become scalars in the body, a reshape next to a structured op becomes more loops, and
    constants are transposed. An op whose body may touch memory or make a call is not merged into another; one that
    makes assertions is, and stays behind for those alone. What a loop carries is still updated in place.
    """

    recompute = Option(
        True, "Fuse even where an element is then computed several times: in a broadcast, a product or a loop."
    )

    example = """
        #id = affine_map<(i) -> (i)>
        func.func @f(%x: tensor<8xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
          %squares = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
              ins(%x : tensor<8xf32>) outs(%out : tensor<8xf32>) {
          ^bb0(%in: f32, %old: f32):
            %square = arith.mulf %in, %in : f32
            linalg.yield %square : f32
          } -> tensor<8xf32>
          %negated = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
              ins(%squares : tensor<8xf32>) outs(%out : tensor<8xf32>) {
          ^bb0(%in: f32, %old: f32):
            %negative = arith.negf %in : f32
            linalg.yield %negative : f32
          } -> tensor<8xf32>
          return %negated : tensor<8xf32>
        }
    """

    def run(self, op: Op) -> None:
        merging = Patterns()
        merging.add(linalg.Generic, self.fuse_producer)
        apply_patterns(
            op,
            merging,
            _fusions,
            unused_operand_patterns,
            reshape_patterns,
            canonicalizations("affine", affine.Apply),
            canonicalizations("linalg", linalg.Generic, tensor.Cast, without=erase_identity),
            canonicalizations("tensor", tensor.CollapseShape, tensor.ExpandShape),
            _folds,
            top_down=True,
        )

    def fuse_producer(self, op: linalg.Generic, rewriter: Rewriter) -> bool:
        """generic(g, generic(f, x)) -> generic(g . f, x)"""
        for position, value in enumerate(op.inputs):
            producer = value.defined_by(linalg.Generic)
            if producer is None or not _can_fuse(producer, op) or would_read_too_late(producer, op, position):
                continue
            if not self.recompute and _would_recompute(producer, op, position):
                continue
            if is_effect_free(producer):
                if _fuse(producer, value.index, op, position, rewriter):
                    return True
                continue
            # The producer stays to make its assertions, which then need not be made again.
            copy = producer.clone()
            for assertion in copy.find(cf.Assert):
                assertion.erase()
            op.block.insert(copy, op)
            if _fuse(copy, value.index, op, position, rewriter):
                return rewriter.modified(producer)
            copy.erase()
        return False


_fusions, _folds = Patterns(), Patterns()


def _would_recompute(producer: linalg.Generic, consumer: linalg.Generic, position: int) -> bool:
    """Whether the producer computes something, and fused would do so more than once for some element."""
    if all(op.is_constant or op.is_terminator or isinstance(op, linalg.Index) for op in producer.body.block.ops):
        return False
    followed = consumer.indexing_maps[position].positions
    rereads = any(size != 1 for loop, size in enumerate(consumer.loop_ranges) if loop not in followed)
    is_in_loop = producer.block is not consumer.block and may_repeat(consumer, producer.block.parent)
    return rereads or is_in_loop or not is_effect_free(producer)


def _can_fuse(producer: linalg.Generic, consumer: linalg.Generic) -> bool:
    return (
        producer is not consumer
        and has_one_use(producer)
        and producer.is_all_parallel
        and len(producer.operands) + len(consumer.operands) <= _MOST_OPERANDS
        and len(producer.body.block.ops) <= _LARGEST_BODY
        and all(is_effect_free(op) or isinstance(op, cf.Assert) for op in producer.body.block.ops)
    )


def _composed(accesses: Sequence[Access], loops: AffineMap) -> list[Access] | None:
    """The producer's accesses in the consumer's loops; None if an index that did not span its operand now claims to."""
    composed = [each._replace(map=each.map.compose(loops)) for each in accesses]
    for old, new in zip(accesses, composed, strict=True):
        for before, after in zip(old.map.positions, new.map.positions, strict=True):
            if after is not None and (before is None or loops.positions[before] is None):
                return None
    return composed


def _fuse(producer: linalg.Generic, result: int, consumer: linalg.Generic, position: int, rewriter: Rewriter) -> bool:
    """Replaces both ops by one, in which the consumer's input at `position` is computed as that result is."""
    inputs, outputs = accesses_of(consumer)
    fused, (producer_inputs, producer_outputs) = inputs.pop(position), accesses_of(producer)
    written = producer_outputs[result].map
    inverse = written.inverse() if written.is_permutation else None
    if inverse is None:
        return False
    # The producer's loop counters, in terms of the consumer's.
    loops = inverse.compose(fused.map)
    reads, writes = _composed(producer_inputs, loops), _composed(producer_outputs, loops)
    if reads is None or writes is None:
        return False
    if any(each.arg.users and not each.map.is_permutation for each in producer_outputs):
        return False
    if not consumer.is_all_parallel and not bound_all_loops([*inputs, *outputs, *reads], consumer.loop_count):
        return False
    # An output of the producer stays if its old elements are read, or if it tells the range of a loop. It becomes an
    # input if a loop carries it, or if the consumer visits an element more than once and must find the old one again.
    reads += [each for each in writes if each.arg.users and (not loops.is_permutation or is_carried(each.value))]
    kept = [each for each in writes if each not in reads]
    for each in kept.copy():
        others = [*inputs, *outputs, *reads, *(other for other in kept if other is not each)]
        if not each.arg.users and bound_all_loops(others, consumer.loop_count):
            kept.remove(each)
    inputs[position:position] = reads
    new = rebuild(consumer, rewriter, inputs, [*kept, *outputs], body_of=producer)
    if new is None:
        return False
    block = new.body.block
    block.erase_args(range(len(producer.operands)))
    _remap_indices(new, loops, rewriter)
    produced = block.terminator.operands
    rewriter.replace_uses(fused.arg, produced[result])
    _append_body(block, consumer.body.block, [produced[writes.index(each)] for each in kept], rewriter)
    rewriter.replace(consumer, new.results[len(kept) :])
    return rewriter.erase(producer)


def _remap_indices(op: linalg.Generic, loops: AffineMap, rewriter: Rewriter) -> None:
    """Makes the `linalg.index` ops of a body that had other loops give what they gave."""
    old = op.index_ops
    if not old:
        return
    rewriter.at_start(op.body.block)
    counters = [rewriter(linalg.Index(dim=loop)) for loop in range(op.loop_count)]
    for each in old:
        counter = build.apply(rewriter.before(each), loops.with_results([loops.results[each.dim]]), counters)
        rewriter.replace(each, build.index_value(rewriter, counter))


def _append_body(block: Block, later: Block, yielded_first: Sequence[Value], rewriter: Rewriter) -> None:
    """Moves the ops of `later`, with its terminator, in place of the terminator of `block`."""
    terminator = later.terminator
    terminator.set_operands([*yielded_first, *terminator.operands])
    rewriter.erase(block.terminator)
    rewriter.at_end(block)
    for op in later.ops:
        rewriter.move(op)


@_fusions(linalg.Generic)
def read_fill_as_scalar(op: linalg.Generic, rewriter: Rewriter) -> bool:
    """Every element of a filled input is the fill's value."""
    filled = [(each.arg, each.value.op) for each in accesses_of(op)[0] if each.arg.users]
    for arg, fill in filled:
        if isinstance(fill, linalg.Fill) and fill.value.type is arg.type:
            rewriter.replace_uses(arg, fill.value)
    return any(not arg.users for arg, _ in filled) and rewriter.modified(op)


@_fusions(linalg.Generic)
def read_splat_as_scalar(op: linalg.Generic, rewriter: Rewriter) -> bool:
    """An input that is a number or a splat constant becomes a scalar constant in the body."""
    inputs, outputs = accesses_of(op)
    for access in inputs if op.is_on_tensors else ():
        number = uniform_number(constant_of(access.value))
        type = access.arg.type
        if number is None or number.type is not type or (isinstance(type, IntegerType) and type.sign):
            continue
        others = [each for each in inputs if each is not access]
        if bound_all_loops([*others, *outputs], op.loop_count):
            was_used = bool(access.arg.users)
            if was_used:
                rewriter.replace_uses(access.arg, rewriter(arith.Constant(value=number)))
            return replace_inputs(op, rewriter, others) or was_used
    return False


@_fusions(linalg.Generic)
def write_into_empty_tensors(op: linalg.Generic, rewriter: Rewriter) -> bool:
    """An output that is wholly overwritten without being read need not wait for whatever computes it."""
    changed = False
    for position, output in zip(op.init_positions(), accesses_of(op)[1], strict=True):
        type = output.value.type
        if not isinstance(type, TensorType) or output.arg.users or isinstance(output.value.op, tensor.Empty):
            continue
        if not op.overwrites(position):
            continue
        producer = output.value.defined_by(linalg.Generic)
        if not is_carried(output.value):
            changed = rewriter.set_operand(op, position, build.empty_like(rewriter, output.value))
        elif producer and producer.block is op.block and [*output.value.users] == [op]:
            changed = rewriter.set_operand(op, position, producer.outputs[output.value.index])
    return changed


@_folds(linalg.Generic)
def erase_needless_copy(op: linalg.Generic, rewriter: Rewriter) -> bool | None:
    """A copy into or out of what a loop carries is what lets that be updated in place."""
    return not any(is_carried(each, or_part=True) for each in op.operands) and erase_identity(op, rewriter)


@_folds(linalg.Structured)
def transpose_constant(op: linalg.Structured, rewriter: Rewriter) -> bool:
    """An op that only permutes the dimensions of a constant, which has no other user, is a constant."""
    if len(op.operands) != 2 or len(op.results) != 1 or not op.operands[0].has_one_use:
        return False
    constant, type, (read, written) = constant_of(op.operands[0]), op.results[0].type, op.indexing_maps
    if not isinstance(constant, DenseAttr) or not isinstance(type, TensorType) or not type.is_static:
        return False
    only_copies = op.body.block.first is op.body.block.last and op.yielded == op.body.args[:1]
    if (
        not only_copies
        or not read.is_permutation
        or not written.is_permutation
        or not isinstance(constant.type, TensorType)
    ):
        return False
    order = [read.positions.index(loop) for loop in written.positions]
    return rewriter.replace(op, arith.Constant(value=DenseAttr(type, _transposed(constant, order))))


def _transposed(constant: DenseAttr, order: Sequence[int]) -> bytes:
    if constant.is_splat or not constant.data:
        return constant.data
    import numpy as np

    elements = np.frombuffer(constant.data, np.uint8).reshape(*constant.type.static_shape, -1)
    return elements.transpose(*order, len(order)).tobytes()

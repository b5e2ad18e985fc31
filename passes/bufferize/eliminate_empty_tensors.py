from __future__ import annotations

from collections.abc import Iterator

from pyopt.analysis import ACCESSES, Calls, Dominance, is_undisturbed, may_affect
from pyopt.dialects import bufferization, build, tensor
from pyopt.dialects.bufferization.interface import Context, Options, is_tensor
from pyopt.ir import BaseMemRefType, Builder, DestinationStyle, FunctionLike, Op, Value
from pyopt.passes.bufferize.flow import Flow
from pyopt.passes.bufferize.timeline import Access, Timeline
from pyopt.pipeline import Pass

Insertion = tensor.InsertSliceOp | bufferization.MaterializeInDestination


class EliminateEmptyTensors(Pass, name="eliminate-empty-tensors"):
    """Computes a tensor in the place that it is later inserted into, rather than in a `tensor.empty`.

    Bufferization then needs neither the allocation nor the copy.
    """

    example = """
        func.func @f(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
          %empty = tensor.empty() : tensor<4xf32>
          %part = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
          %r = tensor.insert_slice %part into %t[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
          return %r : tensor<8xf32>
        }
    """

    def run(self, op: Op) -> None:
        context, dominance = Context(Options()), Dominance()
        for scope in dict.fromkeys([op, *op.find(FunctionLike)]):
            timeline = Timeline(scope, context)
            flow, seen = Flow(timeline, context), set[Access]()
            for insertion in timeline.left:
                if isinstance(insertion, Insertion):
                    for access in _empty_destinations(Access(insertion, 0), flow, seen):
                        _redirect(access, insertion, dominance, context.calls)
            for empty in timeline.left:
                if isinstance(empty, tensor.Empty) and not empty.is_used:
                    empty.erase()


def _empty_destinations(start: Access, flow: Flow, seen: set[Access]) -> Iterator[Access]:
    """The uses of a `tensor.empty` that become the operand `start`, and that surely have its shape."""
    # A value that is only one of several choices may have any shape, unless its type rules that out.
    pending = [(start, True)]
    while pending:
        access, is_sure = pending.pop()
        value = access.value
        if access in seen or not (is_sure or tensor.is_static_tensor(value.type)):
            continue
        seen.add(access)
        if isinstance(value.op, tensor.Empty):
            yield access
        elif value in flow.sources and flow.is_whole(value, flow.root.get):
            is_cast = isinstance(value.op, tensor.Cast)
            is_sure &= is_cast or isinstance(value.op, DestinationStyle)
            pending += [(each, is_sure) for each in flow.sources[value] if is_cast or each.value.type is value.type]


def _redirect(access: Access, insertion: Insertion, dominance: Dominance, calls: Calls) -> None:
    """Replaces a use of an empty tensor by the destination of `insertion`, if that exists early enough."""
    empty, dest = access.value, insertion.dest
    # The part is taken out only on paths that put it back, since on others it might not exist.
    block = next(insertion.ancestors()).block if isinstance(insertion, tensor.ParallelInsertSlice) else insertion.block
    outer = access.op.ancestor_in(block)
    if outer is None or access.op is insertion or dest is empty or empty.op is None:
        return
    places = [empty.op, outer] if empty.block is block else [outer]
    places = [each for each in places if all(dominance.dominates(needed, each) for needed in insertion.operands[1:])]
    # A buffer is written from that place on, which nothing may notice.
    place = next((each for each in places if is_tensor(dest) or _is_left_alone(dest, each, insertion, calls)), None)
    if place is None:
        return
    builder, part = Builder(insertion.loc).before(place), _destination(insertion)
    if part is not None:
        value = part if isinstance(part, Value) else builder(part)
        access.op.set_operand(access.at, build.cast(builder, value, empty.type))


def _is_left_alone(buffer: Value, first: Op, insertion: Op, calls: Calls) -> bool:
    until = [insertion.prev or first]
    return not may_affect(first, ACCESSES, buffer, calls) and is_undisturbed(buffer, ACCESSES, first, until, calls)


def _destination(insertion: Insertion) -> Op | Value | None:
    """The tensor that an insertion overwrites."""
    if isinstance(insertion, tensor.InsertSliceOp):
        return tensor.ExtractSlice(insertion.dest, *insertion.slice, result=insertion.source.type)
    if is_tensor(insertion.dest):
        return insertion.dest
    if not insertion.restrict:
        return None
    # The promise that no other tensor is made from the buffer holds only once.
    insertion.restrict = False
    type = bufferization.tensor_type_of(insertion.dest.type.expect(BaseMemRefType))
    return bufferization.ToTensor(insertion.dest, restrict=True, writable=True, result=type)

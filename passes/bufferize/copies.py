"""Puts the copies that the analysis asks for into the IR, as `alloc_tensor`s."""

from __future__ import annotations

from pyopt.dialects import bufferization, tensor
from pyopt.dialects.bufferization.buffers import BufferTypes, explain_copy
from pyopt.ir import Builder, Op, TensorType, Value
from pyopt.passes.bufferize.alias_sets import Reason
from pyopt.passes.bufferize.analysis import Analysis


def insert_copies(analysis: Analysis, types: BufferTypes) -> None:
    flow = analysis.flow

    def allocate(builder: Builder, op: Op, like: Value, what: str, reason: Reason | None) -> Value:
        """A new tensor, which is a copy if there is a `reason` for one."""
        if not isinstance(like.type, TensorType):
            raise op.error(f"needs a new buffer for {what}, but copying of unranked tensors is not implemented")
        if reason is not None:
            explain_copy(flow.context, op.loc, f"{what} of '{op.name}' is copied: ", reason)
            return builder(bufferization.AllocTensor((), like, result=like.type))
        sizes = [tensor.size_from_operands(builder, like, dim) for dim in like.type.dynamic_dims]
        new = builder(bufferization.AllocTensor(sizes, result=like.type))
        types.stands_for[new] = like
        return new

    def replace_result(result: Value, reason: Reason | None) -> None:
        op, users = result.op, {user for user in result.users if not isinstance(user, tensor.Dim)}
        assert op is not None
        new = allocate(Builder(op.loc).after(op), op, result, "the result", reason)
        result.replace_uses(new, users.__contains__)

    # Judged before any operand changes.
    needed = {access for access in analysis.copied if access in flow.reads and access.value not in flow.undefined}
    unread = {result for result in analysis.snapshots if flow.reads.isdisjoint(result.uses())}
    for access in sorted(analysis.copied, key=lambda each: (flow.timeline.start[each.op], each.at)):
        (op, at), use = access, flow.uses[access]
        reason = analysis.copied[access] if access in needed else None
        view = use.aliases[0] if len(use.aliases) == 1 and not use.writes else None
        # A view is no larger than what it views, so that is the one to copy.
        if view and view.op is op and len(flow.sources[view]) == 1 and isinstance(view.type, TensorType) and op.is_pure:
            replace_result(view, reason)
        else:
            op.set_operand(at, allocate(Builder(op.loc).before(op), op, access.value, f"operand #{at}", reason))
    for result, reason in analysis.snapshots.items():
        replace_result(result, None if result in unread else reason)

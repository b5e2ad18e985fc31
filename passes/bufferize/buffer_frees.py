"""Writes out an ownership analysis: the frees, the flags that go with buffers, and the copies that are returned."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from pyopt.dialects import arith, build, cf, memref
from pyopt.ir import BaseMemRefType, Block, Branch, Builder, DictAttr, IRError, MemRefType, Op, Value, i1
from pyopt.passes.bufferize.buffer_copies import copy_of
from pyopt.passes.bufferize.buffer_flow import Channel, Handover
from pyopt.passes.bufferize.buffer_ownership import Ownership, Owns, Release

# Whether a value owns its allocation: known, or an i1.
Flag = bool | Value


class FreeWriter:
    def __init__(self, ownership: Ownership) -> None:
        self._ownership, self._flow = ownership, ownership.flow
        self._builder = Builder()
        self._flags: dict[Value, Value] = {}
        # The channels that carry a flag, numbered in the order in which those were appended.
        self._flagged: dict[Channel, int] = {}

    def write(self) -> None:
        # The analysis refers to the IR as it is, so nothing changes until it has been asked everything.
        plans = [(handover, [*self._ownership.releases(handover)]) for handover in self._flow.handovers]
        self._declare_flags()
        for handover, releases in plans:
            if releases or any(channel.kind == "boundary" or channel in self._flagged for _, channel in handover.slots):
                self._write_handover(handover, releases)

    def _declare_flags(self) -> None:
        for channel, state in self._ownership.states.items():
            if channel.kind == "inner" and state is Owns.SOMETIMES:
                self._flagged[channel] = len(self._flagged)
                for value in channel.receivers:
                    self._flags[value] = value.op.add_result(i1) if value.op else value.block.add_arg(i1, value.loc)
        for function, channels in self._flow.results.items():
            count = sum(channel in self._flagged for channel in channels.values())
            if count:
                function.set_signature(results=[*function.function_type.results, *[i1] * count])
                if function.res_attrs:
                    function.res_attrs = [*function.res_attrs, *[DictAttr.of({})] * count]

    def _write_handover(self, handover: Handover, releases: Sequence[Release]) -> None:
        op, successor = handover.op, handover.successor
        if isinstance(op, Branch) and successor is not None and releases and len(op.successors) > 1:
            op, successor = _split_edge(op, successor), 0
        if op is None:
            self._builder.at_end(handover.block)
        else:
            self._builder.before(op).loc = op.loc
        passed: list[Flag] = [False] * len(handover.slots)
        frees = [(release.owner, self._bequeath(release, handover, passed)) for release in releases]
        if op is not None:
            self._pass_on(op, successor, handover.slots, passed)
        for owner, flag in frees:
            self._free(owner, flag)

    def _bequeath(self, release: Release, handover: Handover, passed: list[Flag]) -> Flag:
        """Adds the owner's flag to that of the slot that has its allocation; returns whether none has."""
        owner, heir, candidates = release
        flag: Flag = self._flags.get(owner, True)
        if heir is not None:
            passed[heir] = self._either(passed[heir], flag)
            return False
        for at in candidates:
            same = self._same_allocation(owner, handover.slots[at][0])
            taken = same if flag is True else self._builder(arith.AndI(self._value(flag), same))
            passed[at] = self._either(passed[at], taken)
            flag = self._builder(arith.XOrI(taken, self._value(flag)))
        return flag

    def _pass_on(
        self, op: Op, successor: int | None, slots: Sequence[tuple[Value, Channel]], passed: Sequence[Flag]
    ) -> None:
        flags: dict[int, Value] = {}
        for (_, channel), flag in zip(slots, passed, strict=True):
            if channel in self._flagged:
                flags[self._flagged[channel]] = self._value(flag)
            elif channel.kind == "opaque" and flag is not False:
                raise op.error("takes a buffer that must be freed before it, but its control flow is unknown")
        if slots and slots[0][1].kind == "boundary":
            positions = [at for at, operand in enumerate(op.operands) if isinstance(operand.type, BaseMemRefType)]
            for at, flag in zip(positions, passed, strict=True):
                op.set_operand(at, self._owned_or_copied(op.operands[at], flag))
        extra = [flags[number] for number in sorted(flags)]
        if isinstance(op, Branch) and successor is not None:
            op.set_successor_operands(successor, [*op.successor_operands(successor), *extra])
        elif extra:
            forwarded = op.spec.operands[-1].name
            setattr(op, forwarded, [*getattr(op, forwarded), *extra])

    def _value(self, flag: Flag) -> Value:
        return flag if isinstance(flag, Value) else build.constant(self._builder, flag, i1)

    def _either(self, known: Flag, other: Flag) -> Flag:
        return other if known is False else self._builder(arith.OrI(self._value(known), self._value(other)))

    def _same_allocation(self, left: Value, right: Value) -> Value:
        view = self._flow.shifted.get(self._flow.alias_class(left))
        if view is not None:
            raise IRError(
                "cannot tell at run time which buffer must be freed, since 'memref.view' changes a buffer's address",
                view.loc,
            )
        addresses = [self._builder(memref.ExtractAlignedPointerAsIndex(each)) for each in (left, right)]
        return self._builder(arith.CmpI(*addresses, predicate="eq"))

    def _owned_or_copied(self, buffer: Value, flag: Flag) -> Value:
        builder = self._builder
        if not isinstance(flag, Value):
            return buffer if flag else copy_of(builder, buffer)
        return build.if_else(builder, flag, lambda: [buffer], lambda: [copy_of(builder, buffer)])[0]

    def _free(self, owner: Value, flag: Flag) -> None:
        if flag is False:
            return
        builder = self._builder
        with nullcontext() if flag is True else build.if_then(builder, flag):
            type = owner.type
            may_be_part = isinstance(type, MemRefType) and type.layout is not None and type.strides_and_offset()
            if may_be_part and not owner.defined_by(memref.Alloc):
                owner = builder.insert(memref.ExtractStridedMetadata(owner)).base_buffer
            builder.insert(memref.Dealloc(owner))


def _split_edge(branch: Branch, successor: int) -> Op:
    """Gives one edge a block of its own, at the end of the region; returns the branch that ends it."""
    region, targets = branch.block.parent, [*branch.successors]
    assert region is not None
    onward = cf.Br(branch.successor_operands(successor), target=targets[successor], loc=branch.loc)
    targets[successor] = region.insert(Block())
    targets[successor].insert(onward)
    branch.set_successor_operands(successor, [])
    branch.set_successors(targets)
    return onward

"""Where each buffer of a program may go: through views, selects, regions, branches and calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pyopt.analysis.aliases import buffers
from pyopt.dialects import bufferization, memref
from pyopt.disjoint_sets import DisjointSets
from pyopt.ir import (
    BaseMemRefType,
    Block,
    Branch,
    CallLike,
    FunctionLike,
    Op,
    Region,
    RegionBranch,
    ShapedType,
    Value,
    ViewLike,
)
from pyopt.ir.blocks import inputs_of
from pyopt.ir.dominance import reverse_postorder
from pyopt.ir.interfaces.traits import ConversionCast

MANUAL = "bufferization.manual_deallocation"


@dataclass(eq=False)
class Channel:
    """One position at which control flow passes a buffer, such as a loop's init, yield, argument and result.

    An "inner" channel can carry an ownership flag too. At a "boundary" the receiver is unknown, and must be given a
    buffer of its own. An "opaque" one belongs to an op whose control flow is unknown.
    """

    kind: Literal["inner", "boundary", "opaque"] = "inner"
    passed: list[Value] = field(default_factory=list)
    receivers: list[Value] = field(default_factory=list)
    # Whether it always carries a view of one buffer that the receivers can see anyway.
    is_trivial: bool = False


@dataclass(eq=False)
class Handover:
    """A place where control leaves a block or enters a region op. `op` is None at the end of an open block."""

    block: Block
    op: Op | None
    slots: list[tuple[Value, Channel]] = field(default_factory=list)
    # Which successor of a branch.
    successor: int | None = None

    @property
    def target(self) -> Block | None:
        return None if self.successor is None else self.block.successors[self.successor]

    @property
    def enters_op(self) -> bool:
        return self.op is not None and self.op is not self.block.last


class BufferFlow:
    """A value that is always a view of another has that one's `root`; only roots can own an allocation.

    `callees` has the function of each call that has a body. The `internal` functions have no other callers.
    """

    def __init__(
        self, functions: Sequence[FunctionLike], callees: Mapping[Op, FunctionLike], internal: Collection[FunctionLike]
    ) -> None:
        self._callees = callees
        self._internal = internal
        self._views: DisjointSets[Value] = DisjointSets()
        self._aliases: DisjointSets[Value] = DisjointSets()
        # The values whose buffer each value may be.
        self._sources: dict[Value, list[Value]] = defaultdict(list)
        self._pending_loans: list[tuple[Value, Op]] = []
        self._freed: list[Value] = []
        self._escapes: list[tuple[Value, Op]] = []
        self._clock = 0

        self.results = {function: self._result_channels(function) for function in functions}
        self.regions: list[Region] = []
        # Callees come before callers, and what is inside an op before what follows it.
        self.handovers: list[Handover] = []
        self.channel_of: dict[Value, Channel] = {}
        self.defined_in: dict[Block, list[Value]] = defaultdict(list)
        # When each buffer is defined. The arguments of one block, or the results of one op, have one time.
        self.time: dict[Value, int] = {}
        # New heap buffers.
        self.allocations: set[Value] = set()
        # Values that may be one of several buffers.
        self.borrowers: set[Value] = set()
        for function in functions:
            self._scan_region(function.body)
        for channel in (channel for function in internal for channel in self.results[function].values()):
            for value in (*channel.passed, *channel.receivers):
                self._aliases.union(value, channel.receivers[0])

        # For each root, the ops that use a view of it; and, once for each use, those that pass one to a borrower.
        self.users: dict[Value, list[Op]] = defaultdict(list)
        self.loans: dict[Value, list[Op | None]] = defaultdict(list)
        self._collect_uses()
        # What the program may free by itself, and what may outlive all its values.
        self.freed = self._traced_back(self._freed, set())
        self.escaped: set[Value] = set()
        # The ops through which an allocation escapes that nothing frees.
        self.leaks = [
            op
            for value, op in self._escapes
            if (self._traced_back([value], self.escaped) & self.allocations) - self.freed
        ]
        # For each alias class that has one, a `memref.view`: it moves the address that stands for an allocation.
        self.shifted = {self.alias_class(each): each for each in self.time if each.defined_by(memref.View)}
        self._freed_classes = {*map(self.alias_class, self.freed)}

    def root(self, value: Value) -> Value:
        return self._views.find(value)

    def alias_class(self, value: Value) -> Value:
        """The same for any two values that may share an allocation."""
        return self._aliases.find(value)

    def is_opaque(self, value: Value) -> bool:
        """Whether comparing addresses could fail to tell who must free this buffer."""
        return self.alias_class(value) in self.shifted or self.alias_class(value) in self._freed_classes

    def _result_channels(self, function: FunctionLike) -> dict[int, Channel]:
        return {
            at: Channel("inner" if function in self._internal else "boundary")
            for at, type in enumerate(function.function_type.results)
            if isinstance(type, BaseMemRefType)
        }

    def _define(self, values: Sequence[Value], block: Block) -> None:
        self._clock += 1
        self.time.update(dict.fromkeys(values, self._clock))
        self.defined_in[block] += values

    def _may_be(self, value: Value, sources: Iterable[Value]) -> None:
        for source in sources:
            self._sources[value].append(source)
            self._aliases.union(value, source)

    def _is_view_of(self, value: Value, source: Value) -> None:
        self._may_be(value, [source])
        self._views.union(value, source)

    def _borrows(self, values: Sequence[Value], op: Op) -> None:
        """The values may be any buffer that `op` is given."""
        for value in values:
            self.borrowers.add(value)
            self._may_be(value, buffers(op.operands))
        self._pending_loans += [(operand, op) for operand in buffers(op.operands) if values]

    def _receive(self, value: Value, channel: Channel) -> None:
        channel.receivers.append(value)
        self.channel_of[value] = channel
        self.borrowers.add(value)

    def _hand_over(
        self, block: Block, op: Op | None, slots: list[tuple[Value, Channel]], successor: int | None = None
    ) -> None:
        self.handovers.append(Handover(block, op, slots, successor))
        for value, channel in slots:
            channel.passed.append(value)

    # Scanning.

    def _scan_region(self, region: Region, slots: Mapping[Op, list[tuple[Value, Channel]]] | None = None) -> None:
        """`slots` has what each terminator passes, where the op around the region says so."""
        self.regions.append(region)
        blocks = reverse_postorder(region)
        arguments = [arg for block in blocks[1:] for arg in buffers(block.args)]
        for arg in arguments:
            self._receive(arg, Channel())
        for block in blocks:
            self._define(buffers(block.args), block)
            for op in block.ops:
                if not isinstance(op, FunctionLike):
                    self._scan_op(op)
            self._scan_end(block, slots or {})
        self._resolve([self.channel_of[arg] for arg in arguments], self._clock)

    def _scan_end(self, block: Block, slots: Mapping[Op, list[tuple[Value, Channel]]]) -> None:
        end, owner = block.last, block.parent_op
        if end is None or (end.is_registered and not end.is_terminator):
            self._hand_over(block, None, [])
        elif isinstance(end, Branch):
            for at, target in enumerate(end.successors):
                pairs = zip(buffers(end.successor_operands(at)), buffers(target.args), strict=True)
                self._hand_over(block, end, [(value, self.channel_of[arg]) for value, arg in pairs], at)
        elif end.successors:
            raise end.error("branches in a way that is unknown, so buffers cannot be freed around it")
        elif end in slots:
            self._hand_over(block, end, slots[end])
        elif isinstance(owner, FunctionLike) and tuple(end.operand_types) == owner.function_type.results:
            self._hand_over(block, end, [(end.operands[at], channel) for at, channel in self.results[owner].items()])
        else:
            used = buffers(inputs_of(end))
            self._hand_over(block, end, [(value, Channel("opaque")) for value in used])
            for result in buffers(owner.results if owner else ()):
                self._may_be(result, used)

    def _scan_op(self, op: Op) -> None:
        results = buffers(op.results)
        if isinstance(op, RegionBranch):
            self._scan_region_branch(op)
        else:
            for region in op.regions:
                self._borrows(buffers(region.args) if region.blocks else (), op)
                self._scan_region(region)
            if results or buffers(op.operands):
                self._scan_buffer_op(op, results)
        if results:
            self._define(results, op.block)

    def _scan_buffer_op(self, op: Op, results: list[Value]) -> None:
        effects = () if op.regions or isinstance(op, bufferization.ToBuffer) else op.effects() or ()
        self._freed += [value for kind, value in effects if kind == "free" and value is not None]
        self._escapes += [(value, op) for value in _escaping_operands(op)]
        if MANUAL in op.attrs:
            self._freed += results
        if isinstance(op, CallLike):
            self._scan_call(op, results)
        elif isinstance(op, ViewLike) and results:
            self._is_view_of(results[0], op.view_source)
        elif isinstance(op, memref.DistinctObjects):
            for result, source in zip(results, op.operands, strict=True):
                self._is_view_of(result, source)
        elif not isinstance(op, memref.Alloca):
            new = {value for kind, value in effects if kind == "allocate"}
            self.allocations.update(result for result in results if result in new)
            self._borrows([result for result in results if result not in new], op)

    def _scan_call(self, call: CallLike, results: list[Value]) -> None:
        callee = self._callees.get(call)
        if callee is not None:
            for parameter, argument in zip(buffers(callee.body.args), buffers(call.call_arguments), strict=False):
                self._may_be(parameter, [argument])
        if callee is None or callee not in self._internal:
            self.allocations.update(results)
            return
        for result in results:
            self._receive(result, self.results[callee][result.index])
            # Of these, only the ones in the result's alias class are followed.
            self._sources[result] += buffers(call.operands)
        self._pending_loans += [(operand, call) for operand in buffers(call.operands) if results]

    def _scan_region_branch(self, op: RegionBranch) -> None:
        # Receivers that share an operand, as a loop's argument and result do, share a channel.
        groups: DisjointSets[Value | tuple[Op, int]] = DisjointSets()
        operands: dict[tuple[Op, int], None] = {}
        receivers: dict[Value, None] = {}
        for edge in op.edges():
            for at, value in enumerate(edge.inputs, edge.first):
                if isinstance(value.type, BaseMemRefType):
                    groups.union(value, (edge.source, at))
                    operands[edge.source, at] = receivers[value] = None
        channels: dict[object, Channel] = defaultdict(Channel)
        for value in receivers:
            self._receive(value, channels[groups.find(value)])
        slots: dict[Op, list[tuple[Value, Channel]]] = defaultdict(list)
        for source, at in operands:
            slots[source].append((source.operands[at], channels[groups.find((source, at))]))
        started = self._clock
        if op in slots:
            self._hand_over(op.block, op, slots[op])
        for region in op.regions:
            self._scan_region(region, slots)
        self._resolve([*channels.values()], started)

    def _resolve(self, channels: Sequence[Channel], visible_until: int) -> None:
        """Links the receivers of the channels of one op or region to what they are passed.

        A channel is trivial if all that reaches it, through the others too, is views of one root defined early enough.
        """
        own = set(channels)
        feeds: dict[Channel, list[Channel]] = defaultdict(list)
        pending: list[tuple[Channel, Value]] = []
        for channel in channels:
            for root in map(self.root, channel.passed):
                feeder = self.channel_of.get(root)
                if feeder is not None and feeder in own:
                    feeds[feeder].append(channel)
                else:
                    pending.append((channel, root))
        # Two roots are as good as many.
        reached: dict[Channel, list[Value]] = defaultdict(list)
        while pending:
            channel, root = pending.pop()
            if root not in reached[channel] and len(reached[channel]) < 2:
                reached[channel].append(root)
                pending += [(fed, root) for fed in feeds[channel]]
        for channel in channels:
            roots = reached[channel]
            channel.is_trivial = len(roots) == 1 and self.time.get(roots[0], 0) <= visible_until
            for receiver in channel.receivers:
                if channel.is_trivial:
                    self._is_view_of(receiver, roots[0])
                else:
                    self._may_be(receiver, channel.passed)

    # Conclusions.

    def _collect_uses(self) -> None:
        for value in self.time:
            self.users[self.root(value)] += value.users
        for value, op in self._pending_loans:
            self.loans[self.root(value)].append(op)
        for handover in self.handovers:
            handover.slots = [(value, channel) for value, channel in handover.slots if not channel.is_trivial]
            for value, _ in handover.slots:
                self.loans[self.root(value)].append(handover.op)

    def _traced_back(self, values: Iterable[Value], seen: set[Value]) -> set[Value]:
        """The values and every one that they may be, but for those `seen` before."""
        found, pending = set(), [*values]
        while pending:
            value = pending.pop()
            if value not in seen:
                seen.add(value)
                found.add(value)
                pending += [each for each in self._sources[value] if self.alias_class(each) is self.alias_class(value)]
        return found


def _escaping_operands(op: Op) -> list[Value]:
    """The buffers that `op` stores in memory, or turns into a value of another kind that is passed on."""
    operands = buffers(op.operands)
    if isinstance(op, bufferization.ToTensor) or (isinstance(op, ConversionCast) and not buffers(op.results)):
        users = [user for result in op.results for user in result.users]
        passed_on = any(user.is_terminator or any(map(_is_container, user.results)) for user in users)
        return operands if passed_on else []
    elements = [operand.type.scalar for operand in operands]
    return [operand for operand in operands if operand.type in elements]


def _is_container(value: Value) -> bool:
    return isinstance(value.type, ShapedType) or bool(value.type.mnemonic)

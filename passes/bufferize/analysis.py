"""Decides which operands an op may use in place.

Every tensor starts in a buffer of its own, with claims on the times at which it is yet to be read. Using an operand in
place joins its buffer with those of its aliases, and that is allowed if no write then falls in a claim.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations

from pyopt.dialects.bufferization.interface import Carried, Summary, Use, is_tensor
from pyopt.ir import FunctionLike, IRError, Op, Value
from pyopt.passes.bufferize.alias_sets import AliasSet, Claim, Reason, Write
from pyopt.passes.bufferize.flow import Flow
from pyopt.passes.bufferize.timeline import Access


class Analysis:
    """`copied` has the operands that are not used in place, and `snapshots` the results that must be copied."""

    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.copied: dict[Access, Reason] = {}
        self.snapshots: dict[Value, Reason] = {}
        self._sets: dict[Value, AliasSet] = {}
        self._twins: dict[Value, list[Value]] = {}
        for left, right in flow.twins:
            self._twins.setdefault(left, []).append(right)

    def copy_every_write(self) -> None:
        for access, use in self.flow.uses.items():
            if use.writes and not use.escapes and (use.aliases or not use.pinned):
                self.copied[access] = Reason("{0} writes into it, and copy-before-write is set", (access.op,))

    def decide(self, order: Iterable[Op], allow_new_buffers_from_loops: bool) -> None:
        """Ops that come earlier in `order` have the first pick."""
        flow = self.flow
        self._stake_claims()
        for left, right in flow.twins:
            self.set_of(left).join(self.set_of(right))
        pinned = [access for access, use in flow.uses.items() if use.pinned]
        for access in sorted(pinned, key=lambda each: flow.uses[each].writes):
            if reason := self._try_in_place(access, flow.uses[access]):
                raise access.op.error(f"is not bufferizable under the given constraints: {reason}")
        for op in order:
            for at, use in flow.context.uses(op).items():
                is_open = (use.writes or use.aliases) and not use.pinned and Access(op, at) not in self.copied
                if is_open and (reason := self._try_in_place(Access(op, at), use)):
                    self.copied[Access(op, at)] = reason
        if flow.carried and not allow_new_buffers_from_loops:
            self._require_equivalent_yields()
        for loop, carried in flow.carried.items():
            self._separate_yields(loop, carried)

    # Conflicts.

    def set_of(self, value: Value) -> AliasSet:
        return self._sets[value].find()

    def _stake_claims(self) -> None:
        flow, timeline = self.flow, self.flow.timeline
        for value, contents in flow.contents.items():
            self._sets[value] = AliasSet(value if contents in ("read-only", "volatile") else None)
        plain: dict[Value, list[Access]] = {}
        for access, use in flow.uses.items():
            value, op = access.value, access.op
            if access not in flow.reads or (value in flow.undefined and not use.escapes):
                continue
            claims, subset = self._sets[value].claims, flow.subsets.get(op)
            claims.append(Claim(timeline.start[op], timeline.now if use.escapes else timeline.end[op], access, "read"))
            if subset is not None and use.writes:
                stretches, comes_round = timeline.liveness(value, [access])
                claims += [Claim(*stretch, "live" if comes_round else "rest") for stretch in stretches]
            else:
                plain.setdefault(value, []).append(access)
        for value, reads in plain.items():
            self._sets[value].claims += [Claim(*stretch, "live") for stretch in timeline.liveness(value, reads)[0]]

    def _try_in_place(self, access: Access, use: Use) -> Reason | None:
        """Joins the buffers, or says why not."""
        flow, op = self.flow, access.op
        sets = [*dict.fromkeys(map(self.set_of, (access.value, *use.aliases)))]
        write = Write(-flow.timeline.start[op], access)
        hold = Claim(flow.timeline.start[op], flow.timeline.end[op], access, "write")
        clashes = [left.clashes(right) for left, right in combinations(sets, 2)]
        if use.writes:
            if access.value in flow.shared:
                return Reason("{0} would write to a buffer that may be read-only", (op,))
            if flow.written_at[access.value] <= flow.timeline.parallel_since[op]:
                return Reason("{0} would write to a buffer that all trips of a parallel loop share", (op,))
            clashes.append((write, claim) for each in sets for claim in each.claims_at(hold.first))
            clashes.append((other, hold) for each in sets for other in each.writes_during(hold))
        if any(each.read_only for each in sets):
            writer = write if use.writes else next((each.writes[-1] for each in sets if each.writes), None)
            if writer is not None:
                return Reason("{0} would write to a read-only buffer", (writer.access.op,))
        for clashing, claim in chain.from_iterable(clashes):
            if not self._is_harmless(clashing.access, claim):
                return claim.overwritten_by(clashing.access.op)
        joined = sets[0]
        for other in sets[1:]:
            joined = joined.join(other)
        if use.writes:
            joined.add_write(write)
            joined.claims.append(hold)
        return None

    def _is_harmless(self, write: Access, claim: Claim) -> bool:
        flow, read = self.flow, claim.access
        if claim.kind == "write":
            return False
        if claim.kind == "rest":
            in_one_terminator = flow.uses[write].pinned and flow.uses[read].pinned and write.op.parent is read.op.parent
            return in_one_terminator or flow.lies_in_slice_replaced_by(write.value, read.op)
        subset = flow.subsets.get(write.op)
        # Putting a slice back where it lies changes nothing.
        if subset and subset.part is read.value:
            is_all = read.value is write.value and subset.slice.has_unit_strides
            if is_all or flow.is_slice_replaced_by(flow.root[read.value], write.op):
                return True
        if claim.kind == "live" or read.op is not write.op:
            return False
        model = flow.context.model(write.op)
        coincide = flow.root[read.value] is flow.root[write.value]
        return read.at == write.at or (coincide and model is not None and model.is_elementwise(read.at, write.at))

    # Loops.

    def _origins(self, value: Value, within: Op | None = None) -> Iterator[Value]:
        """The values whose buffer a value may be in, itself included; not followed beyond the op `within`."""
        timeline, seen, pending = self.flow.timeline, {value}, [value]
        while pending:
            yield (value := pending.pop())
            if within is None or timeline.birth(value) > timeline.start[within]:
                sources = [each.value for each in self.flow.sources.get(value, ()) if each not in self.copied]
                found = [each for each in (*sources, *self._twins.get(value, ())) if each not in seen]
                seen.update(found)
                pending += found

    def _is_read_only(self, value: Value) -> bool:
        """For another trip or another function, which knows nothing of the memref behind a view."""
        return self.flow.contents[value] not in ("writable", "undefined")

    @cached_property
    def equivalent(self) -> dict[Value, Value]:
        """For each tensor, the earliest of whose very buffer it is all."""
        flow, equivalent = self.flow, dict[Value, Value]()
        for value in flow.timeline.tensors:
            sources = flow.sources.get(value, ())
            found = {None if each in self.copied else equivalent.get(each.value) for each in sources}
            only = found.pop() if len(found) == 1 and flow.is_whole(value, equivalent.get) else None
            equivalent[value] = only or value
        return equivalent

    def _require_equivalent_yields(self) -> None:
        for carried in chain.from_iterable(self.flow.carried.values()):
            if self.equivalent[carried.terminator.operands[carried.at]] is not carried.own:
                what = f"Condition arg #{carried.into.index}" if carried.into else f"Yield operand #{carried.at}"
                raise IRError(
                    f"{what} is not equivalent to the corresponding iter bbArg; "
                    "the option 'allow-return-allocs-from-loops' lets a loop carry a new buffer",
                    carried.terminator.loc,
                )

    def _separate_yields(self, loop: Op, all_carried: Sequence[Carried]) -> None:
        """The next trip writes into what this one yields, so each yielded buffer has to be the loop's alone."""
        timeline = self.flow.timeline
        taken: set[Value] = set()
        new_arguments: set[Value | None] = set()
        for carried in all_carried:
            access = Access(carried.terminator, carried.at)
            origins = set(self._origins(access.value, loop))
            read_only = any(map(self._is_read_only, origins))
            if read_only and carried.result and self._is_never_written(loop, carried, origins):
                read_only, self.flow.contents[carried.result] = False, "shared"
            foreign = (
                read_only
                or not taken.isdisjoint(origins)
                or any(
                    timeline.birth(origin) <= timeline.start[loop]
                    or (origin.op is None and origin.block.parent_op is loop and origin not in new_arguments)
                    for origin in origins - {carried.own}
                )
            )
            if foreign:
                self.copied[access] = Reason(
                    "the next trip of {0} may write into it, and it is not the loop's own", (loop,)
                )
            else:
                taken |= origins
            if foreign or carried.own not in origins:
                new_arguments.add(carried.into)

    def _is_never_written(self, loop: Op, carried: Carried, origins: Iterable[Value]) -> bool:
        """Whether nothing here writes into a yielded buffer, in a later trip or after the loop."""
        if len(loop.regions) > 1 or carried.own is None or carried.result is None or self.set_of(carried.own).writes:
            return False
        is_steady = all(self.flow.contents[origin] not in ("volatile", "borrowed") for origin in origins)
        return is_steady and all(write.access.op is loop for write in self.set_of(carried.result).writes)

    # Functions.

    def summary(self, function: FunctionLike) -> Summary:
        flow, entry = self.flow, function.body.block
        arguments = [*filter(is_tensor, entry.args)]
        returned: dict[int, dict[int, None]] = {}
        partial, shared, twins = set(), set(), set()
        for terminator in function.returns:
            first_result: dict[Value, int] = {}
            for at in flow.context.uses(terminator):
                value = terminator.operands[at]
                for origin in self._origins(value):
                    if origin.op is None and origin.block is entry:
                        returned.setdefault(origin.index, {})[at] = None
                        continue
                    if self._is_read_only(origin):
                        shared.add(at)
                    if first_result.setdefault(origin, at) != at:
                        twins.add((at, first_result[origin]))
        for argument, results in returned.items():
            roots = {flow.root[terminator.operands[at]] for terminator in function.returns for at in results}
            if roots != {entry.args[argument]}:
                partial.add(argument)
        return Summary(
            reads=frozenset(arg.index for arg in arguments if not flow.reads.isdisjoint(arg.uses())),
            writes=frozenset(arg.index for arg in arguments if self.set_of(arg).writes),
            returned={argument: [*results] for argument, results in returned.items()},
            whole=frozenset(returned.keys() - partial),
            shared=frozenset(shared),
            twins=sorted(twins),
        )

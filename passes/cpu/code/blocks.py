"""Goes through a block: ops on tensors become jobs, and jobs become calls where another op needs their results."""

from __future__ import annotations

from pyopt.analysis import is_speculatable
from pyopt.dialects import bufferization, tensor
from pyopt.dialects.linalg.structured import Structured
from pyopt.ir import Block, Builder, Diagnostic, Op, RankedType, RegionBranch, Value, emit
from pyopt.ir.blocks import inputs_of
from pyopt.passes.cpu.code.calls import Caller, Library
from pyopt.passes.cpu.graph.chains import chained
from pyopt.passes.cpu.graph.expressions import Buffer, Load, find, load
from pyopt.passes.cpu.graph.graph import Graph
from pyopt.passes.cpu.graph.numbers import extent, flat
from pyopt.passes.cpu.graph.rules import VIEWS, has_rule, read
from pyopt.passes.cpu.graph.winograd import by_winograd
from pyopt.rewrite import Declined


def replace_in_regions(op: Op, library: Library) -> None:
    for block in [block for region in op.regions for block in region.blocks]:
        if block.last and block.last.is_terminator:
            _Replacement(block, library).run()


def _shared_values(block: Block) -> set[Value]:
    """Those whose uses end in more than one job. An op that only maps elements is a part of its users' job."""
    ends: dict[Op, frozenset[Op]] = {}
    shared = set()
    for op in reversed(block.ops):
        is_mapping = type(op) in VIEWS or (isinstance(op, Structured) and op.is_all_parallel)
        for result in op.results:
            own = frozenset().union(*(ends.get(user) or {user} for user in result.users if _reads(user, result)))
            if len(own) > 1:
                shared.add(result)
            elif is_mapping and len(op.results) == 1:
                ends[op] = own
    return shared


def _reads(user: Op, value: Value) -> bool:
    if isinstance(user, Structured):
        return any(each is value and user.body_reads(at) for at, each in enumerate(user.operands))
    return not isinstance(user, tensor.Dim)


class _Replacement:
    def __init__(self, block: Block, library: Library) -> None:
        self._block, self._library, self._b = block, library, Builder()
        self._graph = Graph(self._b, library.processor, _shared_values(block))
        self._caller = Caller(self._b, library)
        self._taken: dict[Op, None] = {}
        # The results that only jobs can give. A view of a tensor from elsewhere is none: its op can stay.
        self._computed: dict[Value, None] = {}
        self._results: list[Buffer] = []

    def run(self) -> None:
        for op in self._block.ops:
            self._b.before(op).loc = op.loc
            if not self._take(op):
                self._keep(op)
        self._caller.free()
        for op in reversed(self._taken):
            if not op.is_used:
                op.erase()

    def _take(self, op: Op) -> bool:
        graph = self._graph
        if isinstance(op, tensor.Dim) and op.source in self._computed:
            if (number := graph.size_asked(op)) is None:
                return False
            size = self._caller.index(number)
            graph.numbers[size] = number
            op.result.replace_uses(size)
        elif has_rule(op):
            try:
                read(op, graph)
            except Declined as declined:
                if type(op) not in VIEWS:
                    _remark(op, declined.message)
                return False
            if type(op) not in VIEWS or op.operands[0] in self._computed:
                self._computed.update((each, None) for each in op.results if each in graph.tensors)
        else:
            if op.dialect == "linalg" and not op.is_terminator:
                _remark(op, f"'{op.name}' op has no kernel{'' if op.results else ' on buffers'}")
            return False
        self._taken[op] = None
        return True

    def _keep(self, op: Op) -> None:
        if op.is_terminator:
            needed = [each for each in self._computed if any(self._stays(user) for user in each.users)]
        else:
            needed = [each for each in inputs_of(op) if each in self._computed]
        results = {value: self._allocate(value) for value in needed}
        # An assertion must not be overtaken by an effect, or by an op that may trap.
        if needed or not op.is_pure or op.is_terminator or (self._graph.has_checks and not is_speculatable(op)):
            self._call_jobs()
        for value, shaped in results.items():
            new = self._b(bufferization.ToTensor(shaped, restrict=True, writable=True, result=value.type))
            value.replace_uses(new, self._stays)
            del self._computed[value]
        if isinstance(op, RegionBranch):
            replace_in_regions(op, self._library)
            return
        for each in op.find(Structured):
            if each is not op:
                _remark(each, f"'{each.name}' op has no kernel inside '{op.name}'")

    def _stays(self, user: Op) -> bool:
        return not any(each in self._taken for each in (user, *user.ancestors()))

    def _call_jobs(self) -> None:
        graph, processor = self._graph, self._library.processor
        if not graph.jobs:
            return
        jobs = [
            each for job in graph.jobs for each in (by_winograd(job, processor) if self._library.winograd else [job])
        ]
        wanted = [each for each in graph.recent if each in graph.tensors and any(map(self._stays, each.users))]
        later = find(Load, *(graph.tensors[each].element for each in wanted))
        for step in chained(jobs, [*self._results, *(each.buffer for each in later)], processor):
            self._caller.call(step)
        graph.jobs, graph.recent, graph.has_checks = [], set(), False
        self._results.clear()

    def _allocate(self, value: Value) -> Value:
        """The buffer that makes it a real tensor, for all the users that have not been read yet."""
        lazy = self._graph.tensors.pop(value)
        self._results.append(buffer := Buffer(lazy.element.type, extent(lazy.axes)))
        self._graph.add_store(lazy, load(buffer, flat(lazy.axes)), value)
        return self._caller.allocate_result(buffer, value.type.expect(RankedType), lazy.sizes)


def _remark(op: Op, why: str) -> None:
    emit(Diagnostic("remark", f"{why}, so it will run as plain loops", op.loc))

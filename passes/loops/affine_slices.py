"""The slice of one affine nest that belongs to each trip of a loop in another."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pyopt.affine.expressions import affine as as_expr
from pyopt.dialects import affine
from pyopt.dialects.affine import Applied
from pyopt.dialects.affine.compose import canonical, composed, roles_of, trimmed
from pyopt.dialects.affine.operands import Role
from pyopt.ir import AffineDim, AffineExpr, AffineMap, Block, Op, Value
from pyopt.passes.loops.accesses import Access
from pyopt.passes.loops.bounds import entries
from pyopt.passes.loops.counted import constant_trips, trip_count
from pyopt.passes.loops.integer_sets import Model, Relation, described, isl, names, vector


def loops_around(ops: Iterable[Op], block: Block) -> list[affine.For]:
    """The `affine.for`s that are around all the ops, from the one in the block down to the first other op."""
    chains = []
    for op in ops:
        chain = [op, *op.ancestors()]
        chains.append(chain[chain.index(op.ancestor_in(block) or op) : 0 : -1])
    common = []
    for loop, *others in zip(*chains, strict=False):
        if not isinstance(loop, affine.For) or any(other is not loop for other in others):
            break
        common.append(loop)
    return common


class Range(NamedTuple):
    """`upper` is excluded."""

    lower: Applied
    upper: Applied


def _is_everywhere(piece: Any, function: Any) -> bool:
    return bool(function.ne_set(isl().PwAff.from_aff(piece)).is_empty())


class Extents:
    """Finds the range of what a relation gives, in terms of the counters that it takes and of a model's parameters.

    One of the `guesses` is preferred to isl's way of writing the same.
    """

    def __init__(self, model: Model, counters: Sequence[Value], guesses: Iterable[Applied] = ()) -> None:
        self._model, self._counters = model, counters
        self._guesses = [each for each in map(trimmed, guesses) if {*each.operands} <= {*counters}]

    def along(self, relation: Relation, dim: int) -> Range | None:
        """Each end is one expression that is exact, or else a number."""
        out = isl().dim_type.out
        line = relation.project_out(out, dim + 1, relation.dim(out) - dim - 1).project_out(out, 0, dim).coalesce()
        if line.is_empty() or not line.range().is_bounded():
            return None
        least, greatest = line.dim_min(0), line.dim_max(0)
        lower = self._guess(least) or self._exact(least, 0)
        gap = greatest.sub(least)
        if lower and gap.min_val().eq(width := gap.max_val()):
            map = lower.map.with_results([lower.map.results[0] + (width.to_python() + 1)])
            return Range(lower, Applied(map, lower.operands))
        lower = lower or _number(line.range().dim_min_val(0), 0)
        upper = self._exact(greatest, 1) or _number(line.range().dim_max_val(0), 1)
        return Range(lower, upper) if lower and upper else None

    def _guess(self, end: Any) -> Applied | None:
        space, wanted = f"{vector(names('i', len(self._counters)))} -> [e]", isl().Map.from_pw_aff(end)
        divided = (each for each in self._guesses if each.map.has_division and each.map.results[0].is_pure_affine)
        return next((g for g in divided if wanted.is_subset(described(space, f"e = {self._model.terms(g)[0]}"))), None)

    def _exact(self, end: Any, offset: int) -> Applied | None:
        pieces = [piece.gist(end.domain()) for _, piece in end.coalesce().get_pieces()]
        for piece in sorted(pieces, key=lambda each: len(str(each))):
            operands = [*self._counters]
            if _is_everywhere(piece, end) and (expr := self._expression(piece, operands)) is not None:
                return canonical(Applied(AffineMap.of(len(operands), [expr + offset]), operands))
        return None

    def _expression(self, function: Any, operands: list[Value]) -> AffineExpr | None:
        """Rounded down. The parameters that it uses are added to the operands."""
        kinds, denominator = isl().dim_type, function.get_denominator_val()
        function, total = function.scale_val(denominator), as_expr(0)
        for kind in (kinds.in_, kinds.param, kinds.div):
            for at in range(function.dim(kind)):
                if not (factor := function.get_coefficient_val(kind, at).to_python()):
                    continue
                if kind == kinds.div:
                    term = self._expression(function.get_div(at), operands)
                else:
                    term = AffineDim(at) if kind == kinds.in_ else self._leaf(function.get_dim_name(kind, at), operands)
                if term is None:
                    return None
                total += term * factor
        return (total + int(function.get_constant_val().to_python())) // int(denominator.to_python())

    def _leaf(self, parameter: str, operands: list[Value]) -> AffineExpr | None:
        value = self._model.parameters[parameter]
        if not isinstance(value, Value) or self._model.is_inside(value) or roles_of([value]) == [Role.NONE]:
            return None
        if value not in operands:
            operands.append(value)
        return AffineDim(operands.index(value))


def _number(end: Any, offset: int) -> Applied | None:
    return Applied(AffineMap.of(0, [end.to_python() + offset])) if end.is_int() else None


def _for_trips(text: str) -> str:
    return re.sub(r"\bi(?=\d)", "t", text)


class Slice:
    """A copy of the nest `source`, to run on each trip of the innermost of `hosts`, with other bounds for some loops.

    In its sets, the counters of the hosts are `t0`, `t1`...
    """

    def __init__(self, model: Model, source: affine.For, hosts: Sequence[affine.For]) -> None:
        self.model, self.source, self.hosts = model, source, hosts
        self.ranges: dict[affine.For, Range] = {}
        self.trip = names("t", len(hosts))
        self.context = model.context()

    def narrow(self, loops: Sequence[affine.For], pairs: Sequence[tuple[Access, Access]]) -> bool:
        """Keeps those trips of the source's outermost loops in which its accesses meet the target's.

        Says whether any do, and all that are kept are trips of the source.
        """
        kinds, model = isl().dim_type, self.model
        needed = described(f"{vector(self.trip)} -> {vector(names('i', len(loops)))}", "false")
        for ours, theirs in pairs:
            met = model.touched(theirs).apply_range(model.touched(ours).reverse())
            for kind, kept in ((kinds.in_, len(self.hosts)), (kinds.out, len(loops))):
                met = met.project_out(kind, kept, met.dim(kind) - kept)
            needed = needed.union(met)
        needed = needed.intersect_params(self.context)
        subscripts = [each for _, theirs in pairs if theirs.subscripts for each in entries(composed(theirs.subscripts))]
        extents = Extents(model, [host.induction_variable for host in self.hosts], subscripts)
        for at, loop in enumerate(loops):
            if model.is_exact(loop.body) and (found := extents.along(needed, at)):
                self.ranges[loop] = found
                outer = [*self.constraints(loop.block), *self._limits(loop)]
                space = f"{vector(self.trip)} -> {model.instance(loop.body)}"
                kept = described(space, *outer).intersect_params(self.context)
                if not kept.range().is_subset(model.domain(loop.body)):
                    return False
        return not needed.is_empty()

    def _limits(self, loop: affine.For) -> list[str]:
        counter = self.model.term(loop.induction_variable)
        low, high = (_for_trips(self.model.terms(end)[0]) for end in self.ranges[loop])
        return [f"{low} <= {counter} < {high}", f"({counter} - {low}) mod {loop.step} = 0"]

    def constraints(self, block: Block) -> list[str]:
        """What holds for the trips and the instances of a block of the source that the copy runs."""
        loops = [each.parent_op for each in self.model.path(block)]
        limits = [each for loop in self.ranges if loop in loops for each in self._limits(loop)]
        return [*map(_for_trips, self.model.constraints(self.hosts[-1].body)), *self.model.constraints(block), *limits]

    def origins(self, block: Block) -> Relation:
        """From the copy's instances, which begin with the trip, to those of the source."""
        counters = names("i", len(self.model.counters(block)))
        found = described(f"{vector([*self.trip, *counters])} -> {vector(counters)}", *self.constraints(block))
        return found.intersect_params(self.context)

    def covers(self, block: Block) -> bool:
        """Whether the copy runs each instance of a block."""
        return bool(self.model.domain(block).intersect_params(self.context).is_subset(self.origins(block).range()))

    @property
    def is_whole(self) -> bool:
        return self.covers([self.source, *self.ranges][-1].body)

    def trips_of(self, loop: affine.For) -> int | None:
        return constant_trips(*self.ranges[loop], loop.step) if loop in self.ranges else trip_count(loop)

"""Lowers linalg ops on buffers to loops. The passes differ only in the loops, loads and stores that they build."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from pyopt.dialects import affine, build, linalg, memref, scf
from pyopt.dialects.affine.operands import Applied, Role, Roles
from pyopt.dialects.linalg.decompose import decompose_softmax
from pyopt.ir import (
    AffineDim,
    AffineExpr,
    AffineMap,
    BaseTensorType,
    DestinationStyle,
    Loop,
    Mixed,
    Op,
    Value,
    constant_int,
)
from pyopt.memo import cache
from pyopt.rewrite import Rewriter, apply_patterns


@cache
def _on_used_loops(expr: AffineExpr) -> tuple[AffineMap, list[int]]:
    """The expression as a map of only the loops that it uses, and those loops."""
    used = sorted({leaf.position for leaf in expr.walk() if isinstance(leaf, AffineDim)})
    renumbered = expr.replace({AffineDim(loop): AffineDim(at) for at, loop in enumerate(used)})
    return AffineMap.of(len(used), [renumbered]), used


class LoopNests(Rewriter):
    def __init__(self, prefers_affine: bool = False, is_parallel: bool = False) -> None:
        super().__init__()
        self._prefers_affine, self._is_parallel, self._roles = prefers_affine, is_parallel, Roles()

    def lower_all(self, root: Op) -> None:
        on_tensors = []
        for op in root.find(DestinationStyle):
            if op.dialect != "linalg":
                continue
            if any(isinstance(operand.type, BaseTensorType) for operand in op.operands):
                on_tensors.append(op)
            elif isinstance(op, linalg.Structured):
                self.lower(op)
            elif isinstance(op, linalg.Softmax):
                for step in decompose_softmax(op, self.at(op)):
                    self.lower(step)
            else:
                raise op.error("has no lowering to loops")
        apply_patterns(root)
        if left := [op for op in on_tensors if op.parent is not None]:
            others = f" and {len(left) - 1} more are" if len(left) > 1 else " is"
            left[0].warn(f"'{left[0].name}'{others} on tensors and not lowered to loops; run one-shot-bufferize first")

    def lower(self, op: linalg.Structured) -> Sequence[Op]:
        """Gives the loops."""
        self.at(op)
        sources = op.loop_sources
        found = {(position, dim): self._size(op.operands[position], dim) for position, dim in sorted(sources)}
        sizes = [found[source] for source in sources]
        is_affine = self._prefers_affine and all(isinstance(n, int) or self._roles.of(n, self.block) for n in sizes)
        ranges = map(self._affine_range, sizes) if is_affine else self._scf_ranges(sizes)
        if self._is_parallel:
            loops: Sequence[Loop] = self._enter_parallel_loops(op, [*ranges])
            self._move_body(op, sizes, [each for loop in loops for each in loop.induction_variables], is_affine)
        else:
            with build.loop_nest(self, [*ranges], is_affine=is_affine) as nest:
                self._move_body(op, sizes, nest.counters, is_affine)
            loops = nest.loops
        self.erase(op)
        return loops

    def _enter_parallel_loops(self, op: linalg.Structured, ranges: Sequence[Any]) -> list[Loop]:
        """Neighbouring parallel loops share an `scf.parallel`."""
        loops: list[Loop] = []
        for kind, group in groupby(zip(op.iterator_types, ranges, strict=True), key=lambda pair: pair[0]):
            bounds = [each for _, each in group]
            for part in [bounds] if kind == "parallel" else [[each] for each in bounds]:
                loop = scf.Parallel.over(*zip(*part, strict=True)) if kind == "parallel" else scf.For.over(*part[0])
                loops.append(self.insert(loop))
                self.at_start(loop.body.block)
        return loops

    def _size(self, buffer: Value, dim: int) -> Mixed:
        size = linalg.indexed_shape(buffer.type)[dim]
        return self.folded(memref.Dim(buffer, build.index_value(self, dim))) if size is None else size

    def _affine_range(self, size: Mixed) -> build.Range:
        if isinstance(size, Value) and (known := constant_int(size)) is not None:
            size = known
        if isinstance(size, int) or self._roles.of(size, self.block) is Role.SYMBOL:
            return build.Range(0, size)
        return build.Range(0, Applied(AffineMap.identity(1), [size]))

    def _scf_ranges(self, sizes: Sequence[Mixed]) -> list[build.Range]:
        bounds = dict.fromkeys(bound for size in sizes for bound in (0, size, 1))
        values = {bound: build.index_value(self, bound) for bound in bounds}
        return [build.Range(values[0], values[size], values[1]) for size in sizes]

    def _move_body(self, op: linalg.Structured, sizes: Sequence[Mixed], counters: list[Value], is_affine: bool) -> None:
        maps, block = op.indexing_maps, op.body.block
        for arg, operand, map in zip(block.args, op.operands, maps, strict=True):
            if arg.users and linalg.is_indexed(operand.type):
                operand = build.load(self, operand, self._subscripts(map, counters), is_affine)
            arg.replace_uses(operand)
        for inner in block.ops[:-1]:
            if isinstance(inner, linalg.Index):
                self.replace(inner, build.index_value(self, 0) if sizes[inner.dim] == 1 else counters[inner.dim])
            else:
                self.move(inner)
        for value, position in zip(op.yielded, op.init_positions(), strict=True):
            build.store(self, value, op.operands[position], self._subscripts(maps[position], counters), is_affine)

    def _subscripts(self, map: AffineMap, counters: Sequence[Value]) -> list[Value]:
        pairs = zip(map.positions, map.results, strict=True)
        return [self._computed(expr, counters) if loop is None else counters[loop] for loop, expr in pairs]

    def _computed(self, expr: AffineExpr, counters: Sequence[Value]) -> Value:
        if expr.constant is not None:
            return build.index_value(self, expr.constant)
        map, used = _on_used_loops(expr)
        return self(affine.Apply.of(map, [counters[loop] for loop in used]))

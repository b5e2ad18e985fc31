"""Lowers linalg ops on buffers to loops. The two passes differ only in the loops, loads and stores that they build."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import affine, linalg, memref, scf
from pyopt.dialects.arith import index_value
from pyopt.dialects.linalg.decompose import decompose_softmax
from pyopt.ir import AffineDim, AffineExpr, AffineMap, BaseTensorType, DestinationStyle, Mixed, Op, Value
from pyopt.memo import cache
from pyopt.rewrite import Rewriter, apply_patterns


@cache
def _on_used_loops(expr: AffineExpr) -> tuple[AffineMap, list[int]]:
    """The expression as a map of only the loops that it uses, and those loops."""
    used = sorted({leaf.position for leaf in expr.walk() if isinstance(leaf, AffineDim)})
    renumbered = expr.replace({AffineDim(loop): AffineDim(at) for at, loop in enumerate(used)})
    return AffineMap.of(len(used), [renumbered]), used


class LoopNests(Rewriter):
    def loops(self, sizes: Sequence[Mixed]) -> list[Op]:
        """An empty loop from zero to each size, in no block yet."""
        raise NotImplementedError

    def load(self, buffer: Value, indices: Sequence[Value]) -> Op:
        raise NotImplementedError

    def store(self, value: Value, buffer: Value, indices: Sequence[Value]) -> Op:
        raise NotImplementedError

    def suited_to(self, sizes: Sequence[Mixed]) -> LoopNests:
        """Itself, or another kind if its loops cannot have these sizes."""
        return self

    def lower_all(self, root: Op) -> None:
        on_tensors = []
        for op in root.find(DestinationStyle):
            if op.dialect != "linalg":
                continue
            if any(isinstance(operand.type, BaseTensorType) for operand in op.operands):
                on_tensors.append(op)
            elif isinstance(op, linalg.Structured):
                self._lower(op)
            elif isinstance(op, linalg.Softmax):
                for step in decompose_softmax(op, self.at(op)):
                    self._lower(step)
            else:
                raise op.error("has no lowering to loops")
        apply_patterns(root)
        if left := [op for op in on_tensors if op.parent is not None]:
            others = f" and {len(left) - 1} more are" if len(left) > 1 else " is"
            left[0].warn(f"'{left[0].name}'{others} on tensors and not lowered to loops; run one-shot-bufferize first")

    def _lower(self, op: linalg.Structured) -> None:
        self.at(op)
        sources = op.loop_sources
        found = {(position, dim): self._size(op.operands[position], dim) for position, dim in sorted(sources)}
        sizes = [found[source] for source in sources]
        self.suited_to(sizes)._build(op, sizes)

    def _size(self, buffer: Value, dim: int) -> Mixed:
        size = linalg.indexed_shape(buffer.type)[dim]
        return self.folded(memref.Dim(buffer, index_value(self, dim))) if size is None else size

    def _build(self, op: linalg.Structured, sizes: Sequence[Mixed]) -> None:
        self.at(op)
        counters = []
        for loop in self.loops(sizes):
            body = self.insert(loop).regions[0].block
            counters.append(body.args[0])
            self.before(body.terminator)
        maps, block = op.indexing_maps, op.body.block
        for arg, operand, map in zip(block.args, op.operands, maps, strict=True):
            if arg.users:
                is_buffer = linalg.is_indexed(operand.type)
                arg.replace_uses(self(self.load(operand, self._subscripts(map, counters))) if is_buffer else operand)
        for inner in block.ops[:-1]:
            if isinstance(inner, linalg.Index):
                self.replace(inner, index_value(self, 0) if sizes[inner.dim] == 1 else counters[inner.dim])
            else:
                self.move(inner)
        for value, position in zip(op.yielded, op.init_positions(), strict=True):
            self.insert(self.store(value, op.operands[position], self._subscripts(maps[position], counters)))
        self.erase(op)

    def _subscripts(self, map: AffineMap, counters: Sequence[Value]) -> list[Value]:
        pairs = zip(map.positions, map.results, strict=True)
        return [self._computed(expr, counters) if loop is None else counters[loop] for loop, expr in pairs]

    def _computed(self, expr: AffineExpr, counters: Sequence[Value]) -> Value:
        if expr.constant is not None:
            return index_value(self, expr.constant)
        map, used = _on_used_loops(expr)
        return self(affine.Apply.of(map, [counters[loop] for loop in used]))


class ScfNests(LoopNests):
    def loops(self, sizes: Sequence[Mixed]) -> list[Op]:
        bounds = dict.fromkeys(bound for size in sizes for bound in (0, size, 1))
        values = {bound: index_value(self, bound) for bound in bounds}
        return [scf.For.over(values[0], values[size], values[1]) for size in sizes]

    def load(self, buffer: Value, indices: Sequence[Value]) -> Op:
        return memref.Load.create([buffer, *indices], (buffer.type.scalar,))

    def store(self, value: Value, buffer: Value, indices: Sequence[Value]) -> Op:
        return memref.Store.create([value, buffer, *indices])

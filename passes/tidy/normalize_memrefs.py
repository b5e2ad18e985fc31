from __future__ import annotations

from collections.abc import Sequence

from pyopt.affine.simplify import simplify_map
from pyopt.algebra.on_intervals import Interval
from pyopt.analysis.callers import all_callers
from pyopt.dialects import affine, build, func, memref
from pyopt.dialects.affine.compose import composed
from pyopt.dialects.affine.ranges import result_bounds
from pyopt.disjoint_sets import DisjointSets
from pyopt.ir import AffineBinary, AffineDim, AffineExpr, AffineMap, Edge, MemRefType, Op, RegionBranch, Type, Value
from pyopt.memo import cache
from pyopt.pipeline import Pass
from pyopt.rewrite import Rewriter

# Stands for a size that is not known. No result that is bounded by a constant comes near it.
_HUGE = 1 << 40
_ACCESSES = affine.Load, affine.Store, affine.Prefetch, memref.Load, memref.Store


class NormalizeMemRefs(Pass, name="normalize-memrefs"):
    """Moves the layout map of a buffer into its subscripts, and gives the buffer the identity layout.

    The buffer must come from an allocation, a `reinterpret_cast`, an argument or a call, and go only to loads,
    stores, deallocations, calls, returns, loops and conditionals. Signatures change with it, those of public and
    external functions too.
    """

    anchor = "builtin.module"
    changes_interface = True
    example = """
        #tiled = affine_map<(i) -> (i floordiv 4, i mod 4)>
        func.func @f(%x: f32) -> f32 {
          %m = memref.alloca() : memref<16xf32, #tiled>
          affine.for %i = 0 to 16 {
            affine.store %x, %m[%i] : memref<16xf32, #tiled>
          }
          %y = affine.load %m[9] : memref<16xf32, #tiled>
          return %y : f32
        }
    """

    def run(self, op: Op) -> None:
        groups = _Groups(op)
        for buffer in groups.free_to_change():
            _normalize(buffer)
        for function, (inputs, results) in groups.signatures.items():
            function.set_signature([each.type for each in inputs], [each.type for each in results])


def _dynamic_size(result: AffineExpr, type: MemRefType) -> AffineExpr | None:
    """In terms of the old sizes, for a result that is a dynamic dimension or counts its tiles."""
    is_tile = isinstance(result, AffineBinary) and result.kind == "floordiv" and (result.right.constant or 0) > 0
    dim = result.left if isinstance(result, AffineBinary) and is_tile else result
    if not isinstance(dim, AffineDim) or type.shape[dim.position] is not None:
        return None
    return dim.ceildiv(result.right) if isinstance(result, AffineBinary) else dim


@cache
def _layout(type: Type) -> AffineMap | None:
    """Its map, if it has one that needs no symbols."""
    if not isinstance(type, MemRefType) or type.layout is None or 0 in type.shape:
        return None
    map = type.layout_map()
    return AffineMap.of(map.dims, map.results) if all(isinstance(each, AffineDim) for each in map.variables) else None


@cache
def _normalized(type: Type) -> MemRefType | None:
    map = _layout(type)
    if map is None or not isinstance(type, MemRefType):
        return None
    bounds = result_bounds(map, [Interval(0, (size or _HUGE) - 1) for size in type.shape])
    further = result_bounds(map, [Interval(0, (size or 2 * _HUGE) - 1) for size in type.shape])
    shape: list[int | None] = []
    for result, bound, other in zip(map.results, bounds, further, strict=True):
        is_dynamic = _dynamic_size(result, type) is not None
        if bound.low < 0 or (bound != other and not is_dynamic):
            return None
        shape.append(None if is_dynamic else bound.high + 1)
    return type.replace(shape=tuple(shape), layout=None)


class _Groups:
    """The values that must keep one type, because calls, returns and loops pass them to each other."""

    def __init__(self, root: Op) -> None:
        self._sets = DisjointSets[Value]()
        self._passing: set[Op] = set()
        # With stand-ins for the results, and for the arguments of a declaration.
        self.signatures: dict[func.Func, tuple[list[Value], list[Value]]] = {}
        for function, calls in all_callers(root, public_too=root.parent is None).items():
            if isinstance(function, func.Func) and all(isinstance(call, func.Call) for call in calls):
                self._add(function, calls)
        self._ports = {value for sides in self.signatures.values() for side in sides for value in side}
        for op in root.walk():
            self._link_regions(op)
        defined = [value for op in root.walk() for value in (*op.results, *op.block_args)]
        self._buffers = [each for each in dict.fromkeys([*defined, *self._ports]) if _normalized(each.type)]

    def _add(self, function: func.Func, calls: Sequence[Op]) -> None:
        type = function.function_type
        inputs = [*map(Value, type.inputs)] if function.is_declaration else function.body.args
        results = [*map(Value, type.results)]
        self.signatures[function] = inputs, results
        returns = [each for each in function.returns if isinstance(each, func.Return)]
        self._passing.update(calls, returns)
        passed = [(call.operands, inputs) for call in calls] + [(each.operands, results) for each in returns]
        for values, ports in (*passed, *((call.results, results) for call in calls)):
            for value, port in zip(values, ports, strict=True):
                self._sets.union(value, port)

    def _link_regions(self, op: Op) -> None:
        if isinstance(op, affine.Parallel):
            edges: Sequence[Edge] = [Edge(op.body.terminator, 0, None, op.results)]
        else:
            edges = op.edges() if isinstance(op, RegionBranch) and op.dialect in ("affine", "scf") else ()
        for edge in edges:
            self._passing.add(edge.source)
            self._ports.update(edge.inputs)
            for value, port in zip(edge.operands, edge.inputs, strict=True):
                self._sets.union(value, port)

    def free_to_change(self) -> list[Value]:
        fixed = {self._sets.find(buffer) for buffer in self._buffers if not self._may_change(buffer)}
        return [buffer for buffer in self._buffers if self._sets.find(buffer) not in fixed]

    def _may_change(self, buffer: Value) -> bool:
        is_made = isinstance(buffer.op, memref.AllocLikeOp) or buffer.op in self._passing or buffer in self._ports
        is_cast = isinstance(buffer.op, memref.ReinterpretCast) and buffer.op.result.type.is_static
        return (is_made or is_cast) and all(
            user in self._passing
            or isinstance(user, memref.Dealloc)
            or (isinstance(user, _ACCESSES) and user.memref is buffer)
            for user in buffer.users
        )


def _normalize(buffer: Value) -> None:
    old, map, new = buffer.type.expect(MemRefType), _layout(buffer.type), _normalized(buffer.type)
    assert map is not None and new is not None
    b, op = Rewriter(), buffer.op
    for user in buffer.users:
        if isinstance(user, affine.AccessOp):
            user.map, user.indices = composed(affine.Applied(map.compose(user.map), user.indices))
        elif isinstance(user, memref.ElementAccessOp):
            indices, b = user.indices, b.at(user)
            user.indices = [
                b(affine.Apply.of(simplify_map(map.with_results([result])), indices)) if dim is None else indices[dim]
                for result, dim in zip(map.results, map.positions, strict=True)
            ]
    buffer.type = new
    if isinstance(op, memref.AllocLikeOp):
        dynamic = iter(op.dynamic_sizes)
        sizes = [next(dynamic) if size is None else size for size in old.shape]
        exprs = [each for result in map.results if (each := _dynamic_size(result, old)) is not None]
        found = [build.apply(b.at(op), map.with_results([expr]), sizes) for expr in exprs]
        op.dynamic_sizes, op.symbols = build.index_values(b, found), []
    elif isinstance(op, memref.ReinterpretCast):
        b.at(op).replace(op, memref.ReinterpretCast.to(op.source, new))

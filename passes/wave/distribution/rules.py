"""Rewrites each op on whole tensors as ops on the pieces that one thread holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import islice, product
from typing import Any

from pyopt.affine.simplify import simplify
from pyopt.dialects import amdgpu, arith, build, scf, vector, wave
from pyopt.ir import (
    AffineBinary,
    AffineExpr,
    AffineSymbol,
    Block,
    FloatType,
    FunctionLike,
    IRError,
    Op,
    Value,
    VectorType,
    index,
    require,
)
from pyopt.ir.registry import OpTable
from pyopt.passes.wave.distribution.pieces import Frame, Mover, Pieces, Window
from pyopt.passes.wave.distribution.planning import Plan
from pyopt.passes.wave.distribution.shares import Share, Shares
from pyopt.passes.wave.distribution.spreads import (
    Layout,
    Place,
    factor_layouts,
    place_of,
    recast,
    restricted,
    sum_layout,
    vector_dim,
)
from pyopt.passes.wave.lowering.vectors import concatenate

# A rule gives the pieces of the op's result, if it has one.
_rules: OpTable[Callable[[Any, Distributor], Pieces | None]] = OpTable()


class Distributor(Mover):
    def __init__(self, function: FunctionLike) -> None:
        super().__init__(function, Shares(function))
        self.plan = Plan(function, self.shares)
        self.held: dict[Value, Pieces] = {}
        # For a shared buffer that holds one tile of a dimension, the loop whose tile that is.
        self.tile_loops: dict[tuple[Value, str], Op | None] = {}
        self._replaced: list[Op] = []

    def run(self) -> None:
        self.rewrite(self.function.body.block)
        for op in reversed(self._replaced):
            op.erase()

    def rewrite(self, block: Block, into: Block | None = None) -> None:
        """The new ops go where the old ones are, or at the end of another block."""
        for op in block.ops:
            self.loc = op.loc
            if into is not None and op.is_terminator:
                return
            self.before(op) if into is None else self.before(into.terminator)
            if rule := _rules.get(type(op)):
                self._replaced += [op] * (into is None)
                try:
                    if pieces := rule(op, self):
                        self.held[op.result] = pieces
                except IRError as error:
                    raise error.locate(op.loc, f"'{op.name}' op cannot be spread over threads: ") from None
                continue
            for inner in (each for region in op.regions for each in region.blocks):
                self.rewrite(inner)
            if into is not None:
                into.insert(op.detach(), into.terminator)

    def frame(self, layout: Layout, op: Op) -> Frame:
        return Frame(layout, {dim: self.shares.of(dim, op) for dim in layout})

    def planned(self, value: Value, op: Op) -> Frame:
        return self.frame(self.plan.layout(value, op), op)

    def own_frame(self, value: Value, op: Op) -> Frame:
        """The one in which it costs nothing to use the value."""
        return self.frame(self.held[value].frame.layout, op) if value in self.held else self.planned(value, op)

    def get(self, value: Value, frame: Frame) -> Pieces:
        if splat := value.defined_by(wave.Register):
            type = frame.type(splat.init.type)
            piece = self.once((splat.init, type), lambda: self(wave.Register(splat.init, result=type)))
            return Pieces(frame, dict.fromkeys(frame.places, piece))
        require(value in self.held, "a kernel cannot take a tensor in registers")
        pieces = self.held[value]
        for dim, share in frame.shares.items():
            if pieces.frame.shares[dim] != share:
                error = IRError(f"it works on a tile of {dim}, but gets a value from outside the loop over {dim}")
                raise error.note("compute this inside the loop", value.loc)
        return pieces if pieces.frame.layout == frame.layout else self.exchanged(pieces, frame)[0]

    def like(self, op: Op, operands: Sequence[Value], type: VectorType) -> Value:
        """The same op on vectors."""
        attrs = {name: attr for name, attr in op.attrs.items() if name not in ("index", "vector_shape")}
        return self.insert(op.create(operands, [type], attrs)).result


@_rules(wave.Register)
def _splat(op: wave.Register, d: Distributor) -> None:
    """Each use makes its own."""


@_rules(wave.Permute)
def _rename(op: wave.Permute, d: Distributor) -> Pieces:
    return d.get(op.value, d.own_frame(op.value if op.value in d.held else op.result, op))


def _may_be_undefined(op: wave.ElementwiseOp) -> bool:
    gives_integers = not isinstance(wave.element_type(op.result), FloatType)
    if isinstance(op, wave.Cast):
        return gives_integers and isinstance(wave.element_type(op.value), FloatType)
    return gives_integers and isinstance(op, wave.Div)


@_rules(wave.ElementwiseOp)
def _elementwise(op: wave.ElementwiseOp, d: Distributor) -> Pieces:
    frame = d.planned(op.result, op)
    operands, type = [d.get(each, frame) for each in op.operands], frame.type(wave.element_type(op.result))
    if _may_be_undefined(op):
        operands = [d.masked(each, 1) for each in operands]
    return Pieces(frame, {place: d.like(op, [each.at[place] for each in operands], type) for place in frame.places})


@_rules(wave.ApplyExpr)
def _apply(op: wave.ApplyExpr, d: Distributor) -> Pieces:
    """In an element that does not exist, a divisor may be zero and a sum may overflow, whatever the operands are."""
    frame, symbols = d.planned(op.result, op), [*op.expr.symbols]
    given: dict[wave.ExprSymbol, Pieces] = {
        wave.OperandSymbol(at): d.get(each, frame) for at, each in enumerate(op.operands)
    }

    def applied(results: Sequence[AffineExpr], like: Value, combinator: str | None = None) -> Pieces:
        exprs = [wave.Expr(tuple(symbols), each) for each in results]
        used = [*dict.fromkeys(symbol for each in exprs for symbol in each.symbols)]
        inputs = [each for each in used if each in given]
        renumbered = tuple(wave.OperandSymbol(inputs.index(each)) if each in given else each for each in used)
        expr, pieces = wave.ExprList(renumbered, 0, tuple(each.over(used) for each in exprs)), {}
        for place in frame.places:
            operands, type = [given[each].at[place] for each in inputs], frame.type(wave.element_type(like))
            pieces[place] = d(wave.ApplyExpr(operands, combinator=combinator, expr=expr, result=type))
        return d.masked(Pieces(frame, pieces), 1)

    def guarded(expr: AffineExpr) -> AffineExpr:
        """With each divisor that varies as an operand of its own, which is masked."""
        if not isinstance(expr, AffineBinary):
            return expr
        left, right = guarded(expr.left), guarded(expr.right)
        if expr.kind not in "+*" and not given.keys().isdisjoint(wave.Expr(tuple(symbols), right).symbols):
            divisor = applied([right], op.operands[0])
            symbols.append(wave.OperandSymbol(len(given)))
            given[symbols[-1]], right = divisor, AffineSymbol(len(symbols) - 1)
        return AffineBinary(expr.kind, left, right)

    return applied([*map(guarded, op.expr.results)], op.result, op.combinator)


@_rules(wave.Broadcast)
def _broadcast(op: wave.Broadcast, d: Distributor) -> Pieces:
    frame, dims = d.planned(op.result, op), wave.shape_of(op.value) or ()
    source, type = (
        d.get(op.value, d.frame(restricted(frame.layout, dims), op)),
        frame.type(wave.element_type(op.result)),
    )
    wide = {place: piece if piece.type is type else d.like(op, [piece], type) for place, piece in source.at.items()}
    return Pieces(frame, {place: wide[place_of(dict(place), dims)] for place in frame.places})


@_rules(wave.SelfIndex)
def _coordinates(op: wave.SelfIndex, d: Distributor) -> Pieces:
    def piece(offset: int) -> Value:
        first = d.index(frame.shares[op.dim].start + d.position(frame, op.dim, offset))
        steps = d.steps(frame.layout[op.dim].run)
        return build.convert(d, d(arith.AddI(d(vector.Broadcast(first, result=frame.type(index))), steps)), element)

    frame, element = d.planned(op.result, op), wave.element_type(op.result)
    return Pieces(frame, {place: piece(place[0][1]) for place in frame.places})


def _check_in_step(small: Frame, large: Frame, dims: Sequence[str], ratio: int) -> None:
    """Each element along the first dimension must stand for `ratio` along the second, in every wave."""
    few, many = small.shares[dims[0]], large.shares[dims[1]]
    in_step = few.extent * ratio == many.extent and simplify(few.start * ratio - many.start).constant == 0
    require(in_step, f"each element of a tile of {dims[0]} must stand for {ratio} of the same tile of {dims[1]}")


@_rules(wave.Bitcast)
def _bitcast(op: wave.Bitcast, d: Distributor) -> Pieces:
    old, new = wave.element_width(op.value), wave.element_width(op.result)
    names = dict(zip(wave.shape_of(op.value) or (), wave.shape_of(op.result) or (), strict=True))
    renamed = [pair for pair in names.items() if pair[0] != pair[1]]
    layout = d.plan.layout(op.result, op)
    if recast(layout, op.result, op.value) is None:
        layout = d.plan.for_memory(op.result, op, renamed[0][1], shortest_run=max(old // new, 1))
    frame, source = d.frame(layout, op), d.frame(recast(layout, op.result, op.value) or {}, op)
    for dims in renamed:
        _check_in_step(source, frame, dims, old // new) if old >= new else _check_in_step(
            frame, source, dims[::-1], new // old
        )
    pieces, type = {}, frame.type(wave.element_type(op.result))
    for place, piece in d.get(op.value, source).at.items():
        offsets = {names[dim]: at if names[dim] == dim else at * old // new for dim, at in place}
        pieces[place_of(offsets, layout)] = d.like(op, [piece], type)
    return Pieces(frame, pieces)


# Memory.


def _window(op: wave.AccessOp, d: Distributor, frame: Frame) -> Window:
    dims, bounds = op.in_memory_order(wave.shape_of(op.data) or ()), op.bounds or {}
    starts, limits = {dim: frame.shares[dim].start for dim in dims}, dict(frame.limits)
    for dim in bounds:
        bound, size = d.shares.expression(bounds[dim].exprs[0]), d.shares.size(dim)
        limits[dim] = [*limits[dim], *[bound - starts[dim]] * (bound is not size)]
    if allocation := op.buffer.defined_by(wave.Allocate):
        extents = allocation.extents()
        require(len(extents) == len(dims), f"it has {len(dims)} dimensions, but the allocation has {len(extents)}")
        for dim, extent in zip(dims, extents, strict=True):
            if (d.shares.size(dim).constant or extent + 1) > extent:
                starts[dim] = _within_tile(op, d, dim, frame.shares[dim], extent).offset
    elif isinstance(op, wave.Write) and any(isinstance(user, wave.Read) for user in op.memory.users):
        _check_own_memory(op, d, dims)
    return Window(d.memref_of(op.buffer), starts, limits)


def _within_tile(op: wave.AccessOp, d: Distributor, dim: str, share: Share, extent: int) -> Share:
    require(share.span <= extent, f"it needs {share.span} elements along {dim}, but the allocation has {extent}")
    loop = d.shares.loop_over(dim, op)
    is_same_loop = d.tile_loops.setdefault((op.buffer, dim), loop) is loop
    require(is_same_loop, f"it needs a tile of {dim} that another loop has since overwritten")
    return share


def _check_own_memory(op: wave.Write, d: Distributor, dims: Sequence[str]) -> None:
    for axis, count in enumerate(d.shares.constraints.launch.grid):
        dim = d.shares.constraints.dim_on_axis(axis)
        if count != 1 and dim not in map(d.shares.leaders.get, dims):
            raise IRError(f"the workgroups along {dim} all write this memory, which the kernel also reads")


@_rules(wave.Read)
def _read(op: wave.Read, d: Distributor) -> Pieces:
    frame = d.planned(op.result, op)
    return d.load(_window(op, d, frame), frame)


@_rules(wave.Write)
def _write(op: wave.Write, d: Distributor) -> None:
    frame = d.own_frame(op.value, op)
    d.store(_window(op, d, frame), d.get(op.value, frame))


# Reductions and products.


def _require_whole(dim: str, share: Share, across_waves: bool) -> None:
    require(not share.is_split, f"the dimension {dim} is split among workgroups, and is also reduced")
    require(
        across_waves or share.wave_axis is None, f"the dimension {dim} is split among waves, and each reduces alone"
    )


@_rules(wave.ReductionOp)
def _reduce(op: wave.ReductionOp, d: Distributor) -> Pieces:
    require(len(op.inputs) == 1, "it has several inputs; --water-wave-expand-variadic-reductions splits it")
    frame, dim, element = d.own_frame(op.inputs[0], op), op.reduced_dim or "", wave.element_type(op.result)
    share, spread, kept = frame.shares[dim], frame.layout[dim], wave.shape_of(op.result) or ()
    _require_whole(dim, share, across_waves=op.scope == "block")
    combine, rest = partial(build.combine, d, op.kind), d.frame(restricted(frame.layout, kept), op)
    totals: dict[Place, Value] = {}
    for place, piece in d.masked(
        d.get(op.inputs[0], frame), build.neutral_value(op.kind, element).value, [dim]
    ).at.items():
        row = place_of(dict(place), kept)
        totals[row] = combine(totals[row], piece) if row in totals else piece
    for row, total in totals.items():
        if dim == vector_dim(frame.layout):
            total = d(vector.Broadcast(d(vector.Reduction(total, None, kind=op.kind)), result=rest.type(element)))
        for step in range(spread.lanes.bit_length() - 1):
            fields: dict[str, Any] = {"mode": "xor", "offset": spread.stride << step, "width": d.shares.lanes}
            total = combine(total, d(wave.Shuffle(total, result=total.type, **fields)))
        totals[row] = total
    parts = [Pieces(rest, totals)]
    if share.wave_axis is not None:
        parts = d.exchanged(parts[0], rest, share.wave_axis)
    parts = [d.get(op.init, rest), *parts]
    return Pieces(rest, {row: reduce(combine, [part.at[row] for part in parts]) for row in totals})


def _is_filled(value: Value) -> bool:
    """Whether its elements that do not exist are as a masked read leaves them."""
    while isinstance(value.op, wave.Permute):
        value = value.op.value
    return isinstance(value.op, wave.Read)


@_rules(wave.MmaOp)
def _multiply(op: wave.MmaOp, d: Distributor) -> Pieces:
    kind, lanes = op.instruction(), d.shares.lanes
    require(lanes == amdgpu.WAVE_SIZE, f"matrix instructions need waves of {amdgpu.WAVE_SIZE} threads, not {lanes}")
    *batch, m, n = wave.shape_of(op.result) or ()
    k, frame = (wave.shape_of(op.lhs) or ())[-1], d.frame(sum_layout(op), op)
    require(len({m, n, k}) == 3, "it needs three different dimensions")
    values = [op.lhs, op.rhs, *op.scales]
    layouts = factor_layouts(op, [d.held[each].frame.layout for each in values[:2] if each in d.held])
    inputs = [d.get(value, d.frame(layout, op)) for value, layout in zip(values, layouts, strict=True)]
    depths = [(wave.shape_of(value) or ())[-1] for value in values]
    for at, value in enumerate(values):
        if not _is_filled(value):
            inputs[at] = d.masked(inputs[at], wave.filler(wave.element_type(value)), depths[at : at + 1])
    if op.scales:
        _check_in_step(inputs[2].frame, inputs[0].frame, (depths[2], k), wave.SCALE_RUN)
    depth = inputs[0].frame.shares[k]
    _require_whole(k, depth, across_waves=False)

    def spanned(frame: Frame, corner: Mapping[str, int], dim: str, first: int, count: int) -> list[Place]:
        offsets = range(first, first + count, frame.layout[dim].period)
        return [place_of({**corner, dim: offset}, frame.layout) for offset in offsets]

    def joined(pieces: Pieces, places: Sequence[Place]) -> Value:
        """One instruction's operand. What lies beyond the tile is filled."""
        type = next(iter(pieces.at.values())).type
        parts = tuple(pieces.at.get(place) or d.number(wave.filler(type.scalar), type) for place in places)
        return d.once(parts, lambda: concatenate(d, parts))

    sums, results = d.get(op.accumulator, frame), dict[Place, Value]()
    ranges = [range(0, frame.shares[dim].extent, 1 if dim in batch else kind.size) for dim in (*batch, m, n)]
    for corner in (dict(zip((*batch, m, n), offsets, strict=True)) for offsets in product(*ranges)):
        rows = spanned(frame, corner, m, corner[m], kind.size)
        total = joined(sums, rows)
        for first in range(0, depth.extent, kind.k):
            ratios = [1 if dim == k else wave.SCALE_RUN for dim in depths]
            a, b, *scales = (
                joined(each, spanned(each.frame, corner, dim, first // ratio, kind.k // ratio))
                for each, dim, ratio in zip(inputs, depths, ratios, strict=True)
            )
            total = d.like(op, [a, *scales[:1], b, *scales[1:], total], total.type.expect(VectorType))
        run = frame.layout[m].run
        for at, place in enumerate(rows):
            if place in sums.at:
                results[place] = total if len(rows) == 1 else d(vector.ExtractStridedSlice(total, [at * run], [run]))
    return Pieces(frame, results)


@_rules(wave.Iterate)
def _loop(op: wave.Iterate, d: Distributor) -> None:
    dim, shares, end = op.iterator, d.shares, op.body.block.terminator
    require(dim in shares.constraints.tilings, f"it needs a #wave.tiling_constraint on {dim}")
    require(not shares.loop_over(dim, op), f"it is inside another loop over {dim}")
    frames = [d.planned(argument, end) for argument in op.body.args]
    for carried in (each for frame in frames for each in frame.layout if shares.leaders.get(each) == dim):
        is_one_tile = shares.size(carried).constant == shares.of(carried, end).span
        require(is_one_tile, f"it carries a value along {carried}, of which each trip has another tile")

    def flat(values: Sequence[Value]) -> list[Value]:
        held = [d.get(value, frame) for value, frame in zip(values, frames, strict=True)]
        return [pieces.at[place] for pieces in held for place in pieces.frame.places]

    def hold(values: Sequence[Value], pieces: Sequence[Value]) -> None:
        remaining = iter(pieces)
        for value, frame in zip(values, frames, strict=True):
            d.held[value] = Pieces(frame, dict(zip(frame.places, islice(remaining, len(frame.places)), strict=True)))

    trips = d.index(shares.size(dim).ceildiv(shares.constraints.tile_size(shares.constraints.tilings[dim])))
    with build.loop_nest(d, [trips], flat(op.inits)) as nest:
        d.values[wave.IterSymbol(dim)], body = nest.counters[0], nest.loops[0].regions[0].block
        if not body.last or not body.last.is_terminator:
            body.insert(scf.Yield([], loc=end.loc))
        hold(op.body.args, nest.carried)
        d.rewrite(op.body.block, into=body)
        d.before(body.terminator)
        body.terminator.set_operands(flat(end.operands))
        nest.carried = []
    hold(op.results, nest.results)

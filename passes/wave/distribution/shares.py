"""Which part of each dimension a wave works on, by the constraints and the loops around an op."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from pyopt.dialects import gpu, wave
from pyopt.integers import ceil_div
from pyopt.ir import AffineConstant, AffineExpr, AffineSymbol, FunctionLike, IRError, Op, require

ZERO = AffineConstant(0)


class Share(NamedTuple):
    """A wave has `extent` elements, from `offset` in its workgroup's tile of `span`, which starts at `origin`."""

    extent: int
    span: int
    origin: AffineExpr = ZERO
    offset: AffineExpr = ZERO
    # Counted from the wave's first element, those from any of these on do not exist.
    limits: tuple[AffineExpr, ...] = ()
    # The axis along which several waves divide the tile, and whether several workgroups divide the dimension.
    wave_axis: int | None = None
    is_split: bool = False

    @property
    def start(self) -> AffineExpr:
        return self.origin + self.offset


class Shares:
    """Its expressions are over `symbols`: thread and workgroup ids, loop counters and dynamic sizes."""

    def __init__(self, function: FunctionLike) -> None:
        self.constraints = wave.required_constraints(function)
        self.lanes = self.constraints.launch.wave_size
        self.waves = self.constraints.waves_per_block
        self.leaders = wave.leading_dims(function)
        self.symbols: list[wave.ExprSymbol] = []
        self._known: dict[tuple[str, bool], Share] = {}
        function.check(not self.constraints.devices, "has a #wave.device_constraint, which is not supported")
        function.check(
            self.lanes & (self.lanes - 1) == 0, f"needs a wave size that is a power of two, not {self.lanes}"
        )

    def symbol(self, symbol: wave.ExprSymbol) -> AffineExpr:
        if (known := self.constraints.hyperparameters.values.get(symbol)) is not None:
            return AffineConstant(known)
        if symbol not in self.symbols:
            self.symbols.append(symbol)
        return AffineSymbol(self.symbols.index(symbol))

    def size(self, dim: str) -> AffineExpr:
        return self.symbol(wave.PlainSymbol(dim))

    def expression(self, expr: wave.Expr) -> AffineExpr:
        return expr.affine.substitute((), [*map(self.symbol, expr.symbols)])

    def thread(self) -> AffineExpr:
        return self.symbol(wave.THREAD_IDS[0])

    def wave_id(self, axis: int) -> AffineExpr:
        return self.symbol(wave.THREAD_IDS[axis]) // (1 if axis else self.lanes) if self.waves[axis] > 1 else ZERO

    def loop_over(self, dim: str, op: Op) -> wave.Iterate | None:
        leader = self.leaders.get(dim)
        return next(
            (each for each in op.ancestors() if isinstance(each, wave.Iterate) and each.iterator == leader), None
        )

    def of(self, dim: str, op: Op) -> Share:
        key = dim, self.loop_over(dim, op) is not None
        if key not in self._known:
            self._known[key] = self._share(*key)
        return self._known[key]

    def _tile(self, dim: str, constraint: wave.TileConstraint) -> int:
        tile, leader, sizes = (
            self.constraints.tile_size(constraint),
            constraint.dim.name,
            self.constraints.hyperparameters,
        )
        scaled = Fraction(tile) if dim == leader else Fraction(tile * sizes.size(dim), sizes.size(leader))
        require(scaled.denominator == 1, f"the tile {tile} of {leader} is not a whole number of elements of {dim}")
        return int(scaled)

    def _share(self, dim: str, is_looped: bool) -> Share:
        leader, size = self.leaders.get(dim, dim), self.size(dim)
        require(size.constant is None or size.constant > 0, f"the size of {dim} is {size.constant}")
        workgroup = self.constraints.workgroups.get(leader)
        share = self._among_workgroups(dim, workgroup) if workgroup else None
        if is_looped:
            if share and (share.is_split or share.wave_axis is not None):
                raise IRError(f"the dimension {dim} is split among workgroups or waves, and is also looped over")
            tile = self._tile(dim, self.constraints.tilings[leader])
            return self._cut(size, tile, self.symbol(wave.IterSymbol(leader)))
        if share is None and size.constant is None:
            raise IRError(f"the size of {dim} is dynamic, so it needs a workgroup constraint or a loop over it here")
        return share or Share(size.constant or 0, size.constant or 0)

    def _cut(self, size: AffineExpr, tile: int, number: AffineExpr) -> Share:
        """The tile of that number."""
        if size.constant is not None and size.constant <= tile:
            return Share(size.constant, size.constant)
        is_even = size.constant is not None and size.constant % tile == 0
        return Share(tile, tile, number * tile, limits=() if is_even else (size - number * tile,))

    def _among_workgroups(self, dim: str, constraint: wave.WorkgroupConstraint) -> Share:
        axis, tile = constraint.axis, self._tile(dim, constraint)
        whole = self._cut(self.size(dim), tile, self.symbol(wave.WORKGROUP_IDS[axis]))
        is_split, waves = whole.origin is not ZERO, self.waves[axis]
        require(constraint.primary or not is_split, f"{dim} is split along {gpu.AXES[axis]}, but is not primary there")
        if waves == 1 or not constraint.primary:
            return whole._replace(is_split=is_split)
        part = ceil_div(tile, waves)
        offset = self.wave_id(axis) * part
        limits = [*whole.limits, *[AffineConstant(whole.span)] * (whole.span != part * waves)]
        return Share(
            min(part, whole.span),
            whole.span,
            whole.origin,
            offset,
            tuple(each - offset for each in limits),
            axis,
            is_split,
        )

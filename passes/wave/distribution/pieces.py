"""The vectors that a thread holds of a tensor: where their elements are, their masks, and their loads and stores."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from pyopt.dialects import affine, arith, build, builtin, gpu, memref, vector, wave
from pyopt.ir import (
    AffineConstant,
    AffineExpr,
    AffineMap,
    AffineSymbol,
    Builder,
    FunctionLike,
    MemRefType,
    NumberType,
    Op,
    Type,
    Value,
    VectorType,
    i1,
    i8,
    index,
    require,
)
from pyopt.passes.wave.distribution.shares import ZERO, Share, Shares
from pyopt.passes.wave.distribution.spreads import Layout, Place, piece_length, places, vector_dim

Limits = Mapping[str, Sequence[AffineExpr]]


class Frame(NamedTuple):
    """A wave's part of a tensor, and how it lies in the lanes."""

    layout: Layout
    shares: Mapping[str, Share]

    @property
    def places(self) -> list[Place]:
        return places(self.layout, {dim: share.extent for dim, share in self.shares.items()})

    @property
    def limits(self) -> Limits:
        return {dim: share.limits for dim, share in self.shares.items()}

    def type(self, element: Type) -> VectorType:
        return VectorType((piece_length(self.layout),), element)


class Pieces(NamedTuple):
    frame: Frame
    at: Mapping[Place, Value]


class Window(NamedTuple):
    """Where a frame lies in a buffer: at some leading indices, and from a start along each of the other dimensions."""

    buffer: Value[MemRefType]
    starts: Mapping[str, AffineExpr]
    limits: Limits
    leading: Sequence[AffineExpr] = ()


class Mover(Builder):
    """Builds at `op`, which must move forward through each block."""

    def __init__(self, function: FunctionLike, shares: Shares) -> None:
        super().__init__(function.loc)
        self.function, self.shares = function, shares
        # The value of each symbol of the shares' expressions.
        self.values: dict[wave.ExprSymbol, Value] = {}
        self._built: dict[tuple[Any, ...], Value[Any]] = {}

    def once(self, key: Any, make: Callable[[], Value]) -> Value[Any]:
        """What `make` builds, unless this block has it already."""
        if (self.block, key) not in self._built:
            self._built[self.block, key] = make()
        return self._built[self.block, key]

    def at_entry(self, make: Callable[[], Value]) -> Value:
        with self.excursion():
            self.at_start(self.function.body.block)
            return make()

    def memref_of(self, tensor: Value[Any]) -> Value[MemRefType]:
        if isinstance(tensor.type, MemRefType):
            return tensor
        type = wave.memref_type(tensor.type.expect(wave.Tensor), wave.hyperparameters_of(self.function))
        return self.once(tensor, lambda: self.insert(builtin.UnrealizedConversionCast.create([tensor], [type])).result)

    def _value_of(self, symbol: wave.ExprSymbol) -> Value:
        if symbol in self.values:
            return self.values[symbol]
        for ids, kind in ((wave.THREAD_IDS, gpu.ThreadId), (wave.WORKGROUP_IDS, gpu.BlockId)):
            if symbol in ids:
                return self(kind(dimension=gpu.AXES[ids.index(symbol)]))
        argument, dim = wave.dynamic_sizes(self.function)[symbol.spelling]
        return self(memref.Dim(self.memref_of(self.function.body.args[argument]), self.number(dim)))

    def number(self, number: float, type: Type = index) -> Value:
        return self.once((number, type), lambda: build.constant(self, number, type))

    def index(self, expr: AffineExpr) -> Value:
        def applied() -> Value:
            used = [*dict.fromkeys(leaf for leaf in expr.walk() if isinstance(leaf, AffineSymbol))]
            symbols = [self.shares.symbols[leaf.position] for leaf in used]
            operands = [self.once(each, lambda: self._value_of(each)) for each in symbols]  # noqa: B023
            renumbered = expr.replace({leaf: AffineSymbol(at) for at, leaf in enumerate(used)})
            return self(affine.Apply.of(AffineMap.of(0, [renumbered], len(used)), operands))

        return self.once(expr, applied) if expr.constant is None else self.number(expr.constant)

    def position(self, frame: Frame, dim: str, offset: int) -> AffineExpr:
        """Of a piece's first element, counted from the wave's first."""
        stride, lanes, run = frame.layout[dim]
        return (self.shares.thread() // stride % lanes * run if lanes > 1 else ZERO) + offset

    def steps(self, length: int) -> Value:
        type = VectorType((length,), index)
        return self.once(("steps", length), lambda: self(vector.Step(result=type)))

    def mask(self, frame: Frame, place: Place, limits: Limits) -> Value | None:
        """Which elements of a piece exist along the dimensions in `limits`; None if all do."""
        masks = []
        for dim, offset in place:
            extent, period = frame.shares[dim].extent, frame.layout[dim].period
            for limit in dict.fromkeys((AffineConstant(extent), *limits[dim])) if dim in limits else ():
                if limit.constant is None or offset + period > limit.constant:
                    masks.append(self._within(frame, dim, limit - self.position(frame, dim, offset)))
        return reduce(lambda a, b: self.once((a, b), lambda: self(arith.AndI(a, b))), masks) if masks else None

    def _within(self, frame: Frame, dim: str, room: AffineExpr) -> Value:
        length, is_along = piece_length(frame.layout), dim == vector_dim(frame.layout)

        def compared() -> Value:
            if is_along:
                rooms = self(vector.Broadcast(self.index(room), result=frame.type(index)))
                return self(arith.CmpI(self.steps(length), rooms, predicate="slt"))
            has_room = self(arith.CmpI(self.number(0), self.index(room), predicate="slt"))
            return self(vector.Broadcast(has_room, result=frame.type(i1)))

        return self.once((room, length, is_along), compared)

    def masked(self, pieces: Pieces, number: float, dims: Sequence[str] | None = None) -> Pieces:
        """With a number in place of each element that does not exist along `dims`, or along any dimension."""
        frame, at = pieces.frame, dict(pieces.at)
        limits = {dim: each for dim, each in frame.limits.items() if dims is None or dim in dims}
        for place, piece in pieces.at.items():
            if mask := self.mask(frame, place, limits):
                at[place] = self(arith.Select(mask, piece, self.number(number, piece.type)))
        return Pieces(frame, at)

    def _locate(self, window: Window, frame: Frame, place: Place) -> tuple[list[Value], Value | None, dict[str, Any]]:
        """The indices, the mask, and a transfer's attributes if the piece lies across the last dimension."""
        offsets, dims, along = dict(place), [*window.starts], vector_dim(frame.layout)
        exprs = [*window.leading, *(at + self.position(frame, dim, offsets[dim]) for dim, at in window.starts.items())]
        transfer = {}
        if along not in (None, *dims[-1:]):
            selected = AffineMap.selecting(len(exprs), [len(window.leading) + dims.index(along or "")])
            transfer = {"permutation_map": selected, "in_bounds": [True]}
        return [*map(self.index, exprs)], self.mask(frame, place, window.limits), transfer

    def load(self, window: Window, frame: Frame) -> Pieces:
        def loading(place: Place) -> Op:
            indices, mask, transfer = self._locate(window, frame, place)
            if not indices:
                return vector.Broadcast(self(memref.Load(buffer)), result=type)
            if transfer:
                return vector.TransferRead(
                    buffer, indices, self.number(fill, type.element), mask, result=type, **transfer
                )
            if mask:
                return vector.MaskedLoad(buffer, indices, mask, self.number(fill, type))
            return vector.Load(buffer, indices, result=type)

        buffer, element = window.buffer, window.buffer.type.element
        type, fill = frame.type(element), wave.filler(element)
        return Pieces(frame, {place: self.insert(loading(place)).result for place in frame.places})

    def store(self, window: Window, pieces: Pieces) -> None:
        buffer = window.buffer
        for place, piece in pieces.at.items():
            indices, mask, transfer = self._locate(window, pieces.frame, place)
            if not indices:
                self.insert(memref.Store(self(vector.Extract(piece, [0])), buffer))
            elif transfer:
                self.insert(vector.TransferWrite(piece, buffer, indices, mask, **transfer))
            else:
                self.insert(
                    vector.MaskedStore(buffer, indices, mask, piece) if mask else vector.Store(piece, buffer, indices)
                )

    def exchanged(self, pieces: Pieces, frame: Frame, axis: int | None = None) -> list[Pieces]:
        """Through shared memory, in another layout: the wave's own part, or that of each wave along an axis."""
        element = next(iter(pieces.at.values())).type.scalar.expect(NumberType)
        require(element is i1 or element.width >= 8, f"'{element}' elements cannot change their layout")
        waves, stored = self.shares.waves, i8 if element is i1 else element
        dims = sorted(frame.layout, key=lambda dim: dim == vector_dim(frame.layout))
        type = MemRefType((math.prod(waves), *(frame.shares[dim].extent for dim in dims)), stored, None, gpu.WORKGROUP)
        if (None, type) not in self._built:
            self._built[None, type] = self.at_entry(lambda: build.empty(self, type))

        def window(other: int | None = None) -> Window:
            x, y, z = (
                AffineConstant(other) if at == axis and other is not None else self.shares.wave_id(at)
                for at in range(3)
            )
            slot = (z * waves[1] + y) * waves[0] + x
            return Window(self._built[None, type], dict.fromkeys(dims, ZERO), dict.fromkeys(dims, ()), [slot])

        def converted(pieces: Pieces, to: Type) -> Pieces:
            return pieces._replace(
                at={place: build.convert(self, each, to, unsigned=True) for place, each in pieces.at.items()}
            )

        # Others may still be reading what the buffer held before.
        self.insert(gpu.Barrier())
        self.store(window(), converted(pieces, stored))
        self.insert(gpu.Barrier())
        return [
            converted(self.load(window(each), frame), element)
            for each in ([None] if axis is None else range(waves[axis]))
        ]

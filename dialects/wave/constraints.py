"""How a kernel's dimensions are divided among devices, workgroups, waves and loop trips."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar

from pyopt.dialects.wave.expressions import Expr, ExprList, PlainSymbol
from pyopt.dialects.wave.mappings import Hyperparameters, SymbolMapping
from pyopt.dialects.wave.mma_kinds import MMA_KIND
from pyopt.dialects.wave.types import parse_case
from pyopt.ir import ArrayAttr, Attribute, Enum, IntegerAttr, IRError, require
from pyopt.syntax import AttrPrinter, Parser

WORKGROUP_DIM = Enum("wave.workgroup_dim", ["x", "y", "z"])
Triple = tuple[int, int, int]
C = TypeVar("C", bound="TileConstraint")


class _Field(NamedTuple):
    parse: Callable[[Parser], Any]
    text: Callable[[AttrPrinter, Any], str] = lambda p, value: str(value)


def _attribute(kind: type[Attribute]) -> _Field:
    return _Field(lambda p: p.parse_stripped(kind), AttrPrinter.stripped)


def _case(enum: Enum[str]) -> _Field:
    return _Field(lambda p: parse_case(p, enum), lambda p, case: f"<{case}>")


_INTEGER = _Field(Parser.parse_integer)
_FIELDS = {
    "threads_per_wave": _INTEGER,
    "waves_per_block": _Field(lambda p: tuple(p.parse_list("[", "]", p.parse_integer)), lambda p, of: str(list(of))),
    "mma_type": _case(MMA_KIND),
    "vector_shapes": _attribute(SymbolMapping),
    "max_bits_per_load": _INTEGER,
    "dim": _attribute(PlainSymbol),
    "tile_size": _attribute(ExprList),
    "workgroup_dim": _case(WORKGROUP_DIM),
    "primary": _Field(lambda p: p.parse_choice(("true", "false")) == "true", lambda p, flag: str(flag).lower()),
    "device_dim": _INTEGER,
}


class KernelConstraint(Attribute):
    """Written `<name = value, ...>`, without the fields that are at their defaults."""

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        def field() -> None:
            name = p.parse_choice([name for name in cls.field_names if name not in given])
            p.expect("=")
            given[name] = _FIELDS[name].parse(p)

        given: dict[str, Any] = {}
        p.parse_list("<", ">", field)
        for name in cls.field_names:
            require(name in given or hasattr(cls, name), f"#{cls.mnemonic} needs the field '{name}'")
        return cls(**given)

    def body(self, p: AttrPrinter) -> str:
        fields = zip(self.field_names, self.params, strict=True)
        shown = [(name, value) for name, value in fields if value != getattr(type(self), name, ...)]
        return f"<{', '.join(f'{name} = {_FIELDS[name].text(p, value)}' for name, value in shown)}>"


class HardwareConstraint(KernelConstraint, name="wave.hardware_constraint"):
    """The size of waves and workgroups, and the default matrix instruction."""

    threads_per_wave: int
    waves_per_block: tuple[int, ...] | None = None
    mma_type: str | None = None
    vector_shapes: SymbolMapping | None = None
    max_bits_per_load: int = 128

    def verify(self) -> None:
        waves = (1, 1, 1) if self.waves_per_block is None else self.waves_per_block
        require(len(waves) == 3, f"waves_per_block should have 3 elements, but has {len(waves)}")
        require(min(self.threads_per_wave, *waves) > 0, "threads_per_wave and waves_per_block must be positive")
        for dim, size in self.vector_shapes.entries if self.vector_shapes else ():
            require(isinstance(size, IntegerAttr), f"the vector shape of {dim} must be an integer, not {size}")

    @cached_property
    def vector_sizes(self) -> Mapping[str, int] | None:
        shapes = self.vector_shapes
        return {dim: size.expect(IntegerAttr).value for dim, size in shapes.entries} if shapes else None


class TileConstraint(KernelConstraint):
    """Cuts a dimension into tiles."""

    dim: PlainSymbol
    tile_size: ExprList
    level: ClassVar[str]

    def verify(self) -> None:
        is_plain = len(self.tile_size.results) == 1 and self.tile_size.has_only(PlainSymbol)
        require(is_plain, "tile_size must be one expression over #wave.symbol attributes")

    @property
    def tile(self) -> Expr:
        return self.tile_size.exprs[0]


class WorkgroupConstraint(TileConstraint, name="wave.workgroup_constraint"):
    """Each workgroup along an axis of the grid takes one tile."""

    workgroup_dim: str
    primary: bool = True
    level: ClassVar[str] = "workgroup"

    @property
    def axis(self) -> int:
        return "xyz".index(self.workgroup_dim)


class WaveConstraint(TileConstraint, name="wave.wave_constraint"):
    """Each wave takes one tile of its workgroup's tile."""

    level: ClassVar[str] = "wave"


class TilingConstraint(TileConstraint, name="wave.tiling_constraint"):
    """Each trip of a `wave.iterate` takes one tile."""

    level: ClassVar[str] = "tiling"


class DeviceConstraint(TileConstraint, name="wave.device_constraint"):
    """Each device takes one tile."""

    device_dim: int
    level: ClassVar[str] = "device"


class LaunchShape(NamedTuple):
    # None along a dimension of dynamic size.
    grid: tuple[int | None, ...]
    block: Triple
    wave_size: int


class Constraints:
    """The constraints of a kernel, by kind and dimension, with the hyperparameters that give them sizes."""

    def __init__(self, listed: Attribute, hyperparameters: Hyperparameters) -> None:
        elements = listed.elements if isinstance(listed, ArrayAttr) else (listed, None)
        is_valid = all(isinstance(each, KernelConstraint) for each in elements)
        require(is_valid, "wave.constraints must be an array of constraint attributes")
        self.hyperparameters = hyperparameters
        self._listed = elements
        hardware = [each for each in elements if isinstance(each, HardwareConstraint)]
        require(len(hardware) <= 1, "only one hardware constraint is allowed")
        self.hardware = hardware[0] if hardware else None
        self.workgroups = self._by_dim(WorkgroupConstraint)
        self.waves = self._by_dim(WaveConstraint)
        self.tilings = self._by_dim(TilingConstraint)
        self.devices = self._by_dim(DeviceConstraint)

    def _by_dim(self, kind: type[C]) -> dict[str, C]:
        found: dict[str, C] = {}
        for each in self._listed:
            if isinstance(each, kind):
                require(each.dim.name not in found, f"more than one {kind.level} constraint for {each.dim.name}")
                found[each.dim.name] = each
        return found

    def tile_size(self, constraint: TileConstraint) -> int:
        return constraint.tile.evaluate(self.hyperparameters.values)

    def verify(self, dynamic: Collection[str] = (), can_mask: bool = False) -> None:
        """A tile may be larger than its dimension if there is code that can mask off the rest."""
        for each in self._listed:
            if isinstance(each, TileConstraint):
                dim = each.dim.name
                size, tile = 1 if dim in dynamic else self.hyperparameters.size(dim), self.tile_size(each)
                require(size > 0, f"the size of {dim} is {size}, which is not positive")
                require(tile > 0, f"the {each.level} tile of {dim} is {tile}, which is not positive")
                is_too_large = (
                    tile > size and dim not in dynamic and (isinstance(each, DeviceConstraint) or not can_mask)
                )
                require(not is_too_large, f"the {each.level} tile of {dim} is {tile}, but its size is {size}")
        for name in WORKGROUP_DIM.cases:
            primaries = [each.primary for each in self.workgroups.values() if each.workgroup_dim == name]
            require(not primaries or sum(primaries) == 1, f"axis {name} needs exactly one primary workgroup constraint")
        for dim in self.waves:
            require(dim in self.workgroups, f"the wave constraint on {dim} needs a workgroup constraint on {dim}")
            count, axis = self._wave_count(dim), self.workgroups[dim].axis
            if self.hardware and (given := self.hardware.waves_per_block) and given[axis] != count:
                raise IRError(f"the constraints on {dim} make {count} waves, but waves_per_block says {given[axis]}")

    def _wave_count(self, dim: str) -> int:
        whole, part = self.tile_size(self.workgroups[dim]), self.tile_size(self.waves[dim])
        require(whole % part == 0, f"the wave tile {part} of {dim} does not divide its workgroup tile {whole}")
        return whole // part

    def dim_on_axis(self, axis: int) -> str | None:
        return next((dim for dim, each in self.workgroups.items() if each.primary and each.axis == axis), None)

    @cached_property
    def waves_per_block(self) -> Sequence[int]:
        if self.hardware and self.hardware.waves_per_block:
            return self.hardware.waves_per_block
        counts = {self.workgroups[dim].axis: self._wave_count(dim) for dim in self.waves}
        return [counts.get(axis, 1) for axis in range(3)]

    def tile_count(self, constraint: TileConstraint) -> Expr:
        """A number, unless the size is dynamic."""
        return Expr.of(constraint.dim).ceildiv(self.tile_size(constraint)).substitute(self.hyperparameters.values)

    @cached_property
    def grid(self) -> Sequence[Expr]:
        return [self.tile_count(self.workgroups[dim]) if dim else Expr.of(1) for dim in map(self.dim_on_axis, range(3))]

    @cached_property
    def launch(self) -> LaunchShape:
        if self.hardware is None:
            raise IRError("the launch shape is not known: wave.constraints has no #wave.hardware_constraint")
        waves, lanes = self.waves_per_block, self.hardware.threads_per_wave
        return LaunchShape(
            tuple(each.affine.constant for each in self.grid), (waves[0] * lanes, waves[1], waves[2]), lanes
        )

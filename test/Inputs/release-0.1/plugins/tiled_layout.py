"""A memref layout that stores a matrix tile by tile, and a pass that makes its accesses flat."""

from collections.abc import Sequence

from pyopt.dialects import affine, memref
from pyopt.ir import AffineMap, Attribute, MemRefLayout, MemRefType, Op, Size, Type, affine_dims, require
from pyopt.pipeline import Pass
from pyopt.rewrite import Converter, Lowerings, TypeConverter, convert
from pyopt.syntax import AttrPrinter, Parser


class Tiles(MemRefLayout, name="tiled.tiles"):
    """`#tiled.tiles<2, 4>`: tiles of 2 rows and 4 columns, each stored row by row."""

    rows: int
    columns: int

    @classmethod
    def parse_body(cls, p: Parser) -> Attribute:
        sizes = p.parse_list("<", ">", p.parse_integer)
        require(len(sizes) == 2 and min(sizes) > 0, "a tile has two positive sizes")
        return cls(*sizes)

    def body(self, p: AttrPrinter) -> str:
        return f"<{self.rows}, {self.columns}>"

    def verify_layout(self, shape: Sequence[Size]) -> None:
        require(len(shape) == 2 and None not in shape, "a tiled memref needs two static sizes")
        require(
            not (shape[0] or 0) % self.rows and not (shape[1] or 0) % self.columns, "the tiles must divide the shape"
        )

    def layout_map(self, shape: Sequence[Size]) -> AffineMap:
        row, column = affine_dims(2)
        tile = row // self.rows * ((shape[1] or 0) // self.columns) + column // self.columns
        inside = row % self.rows * self.columns + column % self.columns
        return AffineMap.of(2, [tile * (self.rows * self.columns) + inside])


def flat_type(type: Type) -> Type | None:
    if isinstance(type, MemRefType) and isinstance(type.layout, Tiles):
        return type.replace(shape=(type.element_count,), layout=None)
    return None


lowerings = Lowerings()


@lowerings(memref.Alloc, memref.Alloca, memref.Dealloc)
def keep(op: Op, b: Converter) -> bool:
    return b.retype(op)


@lowerings(memref.Load, memref.Store)
def flatten_access(op: memref.Load | memref.Store, b: Converter) -> bool:
    op.indices = [b(affine.Apply(op.indices, map=op.memref.type.layout_map()))]
    return b.retype(op)


class FlattenTiles(Pass, name="flatten-tiles"):
    """Turns each tiled memref into a flat one."""

    def run(self, op: Op) -> None:
        convert(op, lowerings, is_illegal=lambda each: False, types=TypeConverter(flat_type))

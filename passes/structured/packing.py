"""Runs a structured op on operands that are cut into tiles, each of which lies in one piece."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from pyopt.dialects import arith, build, linalg
from pyopt.dialects.linalg.roles import contraction_loops, loosen_combiners, plain_loops
from pyopt.dialects.tiling import tiling_of
from pyopt.ir import AffineDim, AffineMap, Builder, Mixed, Value, affine_dims, affine_symbols, constant_int
from pyopt.passes.structured.harmless_padding import Paddings, harmless_paddings
from pyopt.passes.structured.pieces import (
    generic_like,
    loop_size,
    permuted,
    require_permutation,
    require_structured,
    require_tensors,
    scratch,
)
from pyopt.passes.structured.tiling import check_order
from pyopt.rewrite import Declined, Rewriter, transformation
from pyopt.rewrite.changes import require

_Relayout = TypeVar("_Relayout", bound=linalg.RelayoutOp)
_count, _tile = affine_symbols(2)


class Packed(NamedTuple):
    op: linalg.Generic
    # In the order of the operands and the results; one that no packed loop indexes has none.
    packs: list[linalg.Pack]
    unpacks: list[linalg.Unpack]


class Transposed(NamedTuple):
    op: linalg.Generic
    pack: linalg.Pack
    # Only for an output.
    unpack: linalg.Unpack | None


def _packed_scratch(b: Builder, source: Value, tiles: dict[int, Mixed], outer_order: Sequence[int] = ()) -> Value:
    outer = build.sizes(b, source)
    for dim, tile in tiles.items():
        outer[dim] = build.apply(b, _count.ceildiv(_tile), [outer[dim], tile])
    return scratch(b, [*(permuted(outer, outer_order) or outer), *tiles.values()], source.type.scalar)


def _divides(tile: Mixed, size: int | None) -> bool:
    number = constant_int(tile)
    return number is not None and size is not None and size % number == 0


def _check_packing(op: linalg.Structured, tiles: dict[int, Mixed], order: Sequence[int]) -> Paddings:
    """Declines, or gives what to pad with."""
    require_tensors(op)
    for loop, tile in tiles.items():
        require(op, (constant_int(tile) or 0) >= 0, f"cannot be packed by the negative size {constant_int(tile)}")
        for position, map in enumerate(op.indexing_maps):
            is_plain = loop in plain_loops(map) or AffineDim(loop) not in map.variables
            require(op, is_plain, f"cannot be packed along loop {loop}, in a compound subscript of operand #{position}")
    check_order(tiling_of(op), [*order, *tiles])
    return harmless_paddings(op, _ragged_loops(op, tiles))


def _renumber_counters(op: linalg.Generic, order: Sequence[int], tiles: dict[int, Mixed]) -> None:
    b, (outer, inner) = Rewriter(), affine_dims(2)
    for old in op.index_ops:
        counter: Mixed = b.at(old)(linalg.Index(dim=order.index(old.dim)))
        if old.dim in tiles:
            within = b(linalg.Index(dim=len(order) + [*tiles].index(old.dim)))
            counter = build.apply(b, outer * _count + inner, [counter, within, tiles[old.dim]])
        b.replace(old, build.index_value(b, counter))


def _pack(op: linalg.Structured, order: Sequence[int], tiles: dict[int, Mixed], paddings: Paddings) -> Packed:
    """`order` lists the loops of `op`, outermost first. The loops within the tiles follow, in the order of `tiles`."""
    loosen_combiners(op)
    b = Rewriter().at(op)
    renamed = [AffineDim(at) for at in linalg.inverse_permutation(order)]
    operands, maps, packs = [], [], {}
    for position, (operand, map) in enumerate(zip(op.operands, op.indexing_maps, strict=True)):
        cut = {map.positions.index(loop): tile for loop, tile in tiles.items() if loop in map.positions}
        inner = [AffineDim(len(order) + at) for at, loop in enumerate(tiles) if loop in map.positions]
        outer = [expr.substitute(renamed) for expr in map.results]
        maps.append(AffineMap.of(len(order) + len(tiles), outer + inner))
        if cut:
            dest, shape = _packed_scratch(b, operand, cut), linalg.indexed_shape(operand.type)
            is_full = None not in shape and all(_divides(tile, shape[dim]) for dim, tile in cut.items())
            value = paddings[position]
            padding = None if is_full or value is None else b(arith.Constant(value=value))
            packs[position] = b.insert(linalg.Pack(operand, dest, padding, [*cut.values()], inner_dims_pos=[*cut]))
        operands.append(packs[position].result if cut else operand)
    packed = b.insert(generic_like(op, operands, maps, permuted(op.iterator_types, [*order, *tiles])))
    _renumber_counters(packed, order, tiles)
    results, unpacks = [*packed.results], []
    for output, position in enumerate(op.init_positions()):
        if pack := packs.get(position):
            unpack = linalg.Unpack(results[output], pack.source, pack.inner_tiles, inner_dims_pos=pack.inner_dims_pos)
            results[output] = b(unpack)
            unpacks.append(unpack)
    b.replace(op, results)
    return Packed(packed, [*packs.values()], unpacks)


def _ragged_loops(op: linalg.Structured, tiles: dict[int, Mixed]) -> list[int]:
    """Those whose last tile may not be full. Their operands must hold numbers, to be padded with."""
    ragged = [loop for loop, tile in tiles.items() if not _divides(tile, op.loop_ranges[loop])]
    for operand, map in zip(op.operands, op.indexing_maps, strict=True):
        element = operand.type.scalar
        has_zero = build.combining_op("add", element) is not None
        require(op, has_zero or not set(ragged) & set(map.positions), f"has no padding value for '{element}'")
    return ragged


@transformation
def pack(op: linalg.Structured, sizes: Sequence[Mixed]) -> Packed:
    """Cuts each loop into tiles of its size, or not at all for 0, and packs the operands to match.

    The loops within the tiles become the innermost. Partial tiles are padded with a value that changes no result.
    """
    require_structured(op)
    require(op, len(sizes) == op.loop_count, f"has {op.loop_count} loops, but got {len(sizes)} packed sizes")
    tiles = {loop: size for loop, size in enumerate(sizes) if constant_int(size) != 0}
    order = range(op.loop_count)
    return _pack(op, order, tiles, _check_packing(op, tiles, order))


def product_loops(op: linalg.Structured) -> list[int]:
    """The innermost m, n and k."""
    loops = contraction_loops(op)
    if loops is None or not (loops.m and loops.n and loops.k):
        raise Declined(op, "couldn't infer matmul iterators")
    return [loops.m[-1], loops.n[-1], loops.k[-1]]


@transformation
def pack_greedily(
    op: linalg.Structured, sizes: Sequence[Mixed], order: Sequence[int] = (0, 1, 2), multiples: Sequence[int] = ()
) -> Packed:
    """Finds a matrix product's m, n and k among the loops, makes them the innermost, and packs them by `sizes`.

    `order` gives the place of each among the three. A loop with a number in `multiples` becomes one tile, padded to a
    multiple of that.
    """
    require_structured(op)
    require(op, len(sizes) == 3 and len(multiples) in (0, 3), "needs a packed size for each of m, n and k")
    require(op, min(multiples, default=0) >= 0, "cannot be padded to a negative multiple")
    require_permutation(op, "the order of m, n and k", order, 3)
    loops, roles = product_loops(op), linalg.inverse_permutation(order)
    nest = [*(loop for loop in range(op.loop_count) if loop not in loops), *permuted(loops, roles)]
    whole = {loops[role]: multiple for role, multiple in enumerate(multiples) if multiple}
    tiles = {loops[role]: whole.get(loops[role], sizes[role]) for role in roles}
    tiles = {loop: tile for loop, tile in tiles.items() if constant_int(tile) != 0}
    paddings = _check_packing(op, tiles, nest)
    b = Rewriter().at(op)
    for loop, multiple in whole.items():
        size = loop_size(b, op, loop)
        # A loop of no trips still needs a tile of some size.
        tiles[loop] = build.maximum(b, [_count.ceildiv(multiple) * multiple, multiple], [size])
    return _pack(op, nest, tiles, paddings)


def _pair(relayout: linalg.RelayoutOp, op: linalg.Structured) -> tuple[linalg.Pack, linalg.Unpack | None]:
    """The pack of one operand, and if that is an output, the unpack of its result."""
    if isinstance(relayout, linalg.Unpack):
        require(relayout, relayout.source.op is op, "is not fed by the structured op")
    pack = relayout if relayout.packs else op.outputs[relayout.source.index].op
    if not isinstance(pack, linalg.Pack):
        raise Declined(relayout, "could not find matching pack op")
    require(pack, pack.result.has_one_use and op in pack.result.users, "is not a single use by the structured op")
    if pack.result not in op.outputs:
        return pack, None
    result = op.results[op.outputs.index(pack.result)]
    unpack = next(iter(result.users), None)
    if not result.has_one_use or not isinstance(unpack, linalg.Unpack) or unpack.source is not result:
        raise Declined(op, "has a packed result that is used by something other than one 'linalg.unpack'")
    return pack, unpack


def _reordered(old: _Relayout, source: Value, dest: Value, outer: Sequence[int], inner: Sequence[int]) -> _Relayout:
    new = old.remade([source, dest, *old.operands[2:]], [dest.type])
    new.outer_dims_perm = permuted(old.outer_order, outer)
    new.inner_dims_pos, new.inner_tiles = permuted(old.inner_dims_pos, inner), permuted(old.inner_tiles, inner)
    return new


@transformation
def pack_transpose(
    relayout: linalg.RelayoutOp, op: linalg.Structured, outer: Sequence[int] = (), inner: Sequence[int] = ()
) -> Transposed:
    """Reorders the tiles of one packed operand of `op` by `outer`, and the dimensions of each tile by `inner`.

    `relayout` is the operand's pack, or the unpack of its result.
    """
    require_structured(op)
    old_pack, old_unpack = _pair(relayout, op)
    rank, tile_rank = old_pack.plain_type.rank, len(old_pack.inner_tiles)
    outer, inner = outer or range(rank), inner or range(tile_rank)
    require_permutation(relayout, "outer_perm", outer, rank)
    require_permutation(relayout, "inner_perm", inner, tile_rank)
    if old_unpack is not None:
        require(old_unpack, old_unpack.plain_type.rank == rank, "has another rank than the pack of the output")
    order, b = [*outer, *(rank + dim for dim in inner)], Rewriter().at(old_pack)
    tiles = dict(permuted([*old_pack.tiles.items()], inner))
    dest = _packed_scratch(b, old_pack.source, tiles, permuted(old_pack.outer_order, outer))
    new_pack = _reordered(old_pack, old_pack.source, dest, outer, inner)
    operands, maps, at = [*op.operands], [*op.indexing_maps], op.operands.index(old_pack.result)
    operands[at], maps[at] = b(new_pack), maps[at].with_results(permuted(maps[at].results, order))
    new_op = b.at(op).insert(generic_like(op, operands, maps, op.iterator_types))
    new_unpack = None
    if old_unpack is not None:
        new_unpack = _reordered(old_unpack, new_op.results[old_unpack.source.index], old_unpack.dest, outer, inner)
        b.at(old_unpack).replace(old_unpack, new_unpack)
    b.replace(op, new_op)
    b.replace(old_pack, new_pack)
    return Transposed(new_op, new_pack, new_unpack)

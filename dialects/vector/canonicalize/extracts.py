"""Takes the part that a `vector.extract` names from where it first was."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis import LONGEST_SEARCH
from pyopt.dialects import vector
from pyopt.dialects.vector import UNIT_DIM, dims_of
from pyopt.dialects.vector.canonicalize.facts import (
    broadcast_source,
    delinearize,
    is_part,
    linearize,
    same_size,
    slice_inserts,
    static_position,
)
from pyopt.ir import Mixed, Value, VectorType
from pyopt.rewrite import Folded, Rewriter, fold, pattern


def _take_from(op: vector.Extract, source: Value, position: Sequence[Mixed]) -> Folded:
    """Makes `op` read another place, if what is there has the right type."""
    if not position and source.type is op.result.type:
        return source
    if not is_part(op.result.type, source.type, len(position)):
        return None
    op.source, op.position = source, position
    return True


@fold(vector.Extract)
def fold_whole_extract(op: vector.Extract) -> Folded:
    """extract(x)[] -> x"""
    return op.source if not op.position and op.source.type is op.result.type else None


@fold(vector.Extract)
def fold_extract_of_extract(op: vector.Extract) -> Folded:
    """extract(extract(x)[p])[q] -> extract(x)[p, q]"""
    inner = op.source.defined_by(vector.Extract)
    if inner is None or (outer_position := static_position(op)) is None or static_position(inner) is None:
        return None
    return _take_from(op, inner.source, [*inner.position, *outer_position])


@fold(vector.Extract)
def fold_extract_through_inserts(op: vector.Extract) -> Folded:
    """Goes back through inserts and transposes, to the earliest vector that holds the part in its own order."""
    position = static_position(op)
    if position is None:
        return None
    # For each dimension of `source`: an index, or for those that the result keeps, -1 - its dimension there.
    kept = [-1 - at for at in range(op.source.type.rank - len(position))]
    source: Value = op.source
    # Upstream does not pass over other inserts just to stop at one that writes some of the part.
    place, found, last_inserted = position + kept, None, None
    for _ in range(LONGEST_SEARCH):
        step = source.op
        if isinstance(step, vector.Transpose):
            source, place = step.source, [place[step.permutation.index(at)] for at in range(len(place))]
        elif isinstance(step, vector.Insert) and (written := static_position(step)) is not None:
            if place[: len(written)] == written:
                source, place = step.value, place[len(written) :]
            elif any(entry >= 0 and entry != other for entry, other in zip(place, written, strict=False)):
                source = step.dest
            else:
                found = last_inserted
                break
        else:
            break
        depth = len(place) - len(kept)
        if place[depth:] == kept:
            found = source, place[:depth]
            last_inserted = found if source is step.operands[0] and isinstance(step, vector.Insert) else last_inserted
    else:
        return None
    return _take_from(op, *found) if found else None


@fold(vector.Extract)
def fold_extract_of_broadcast(op: vector.Extract) -> Folded:
    """extract(broadcast(x))[p] -> extract(x)[the end of p, with 0 where x was stretched]"""
    source = broadcast_source(op.source)
    if source is None or source.type is op.result.type:
        return source
    added = op.source.type.rank - len(dims_of(source.type))
    pairs = zip(op.position[added:], dims_of(source.type), strict=False)
    return _take_from(op, source, [0 if dim == UNIT_DIM else entry for entry, dim in pairs])


@fold(vector.Extract)
def fold_extract_of_shuffle(op: vector.Extract) -> Folded:
    """extract(shuffle(a, b))[i] -> extract(a or b)[mask[i]]"""
    shuffle, position = op.source.defined_by(vector.Shuffle), static_position(op)
    if shuffle is None or not position or shuffle.v1.type.rank != 1:
        return None
    picked, rows = shuffle.mask[position[0]], shuffle.row_counts[0]
    return _take_from(op, shuffle.v1, [picked]) if picked < rows else _take_from(op, shuffle.v2, [picked - rows])


@fold(vector.Extract)
def fold_extract_of_shape_cast(op: vector.Extract) -> Folded:
    """extract(shape_cast(x))[p] -> extract(x)[the position with the same row-major number]"""
    cast, position = op.source.defined_by(vector.ShapeCast), static_position(op)
    if cast is None or position is None:
        return None
    old, new = cast.source.type, cast.result.type
    depth = old.rank - (new.rank - len(position))
    if depth < 0 or any(old.scalable[:depth]) or any(new.scalable[: len(position)]):
        return None
    return _take_from(op, cast.source, delinearize(linearize(position, new.shape), old.shape)[:depth])


@fold(vector.Extract)
def fold_extract_of_slice(op: vector.Extract) -> Folded:
    """extract(extract_strided_slice(x))[p] -> extract(x)[p + offsets]"""
    box, position = op.source.defined_by(vector.ExtractStridedSlice), static_position(op)
    if box is None or position is None:
        return None
    return _take_from(
        op, box.source, [entry + offset for entry, offset in zip(position, box.all_offsets, strict=False)]
    )


@fold(vector.Extract)
def fold_extract_of_inserted_slice(op: vector.Extract) -> Folded:
    """A part that lies in a slice, which no later insert_strided_slice touches, is read from that slice."""
    position = static_position(op)
    if position is None:
        return None
    for insert in slice_inserts(op.source):
        inside = [entry - offset for entry, offset in zip(position, insert.offsets, strict=False)]
        if all(0 <= entry < size for entry, size in zip(inside, insert.box.shape, strict=False)):
            added = insert.dest.type.rank - insert.value.type.rank
            return _take_from(op, insert.value, inside[added:]) if added <= len(inside) else None
    return None


@pattern(vector.Extract)
def broadcast_less(op: vector.Extract, rewriter: Rewriter) -> bool:
    """extract(broadcast(x)) -> broadcast(x), where the position only indexes repeats"""
    source, type = broadcast_source(op.source), op.result.type
    if source is None or not isinstance(type, VectorType) or vector.broadcast_problem(source.type, type):
        return False
    return is_part(type, op.source.type, len(op.position)) and rewriter.replace(
        op, vector.Broadcast(source, result=type)
    )


@pattern(vector.Extract)
def extract_as_shape_cast(op: vector.Extract, rewriter: Rewriter) -> bool:
    """extract(shape_cast(x)) -> shape_cast(x), where it takes all the elements"""
    cast, type = op.source.defined_by(vector.ShapeCast), op.result.type
    if cast is None or not same_size(cast.source.type, type):
        return False
    return rewriter.replace(op, vector.ShapeCast(cast.source, result=type))

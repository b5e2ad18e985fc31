"""Indexes as numbers: which elements each thread of a workgroup holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product

from pyopt.dialects import wave
from pyopt.dialects.wave import Expr
from pyopt.ir import IRError, Op, Value
from pyopt.memo import cache

Point = tuple[int, ...]
# For each thread, the coordinates of each element of its vector.
Holdings = Sequence[Sequence[Point]]
_ONE_WAVE = wave.LaunchShape((1, 1, 1), (64, 1, 1), 64)


def launch_of(op: Op) -> wave.LaunchShape:
    constraints = wave.constraints_of(op)
    return constraints.launch if constraints and constraints.hardware else _ONE_WAVE


def vector_dim(index: wave.Index, hyperparameters: wave.Hyperparameters) -> tuple[str | None, int]:
    """The dimension along which a thread's elements lie (the last, if it has one element), and their number."""
    steps = wave.steps_of(index, hyperparameters)
    for dim, step in steps.items():
        if step is None:
            raise IRError(f"the step along {dim} is not a known number")
    dim_of = {step: dim for dim, step in steps.items() if step}
    return (dim_of[max(dim_of)], max(dim_of)) if steps else (None, 1)


def element_coordinates(index: wave.Index, hyperparameters: wave.Hyperparameters, element: int) -> dict[str, Expr]:
    """Where one element of the thread's vector is."""
    along, coordinates = vector_dim(index, hyperparameters)[0], {}
    for dim, mapping in index.items():
        if mapping.start is None:
            raise IRError(f"the start along {dim} is not known")
        if wave.GPR_NUM in mapping.start.symbols:
            coordinates[dim] = mapping.start.substitute({wave.GPR_NUM: element})
        else:
            coordinates[dim] = mapping.start + element * (dim == along)
    return coordinates


def holdings(op: Op, index: wave.Index, dims: Sequence[str], workgroup: int = 0, trip: int = 0) -> Holdings:
    """Along `dims`, in the workgroup whose ids are all `workgroup`, while every loop's counter is `trip`."""
    hyperparameters = wave.hyperparameters_of(op)
    symbols = {symbol for mapping in index.values() for symbol in mapping.symbols}
    values: Mapping[object, int] = {
        **{symbol: trip for symbol in symbols if isinstance(symbol, wave.IterSymbol)},
        **dict.fromkeys(wave.WORKGROUP_IDS, workgroup),
        **hyperparameters.values,
    }
    elements = [element_coordinates(index, hyperparameters, at) for at in range(vector_dim(index, hyperparameters)[1])]
    return _holdings(
        tuple(tuple(each[dim].substitute(values) for dim in dims) for each in elements), launch_of(op).block
    )


@cache
def _holdings(elements: tuple[tuple[Expr, ...], ...], block: wave.Triple) -> Holdings:
    threads = [dict(zip(wave.THREAD_IDS, ids[::-1], strict=True)) for ids in product(*map(range, block[::-1]))]
    return [[tuple(expr.evaluate(ids) for expr in element) for element in elements] for ids in threads]


def groups_of(op: Op, held: Holdings, scope: str) -> list[list[Point]]:
    """All the elements of each wave, or with the scope "block", of the workgroup."""
    size = len(held) if scope == "block" else launch_of(op).wave_size
    return [[point for thread in held[at : at + size] for point in thread] for at in range(0, len(held), size)]


def index_of_value(value: Value) -> wave.Index | None:
    """What the op that defines it says; for a loop's argument, what the loop says of its result."""
    owner = value.op or value.block.parent_op
    if isinstance(owner, wave.Iterate) and value.index < len(owner.results):
        return owner.index_of(owner.results[value.index])
    return value.op.index_of(value) if isinstance(value.op, wave.WaveOp) else None

"""Ops that only move elements. Their `evaluate` rule, run on numbered elements, says which goes where."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from pyopt.algebra.formulas.integers import bounds
from pyopt.algebra.formulas.nodes import NoEncoding
from pyopt.execute.machine import Machine
from pyopt.execute.moving import Moves
from pyopt.execute.symbolic.values import Scalar, Tensor, merged, poison, same_sizes
from pyopt.execute.values import Poison
from pyopt.ir import Op, VectorType

if TYPE_CHECKING:
    from pyopt.execute.symbolic.machine import SymbolicMachine

_MOST_CASES = 1024


def _elements(value: Any) -> list[Scalar]:
    return [value[point] for point in np.ndindex(value.shape)] if isinstance(value, Tensor) else [value]


def moved(machine: SymbolicMachine, op: Op, operands: Sequence[Any]) -> list[Any]:
    """An index that is not known is tried at each position, and at one beyond them all."""
    moves = Moves(Machine(), op)
    indices = [machine.number(operands[at]) for at in moves.indices]
    elements = [element for at in moves.sources for element in _elements(operands[at])]

    def results(positions: Sequence[int]) -> list[Any]:
        found = []
        for picks, type in zip(moves.picks(tuple(positions)), op.result_types, strict=True):
            items = [poison(type.scalar) if isinstance(each, Poison) else elements[each] for each in picks.items()]
            found.append(Tensor.of(items, type.shape, type.element) if isinstance(type, VectorType) else items[0])
        return found

    beyond = max([size for each in operands if isinstance(each, Tensor) for size in each.shape], default=0)
    ranges = [range(max(bounds(each)[0], 0), min(bounds(each)[1] + 1, beyond)) for each in indices]
    if math.prod(map(len, ranges)) > _MOST_CASES:
        raise NoEncoding("has no encoding: its position is one of too many")
    found = results([each if isinstance(each, int) else beyond for each in indices])
    for positions in () if all(isinstance(each, int) for each in indices) else product(*ranges):
        found = [merged(same_sizes(indices, positions), *pair) for pair in zip(results(positions), found, strict=True)]
    return found

"""Where the elements of an op that only moves them go: its own rule says so, when it is run on their numbers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from pyopt.execute.elementwise import as_array
from pyopt.execute.machine import Machine
from pyopt.execute.translator import Translator
from pyopt.execute.values import Array
from pyopt.ir import Op, Value, VectorType, i64


class Moves:
    """`indices` and `sources` are the positions of the operands that say where, and of those that have elements."""

    def __init__(self, machine: Machine, op: Op) -> None:
        self.indices = [at for field in op.spec.mixed for at in range(*op.spec.span(op, field))]
        self.sources = [at for at in range(len(op.operands)) if at not in self.indices]
        self._machine, self._op, self._picks = machine, op, dict[tuple[int, ...], list[Array]]()

    def picks(self, indices: tuple[int, ...]) -> list[Array]:
        """For each element of each result, its number among all the sources' elements; or poison."""
        if indices not in self._picks:
            self._picks[indices] = self._find_picks(indices)
        return self._picks[indices]

    def _find_picks(self, indices: Sequence[int]) -> list[Array]:
        op = self._op
        types = [op.operands[at].type for at in self.sources]
        sizes = [type.element_count if isinstance(type, VectorType) else 1 for type in types]
        given: dict[int, Any] = dict(zip(self.indices, indices, strict=True))
        for at, type, size, end in zip(self.sources, types, sizes, accumulate(sizes), strict=True):
            is_vector = isinstance(type, VectorType)
            given[at] = Array(np.arange(end - size, end).reshape(type.shape)) if is_vector else end - 1  # type: ignore[attr-defined]
        numbered = [Value(type.with_scalar(i64)) for type in op.operand_types]
        twin = op.create(numbered, [type.with_scalar(i64) for type in op.result_types], op.attrs.copy(), loc=op.loc)
        results = Translator.function_of(self._machine, twin)(*[given[at] for at in range(len(numbered))])
        return [as_array(result, i64) for result in results]

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import affine
from pyopt.dialects.affine.operands import Applied, Role, Roles
from pyopt.ir import AffineMap, Mixed, Op, Value, constant_int
from pyopt.memo import cache
from pyopt.passes.linalg.loop_nests import LoopNests, ScfNests
from pyopt.pipeline import Pass


class ConvertLinalgToAffineLoops(Pass, name="convert-linalg-to-affine-loops"):
    """Lowers linalg ops on buffers to `affine.for` loops of `affine.load` and `affine.store`.

    An op gets `scf.for` loops instead if one of its sizes may not bound an affine loop, as when it depends on the
    counter of an `scf.for`. Ops on tensors stay, with a warning.
    """

    example = """
        func.func @f(%a: memref<4x?xf32>, %b: memref<?x2xf32>, %c: memref<4x2xf32>) {
          linalg.matmul ins(%a, %b : memref<4x?xf32>, memref<?x2xf32>) outs(%c : memref<4x2xf32>)
          return
        }
    """

    def run(self, op: Op) -> None:
        _AffineNests().lower_all(op)


_identity = cache(AffineMap.identity)


@cache
def _loop_up_to(size: int) -> affine.For:
    """A model to copy, which is much quicker than building."""
    return affine.For.of(0, size)


class _AffineNests(LoopNests):
    def __init__(self) -> None:
        super().__init__()
        self._roles = Roles()

    def suited_to(self, sizes: Sequence[Mixed]) -> LoopNests:
        is_affine = all(isinstance(size, int) or self._roles.of(size, self.block) for size in sizes)
        return self if is_affine else ScfNests()

    def loops(self, sizes: Sequence[Mixed]) -> list[Op]:
        return [*map(self._loop, sizes)]

    def _loop(self, size: Mixed) -> Op:
        if isinstance(size, int):
            return _loop_up_to(size).clone_in_order({})
        if (known := constant_int(size)) is not None:
            return self._loop(known)
        is_symbol = self._roles.of(size, self.block) is Role.SYMBOL
        return affine.For.of(0, size if is_symbol else Applied(_identity(1), [size]))

    def load(self, buffer: Value, indices: Sequence[Value]) -> Op:
        return affine.Load.create([buffer, *indices], (buffer.type.scalar,), {"map": _identity(len(indices))})

    def store(self, value: Value, buffer: Value, indices: Sequence[Value]) -> Op:
        return affine.Store.create([value, buffer, *indices], (), {"map": _identity(len(indices))})

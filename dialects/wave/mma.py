"""Matrix products that a wave computes together."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.wave.arithmetic import RegisterOp
from pyopt.dialects.wave.base import INDEXES, SIGNATURE
from pyopt.dialects.wave.mma_kinds import MMA_KIND, MmaKind
from pyopt.dialects.wave.types import InRegisters, element_type, is_tensor, shape_of, shape_text
from pyopt.ir import Operand, OptionalAttr, Value


class MmaOp(RegisterOp):
    """`accumulator + lhs * transpose(rhs)`, on the shapes [..., M, N], [..., M, K] and [..., N, K]."""

    lhs = Operand(InRegisters)
    rhs = Operand(InRegisters)
    accumulator = Operand(InRegisters)
    kind = OptionalAttr(MMA_KIND)

    @property
    def slots(self) -> Sequence[Value]:
        return [*self.operands, self.result]

    @property
    def scales(self) -> Sequence[Value]:
        return ()

    def instruction(self) -> MmaKind:
        if self.kind is None:
            raise self.error("needs a 'kind'; --water-wave-propagate-defaults-from-constraints gives it the default")
        return MmaKind.named(self.kind)

    def check_element_types(self) -> None:
        self.check_elements_agree([self.lhs, self.rhs])
        self.check_elements_agree([self.accumulator, self.result])
        inputs, accumulator = element_type(self.lhs), element_type(self.accumulator)
        suits = self.kind is None or self.instruction().accepts(inputs, accumulator)
        self.check(suits, f"of the kind {self.kind} cannot multiply '{inputs}' into '{accumulator}'")
        for scale in self.scales:
            self.check(str(element_type(scale)) == "f8E8M0FNU", "expects scales of f8E8M0FNU")

    def verify_types(self) -> None:
        is_scaled = self.kind is None or self.instruction().is_scaled
        self.check(is_scaled or not self.scales, f"needs an f8f6f4 kind, but has {self.kind}")
        if not all(map(is_tensor, self.slots)):
            return
        self.check_element_types()
        self.check_shapes_agree([self.accumulator, self.result])
        known = {value: shape for value in self.slots if (shape := shape_of(value)) is not None}
        ranks = set(map(len, known.values()))
        self.check(len(ranks) <= 1 and min(ranks, default=2) >= 2, "expects operands of one rank, at least 2")
        roles = [(self.lhs, "MK"), (self.rhs, "NK"), (self.accumulator, "MN"), (self.result, "MN")]
        found: dict[str | int, str] = {}
        for value, letters in (*roles, *zip(self.scales, ("MS", "NS"), strict=False)):
            shape = known.get(value, ())
            for role, dim in zip((*range(len(shape) - 2), *letters), shape, strict=False):
                if found.setdefault(role, dim) != dim:
                    raise self.error(f"expects @{found[role]} where the shape {shape_text(shape)} has @{dim}")


class Mma(MmaOp, name="wave.mma"):
    """Multiplies two matrices and adds a third, with one instruction of the wave."""

    syntax = f"$lhs `,` $rhs `,` $accumulator {INDEXES} {SIGNATURE}"


class ScaledMma(MmaOp, name="wave.scaled_mma", order=("lhs", "lhs_scale", "rhs", "rhs_scale")):
    """Like `wave.mma` on small floats, with one scale for each 32 elements along K."""

    lhs_scale = Operand(InRegisters)
    rhs_scale = Operand(InRegisters)
    syntax = f"$lhs `,` $lhs_scale `,` $rhs `,` $rhs_scale `,` $accumulator {INDEXES} {SIGNATURE}"

    @property
    def scales(self) -> Sequence[Value]:
        return self.lhs_scale, self.rhs_scale

"""The loop over the tiles of a dimension."""

from __future__ import annotations

from pyopt.dialects.wave.base import DIM, SIGNATURE, WaveOp
from pyopt.dialects.wave.types import TensorOrVector, is_tensor
from pyopt.ir import Attr, Body, Operands, RecursiveEffects, Results, Value, YieldLike


class Iterate(WaveOp, RecursiveEffects, name="wave.iterate"):
    """Runs its body once for each tile of a dimension; its arguments are the carried values, then the captures."""

    iterator = Attr(DIM)
    inits = Operands(TensorOrVector)
    captures = Operands(TensorOrVector)
    outputs = Results(TensorOrVector)
    body = Body("wave.yield")
    syntax = (
        "$iterator (`iter_args` `(` $inits^ `)`)? (`captures` `(` $captures^ `)`)? "
        f"attr-dict-with-keyword $body {SIGNATURE}"
    )

    def carried(self) -> list[tuple[Value, Value, Value, Value]]:
        """For each carried value: its first value, the body's argument, what the body yields, and the result."""
        yielded = self.body.block.terminator.operands
        return list(zip(self.inits, self.body.args, yielded, self.results, strict=False))

    def captured(self) -> list[tuple[Value, Value]]:
        """Each capture, with the body's argument for it."""
        return list(zip(self.captures, self.body.args[len(self.inits) :], strict=True))

    def dissolve_captures(self) -> None:
        """Makes the body use the captured values directly."""
        for outer, argument in self.captured():
            argument.replace_uses(outer)
        self.body.block.erase_args(range(len(self.inits), len(self.operands)))
        self.captures = []

    def verify(self) -> None:
        counts = len(self.inits), len(self.results), len(self.body.block.terminator.operands)
        self.check(len(set(counts)) == 1, "has {} iter_args and {} results, and yields {} values".format(*counts))
        self.check(len(self.body.args) == len(self.operands), "expects a block argument for each operand")
        for outer, argument in self.captured():
            self.check(outer.type is argument.type, f"captures '{outer.type}' as '{argument.type}'")
        for at, values in enumerate(self.carried()):
            if all(map(is_tensor, values)):
                self.check_compatible(values)
            elif len(types := dict.fromkeys(f"'{value.type}'" for value in values)) > 1:
                raise self.error(f"carries value #{at} as {' and as '.join(types)}")


class Yield(YieldLike, name="wave.yield"):
    """Gives the values for the next trip of the loop."""

    parents = ("wave.iterate",)
    syntax = "($values^)? attr-dict (`:` type($values)^)?"

"""Questions that passes ask of ops, whatever their dialect."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pyopt.ir.blocks import Region
from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.shaped import BaseMemRefType, BaseTensorType
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import Operands
from pyopt.ir.interfaces.traits import ReturnLike, Terminator
from pyopt.ir.values import Value


def types_text(types: Sequence[Type]) -> str:
    """A list of types for an error message."""
    return f"({', '.join(map(str, types))})"


class Branch(Terminator):
    """Passes operands to the arguments of its successors."""

    def successor_operands(self, at: int) -> list[Value]:
        raise NotImplementedError

    def set_successor_operands(self, at: int, values: Sequence[Value]) -> None:
        raise NotImplementedError

    def verify(self) -> None:
        for at, block in enumerate(self.successors):
            passed = [value.type for value in self.successor_operands(at)]
            if len(passed) != len(block.args):
                raise self.error(
                    f"branch has {len(passed)} operands for successor #{at}, but target block has {len(block.args)}"
                )
            if passed != block.arg_types:
                raise self.error(
                    f"type mismatch for bb argument of successor #{at}: "
                    f"{types_text(passed)} is passed to {types_text(block.arg_types)}"
                )


class YieldLike(ReturnLike):
    """Hands on any number of values, in the usual syntax."""

    values = Operands()
    syntax = "attr-dict ($values^ `:` type($values))?"


class Selecting(Op):
    """Its first operand, an integer, selects where control goes next."""

    def selected(self, number: int) -> int:
        """The position of that place among its successors, or among the `edges` whose source it is."""
        return 0 if number else 1


class Edge(NamedTuple):
    """Control goes from `source` (the op, or a terminator in it) into `target`, or with None, past the op.

    The operands of `source` from `first` on, `count` of them or with None all the rest, become `inputs`.
    """

    source: Op
    first: int
    target: Region | None
    inputs: Sequence[Value]
    count: int | None = None  # type: ignore[assignment]

    @property
    def operands(self) -> list[Value]:
        return self.source.operands[self.first :][: self.count]


class RegionBranch(Op):
    """Runs its regions, passing values between them, its operands and its results."""

    def edges(self) -> Sequence[Edge]:
        """Every way that control could go."""
        raise NotImplementedError

    def edge_types_match(self, passed: Type, received: Type) -> bool:
        return passed is received

    def verify_regions(self) -> None:
        for edge in self.edges():
            if not edge.inputs and edge.first >= len(edge.source.operands):
                continue
            passed, received = [value.type for value in edge.operands], [value.type for value in edge.inputs]
            if len(passed) != len(received) or not all(map(self.edge_types_match, passed, received)):
                source = "its operands" if edge.source is self else f"'{edge.source.name}'"
                target = "its results" if edge.target is None else f"region #{self.regions.index(edge.target)}"
                raise self.error(
                    f"along control flow edge from {source} to {target}: "
                    f"{types_text(passed)} is passed where {types_text(received)} is expected"
                )


class Loop(Op):
    """Runs its regions any number of times."""

    @property
    def induction_variables(self) -> Sequence[Value]:
        return ()

    @property
    def loop_inits(self) -> Sequence[Value]:
        """The first values of `iter_args`."""
        return ()

    @property
    def iter_args(self) -> Sequence[Value]:
        """The block arguments that carry values from one trip to the next."""
        return ()


class ForLike(Loop, RegionBranch):
    """A loop of one block, whose first argument counts. Its last operands, `inits`, are carried to its results."""

    inits: Operands[Any]

    @property
    def induction_variable(self) -> Value:
        return self.regions[0].args[0]

    @property
    def induction_variables(self) -> Sequence[Value]:
        return self.regions[0].args[:1]

    @property
    def loop_inits(self) -> Sequence[Value]:
        return self.inits

    @property
    def iter_args(self) -> Sequence[Value]:
        return self.regions[0].args[1:]

    @property
    def yielded(self) -> list[Value]:
        return self.regions[0].block.terminator.operands

    def edges(self) -> Sequence[Edge]:
        sources = ((self, len(self.operands) - len(self.inits)), (self.regions[0].block.terminator, 0))
        targets = ((self.regions[0], self.iter_args), (None, self.results))
        return [Edge(*source, *target) for source in sources for target in targets]


class DestinationStyle(Op):
    """Writes into its init operands: in place if they are buffers, else giving one result for each tensor."""

    def init_positions(self) -> range:
        """Which of the operands are inits: by default the second, which follows a source."""
        return range(1, 2)

    @property
    def init_operands(self) -> list[Value]:
        return [self.operands[at] for at in self.init_positions()]

    @property
    def input_operands(self) -> list[Value]:
        inits = self.init_positions()
        return [operand for at, operand in enumerate(self.operands) if at not in inits]

    def tied_result(self, position: int) -> Value:
        """The result that the tensor init at an operand position becomes."""
        return self.results[self.init_positions().index(position)]

    @property
    def is_on_tensors(self) -> bool:
        """Whether it has tensor operands and no buffers."""
        return self._has_operand(BaseTensorType) and not self._has_operand(BaseMemRefType)

    @property
    def is_on_buffers(self) -> bool:
        return self._has_operand(BaseMemRefType) and not self._has_operand(BaseTensorType)

    def _has_operand(self, kind: type[Type]) -> bool:
        return any(isinstance(operand.type, kind) for operand in self.operands)

    def verify_types(self) -> None:
        inits = [init.type for init in self.init_operands]
        shaped = all(isinstance(type, BaseTensorType | BaseMemRefType) for type in inits)
        self.check(shaped, "expected that each init operand is a tensor or a memref")
        tensors: list[Type] = [type for type in inits if isinstance(type, BaseTensorType)]
        if tensors != self.result_types:
            raise self.error(
                f"expected the result types {types_text(self.result_types)} "
                f"to match those of the tensor inits {types_text(tensors)}"
            )


class ViewLike(Op):
    """Its first result is another view of the buffer `view_source`."""

    @property
    def view_source(self) -> Value:
        return self.operands[0]

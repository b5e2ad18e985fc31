"""What every structured op can say about itself, and the ops that live in its body."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from pyopt.ir import (
    I64,
    AffineMap,
    Attr,
    BaseMemRefType,
    BaseTensorType,
    Block,
    Body,
    DestinationStyle,
    Effect,
    Op,
    Pure,
    RankedType,
    RecursiveEffects,
    Result,
    Size,
    Type,
    Value,
    YieldLike,
    index,
)
from pyopt.memo import cache


class IteratorType(StrEnum):
    PARALLEL = "parallel"
    REDUCTION = "reduction"


PARALLEL, REDUCTION = IteratorType.PARALLEL, IteratorType.REDUCTION


def is_indexed(type: Type) -> bool:
    """Whether a structured op takes an operand of this type apart. Any other, a vector too, goes to the body whole."""
    return isinstance(type, BaseTensorType | BaseMemRefType)


def indexed_shape(type: Type) -> tuple[Size, ...]:
    return type.shape if isinstance(type, RankedType) and is_indexed(type) else ()


def body_type(type: Type) -> Type:
    """The type of the body's argument for an operand."""
    return type.scalar if is_indexed(type) else type


@cache
def _loop_sources(maps: tuple[AffineMap, ...]) -> dict[int, tuple[int, int]]:
    found: dict[int, tuple[int, int]] = {}
    for position, map in enumerate(maps):
        for dim, loop in enumerate(map.positions):
            if loop is not None:
                found.setdefault(loop, (position, dim))
    return dict(sorted(found.items()))


class Structured(DestinationStyle, RecursiveEffects):
    """A perfect loop nest. At each point the body gets one element of each operand, and yields one for each output.

    The outputs are the last operands. The constructor gives a result for each output that is a tensor, and unless it
    is handed a body, a block that is filled in for a named op and empty for the others.
    """

    body = Body("linalg.yield")

    def __init__(self, *operands: Any, **fields: Any) -> None:
        super().__init__(*operands, **fields)
        if not self.results:
            self.set_results([each.type for each in self.outputs if isinstance(each.type, BaseTensorType)])
        if not self.body.blocks:
            self.add_body()

    def add_body(self) -> None:
        self.body.insert(Block([body_type(type) for type in self.operand_types], self.loc))

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        """The kind of each loop, outermost first."""
        return (PARALLEL,) * len(indexed_shape(self.operands[-1].type))

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        """For each operand, the map from a point of the loops to its element."""
        raise NotImplementedError

    def init_positions(self) -> range:
        return range(len(self.operands) - 1, len(self.operands))

    @property
    def inputs(self) -> list[Value]:
        return self.operands[: self.init_positions().start]

    @property
    def outputs(self) -> list[Value]:
        return self.operands[self.init_positions().start :]

    @property
    def loop_count(self) -> int:
        return len(self.iterator_types)

    @property
    def is_all_parallel(self) -> bool:
        return REDUCTION not in self.iterator_types

    @property
    def loop_sources(self) -> list[tuple[int, int]]:
        """For each loop, the operand position and the dimension whose size is its trip count."""
        return [*_loop_sources(self.indexing_maps).values()]

    @property
    def loop_ranges(self) -> tuple[Size, ...]:
        """The trip counts, as the types of `loop_sources` give them."""
        return tuple([indexed_shape(self.operands[position].type)[dim] for position, dim in self.loop_sources])

    @property
    def yielded(self) -> list[Value]:
        return self.body.block.terminator.operands

    @property
    def index_ops(self) -> list[Index]:
        return [op for op in self.body.block.ops if isinstance(op, Index)]

    def overwrites(self, position: int) -> bool:
        """Whether the loops are sure to visit every element of the output at `position`."""
        map = self.indexing_maps[position]
        if map.is_identity:
            return True
        loops = [loop for loop in map.positions if loop is not None]
        sizes = zip(map.positions, indexed_shape(self.operands[position].type), strict=True)
        spans = len(set(loops)) == len(loops) and all(loop is not None or size == 1 for loop, size in sizes)
        return spans and all(trips or loop in loops for loop, trips in enumerate(self.loop_ranges))

    def body_reads(self, position: int) -> bool:
        """Whether the body uses the elements of the operand at `position`."""
        return bool(self.body.args[position].users)

    def own_effects(self) -> Sequence[Effect]:
        if self.results:
            return ()
        buffers = [pair for pair in enumerate(self.operands) if isinstance(pair[1].type, BaseMemRefType)]
        reads = [Effect("read", buffer) for position, buffer in buffers if self.body_reads(position)]
        return [*reads, *(Effect("write", buffer) for buffer in self.outputs)]

    def can_speculate(self) -> bool:
        """Dynamic sizes may disagree, unless one tensor gives each loop its own."""
        shapes = [indexed_shape(type) for type in self.operand_types]
        agree = all(None not in shape for shape in shapes) or sum(map(len, shapes)) == self.loop_count
        return self.is_on_tensors and agree and super().can_speculate()

    def verify_definition(self) -> None:
        """Checks what `iterator_types` and `indexing_maps` are derived from."""

    def verify_types(self) -> None:
        types = self.operand_types
        self.check(
            not types or self.is_on_tensors or self.is_on_buffers, "expected to have pure tensor or buffer semantics"
        )
        for position, type in enumerate(types):
            if is_indexed(type) and not isinstance(type, RankedType):
                raise self.error(f"operand #{position} must have a rank, but got '{type}'")
        self.verify_definition()
        self._verify_maps()
        ranges = self.loop_ranges
        if None not in ranges:
            for position in range(len(types)):
                self._verify_bounds(position, [size - 1 for size in ranges if size is not None])

    def _verify_maps(self) -> None:
        maps, loops = self.indexing_maps, self.loop_count
        if len(maps) != len(self.operands):
            raise self.error(
                f"expected the number of indexing_map ({len(maps)}) to be equal to "
                f"the number of input/output operands ({len(self.operands)})"
            )
        for at, (map, operand) in enumerate(zip(maps, self.operands, strict=True)):
            rank = len(indexed_shape(operand.type))
            self.check(not map.symbols, f"unexpected symbols in indexing_map #{at}")
            self.check(
                rank == len(map.results),
                f"expected operand #{at} rank ({rank}) to match the result rank of indexing_map ({len(map.results)})",
            )
            self.check(
                map.dims == loops, f"expected indexing_map #{at} to have {loops} dim(s) to match the number of loops"
            )
        unbounded = [f"d{loop}" for loop in range(loops) if loop not in _loop_sources(maps)]
        self.check(
            not unbounded,
            f"invalid indexing maps are non-invertible: no operand gives the range of {', '.join(unbounded)}",
        )

    def _verify_bounds(self, position: int, last: list[int]) -> None:
        """The first and the last point of the loops must lie inside the operand."""
        map = self.indexing_maps[position]
        try:
            corners = list(zip(map.evaluate([0] * len(last)), map.evaluate(last), strict=True))
        except ZeroDivisionError:
            raise self.error(f"indexing_map #{position} divides by zero") from None
        for dim, size in enumerate(indexed_shape(self.operands[position].type)):
            if not size:
                continue
            if min(corners[dim]) < 0:
                raise self.error(f"unexpected result less than 0 at expression #{dim} in {map.text}")
            needed, exact = max(corners[dim]) + 1, map.positions[dim] is not None
            if needed != size if exact else needed > size:
                raise self.error(
                    f"inferred input/output operand #{position} has shape's dimension #{dim} to be "
                    f"{'' if exact else 'greater than or equal to '}{needed}, but found {size}"
                )

    def verify(self) -> None:
        args = self.body.args
        self.check(
            len(args) == len(self.operands),
            "expected as many non-induction variable region arguments as the number of input/output operands",
        )
        for arg, operand in zip(args, self.operands, strict=True):
            if arg.type is not body_type(operand.type):
                raise self.error(
                    f"expected type of bb argument #{arg.index} ('{arg.type}') to match element or self type "
                    f"of the corresponding operand ('{body_type(operand.type)}')"
                )


class _InBody(Op):
    @property
    def owner(self) -> Structured:
        parent = self.parent_op
        if not isinstance(parent, Structured):
            raise self.error("expected parent op with LinalgOp interface")
        return parent


class Yield(_InBody, YieldLike, name="linalg.yield"):
    """Gives the new element of each output of the structured op around it."""

    syntax = "($values^)? attr-dict (`:` type($values)^)?"

    def verify(self) -> None:
        outputs = self.owner.outputs
        if len(self.operands) != len(outputs):
            raise self.error(
                f"expected number of yield values ({len(self.operands)}) to match the number of "
                f"inits / outs operands of the enclosing LinalgOp ({len(outputs)})"
            )
        for number, (value, output) in enumerate(zip(self.operands, outputs, strict=True), 1):
            if value.type is not output.type.scalar:
                raise self.error(
                    f"type of yield operand {number} ('{value.type}') doesn't match the element type "
                    f"of the enclosing linalg.generic op ('{output.type.scalar}')"
                )


class Index(_InBody, Pure, name="linalg.index"):
    """The counter of one loop of the structured op around it."""

    dim = Attr(I64.where("64-bit signless integer attribute whose minimum value is 0", lambda dim: dim >= 0))
    result = Result(index)
    syntax = "$dim attr-dict `:` type($result)"

    def depends_on_parent(self) -> bool:
        return True

    def verify(self) -> None:
        loops = self.owner.loop_count
        if self.dim >= loops:
            raise self.error(
                f"expected dim ({self.dim}) to be lower than the number of loops ({loops}) of the enclosing LinalgOp"
            )

"""Loops whose trips may run in any order, and the ops that combine their results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.ir import (
    AllocationScope,
    ArrayAttr,
    Block,
    Bodies,
    Body,
    DestinationStyle,
    GraphRegions,
    Loop,
    Mixed,
    MixedIndices,
    NoTerminator,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    Pure,
    RankedTensor,
    RecursiveEffects,
    Region,
    Results,
    Terminator,
    TypeAgnostic,
    Value,
    constant_int,
    index,
)
from pyopt.ir.builtin.attributes import OpaqueAttr
from pyopt.ir.declaration.fields import DYNAMIC, join_mixed
from pyopt.syntax import Parser, Printer
from pyopt.syntax.format_parser import parse_mixed


class Parallel(Loop, RecursiveEffects, AllocationScope, TypeAgnostic, name="scf.parallel"):
    """A nest of loops with independent trips, whose `scf.reduce` combines a value from each."""

    lower = Operands(index)
    upper = Operands(index)
    steps = Operands(index)
    inits = Operands()
    outputs = Results()
    body = Body("scf.reduce", implicit=True)

    @classmethod
    def over(cls, lower: Sequence[Value], upper: Sequence[Value], steps: Sequence[Value]) -> Parallel:
        """A loop with an empty body and no reductions."""
        return cls(lower, upper, steps, [], body=Region.of([index] * len(steps), Reduce.create()))

    @property
    def induction_variables(self) -> Sequence[Value]:
        return self.body.args

    def can_speculate(self) -> bool:
        return False

    @classmethod
    def parse(cls, p: Parser) -> Op:
        counters, bounds = p.parse_list("(", ")", lambda: p.parse_argument(index)), []
        for keyword in ("=", "to", "step"):
            p.expect(keyword)
            bounds.append(p.resolve_all(p.parse_operands("()"), [index] * len(counters)))
        inits, types = p.parse_operands("()") if p.accept("init") else [], p.parse_arrow_types()
        values, body = p.resolve_all(inits, types), p.parse_region(counters, Reduce)
        return cls(*bounds, values, outputs=types, body=body, attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        counters, lower, upper, steps = map(p.values, (self.body.args, self.lower, self.upper, self.steps))
        inits = f" init ({p.values(self.inits)})" if self.inits else ""
        head = f" ({counters}) = ({lower}) to ({upper}) step ({steps}){inits}{p.arrow_types(self.result_types)}"
        return f"{head} {p.region(self.body, False)}{p.attr_dict(self)}"

    def verify_regions(self) -> None:
        rank = len(self.steps)
        self.check(rank, "needs at least one tuple element for lowerBound, upperBound and step")
        self.check(len(self.lower) == len(self.upper) == rank, "expects as many bounds as steps")
        positive = all(step is None or step > 0 for step in map(constant_int, self.steps))
        self.check(positive, "constant step operand must be positive")
        self.check(
            self.body.block.arg_types == [index] * rank, "expects an induction variable of index type for each step"
        )
        matching = self.result_types == [init.type for init in self.inits] == self.body.block.terminator.operand_types
        self.check(matching, "expects the results, the initial values and the reduced values to have the same types")


class Reduce(Terminator, RecursiveEffects, name="scf.reduce"):
    """Gives a trip's values, with a region for each that combines two such values."""

    values = Operands()
    reductions = Bodies("scf.reduce.return")
    parents = ("scf.parallel",)
    syntax = "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict"

    def verify(self) -> None:
        self.check(len(self.regions) == len(self.operands), "expects as many reduction regions as operands")
        for at, (region, value) in enumerate(zip(self.regions, self.operands, strict=True)):
            expected = [value.type] * 2
            self.check(
                region.block.arg_types == expected, f"expected two block arguments with the type of operand #{at}"
            )


class ReduceReturn(Terminator, Pure, name="scf.reduce.return"):
    """The combination of a reduction region's two arguments."""

    value = Operand()
    parents = ("scf.reduce",)
    syntax = "$value attr-dict `:` type($value)"

    def verify(self) -> None:
        self.check(self.block.arg_types[:1] == [self.value.type], "must have the type of the reduction's inputs")


class InParallel(Terminator, Pure, NoTerminator, GraphRegions, name="scf.forall.in_parallel"):
    """Holds the ops by which a trip of `scf.forall` writes its part of the shared outputs."""

    body = Body()
    parents = ("scf.forall",)
    syntax = "$body attr-dict"

    def __init__(self, **fields: Any) -> None:
        super().__init__(**{"body": Region.of(), **fields})

    def verify_regions(self) -> None:
        loop = self.parent_op
        assert isinstance(loop, Forall)
        for op in self.body.block.ops:
            inserts = op.name.endswith(".parallel_insert_slice") and len(op.operands) > 1
            self.check(inserts, "expected only ops that insert in parallel")
            op.check(op.operands[1] in loop.iter_args, "may only insert into an output block argument")


class Forall(Loop, DestinationStyle, RecursiveEffects, AllocationScope, TypeAgnostic, name="scf.forall"):
    """A nest of loops with independent trips, each of which may write a part of the shared output tensors."""

    lower = MixedIndices("staticLowerBound", "()")
    upper = MixedIndices("staticUpperBound", "()")
    steps = MixedIndices("staticStep", "()")
    inits = Operands(RankedTensor)
    outputs = Results()
    mapping = OptionalAttr(ArrayAttr)
    body = Body("scf.forall.in_parallel", implicit=True)

    @property
    def rank(self) -> int:
        return len(self.steps)

    @property
    def induction_variables(self) -> Sequence[Value]:
        return self.body.args[: self.rank]

    @property
    def loop_inits(self) -> Sequence[Value]:
        return self.inits

    @property
    def iter_args(self) -> Sequence[Value]:
        return self.body.args[self.rank :]

    @property
    def in_parallel(self) -> Block:
        """The block of the ops that write the shared outputs."""
        return self.body.block.terminator.regions[0].block

    @property
    def is_normalized(self) -> bool:
        return all(constant_int(each) == 0 for each in self.lower) and all(
            constant_int(each) == 1 for each in self.steps
        )

    def init_positions(self) -> range:
        return range(len(self.operands) - len(self.inits), len(self.operands))

    def can_speculate(self) -> bool:
        return False

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def bounds(keyword: str) -> list[Mixed]:
            p.expect(keyword)
            at, (dynamic, static) = p.pos, parse_mixed(p, "()")
            if len(static) != len(counters) or static.count(DYNAMIC) != len(dynamic):
                raise p.error(f"expected {len(counters)} entries, one for each induction variable", at)
            return join_mixed(p.resolve_all(dynamic, index), static)

        counters = p.parse_list("(", ")", lambda: p.parse_argument(index))
        if p.token == "in":
            ranges: list[Sequence[Mixed]] = [[0] * len(counters), bounds("in"), [1] * len(counters)]
        else:
            ranges = [bounds(keyword) for keyword in ("=", "to", "step")]
        names, inits = p.parse_assignments() if p.accept("shared_outs") else ([], [])
        types = p.parse_arrow_types()
        values, body = p.resolve_all(inits, types), p.parse_region([*counters, *p.arguments(names, types)], InParallel)
        return cls(*ranges, values, outputs=types, body=body, attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        lower, upper, steps = map(p.mixed, (self.lower, self.upper, self.steps))
        text = f" ({p.values(self.induction_variables)}) "
        text += f"in ({upper})" if self.is_normalized else f"= ({lower}) to ({upper}) step ({steps})"
        if self.results:
            text += f" shared_outs({p.assignments(self.iter_args, self.inits)}) -> ({p.types_of(self.results)})"
        statics = [field.static.key for field in self.spec.mixed]
        return f"{text} {p.region(self.body, False, bool(self.results))}{p.attr_dict(self, statics)}"

    def verify(self) -> None:
        self.check(len(self.lower) == len(self.upper) == self.rank, "expects as many bounds as steps")
        expected = [index] * self.rank + self.result_types
        self.check(
            self.body.block.arg_types == expected, "region expects an index for each loop, then the outputs' types"
        )
        mapped = self.mapping.elements if self.mapping else ()
        is_foreign = all(each.mnemonic or isinstance(each, OpaqueAttr) for each in mapped)
        self.check(is_foreign, "attribute 'mapping' failed to satisfy constraint: Device Mapping array attribute")
        loops = [each for each in mapped if not str(each).startswith("#gpu.mask")]
        self.check(not mapped or len(loops) == self.rank, "mapping attribute size must match op rank")

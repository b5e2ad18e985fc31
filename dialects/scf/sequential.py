"""Loops and conditionals that run one region at a time."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import (
    DENSE_I64S,
    AllocationScope,
    Attr,
    Bodies,
    Body,
    Edge,
    Flag,
    ForLike,
    Loop,
    Op,
    Operand,
    Operands,
    Pure,
    RecursiveEffects,
    Region,
    RegionBranch,
    Results,
    Selecting,
    SignlessIntegerOrIndex,
    Terminator,
    Type,
    Value,
    YieldLike,
    constant_int,
    i1,
    index,
    same_as,
)
from pyopt.syntax import Directive, Parser, Printer
from pyopt.syntax.format_printer import shows_terminator


class Yield(YieldLike, name="scf.yield"):
    """Ends a region, passing values to the next trip or to the op's results."""

    parents = ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")


class For(ForLike, RecursiveEffects, AllocationScope, name="scf.for"):
    """Counts from `lower` up to but not including `upper`, carrying values from trip to trip."""

    lower = Operand(SignlessIntegerOrIndex)
    upper = Operand(same_as(lower))
    step = Operand(same_as(lower))
    inits = Operands()
    outputs = Results()
    unsigned = Flag("unsignedCmp")
    body = Body("scf.yield", implicit=True)

    @classmethod
    def over(cls, lower: Value, upper: Value, step: Value, inits: Sequence[Value] = ()) -> For:
        """A loop with an empty body. With `inits`, the caller adds the yield."""
        types = [init.type for init in inits]
        body = Region.of([lower.type, *types], None if inits else Yield.create())
        return cls.create([lower, upper, step, *inits], types, {}, (body,))

    def can_speculate(self) -> bool:
        # With another step, the counter could wrap and never pass the bound.
        return constant_int(self.step) == 1 and super().can_speculate()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        unsigned, counter = p.accept("unsigned"), p.parse_argument(index)
        bounds = []
        for keyword in ("=", "to", "step"):
            p.expect(keyword)
            bounds.append(p.parse_operand())
        names, inits = p.parse_assignments() if p.accept("iter_args") else ([], [])
        types = p.parse_arrow_types()
        counter = counter._replace(type=p.parse_type() if p.accept(":") else index)
        operands = p.resolve_all(bounds, counter.type)
        arguments = [counter, *p.arguments(names, types)]
        values, body = p.resolve_all(inits, types), p.parse_region(arguments, Yield)
        return cls(*operands, values, outputs=types, unsigned=unsigned, body=body, attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        lower, upper, step = map(p.value, self.operands[:3])
        text = f"{' unsigned' * self.unsigned} {p.value(self.induction_variable)} = {lower} to {upper} step {step}"
        if self.results:
            text += f" iter_args({p.assignments(self.iter_args, self.inits)}) -> ({p.types_of(self.results)})"
        if self.lower.type is not index:
            text += f"  : {p.attr(self.lower.type)}"
        return f"{text} {p.region(self.body, False, shows_terminator(self.body))}{p.attr_dict(self, ['unsignedCmp'])}"

    def verify(self) -> None:
        self.check(len(self.inits) == len(self.results), "mismatch in number of loop-carried values and defined values")
        same = self.body.block.arg_types[:1] == [self.lower.type]
        self.check(same, "expected induction variable to be same type as bounds and step")


class _Choice(RegionBranch, RecursiveEffects):
    """Runs one of its regions, which take no arguments."""

    outputs = Results()

    def edges(self) -> Sequence[Edge]:
        entries = [Edge(self, 0, region if region.blocks else None, (), 0) for region in self.regions]
        ends = [block.terminator for region in self.regions for block in region.blocks]
        return [*entries, *(Edge(end, 0, None, self.results) for end in ends if isinstance(end, Yield))]

    def verify(self) -> None:
        for at, region in enumerate(self.regions):
            self.check(not region.blocks or not region.args, f"region #{at} should have no arguments")


class If(_Choice, Selecting, name="scf.if"):
    """Runs one region or the other. With no results, the second may be empty."""

    condition = Operand(i1)
    then_region = Body("scf.yield", implicit=True)
    else_region = Body("scf.yield", blocks="optional", implicit=True)

    @classmethod
    def on(cls, condition: Value, types: Sequence[Type] = (), with_else: bool = False) -> If:
        """A conditional with empty branches. With result `types`, the caller adds the yields."""
        then, otherwise = (Region.of((), None if types else Yield.create()) for _ in range(2))
        return cls.create([condition], types, {}, (then, otherwise if types or with_else else Region()))

    @classmethod
    def parse(cls, p: Parser) -> Op:
        condition, types = p.resolve(p.parse_operand(), i1), p.parse_arrow_types()
        regions = [p.parse_region((), Yield), p.parse_region((), Yield) if p.accept("else") else Region()]
        return cls.create([condition], types, p.parse_attr_dict(), regions)

    def print(self, p: Printer) -> str:
        types = f" -> ({p.types_of(self.results)})" if self.results else ""
        regions = [p.region(region, False, shows_terminator(region)) for region in self.regions if region.blocks]
        return f" {p.value(self.condition)}{types} {' else '.join(regions)}{p.attr_dict(self)}"

    def verify(self) -> None:
        self.check(self.else_region.blocks or not self.results, "must have an else block if defining values")


class IndexSwitchCases(Directive):
    @staticmethod
    def parse(p: Parser) -> tuple[list[int], list[Region]]:
        cases, regions = [], []
        while p.accept("case"):
            cases.append(p.parse_integer())
            regions.append(p.parse_region((), Yield))
        return cases, regions

    @staticmethod
    def print(p: Printer, cases: Sequence[int], regions: Sequence[Region]) -> str:
        return "".join(
            f"{p.newline}case {case} {p.region(region)}" for case, region in zip(cases, regions, strict=True)
        )


class IndexSwitch(_Choice, Selecting, name="scf.index_switch"):
    """Runs the region of the case that equals `selector`, or else the default one."""

    selector = Operand(index)
    cases = Attr(DENSE_I64S)
    default_region = Body("scf.yield", implicit=True)
    case_regions = Bodies("scf.yield", implicit=True)
    syntax = (
        r"$selector attr-dict (`->` type($outputs)^)? custom<IndexSwitchCases>($cases, $case_regions) "
        r"`\n` `` `default` $default_region"
    )

    def can_speculate(self) -> bool:
        return False

    def selected(self, number: int) -> int:
        return self.cases.index(number) + 1 if number in self.cases else 0

    def verify(self) -> None:
        regions, cases = len(self.case_regions), len(self.cases)
        self.check(regions == cases, f"has {regions} case regions but {cases} case values")
        self.check(len(set(self.cases)) == cases, "has duplicate case value")


class ExecuteRegion(_Choice, name="scf.execute_region"):
    """Runs its region once; the region may have several blocks."""

    no_inline = Flag()
    body = Body(blocks="any")

    def can_speculate(self) -> bool:
        return False

    @classmethod
    def parse(cls, p: Parser) -> Op:
        types, no_inline = p.parse_arrow_types(), p.accept("no_inline")
        return cls(outputs=types, no_inline=no_inline, body=p.parse_region(), attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        head = f"{p.arrow_types(self.result_types)}{' no_inline' * self.no_inline}"
        return f"{head} {p.region(self.body)}{p.attr_dict(self, ['no_inline'])}"

    def verify(self) -> None:
        self.check(self.body.blocks, "region needs to have at least one block")


class Condition(Terminator, Selecting, Pure, name="scf.condition"):
    """Passes values to the body of a while loop if the condition holds, and else to its results."""

    condition = Operand(i1)
    values = Operands()
    parents = ("scf.while",)
    syntax = "`(` $condition `)` attr-dict ($values^ `:` type($values))?"


class While(Loop, RegionBranch, RecursiveEffects, name="scf.while"):
    """Runs `before`, and for as long as its condition holds, `after` and then `before` again."""

    inits = Operands()
    outputs = Results()
    before = Body("scf.condition")
    after = Body("scf.yield")

    @property
    def loop_inits(self) -> Sequence[Value]:
        return self.inits

    @property
    def iter_args(self) -> Sequence[Value]:
        return self.before.args

    def can_speculate(self) -> bool:
        return False

    def edges(self) -> Sequence[Edge]:
        condition = self.before.block.terminator
        return [
            Edge(self, 0, self.before, self.before.args),
            Edge(condition, 1, self.after, self.after.args),
            Edge(condition, 1, None, self.results),
            Edge(self.after.block.terminator, 0, self.before, self.before.args),
        ]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        names, inits = p.parse_assignments() if p.token == "(" else ([], [])
        p.expect(":")
        signature = p.parse_function_type()
        operands, before = p.resolve_all(inits, signature.inputs), p.parse_region(p.arguments(names, signature.inputs))
        p.expect("do")
        regions = [before, p.parse_region()]
        return cls.create(operands, signature.results, p.parse_keyword_attr_dict(), regions)

    def print(self, p: Printer) -> str:
        inits = f" ({p.assignments(self.before.args, self.inits)})" if self.operands else ""
        head = f"{inits} : {p.signature(self.operand_types, self.result_types)}"
        return f"{head} {p.region(self.before, False)} do {p.region(self.after)}{p.attr_dict(self, (), 'attributes')}"

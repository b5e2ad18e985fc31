"""Loops and conditionals whose bounds and conditions are affine."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Self

from pyopt.dialects.affine.operands import (
    AffineLoop,
    Applied,
    InlineMap,
    inline_texts,
    inputs_text,
    parse_inline_map,
    parse_inputs,
    verify_roles,
)
from pyopt.dialects.arith import ATOMIC_RMW_KIND
from pyopt.ir import (
    AFFINE_MAP,
    I64,
    INDEX,
    AffineDim,
    AffineExpr,
    AffineMap,
    AffineSymbol,
    AllocationScope,
    AnyType,
    ArrayOf,
    Attr,
    Block,
    Body,
    DenseAttr,
    Edge,
    FloatType,
    ForLike,
    InstanceOf,
    IntegerAttr,
    IntegerSet,
    IntegerType,
    Loop,
    Mixed,
    Op,
    Operands,
    RecursiveEffects,
    Region,
    RegionBranch,
    Results,
    SymbolTables,
    TensorType,
    Type,
    Value,
    YieldLike,
    i32,
    index,
)

if TYPE_CHECKING:
    from pyopt.syntax import Parser, Printer

__all__ = ["For", "If", "Parallel", "Yield"]

_SYMBOL = AffineMap.of(0, [AffineSymbol(0)], 1)


class Yield(YieldLike, name="affine.yield"):
    """Ends a region of an affine op, and gives it values."""

    def verify(self) -> None:
        parent = self.parent_op
        if not isinstance(parent, For | If | Parallel):
            raise self.error("only terminates affine.if/for/parallel regions")
        counted = len(parent.results) == len(self.operands)
        self.check(counted, "parent of yield must have same number of results as the yield operands")
        self.check(parent.result_types == self.operand_types, "types mismatch between yield op and its parent")


def _new_body(argument_types: Sequence[Type], terminated: bool) -> Region:
    return Region.of(argument_types, Yield.create() if terminated else None)


def _as_bound(bound: Mixed | Applied) -> Applied:
    if isinstance(bound, Applied):
        return bound
    return Applied(AffineMap.of(0, [bound])) if isinstance(bound, int) else Applied(_SYMBOL, [bound])


def _parse_bound(p: Parser, side: str, keyword: str) -> Applied:
    start, has_keyword = p.pos, p.accept(keyword)
    if p.at_operand():
        return _as_bound(p.resolve(p.parse_operand(), index))
    bound = p.parse_attribute(index)
    if isinstance(bound, AffineMap):
        operands = parse_inputs(p, bound)
        if len(bound.results) > 1 and not has_keyword:
            raise p.error(f"{side} loop bound affine map with multiple results requires '{keyword}' prefix", start)
        return Applied(bound, operands)
    if not isinstance(bound, IntegerAttr):
        raise p.error("expected valid affine map representation for loop bounds", start)
    return _as_bound(bound.value)


def _bound_text(p: Printer, bound: Applied, keyword: str) -> str:
    if bound.constant is not None and not bound.operands:
        return str(bound.constant)
    if bound.map is _SYMBOL:
        return p.value(bound.operands[0])
    return (f"{keyword} " if len(bound.map.results) != 1 else "") + inputs_text(p, *bound)


class For(AffineLoop, ForLike, RecursiveEffects, AllocationScope, name="affine.for"):
    """Counts by a constant step from the greatest lower bound up to the least upper bound, which it excludes."""

    lower_operands = Operands(index)
    upper_operands = Operands(index)
    inits = Operands(AnyType)
    lower_map = Attr(AFFINE_MAP, "lowerBoundMap")
    upper_map = Attr(AFFINE_MAP, "upperBoundMap")
    step = Attr(INDEX)
    outputs = Results(AnyType)
    region = Body("affine.yield", implicit=True)

    @classmethod
    def of(
        cls,
        lower: Mixed | Applied,
        upper: Mixed | Applied,
        step: int = 1,
        inits: Sequence[Value] = (),
        region: Region | None = None,
    ) -> Self:
        """By default with an empty body, which has its terminator only if there are no `inits`."""
        low, high, types = _as_bound(lower), _as_bound(upper), [init.type for init in inits]
        return cls(
            low.operands,
            high.operands,
            inits,
            lower_map=low.map,
            upper_map=high.map,
            step=step,
            outputs=types,
            region=region or _new_body([index, *types], not inits),
        )

    @property
    def body(self) -> Block:
        return self.regions[0].block

    def is_induction_variable(self, arg: Value) -> bool:
        return arg.index == 0

    @property
    def lower(self) -> Applied:
        return Applied(self.lower_map, self.lower_operands)

    @property
    def upper(self) -> Applied:
        return Applied(self.upper_map, self.upper_operands)

    @property
    def trip_count(self) -> int | None:
        low, high = self.lower.constant, self.upper.constant
        return None if low is None or high is None else max(0, -((low - high) // self.step))

    def can_speculate(self) -> bool:
        # With a longer step the counter could wrap around, and the loop never end.
        bounds = (*self.lower_map.results, *self.upper_map.results)
        return self.step == 1 and all(expr.is_always_defined for expr in bounds) and super().can_speculate()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        arguments = [p.parse_argument(index)]
        p.expect("=")
        lower = _parse_bound(p, "lower", "max")
        p.expect("to")
        upper = _parse_bound(p, "upper", "min")
        step, inits = 1, []
        if p.accept("step"):
            step = p.parse_integer()
            if step < 0:
                raise p.error("expected step to be representable as a positive signed integer", p.pos - 1)
        if p.accept("iter_args"):
            (names, firsts), types = p.parse_assignments(), p.parse_arrow_types()
            if len(names) != len(types):
                raise p.error("mismatch between the number of loop-carried values and results")
            arguments += p.arguments(names, types)
            inits = p.resolve_all(firsts, types)
        op = cls.of(lower, upper, step, inits, p.parse_region(arguments, Yield))
        op.attrs = p.parse_attr_dict(op.attrs)
        return op

    def print(self, p: Printer) -> str:
        text = f" {p.argument(self.induction_variable, with_type=False)} = {_bound_text(p, self.lower, 'max')}"
        text += f" to {_bound_text(p, self.upper, 'min')}" + (f" step {self.step}" if self.step != 1 else "")
        if self.results:
            text += f" iter_args({p.assignments(self.iter_args, self.inits)}) -> ({p.types_of(self.results)})"
        body = p.region(self.region, entry_args=False, terminators=bool(self.results))
        return f"{text} {body}{p.attr_dict(self, self.spec.inherent)}"

    def verify_types(self) -> None:
        self.check(self.step > 0, f"expected step to be a positive integer, got {self.step}")
        for side, bound in (("lower", self.lower), ("upper", self.upper)):
            self.check(bound.map.results, f"expected {side} bound map to have at least one result")
            self.check(len(bound.operands) == bound.map.inputs, f"expected one operand for each {side} bound map input")
        self.check(
            len(self.inits) == len(self.results), "mismatch between the number of loop-carried values and results"
        )

    def verify(self) -> None:
        counts = self.body.arg_types[:1] == [index]
        self.check(counts, "expected body to have a single index argument for the induction variable")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        for bound in (self.lower, self.upper):
            verify_roles(self, bound.operands, bound.map.dims, symbols)


class If(RegionBranch, RecursiveEffects, name="affine.if"):
    """Runs its first region if the operands lie in an integer set, and otherwise its second."""

    condition = Attr(InstanceOf(IntegerSet, "IntegerSet attribute"))
    inputs = Operands(AnyType)
    outputs = Results(AnyType)
    then_region = Body("affine.yield", implicit=True)
    else_region = Body("affine.yield", "optional", implicit=True)

    @classmethod
    def of(
        cls, condition: IntegerSet, operands: Sequence[Value], types: Sequence[Type] = (), with_else: bool = False
    ) -> Self:
        """With empty blocks, which have their terminators only if there are no results."""
        otherwise = _new_body((), not types) if with_else or types else Region()
        return cls.create(operands, types, {"condition": condition}, (_new_body((), not types), otherwise))

    @property
    def constraints(self) -> Applied:
        """The set's expressions, as a map."""
        condition = self.condition
        return Applied(AffineMap(condition.dims, condition.symbols, condition.constraints), self.operands)

    def can_speculate(self) -> bool:
        return all(expr.is_always_defined for expr in self.condition.constraints) and super().can_speculate()

    def edges(self) -> Sequence[Edge]:
        entries = [Edge(self, 0, each, (), 0) for each in self.regions if each.blocks]
        skip = [] if self.else_region.blocks else [Edge(self, 0, None, self.results, 0)]
        exits = [Edge(each.block.terminator, 0, None, self.results) for each in self.regions if each.blocks]
        return [*entries, *skip, *exits]

    @classmethod
    def parse(cls, p: Parser) -> Op:
        condition = p.parse_attribute_of(IntegerSet, "an integer set")
        operands, types = parse_inputs(p, condition), p.parse_arrow_types()
        regions = p.parse_region((), Yield), p.parse_region((), Yield) if p.accept("else") else Region()
        return cls.create(operands, types, p.parse_attr_dict({"condition": condition}), regions)

    def print(self, p: Printer) -> str:
        head = f" {inputs_text(p, self.condition, self.operands)}{p.arrow_types(self.result_types)}"
        bodies = [p.region(each, terminators=bool(self.results)) for each in self.regions if each.blocks]
        return f"{head} {' else '.join(bodies)}{p.attr_dict(self, ('condition',))}"

    def verify_types(self) -> None:
        matches = len(self.operands) == self.condition.inputs
        self.check(matches, "operand count and condition integer set dimension and symbol count must match")

    def verify(self) -> None:
        self.check(not any(each.blocks and each.args for each in self.regions), "region should have no arguments")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        verify_roles(self, self.operands, self.condition.dims, symbols)


_GROUPS = InstanceOf(DenseAttr).where(
    "32-bit signless integer elements attribute", lambda attr: attr.type.element is i32
)


def _joined(bounds: Sequence[Applied]) -> tuple[Applied, DenseAttr]:
    """The bounds as one map, and how many of its results belong to each."""
    dims: dict[Value, AffineExpr] = {}
    symbols: dict[Value, AffineExpr] = {}
    results: list[AffineExpr] = []
    for map, operands in bounds:
        new_dims = [dims.setdefault(value, AffineDim(len(dims))) for value in operands[: map.dims]]
        new_symbols = [symbols.setdefault(value, AffineSymbol(len(symbols))) for value in operands[map.dims :]]
        results += [expr.substitute(new_dims, new_symbols) for expr in map.results]
    groups = DenseAttr.of(TensorType((len(bounds),), i32), [len(bound.map.results) for bound in bounds])
    return Applied(AffineMap.of(len(dims), results, len(symbols)), [*dims, *symbols]), groups


def _split(bounds: Applied, groups: DenseAttr) -> list[Applied]:
    spans = pairwise(accumulate(groups.values(), initial=0))
    return [Applied(bounds.map.with_results(bounds.map.results[start:stop]), bounds.operands) for start, stop in spans]


def _parse_bounds(p: Parser, keyword: str) -> list[Applied]:
    def bound() -> Applied:
        if p.accept(keyword):
            return parse_inline_map(p, "()")
        reader = InlineMap(p)
        return reader.applied([reader.expression()])

    return p.parse_list("(", ")", bound)


def _bounds_text(p: Printer, bounds: Sequence[Applied], keyword: str) -> str:
    groups = [inline_texts(p, bound) for bound in bounds]
    return ", ".join(texts[0] if len(texts) == 1 else f"{keyword}({', '.join(texts)})" for texts in groups)


def _can_reduce(kind: str, type: Type) -> bool:
    if kind in ("maxnumf", "minnumf", "xori"):
        return False
    if kind.endswith("f"):
        return isinstance(type, FloatType)
    if kind[-1] in "su":
        return isinstance(type, IntegerType) and bool(type.sign) and type.is_unsigned == (kind[-1] == "u")
    return kind == "assign" or isinstance(type, IntegerType)


class Parallel(AffineLoop, Loop, RecursiveEffects, AllocationScope, name="affine.parallel"):
    """Runs its body at every point of a box, in any order, and reduces what it yields."""

    reductions = Attr(ArrayOf(ATOMIC_RMW_KIND))
    lower_map = Attr(AFFINE_MAP, "lowerBoundsMap")
    lower_groups = Attr(_GROUPS, "lowerBoundsGroups")
    upper_map = Attr(AFFINE_MAP, "upperBoundsMap")
    upper_groups = Attr(_GROUPS, "upperBoundsGroups")
    steps = Attr(ArrayOf(I64))
    map_operands = Operands(index)
    outputs = Results(AnyType)
    region = Body("affine.yield", implicit=True)

    @classmethod
    def of(
        cls,
        lowers: Sequence[Mixed | Applied],
        uppers: Sequence[Mixed | Applied],
        steps: Sequence[int],
        reductions: Sequence[str] = (),
        types: Sequence[Type] = (),
        region: Region | None = None,
    ) -> Self:
        """By default with an empty body, which has its terminator only if there are no results."""
        (low, lower_groups), (high, upper_groups) = (_joined([*map(_as_bound, side)]) for side in (lowers, uppers))
        return cls(
            [*low.operands, *high.operands],
            reductions=reductions,
            lower_map=low.map,
            lower_groups=lower_groups,
            upper_map=high.map,
            upper_groups=upper_groups,
            steps=steps,
            outputs=types,
            region=region or _new_body([index] * len(steps), not types),
        )

    @property
    def body(self) -> Block:
        return self.regions[0].block

    @property
    def induction_variables(self) -> Sequence[Value]:
        return self.body.args

    @property
    def lower(self) -> Applied:
        """All the lower bounds in one map."""
        return Applied(self.lower_map, self.operands[: self.lower_map.inputs])

    @property
    def upper(self) -> Applied:
        return Applied(self.upper_map, self.operands[self.lower_map.inputs :])

    @property
    def lowers(self) -> list[Applied]:
        """The lower bound of each induction variable."""
        return _split(self.lower, self.lower_groups)

    @property
    def uppers(self) -> list[Applied]:
        return _split(self.upper, self.upper_groups)

    def can_speculate(self) -> bool:
        bounds = (*self.lower_map.results, *self.upper_map.results)
        return set(self.steps) <= {1} and all(expr.is_always_defined for expr in bounds) and super().can_speculate()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        arguments = p.parse_list("(", ")", lambda: p.parse_argument(index))
        p.expect("=")
        lowers = _parse_bounds(p, "max")
        p.expect("to")
        uppers, steps, reductions = _parse_bounds(p, "min"), [1] * len(arguments), []
        if p.accept("step"):
            given = parse_inline_map(p, "()").map.results
            steps = [expr.constant for expr in given if expr.constant is not None]
            if len(steps) != len(given):
                raise p.error("steps must be constant integers", p.pos - 1)
        if p.accept("reduce"):
            reductions = p.parse_list("(", ")", lambda: cls._parse_reduction(p))
        types = p.parse_arrow_types()
        op = cls.of(lowers, uppers, steps, reductions, types, p.parse_region(arguments, Yield))
        op.attrs = p.parse_attr_dict(op.attrs)
        return op

    @staticmethod
    def _parse_reduction(p: Parser) -> str:
        if p.token[0] != '"' or not ATOMIC_RMW_KIND.starts(p):
            raise p.error(f"invalid reduction value: {p.token}; expected a string, {ATOMIC_RMW_KIND.description}")
        return p.parse_string()

    def print(self, p: Printer) -> str:
        text = f" ({p.values(self.body.args)}) = ({_bounds_text(p, self.lowers, 'max')})"
        text += f" to ({_bounds_text(p, self.uppers, 'min')})"
        if any(step != 1 for step in self.steps):
            text += f" step ({', '.join(map(str, self.steps))})"
        if self.results:
            kinds = ", ".join(f'"{kind}"' for kind in self.reductions)
            text += f" reduce ({kinds}) -> ({p.types_of(self.results)})"
        body = p.region(self.region, entry_args=False, terminators=bool(self.results))
        return f"{text} {body}{p.attr_dict(self, self.spec.inherent)}"

    def verify(self) -> None:
        counts = self.lower_groups.type.element_count, self.upper_groups.type.element_count, len(self.steps)
        if set(counts) != {len(self.body.args)}:
            raise self.error(
                f"the number of region arguments ({len(self.body.args)}) and the number of map groups for lower "
                f"({counts[0]}) and upper bound ({counts[1]}), and the number of steps ({counts[2]}) must all match"
            )
        self.check(all(type is index for type in self.body.arg_types), "expected index arguments in the body")
        for side, map, groups in (
            ("lower", self.lower_map, self.lower_groups.values()),
            ("upper", self.upper_map, self.upper_groups.values()),
        ):
            self.check(min(groups, default=1) > 0, f"expected {side} bound map to have at least one result")
            self.check(sum(groups) == len(map.results), f"expected {side} bounds map to have {sum(groups)} results")
        inputs = self.lower_map.inputs + self.upper_map.inputs
        self.check(len(self.operands) == inputs, "expected one operand for each input of the bounds' maps")
        self.check(len(self.reductions) == len(self.results), "a reduction must be specified for each output")
        matches = all(_can_reduce(*pair) for pair in zip(self.reductions, self.result_types, strict=True))
        self.check(matches, "result type cannot match reduction attribute")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        for bound in (self.lower, self.upper):
            verify_roles(self, bound.operands, bound.map.dims, symbols)

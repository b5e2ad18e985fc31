"""OpenMP's parallel loops and reductions: what `convert-scf-to-openmp` makes. The rest is treated as unregistered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.llvm import Pointer
from pyopt.ir import (
    ANY_TYPE,
    DENSE_BOOLS,
    FLAT_SYMBOL_REF,
    I64,
    SYMBOL_NAME,
    ArrayOf,
    Attr,
    Body,
    IsolatedFromAbove,
    NoTerminator,
    Op,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Pure,
    RecursiveEffects,
    Region,
    SignlessInteger,
    SignlessIntegerOrIndex,
    Symbol,
    SymbolTables,
    Terminator,
    Type,
    Value,
    dialect,
)
from pyopt.ir.builtin.attributes import name_text
from pyopt.ir.interfaces.traits import StackFrame
from pyopt.syntax import OperandRef, Parser, Printer

dialect("omp").partial = True


class Yield(Terminator, Pure, name="omp.yield"):
    """Ends a trip of a loop, or gives the result of a reduction's region."""

    values = Operands()
    syntax = "(`(` $values^ `:` type($values) `)`)? attr-dict"


class End(Terminator, Pure, name="omp.terminator"):
    """Ends a parallel region."""

    syntax = "attr-dict"


class DeclareReduction(Symbol, IsolatedFromAbove, name="omp.declare_reduction"):
    """How to start a thread's part of a reduction, how to combine two parts, and perhaps how to do so atomically."""

    sym_name = Attr(SYMBOL_NAME)
    type = Attr(ANY_TYPE)
    allocation = Body(blocks="any")
    initializer = Body(blocks="any")
    combiner = Body(blocks="any")
    atomic = Body(blocks="any")
    cleanup = Body(blocks="any")
    data_pointer = Body(blocks="any")
    syntax = (
        "$sym_name `:` $type attr-dict-with-keyword `init` $initializer `combiner` $combiner (`atomic` $atomic^)? "
        "(`alloc` $allocation^)? (`cleanup` $cleanup^)? (`data_ptr_ptr` $data_pointer^)?"
    )

    def verify_regions(self) -> None:
        by_reference = self.allocation.blocks or self.cleanup.blocks or self.data_pointer.blocks
        self.check(not by_reference, "reductions by reference are not supported")
        for what, region, count in (("initializer", self.initializer, 1), ("reduction", self.combiner, 2)):
            takes = region.blocks and region.block.arg_types == [self.type] * count
            self.check(takes, f"expects {what} region with {count} argument{'s' * (count > 1)} of the reduction type")
            yields = [block.terminator.operand_types for block in region.blocks if not block.successors]
            self.check(
                all(each == [self.type] for each in yields), f"expects {what} region to yield the reduction type"
            )


class _Clauses(Op):
    """Only the generic form has the operands of the other clauses."""

    supported: ClassVar[str]
    allocate_vars = Operands()
    allocator_vars = Operands()

    def verify_types(self) -> None:
        for field in self.spec.operands:
            self.check(field.name == self.supported or not getattr(self, field.name), f"{field.name} is not supported")


class Parallel(_Clauses, StackFrame, RecursiveEffects, name="omp.parallel"):
    """Runs its body on each thread of a team."""

    supported = "num_threads"
    if_expr = OptionalOperand()
    num_threads = OptionalOperand(SignlessInteger)
    private_vars = Operands()
    reduction_vars = Operands()
    body = Body(blocks="any")

    @classmethod
    def parse(cls, p: Parser) -> Op:
        threads = p.parse_enclosed("()", p.parse_typed_operands) if p.accept("num_threads") else [None]
        if len(threads) != 1:
            raise p.error("expected one number of threads")
        return cls(num_threads=threads[0], body=p.parse_region(), attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        threads = f" num_threads({p.typed_values([self.num_threads])})" if self.num_threads else ""
        return f"{threads} {p.region(self.body)}{p.attr_dict(self)}"

    def verify(self) -> None:
        self.check(self.body.blocks and not self.body.args, "expects a body with no arguments")


class LoopNest(RecursiveEffects, name="omp.loop_nest"):
    """Counted loops, whose trips the op around it shares out."""

    # All the lower bounds, then the upper ones, then the steps.
    bounds = Operands(SignlessIntegerOrIndex)
    collapsed = OptionalAttr(I64, "collapse_num_loops")
    body = Body(blocks="any")
    parents = ("omp.wsloop",)

    @property
    def ranges(self) -> list[list[Value]]:
        rank = len(self.body.args)
        return [self.operands[at * rank : (at + 1) * rank] for at in range(3)]

    def can_speculate(self) -> bool:
        return False

    @classmethod
    def parse(cls, p: Parser) -> Op:
        names, bounds = p.parse_operands("()"), list[Value]()
        p.expect(":")
        types = [p.parse_type()] * len(names)
        for keyword in ("=", "to", "step"):
            p.expect(keyword)
            bounds += p.resolve_all(p.parse_operands("()"), types)
        collapsed = p.parse_enclosed("()", p.parse_integer) if p.accept("collapse") else 1
        body = p.parse_region(p.arguments(names, types))
        return cls(bounds, collapsed=collapsed if collapsed > 1 else None, body=body, attrs=p.parse_attr_dict())

    def print(self, p: Printer) -> str:
        counters, lower, upper, steps = map(p.values, (self.body.args, *self.ranges))
        head = f" ({counters}) : {p.attr(self.bounds[0].type)} = ({lower}) to ({upper}) step ({steps})"
        collapsed = f" collapse({self.collapsed})" if (self.collapsed or 1) > 1 else ""
        return f"{head}{collapsed} {p.region(self.body, entry_args=False)}{p.attr_dict(self, self.spec.inherent)}"

    def verify(self) -> None:
        self.check(self.bounds and self.body.blocks, "must represent at least one loop")
        fits = self.body.block.arg_types * 3 == self.operand_types and len(set(self.operand_types)) == 1
        self.check(fits, "expects a counter for each range, all of one type")
        self.check("loop_inclusive" not in self.attrs, "inclusive upper bounds are not supported")
        self.check((self.collapsed or 1) <= len(self.body.args), "collapse value is larger than the number of loops")


class WsLoop(_Clauses, NoTerminator, name="omp.wsloop"):
    """Shares a loop among the team. Each thread reduces into its own variable, and those are combined at the end."""

    supported = "reduction_vars"
    linear_vars = Operands()
    linear_step_vars = Operands()
    private_vars = Operands()
    reduction_vars = Operands(Pointer)
    schedule_chunk = OptionalOperand()
    by_reference = OptionalAttr(DENSE_BOOLS, "reduction_byref")
    reductions = OptionalAttr(ArrayOf(FLAT_SYMBOL_REF), "reduction_syms")
    body = Body()

    @classmethod
    def of(cls, reductions: Sequence[str], variables: Sequence[Value], body: Region) -> WsLoop:
        flags = [False] * len(variables) or None
        return cls(reduction_vars=variables, reductions=reductions or None, by_reference=flags, body=body)

    @classmethod
    def parse(cls, p: Parser) -> Op:
        def reduction() -> tuple[str, OperandRef, OperandRef]:
            symbol, shared = p.parse_symbol_name(), p.parse_operand()
            p.expect("->")
            return symbol, shared, p.parse_operand()

        listed, types = [], list[Type]()
        if p.accept("reduction"):
            p.expect("(")
            listed = p.parse_separated(reduction)
            p.expect(":")
            types = p.parse_types()
            p.expect(")")
        variables = p.resolve_all([each[1] for each in listed], types)
        op = cls.of(
            [each[0] for each in listed], variables, p.parse_region(p.arguments([each[2] for each in listed], types))
        )
        p.parse_attr_dict(op.attrs)
        return op

    def print(self, p: Printer) -> str:
        rows = zip(self.reductions or (), self.reduction_vars, self.body.args, strict=True)
        listed = ", ".join(
            [f"@{name_text(name)} {p.values([shared])} -> {p.values([own])}" for name, shared, own in rows]
        )
        clause = f" reduction({listed} : {p.types_of(self.reduction_vars)})" if listed else ""
        return f"{clause} {p.region(self.body, entry_args=False)}{p.attr_dict(self, self.spec.inherent)}"

    def verify(self) -> None:
        self.check(not any(self.by_reference or ()), "reductions by reference are not supported")
        fits = len(self.reductions or ()) == len(self.operands) and self.body.block.arg_types == self.operand_types
        self.check(fits, "expected a reduction symbol and a block argument for each reduction variable")
        self.check([*map(type, self.body.block.ops)] == [LoopNest], "must hold exactly one 'omp.loop_nest'")

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        for name in self.reductions or ():
            is_declared = isinstance(symbols.lookup(self, name), DeclareReduction)
            self.check(is_declared, f"expected symbol reference @{name} to point to a reduction declaration")

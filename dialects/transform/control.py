"""Sequences of steps, and the ops that call, repeat and choose among them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.transform.base import FUNCTIONAL, Looking, TransformOp
from pyopt.dialects.transform.types import HandleOrParam, OpHandle
from pyopt.ir import (
    STRING,
    ArrayOf,
    Attr,
    Attribute,
    Block,
    Bodies,
    Body,
    Flag,
    FunctionLike,
    InstanceOf,
    IntegerEnum,
    IsolatedFromAbove,
    Op,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Result,
    Results,
    SymbolRefAttr,
    SymbolTables,
    Terminator,
    Type,
    Value,
    i32,
)
from pyopt.ir.interfaces.control import types_text
from pyopt.ir.interfaces.functions import DICTIONARIES
from pyopt.syntax import Directive, Parser, Printer
from pyopt.syntax.parser import OperandRef
from pyopt.syntax.signatures import function_text, parse_function

FAILURES = IntegerEnum({"propagate": 1, "suppress": 2}, i32)
SYMBOL_REF = InstanceOf(SymbolRefAttr, "symbol reference attribute")


class Yield(Terminator, name="transform.yield"):
    """Ends a sequence, and gives its results."""

    values = Operands(HandleOrParam)
    syntax = "$values attr-dict (`:` type($values)^)?"


def consumers(handle: Value) -> list[TransformOp]:
    return [user for user in handle.users if isinstance(user, TransformOp) and handle in user.consumed]


def _verify_steps(owner: Op, block: Block, results: Sequence[Type]) -> None:
    for step in block.ops[:-1]:
        if not isinstance(step, TransformOp) and step.is_registered:
            raise owner.error("expected children ops to be transform ops").note("op without interface", step.loc)
    end = block.terminator
    if not isinstance(end, Yield):
        raise owner.error("expected 'transform.yield' as terminator").note("terminator", end.loc)
    if end.operand_types != [*results]:
        raise end.error(f"yields {types_text(end.operand_types)}, but '{owner.name}' has {types_text(results)}")


class NamedSequence(FunctionLike, name="transform.named_sequence"):
    """Steps with a name. `@__transform_main` is where the interpreter starts."""

    sym_visibility = OptionalAttr(STRING)
    is_schedule: ClassVar[bool] = True

    @classmethod
    def parse(cls, p: Parser) -> Op:
        return parse_function(cls, p)

    def print(self, p: Printer) -> str:
        return function_text(p, self)

    def consumes_argument(self, at: int) -> bool:
        return self.arg_attr(at, "transform.consumed") is not None

    def verify_marks(self, is_called: bool) -> None:
        for at in range(len(self.function_type.inputs)):
            consumed, readonly = self.consumes_argument(at), self.arg_attr(at, "transform.readonly") is not None
            self.check(not (consumed and readonly), f"argument #{at} cannot be both readonly and consumed")
            self.check(
                consumed or readonly or not is_called,
                "must provide consumed/readonly status for arguments of external or called ops",
            )
            self.check(
                not (readonly and not self.is_declaration and consumers(self.body.args[at])),
                f"argument #{at} is consumed in the body but is not marked as such",
            )

    def verify_regions(self) -> None:
        parent = self.parent_op
        self.check(
            parent is None or "transform.with_named_sequence" in parent.attrs,
            "expects the parent symbol table to have the 'transform.with_named_sequence' attribute",
        )
        self.check(len(self.body.blocks) <= 1, "expects at most one block")
        self.verify_marks(self.is_declaration)
        if not self.is_declaration:
            _verify_steps(self, self.body.block, self.function_type.results)


class _Calling(Looking):
    def sequence(self, reference: Attribute, symbols: SymbolTables | None = None) -> NamedSequence:
        found = (symbols or SymbolTables()).lookup(self, reference)
        if not isinstance(found, NamedSequence):
            raise self.error(f"{reference} does not reference a named transform sequence")
        return found


class Include(_Calling, name="transform.include"):
    """Runs a named sequence."""

    target = Attr(SYMBOL_REF)
    failures = Attr(FAILURES, "failure_propagation_mode")
    arguments = Operands(HandleOrParam)
    arg_attrs = OptionalAttr(DICTIONARIES)
    res_attrs = OptionalAttr(DICTIONARIES)
    outputs = Results(HandleOrParam)
    syntax = f"$target `failures` `(` $failures `)` `(` $arguments `)` {FUNCTIONAL}"

    @property
    def consumed(self) -> list[Value]:
        callee = self.sequence(self.target)
        return [each for at, each in enumerate(self.operands) if callee.consumes_argument(at)]

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        callee = self.sequence(self.target, symbols)
        inputs = callee.function_type.inputs
        self.check(len(inputs) == len(self.operands), "incorrect number of operands for callee")
        self.check(len(callee.function_type.results) == len(self.results), "incorrect number of results for callee")
        self.check([*inputs] == self.operand_types, f"operand type mismatch: expected {types_text(inputs)}")
        callee.verify_marks(is_called=True)


class SequenceOperands(Directive):
    """Nothing, or `%root : a`, or `%root, %more : a, b`."""

    @staticmethod
    def parse(p: Parser) -> tuple[OperandRef | None, Type | None, list[OperandRef], list[Type]]:
        if not (operands := p.parse_operands()):
            return None, None, [], []
        p.expect(":")
        types = p.parse_list("(", ")", p.parse_type) if p.token == "(" else p.parse_types()
        return operands[0], types[0] if types else None, operands[1:], types[1:]

    @staticmethod
    def print(p: Printer, root: Value | None, _: Type | None, others: list[Value], __: list[Type]) -> str:
        if root is None:
            return ""
        return f"{p.values([root, *others])} : ({p.types_of([root, *others])})" if others else p.typed_values([root])


class _HoldingSteps(Looking):
    """Gives its operands to its block, and consumes those that a step there does."""

    @property
    def consumed(self) -> list[Value]:
        return [each for each, arg in zip(self.operands, self.regions[0].args, strict=False) if consumers(arg)]


class SequenceOp(_HoldingSteps, name="transform.sequence"):
    """Runs its steps in order. With `suppress`, a step that fails without harm does not stop the others."""

    failures = Attr(FAILURES, "failure_propagation_mode")
    root = OptionalOperand(OpHandle)
    others = Operands(HandleOrParam)
    outputs = Results(OpHandle)
    body = Body("transform.yield", implicit=True)
    default_dialect: ClassVar[str] = "transform"
    syntax = (
        "custom<SequenceOperands>($root, type($root), $others, type($others)) (`->` type($outputs)^)? "
        "`failures` `(` $failures `)` attr-dict-with-keyword $body"
    )

    def verify_regions(self) -> None:
        self.check(self.body.args, "expects the entry block to have at least one argument")
        self.check(
            not self.operands or self.operand_types == self.body.block.arg_types,
            "expects the types of the block arguments to match those of the operands",
        )
        _verify_steps(self, self.body.block, self.result_types)


class Foreach(_HoldingSteps, name="transform.foreach"):
    """Runs its steps once for each entry of its operands, and joins what they yield."""

    targets = Operands(HandleOrParam)
    with_zip_shortest = Flag()
    outputs = Results(HandleOrParam)
    body = Body("transform.yield", implicit=True)
    syntax = (
        "$targets oilist(`with_zip_shortest` $with_zip_shortest) `:` type($targets) (`->` type($outputs)^)? "
        "$body attr-dict"
    )

    def verify_regions(self) -> None:
        self.check(
            self.operands and self.operand_types == self.body.block.arg_types,
            "expects co-indexed targets and the body's block arguments to have the same op/value/param type",
        )
        _verify_steps(self, self.body.block, self.result_types)


class Alternatives(TransformOp, IsolatedFromAbove, name="transform.alternatives"):
    """Tries each region on a copy of its scope, and keeps the first copy on which none of the steps fails."""

    scope = OptionalOperand(OpHandle)
    outputs = Results(OpHandle)
    alternatives = Bodies("transform.yield", implicit=True)
    consumes = ("scope",)
    syntax = "($scope^ `:` type($scope))? (`->` type($outputs)^)? attr-dict-with-keyword $alternatives"

    def verify_regions(self) -> None:
        for region in self.regions:
            self.check(len(region.args) == 1, "expects each region to have one argument")
            _verify_steps(self, region.block, self.result_types)


class CollectMatching(_Calling, name="transform.collect_matching"):
    """Joins what a named sequence yields for each op inside the roots on which it does not fail."""

    root = Operand(OpHandle)
    matcher = Attr(SYMBOL_REF)
    outputs = Results(HandleOrParam)
    syntax = f"$matcher `in` $root {FUNCTIONAL}"

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        signature = self.sequence(self.matcher, symbols).function_type
        self.check(len(signature.inputs) == 1, "expected the matcher to take one operation handle argument")
        self.check(len(signature.results) == len(self.results), "expected the matcher to yield a value for each result")


class MatchersAndActions(Directive):
    """`@matcher -> @action, ...`, a pair on each line."""

    @staticmethod
    def parse(p: Parser) -> tuple[list[Attribute], list[Attribute]]:
        def pair() -> tuple[Attribute, Attribute]:
            matcher = SymbolRefAttr(p.parse_symbol_name())
            p.expect("->")
            return matcher, SymbolRefAttr(p.parse_symbol_name())

        matchers, actions = zip(*p.parse_separated(pair), strict=True)
        return [*matchers], [*actions]

    @staticmethod
    def print(p: Printer, matchers: Sequence[Attribute], actions: Sequence[Attribute]) -> str:
        return ", ".join(f"{p.newline}    {p.attr(a)} -> {p.attr(b)}" for a, b in zip(matchers, actions, strict=True))


class ForeachMatch(_Calling, name="transform.foreach_match"):
    """For each op inside the roots, runs the action of the first matcher that does not fail, on what that yields."""

    root = Operand(OpHandle)
    forwarded = Operands(HandleOrParam)
    restrict_root = Flag()
    flatten_results = Flag()
    matchers = Attr(ArrayOf(SYMBOL_REF))
    actions = Attr(ArrayOf(SYMBOL_REF))
    updated = Result(OpHandle)
    outputs = Results(HandleOrParam)
    consumes = ("root",)
    syntax = (
        "oilist(`restrict_root` $restrict_root | `flatten_results` $flatten_results) `in` $root (`,` $forwarded^)? "
        f"custom<MatchersAndActions>($matchers, $actions) {FUNCTIONAL}"
    )

    def result_names(self) -> Sequence[str | None]:
        return ["updated_root", *["yielded"] * len(self.outputs)]

    def verify_symbol_uses(self, symbols: SymbolTables) -> None:
        self.check(self.matchers and len(self.matchers) == len(self.actions), "expected an action for each matcher")
        for pair in zip(self.matchers, self.actions, strict=True):
            matcher, action = (self.sequence(each, symbols).function_type for each in pair)
            self.check(len(matcher.inputs) == len(self.operands), f"expected {pair[0]} to take each of its operands")
            self.check(len(matcher.results) == len(action.inputs), f"expected {pair[1]} to take what {pair[0]} yields")
            self.check(len(action.results) == len(self.outputs), f"expected {pair[1]} to yield its trailing results")

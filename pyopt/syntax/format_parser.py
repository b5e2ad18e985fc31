"""Compiles an op's format into a function that reads its custom form.

In the generated code `p` is the parser, `t` its tokens and `i` the position, which is handed back to `p` around
each call. What is read for the field `x` is kept in `v_x`, and its type in `t_x`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pyopt.codegen import FunctionSource
from pyopt.diagnostics import IRError
from pyopt.ir import registry
from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attribute import Type
from pyopt.ir.builtin.attributes import UNIT, DenseArrayAttr
from pyopt.ir.builtin.locations import UNKNOWN
from pyopt.ir.builtin.types import i32, i64
from pyopt.ir.core import Op
from pyopt.ir.declaration.constraints import identity
from pyopt.ir.declaration.fields import DYNAMIC, AttrField, Field, Flag, MixedIndices, RegionField, ValueField
from pyopt.ir.declaration.spec import SEGMENT_SIZES, as_list
from pyopt.ir.interfaces.traits import NoTerminator
from pyopt.syntax.format_elements import (
    AnyOrder,
    AttrDict,
    Custom,
    FunctionalType,
    Group,
    Literal,
    Ref,
    TypeOf,
    Variable,
)

if TYPE_CHECKING:
    from pyopt.syntax.parser import OperandRef, Parser

_FIRST_CHARACTER = {"operands": "%", "regions": "{", "successors": "^"}
_EMPTY = {"one": "None", "optional": "None", "many": "[]"}


def parse_mixed(p: Parser, brackets: str = "[]") -> tuple[list[OperandRef], list[int]]:
    """`[%i, 4]`: its operands, and its entries with DYNAMIC in their places."""
    operands = []

    def entry() -> int:
        if not p.at_operand():
            if not p.at_integer() or p.peek() == str(-DYNAMIC):
                raise p.expected("SSA value or integer")
            return p.parse_integer()
        operands.append(p.parse_operand())
        return DYNAMIC

    return operands, p.parse_list(brackets[0], brackets[1], entry)


def _checked(field: Field, value: Any) -> Any:
    """What was read for a field, checked before another field's type is derived from it."""
    if isinstance(field, AttrField):
        if (value is None and field.is_required) or (value is not None and not field.kind.accepts(value)):
            raise IRError(f"attribute '{field.key}' failed to satisfy constraint: {field.kind.description}")
        return field.decode(value)
    assert isinstance(field, ValueField)
    for type in as_list(field, value):
        if field.constraint and not field.constraint.accepts(type):
            raise IRError(f"'{field.name}' must be {field.constraint.description}, but got '{type}'")
    return value


def _spread(fields: list[ValueField], types: tuple[Type, ...], counts: list[int] | None) -> list[Any]:
    """Shares out a flat list of types among fields, whose lengths are known for operands."""
    spare = len(types) - sum(field.arity == "one" for field in fields)
    counts = counts or [1 if field.arity == "one" else max(spare, 0) for field in fields]
    if sum(counts) != len(types) or any(
        n > 1 and field.arity != "many" for field, n in zip(fields, counts, strict=True)
    ):
        raise IRError(f"the number of types ({len(types)}) does not match the number of values")
    remaining = iter(types)
    shares = [[next(remaining) for _ in range(count)] for count in counts]
    return [
        share if field.arity == "many" else next(iter(share), None) for field, share in zip(fields, shares, strict=True)
    ]


class ParserCompiler:
    def __init__(self, cls: type[Op], elements: list[Any]) -> None:
        self._cls, self._spec, self._elements = cls, cls.spec, elements
        self._code = FunctionSource("p")
        self._name = self._code.constant
        self._typed: set[str] = set()

    def build(self) -> Callable[[Parser], Op]:
        self._code.line("t = p.tokens; i = p.pos; attrs = {}")
        always = {each.field for each in self._elements if isinstance(each, Variable)}
        for field in self._spec.fields.values():
            if not isinstance(field, AttrField) and field not in always:
                self._code.line(f"v_{field.name} = t_{field.name} = {_EMPTY[field.arity]}")
            elif isinstance(field, ValueField) and field.arity != "one":
                self._code.line(f"t_{field.name} = {_EMPTY[field.arity]}")
        self._sequence(self._elements, anchor=None)
        self._code.line("p.pos = i")
        self._infer_types()
        self._construct()
        return self._code.build(f"parser of {self._cls.name}")

    def _call(self, statement: str) -> None:
        self._code.line(f"p.pos = i; {statement}; i = p.pos")

    def _sequence(self, elements: list[Any], anchor: Any) -> None:
        for element in elements:
            match element:
                case Literal(text) if not element.is_spacing:
                    self._code.line(f"if t[i] != {text!r}: raise p.expected({repr(text)!r}, i)", "i += 1")
                case Variable(field, qualified):
                    self._variable(field, qualified, is_present=element is anchor)
                case TypeOf(Field() as field):
                    self._type(field)
                case TypeOf():
                    self._call("types = p.parse_types() if p.at_type() else []")
                    self._assign_types(element, "types")
                case FunctionalType(inputs, results):
                    self._call("signature = p.parse_function_type()")
                    self._assign_types(inputs, "signature.inputs")
                    self._assign_types(results, "signature.results")
                case AttrDict(keyword):
                    with self._code.block(f"if t[i] == {keyword or '{'!r}"):
                        self._call(f"p.parse_{'keyword_' if keyword else ''}attr_dict(attrs)")
                case Group(inner, inner_anchor, otherwise):
                    with self._code.block(f"if {self._starts(inner)}"):
                        self._sequence(inner, inner_anchor)
                    if otherwise:
                        with self._code.block("else"):
                            self._sequence(otherwise, anchor=None)
                case AnyOrder(clauses):
                    self._any_order(clauses)
                case Custom():
                    self._custom(element)

    def _starts(self, elements: list[Any]) -> str:
        """The test for whether the first of the elements is next."""
        first = next(each for each in elements if not (isinstance(each, Literal) and each.is_spacing))
        match first:
            case Literal(text):
                return f"t[i] == {text!r}"
            case Variable(MixedIndices() as mixed):
                return f"t[i] == {mixed.brackets[0]!r}"
            case Variable(AttrField() as field, qualified):
                test = "p.token[0] == '#'" if qualified else f"{self._name(field.kind)}.starts(p)"
            case Variable(field):
                return f"t[i][0] == {_FIRST_CHARACTER[field.group]!r}"
            case Custom(directive):
                test = f"{self._name(directive)}.starts(p)"
            case _:
                test = "p.at_type()"
        return f"setattr(p, 'pos', i) or {test}"

    def _any_order(self, clauses: list[list[Any]]) -> None:
        self._code.line("seen = set()")
        with self._code.block(f"while t[i] in {[clause[0].text for clause in clauses]!r} and t[i] not in seen"):
            self._code.line("clause = t[i]; seen.add(clause)")
            for clause in clauses:
                with self._code.block(f"if clause == {clause[0].text!r}"):
                    self._sequence(clause, anchor=clause[-1])

    def _variable(self, field: Field, qualified: bool, is_present: bool) -> None:
        target = f"v_{field.name}"
        if isinstance(field, Flag):
            self._code.line(f"attrs[{field.key!r}] = {self._name(UNIT)}")
        elif isinstance(field, AttrField):
            read = (
                f"attrs[{field.key!r}] = {'p.parse_attribute()' if qualified else self._name(field.kind) + '.parse(p)'}"
            )
            with self._code.block(
                f"if {'True' if field.arity == 'one' or is_present else self._starts([Variable(field)])}"
            ):
                self._call(read)
        elif isinstance(field, MixedIndices):
            self._call(f"{target}, static = {self._name(parse_mixed)}(p, {field.brackets!r})")
            self._code.line(
                f"attrs[{field.static.key!r}] = {self._name(DenseArrayAttr)}({self._name(i64)}, tuple(static))"
            )
        elif field.group == "operands" and field.arity == "one":
            self._code.line("if t[i][0] != '%': raise p.expected('SSA operand', i)", f"{target} = i; i += 1")
        else:
            read = {"operands": "p.parse_operand()", "successors": "p.parse_successor()"}.get(field.group, "")
            if isinstance(field, RegionField):
                implicit = self._name(registry.op_class(field.terminator)) if field.implicit else None
                read = f"p.parse_region((), {implicit})"
            starts = self._starts([Variable(field)])
            if field.arity == "many":
                read = (
                    "p.parse_operands()"
                    if field.group == "operands"
                    else f"p.parse_separated(lambda: {read}) if {starts} else []"
                )
            self._call(f"{target} = {read}" + (f" if {starts} else None" if field.arity == "optional" else ""))

    def _type(self, field: Field) -> None:
        self._typed.add(field.name)
        target = f"t_{field.name}"
        if field.arity == "one":
            self._code.line(f"{target} = p.known_types.get(t[i])")
            self._code.line(f"if {target} is None: p.pos = i; {target} = p.parse_type(); i = p.pos", "else: i += 1")
        else:
            read = "p.parse_types()" if field.arity == "many" else "p.parse_type()"
            self._call(f"{target} = {read} if p.at_type() else {_EMPTY[field.arity]}")

    def _assign_types(self, element: TypeOf, types: str) -> None:
        fields = self._spec.groups[element.target] if isinstance(element.target, str) else [element.target]
        self._typed.update(field.name for field in fields)
        lengths = {"one": "1", "optional": "int(v_{0} is not None)", "many": "len(v_{0})"}
        counts = f"[{', '.join(lengths[field.arity].format(field.name) for field in fields)}]"
        targets = "".join(f"t_{field.name}, " for field in fields)
        are_operands = bool(fields) and fields[0].group == "operands"
        self._code.line(
            f"[{targets}] = {self._name(_spread)}({self._name(fields)}, {types}, {counts if are_operands else None})"
        )

    def _custom(self, element: Custom) -> None:
        inputs, targets, stores = [], [], []
        for argument in element.arguments:
            match argument:
                case Ref(Variable(AttrField() as field)):
                    inputs.append(f"{self._name(field)}.decode(attrs.get({field.key!r}))")
                case Ref(Variable(field)):
                    inputs.append(f"v_{field.name}")
                case Ref(TypeOf(Field() as field)):
                    inputs.append(f"t_{field.name}")
                case Variable(AttrField() as field):
                    targets.append(f"v_{field.name}")
                    stores.append(
                        f"if (attr := {self._name(field)}.encode(v_{field.name})): attrs[{field.key!r}] = attr"
                    )
                case Variable(field):
                    targets.append(f"v_{field.name}")
                case TypeOf(Field() as field):
                    self._typed.add(field.name)
                    targets.append(f"t_{field.name}")
        self._call(f"{', '.join(targets) or '_'} = {self._name(element.directive)}.parse({', '.join(['p', *inputs])})")
        self._code.line(*stores)

    def _infer_types(self) -> None:
        pending = [field for field in (*self._spec.operands, *self._spec.results) if field.name not in self._typed]
        while pending:
            unknown = {field.name for field in pending}
            field = next((f for f in pending if f.exact or (f.derived and unknown.isdisjoint(f.derived.sources))), None)
            if field is None:
                raise IRError(f"the syntax of {self._cls.name} gives no type for {', '.join(sorted(unknown))}")
            pending.remove(field)
            self._code.line(f"t_{field.name} = {self._name(field.exact) if field.exact else self._derivation(field)}")

    def _derivation(self, field: ValueField) -> str:
        assert field.derived is not None
        sources = [self._spec.fields[name] for name in field.derived.sources]
        if field.derived.compute is identity:
            return f"t_{sources[0].name}"
        read = [f"attrs.get({each.key!r})" if isinstance(each, AttrField) else f"t_{each.name}" for each in sources]

        def derive(*given: Any) -> Any:
            assert field.derived is not None
            return field.derived.compute(*map(_checked, sources, given))

        # Types are interned, so unless there is a list of them, recent answers can be reused.
        is_hashable = all(each.arity != "many" and not isinstance(each, AttrField) for each in sources)
        derived = f"{self._name(lru_cache(64)(derive) if is_hashable else derive)}({', '.join(read)})"
        is_optional = field.arity == "optional" and field.group == "operands"
        return f"None if v_{field.name} is None else {derived}" if is_optional else derived

    def _construct(self) -> None:
        code, spec = self._code, self._spec
        code.line("values = p.values")
        for field in spec.operands:
            value, type = f"v_{field.name}", f"t_{field.name}"
            if field.arity == "one":
                code.line(f"x = values.get(t[{value}])")
                code.line(f"{value} = x if x is not None and x.type is {type} else p.resolve({value}, {type})")
            elif field.arity == "many":
                code.line(f"{value} = p.resolve_all({value}, {type})")
            else:
                types = f"[] if {type} is None else [{type}]" if field.name in self._typed else type
                code.line(f"{value} = p.resolve_all([] if {value} is None else [{value}], ({types}) or [])")
        if spec.is_segmented:
            sizes = "".join("1, " if field.arity == "one" else f"len(v_{field.name}), " for field in spec.operands)
            code.line(f"attrs[{SEGMENT_SIZES!r}] = {self._name(DenseArrayAttr)}({self._name(i32)}, ({sizes}))")
        for region in spec.regions:
            if region.arity == "one":
                code.line(f"v_{region.name} = v_{region.name} or {self._name(Region)}()")
            if region.arity == region.blocks == "one" and issubclass(self._cls, NoTerminator):  # `{}` is its one block
                code.line(f"if not v_{region.name}.blocks: v_{region.name}.insert({self._name(Block)}())")
        operands, regions, successors = (
            "".join(f"{'' if field.arity == 'one' else '*'}v_{field.name}, " for field in spec.groups[group])
            for group in ("operands", "regions", "successors")
        )
        entry = {"one": "t_{0}, ", "optional": "*([t_{0}] if t_{0} else ()), ", "many": "*t_{0}, "}
        results = "".join(entry[field.arity].format(field.name) for field in spec.results)
        code.line(
            f"op = {self._name(object.__new__)}({self._name(self._cls)})",
            f"op._fill(({operands}), ({results}), attrs, ({regions}), ({successors}), {self._name(UNKNOWN)})",
            "return op",
        )

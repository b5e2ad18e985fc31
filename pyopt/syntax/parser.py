"""Reads ops, regions and the values that they name. This is the `p` that an op's `parse` method is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, NewType, cast

from pyopt.diagnostics import IRError, did_you_mean
from pyopt.ir import registry
from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import DictAttr
from pyopt.ir.builtin.locations import UNKNOWN, Location
from pyopt.ir.core import Op
from pyopt.ir.values import BlockArgument, Value
from pyopt.syntax.attr_parser import AttrParser
from pyopt.syntax.formats import parser_of
from pyopt.syntax.generic_ops import finish_generic, generic_class
from pyopt.syntax.parse_locations import parse_location
from pyopt.syntax.source import END, Source, TokenLocation

# An operand whose type is not known yet: the position of its name.
OperandRef = NewType("OperandRef", int)
_CustomForm = tuple[Callable[["Parser"], Op], str]


class Argument(NamedTuple):
    """An entry block's argument, read before its region."""

    name: OperandRef
    type: Type
    attrs: DictAttr = DictAttr(())
    # The position of what is in its `loc(...)`.
    loc: int | None = None


class Parser(AttrParser):
    def __init__(self, source: Source, allow_unregistered: bool = False, keep_names: bool = False) -> None:
        super().__init__(source, allow_unregistered)
        self.keep_names = keep_names
        # In the order of definition, so that leaving a region drops the latest.
        self.values: dict[str, Value] = {}
        # A stand-in for each value used before its definition, with the position of that use.
        self._awaited: dict[str, tuple[Value, int]] = {}
        # An op that holds a stand-in may not be built yet when the value is defined, so they are swapped last.
        self._arrived: list[tuple[Value, Value]] = []
        # The blocks named in the present region, each with the position of its first mention.
        self._blocks: dict[str, tuple[Block, int]] = {}
        self._default_dialect = "builtin"
        self._custom_forms: dict[str, dict[str, _CustomForm]] = {}
        # An alias in `loc(...)` may be defined at the end of the file, so these are read last.
        self._written_locations: list[tuple[Op | BlockArgument, int]] = []

    # Operands.

    def at_operand(self) -> bool:
        return self.tokens[self.pos][0] == "%"

    def parse_operand(self) -> OperandRef:
        at = self.pos
        if self.tokens[at][0] != "%" or len(self.tokens[at]) < 2:
            raise self.expected("SSA operand")
        self.pos += 1
        return OperandRef(at)

    def parse_operands(self, brackets: str = "") -> list[OperandRef]:
        """Any number, with commas between; in `brackets`, such as "[]", if given."""
        if brackets:
            return self.parse_list(brackets[0], brackets[1], self.parse_operand)
        tokens, start = self.tokens, self.pos
        if tokens[start][0] != "%":
            return []
        last = start
        while tokens[last + 1] == ",":
            last += 2
            if tokens[last][0] != "%":
                raise self.expected("SSA operand", last)
        self.pos = last + 1
        return cast("list[OperandRef]", [*range(start, last + 1, 2)])

    def operand_name(self, operand: OperandRef) -> str:
        return self.tokens[operand].removesuffix("#0")

    def resolve(self, operand: OperandRef, type: Type) -> Value:
        name = self.tokens[operand]
        value = self.values.get(name) or self._find_or_await(operand, type)
        if value.type is not type:
            message = f"use of value '{name}' expects different type than prior uses: '{type}' vs '{value.type}'"
            raise self.error(message, operand).note("prior use here", None if value.loc is UNKNOWN else value.loc)
        return value

    def _find_or_await(self, operand: OperandRef, type: Type) -> Value:
        name = self.operand_name(operand)
        if name in self.values:
            return self.values[name]
        if name.partition("#")[0] in self.values:
            raise self.error("reference to invalid result number", operand)
        return self._awaited.setdefault(name, (Value(type), operand))[0]

    def resolve_all(self, operands: Sequence[OperandRef], types: Sequence[Type] | Type) -> list[Value]:
        """With one type for each operand, or one for all."""
        if isinstance(types, Type):
            return [self.resolve(operand, types) for operand in operands]
        if len(operands) != len(types):
            counts = f"got {len(operands)} operands and {len(types)} types"
            raise self.error(
                f"number of operands and types do not match: {counts}", operands[0] if operands else self.pos - 1
            )
        return list(map(self.resolve, operands, types))

    def parse_typed_operands(self) -> list[Value]:
        """`%a, %b : t, u`, or nothing."""
        operands = self.parse_operands()
        if operands:
            self.expect(":")
        return self.resolve_all(operands, self.parse_types()) if operands else []

    def _define(self, name: str, value: Value, at: int) -> None:
        if name in self.values:
            error = self.error(f"redefinition of SSA value '{name}'", at)
            raise error.note("previously defined here", self.values[name].loc)
        if "#" in self.tokens[at] or len(name) < 2:
            raise self.expected("valid SSA identifier", at)
        self.values[name] = value
        if self.keep_names and "#" not in name:
            value.name = name[1:]
        if name in self._awaited:
            stand_in, use = self._awaited.pop(name)
            if stand_in.type is not value.type:
                error = self.error(f"definition of SSA value '{name}' has type '{value.type}'", at)
                raise error.note(f"previously used here with type '{stand_in.type}'", self.location(use))
            self._arrived.append((stand_in, value))

    # Regions.

    def parse_argument(self, type: Type | None = None, with_attrs: bool = False) -> Argument:
        """`%name : type`, or with `type` given, just `%name`."""
        name = self.parse_operand()
        if type is None:
            self.expect(":")
            type = self.parse_type()
        attrs = DictAttr.of(self.parse_attr_dict() if with_attrs else {})
        return Argument(name, type, attrs, self._skip_location())

    def parse_assignments(self) -> tuple[list[OperandRef], list[OperandRef]]:
        """`(%a = %x, %b = %y)`: the names of the arguments, and their first values."""

        def assignment() -> tuple[OperandRef, OperandRef]:
            name = self.parse_operand()
            self._skip_location()
            self.expect("=")
            return name, self.parse_operand()

        pairs = self.parse_list("(", ")", assignment)
        return [name for name, _ in pairs], [value for _, value in pairs]

    def arguments(self, names: Sequence[OperandRef], types: Sequence[Type]) -> list[Argument]:
        if len(names) != len(types):
            raise self.error(f"expected as many types as region arguments, but got {len(types)} for {len(names)}")
        return list(map(Argument, names, types))

    def parse_successor(self) -> Block:
        if self.token[0] != "^" or len(self.token) < 2:
            raise self.expected("block name")
        block = self._blocks.setdefault(self.token, (Block(), self.pos))[0]
        self.pos += 1
        return block

    def parse_region(self, arguments: Sequence[Argument] = (), terminator: type[Op] | None = None) -> Region:
        """With `terminator`, one with no operands is added if the region does not end in any."""
        start, region = self.pos, Region()
        self.expect("{")
        self.enter()
        outer_values, outer_blocks, self._blocks = len(self.values), self._blocks, {}
        if self.token[0] == "^" and arguments:
            raise self.error("invalid block name in region with named arguments")
        if arguments or self.token[0] not in "^}":
            entry = region.insert(Block())
            for argument in arguments:
                self._add_argument(entry, argument)
            self.parse_ops(entry)
        while not self.accept("}"):
            self._parse_block(region)
        self._check_blocks_defined()
        for _ in range(len(self.values) - outer_values):
            self.values.popitem()
        self._blocks = outer_blocks
        self.depth -= 1
        if terminator is not None:
            last = (region.blocks[-1] if region.blocks else region.insert(Block())).last
            if last is None or not last.is_terminator:
                region.blocks[-1].insert(terminator(loc=self.location(start)))
        return region

    def _add_argument(self, block: Block, argument: Argument) -> None:
        value = block.add_arg(argument.type, self.location(argument.name))
        self._define(self.tokens[argument.name], value, argument.name)
        if argument.loc is not None:
            assert isinstance(value, BlockArgument)
            self._written_locations.append((value, argument.loc))

    def _parse_block(self, region: Region) -> None:
        if self.token == END:
            raise self.expected("'}'")
        block = self.parse_successor()
        if block.parent is not None:
            raise self.error(f"redefinition of block '{self.tokens[self.pos - 1]}'", self.pos - 1)
        region.insert(block)
        for argument in self.parse_list("(", ")", self.parse_argument) if self.token == "(" else ():
            self._add_argument(block, argument)
        self.expect(":")
        self.parse_ops(block)

    def _check_blocks_defined(self) -> None:
        for block, mention in self._blocks.values():
            if block.parent is None:
                raise self.error("reference to an undefined block", mention)

    # Ops.

    def parse_ops(self, block: Block, stops: str = "^}\0") -> None:
        """Appends ops to `block` until a token that starts with one of `stops`."""
        tokens, values, source, dialect = self.tokens, self.values, self.source, self._default_dialect
        forms = self._custom_forms.setdefault(dialect, {})
        start = self.pos
        while tokens[start][0] not in stops:
            is_simple = tokens[start + 1] == "=" and tokens[start][0] == "%"
            self.pos = start + 2 if is_simple else start
            groups = [] if is_simple or tokens[start][0] != "%" else self._parse_result_groups()
            at = self.pos
            parse, self._default_dialect = forms.get(tokens[at]) or self._find_form(dialect)
            self.pos = at + 1
            try:
                op = parse(self)
            except IRError as error:
                raise error.locate(self.location(at)) from None
            self._default_dialect = dialect
            op.loc = TokenLocation(source, at)
            block.insert(op)
            if is_simple:
                name = tokens[start]
                if len(op.results) != 1 or name in values or "#" in name or self._awaited or self.keep_names:
                    self._define_results(op, [(start, 1)])
                else:
                    values[name] = op.results[0]
            elif groups:
                self._define_results(op, groups)
            if tokens[self.pos] == "loc":
                self._written_locations.append((op, self._skip_location() or 0))
            start = self.pos

    def _parse_result_groups(self) -> list[tuple[int, int]]:
        def group() -> tuple[int, int]:
            name, count = self.parse_operand(), self.parse_integer() if self.accept(":") else 1
            if count < 1:
                raise self.error("expected named operation to have at least 1 result", self.pos - 1)
            return name, count

        groups = self.parse_separated(group)
        self.expect("=")
        return groups

    def _define_results(self, op: Op, groups: list[tuple[int, int]]) -> None:
        named = sum(count for _, count in groups)
        if not op.results:
            raise self.error("cannot name an operation with no results", groups[0][0])
        if named != len(op.results):
            raise self.error(
                f"operation defines {len(op.results)} results but was provided {named} to bind", groups[0][0]
            )
        results = iter(op.results)
        for at, count in groups:
            for number in range(count):
                self._define(f"{self.tokens[at]}#{number}" if number else self.tokens[at], next(results), at)

    def _find_form(self, dialect: str) -> _CustomForm:
        """How to read the op whose name is the next token."""
        token = self.token
        if token[0] == '"':
            cls = self._generic_class()
            form = (lambda p: p._parse_generic(cls)), dialect
        else:
            if not self.at_keyword():
                raise self.expected("operation name")
            name = token if "." in token or not dialect else f"{dialect}.{token}"
            found = registry.find_op(name) or registry.legacy_ops.get(name)
            if found is None:
                raise self._unknown_custom_op(name)
            try:
                form = parser_of(found), found.default_dialect
            except IRError as error:
                raise error.locate(self.location()) from None
        self._custom_forms[dialect][token] = form
        return form

    def _unknown_custom_op(self, name: str) -> IRError:
        prefix = name.partition(".")[0]
        owner = registry.find_dialect(prefix)
        if owner is None and "." in name:
            hint = "; its ops can be read only in generic form, with --allow-unregistered-dialect"
            if registry.is_upstream(prefix):
                hint = f"; it is a dialect of MLIR that pyopt lacks{hint}"
            else:
                hint = did_you_mean(prefix, registry.dialect_names()) or hint
            return self.error(f"Dialect `{prefix}' not found for custom op '{self.token}'{hint}")
        in_func = f"func.{self.token}"
        hint = (
            f"; did you mean '{in_func}'?"
            if registry.find_op(in_func)
            else did_you_mean(name, owner.ops if owner else ())
        )
        return self.error(f"custom op '{self.token}' is unknown{hint}")

    def _generic_class(self) -> type[Op]:
        at, name = self.pos, self.parse_string()
        try:
            return generic_class(name, self.allow_unregistered)
        except IRError as error:
            raise error.locate(self.location(at)) from None

    def _parse_generic(self, cls: type[Op]) -> Op:
        operands = self.parse_operands("()")
        successors = self.parse_list("[", "]", self.parse_successor) if self.token == "[" else []
        properties, properties_at = None, self.pos
        if self.accept("<"):
            properties = self.parse_attribute()
            self.expect(">")
        regions = self.parse_list("(", ")", self.parse_region) if self.token == "(" else []
        attrs = self.parse_attr_dict()
        self.expect(":")
        signature = self.parse_function_type()
        op = cls.create(self.resolve_all(operands, signature.inputs), signature.results, attrs, regions, successors)
        try:
            finish_generic(op, properties)
        except IRError as error:
            raise error.locate(self.location(properties_at)) from None
        return op

    def _skip_location(self) -> int | None:
        """Steps over `loc(...)` if it is there, and returns the position of what is inside."""
        if not self.accept("loc"):
            return None
        self.expect("(")
        start, depth = self.pos, 1
        while depth:
            if self.token == END:
                raise self.expected("')' in location")
            depth += (self.token == "(") - (self.token == ")")
            self.pos += 1
        return start

    def finish(self) -> None:
        """Checks and reads what had to wait for the end of the input."""
        self._check_blocks_defined()
        for name, (_, use) in self._awaited.items():
            raise self.error(f"use of undeclared SSA value name '{name}'", use)
        for stand_in, value in self._arrived:
            stand_in.replace_uses(value)
        for holder, self.pos in self._written_locations:
            written: Location = parse_location(self)
            self.expect(")")
            holder.loc = written

    def define_alias(self, name: str, value: Attribute) -> None:
        self.aliases[name] = value
        if name[0] == "!":
            self.known_types[name] = value.expect(Type)

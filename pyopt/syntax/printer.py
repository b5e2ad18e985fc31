"""Turns ops into text. This is the `p` that an op's `print` method is given."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import groupby

from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attribute import Attribute
from pyopt.ir.builtin.attributes import name_text, quote
from pyopt.ir.builtin.blobs import LARGE, Blob, HexDigits
from pyopt.ir.builtin.locations import Location, LocationAttr
from pyopt.ir.builtin.printer import AttrPrinter, PrintOptions
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import Mixed
from pyopt.ir.declaration.spec import SEGMENT_SIZES
from pyopt.ir.interfaces.symbols import SymbolTable
from pyopt.ir.unregistered import UnregisteredOp
from pyopt.ir.values import Value
from pyopt.syntax.formats import printer_of
from pyopt.syntax.generic_ops import generic_attrs
from pyopt.syntax.names import Names

# An op's printed name, what prints the rest, and the default dialect inside it.
_Form = tuple[str, Callable[[Op, "Printer"], str], str]


class _ValueNames(dict[Value, str]):
    def __missing__(self, value: Value) -> str:
        return "<<UNKNOWN SSA VALUE>>"


class Printer(AttrPrinter):
    def __init__(self, scope: Op, options: PrintOptions) -> None:
        """`scope` is the op in which values are numbered."""
        super().__init__(options)
        self._names = Names(scope, options)
        self.names = _ValueNames(self._names.values)
        # The name of a value.
        self.value: Callable[[Value], str] = self.names.__getitem__
        # A line break, with the indentation of the op being printed.
        self.newline = "\n"
        self._default_dialect = "builtin"
        self._forms: dict[str, dict[type[Op], _Form]] = {}
        self._late: list[tuple[int, Callable[[], str]]] = []
        # The locations of ops, whose aliases go at the end of the file unless something else uses them.
        self._argument_locations: list[LocationAttr] = []
        self._op_locations: set[Attribute] = set()

    def bulky(self, text: str) -> str:
        return self.placeholder(text) if len(text) > 10_000 else text

    def hex_digits(self, blob: Blob) -> str:
        return self.placeholder(HexDigits(blob)) if len(blob) >= LARGE else super().hex_digits(blob)

    def rename(self, names: Mapping[Value, str]) -> None:
        """Uses other names, one for each value."""
        self.names.update(names)
        self._names.groups = {op: self.values(op.results) for op in self._names.groups}

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([self.names[value] for value in values])

    def types_of(self, values: Iterable[Value]) -> str:
        return ", ".join([self._texts[value.type] for value in values])

    def typed_values(self, values: Sequence[Value]) -> str:
        """`%a, %b : t, u`"""
        return f"{self.values(values)} : {self.types_of(values)}"

    def mixed(self, entries: Iterable[Mixed]) -> str:
        return ", ".join([str(entry) if isinstance(entry, int) else self.names[entry] for entry in entries])

    def assignments(self, arguments: Sequence[Value], values: Sequence[Value]) -> str:
        """`%a = %x, %b = %y`"""
        return ", ".join(
            [f"{self.names[arg]} = {self.names[value]}" for arg, value in zip(arguments, values, strict=True)]
        )

    def successor(self, block: Block) -> str:
        return f"^bb{self._names.blocks[block]}" if block in self._names.blocks else "^INVALIDBLOCK"

    def attr_dict(self, op: Op, without: Collection[str] = (), keyword: str = "") -> str:
        """` {...}` with the attributes that are not in `without`, at their default, or segment sizes; or nothing."""
        defaults = op.spec.defaults
        shown = {
            name: value
            for name, value in op.attrs.items()
            if name not in without and defaults.get(name) is not value and name != SEGMENT_SIZES
        }
        return f" {keyword}{' ' if keyword else ''}{self.dictionary(shown)}" if shown else ""

    def without_new_aliases(self, text: Callable[[], str]) -> str:
        """For the places where mlir-opt uses an alias only if something else gave rise to it."""
        if self.options.local_scope:
            return text()
        self._late.append((len(self.pieces), text))
        return self.placeholder()

    def argument(self, arg: Value, attrs: Mapping[str, Attribute] | None = None, with_type: bool = True) -> str:
        """`%arg0: type {attrs}`, where an argument is declared."""
        text = f"{self.names[arg]}: {self._texts[arg.type]}" if with_type else self.names[arg]
        if attrs:
            text += " " + self.without_new_aliases(lambda: self.dictionary(attrs))
        if self.options.debug_info:
            location = arg.loc.as_attribute()
            self._argument_locations.append(location)
            self.attr(location)
            inline = AttrPrinter(self.options._replace(local_scope=True))
            text += f" loc({location.body(inline if self.options.local_scope else self)})"
        return text

    def region(
        self, region: Region, entry_args: bool = True, terminators: bool = True, empty_entry: bool = False
    ) -> str:
        """`{...}`. Without `entry_args` the op has printed them itself; `empty_entry` labels an entry with no ops."""
        if self.options.skip_regions:
            return "{...}"
        outer, lines = self.newline, ["{"]
        self.newline = outer + "  "
        for block in region.blocks:
            is_entry = block is region.blocks[0]
            if not is_entry or (entry_args and block.args) or (empty_entry and block.first is None):
                lines.append(outer + self._block_label(block, is_entry))
            last = block.last
            hidden = last if is_entry and not terminators and last is not None and last.is_terminator else None
            self._print_ops(block.first, hidden, lines)
        self.newline = outer
        lines.append(outer + "}")
        return self.placeholder("".join(lines))

    def _block_label(self, block: Block, is_entry: bool) -> str:
        arguments = f"({', '.join([self.argument(arg) for arg in block.args])})" if block.args else ""
        label = f"{self.successor(block)}{arguments}:"
        sources = sorted(block.predecessors, key=lambda source: self._names.blocks.get(source, -1))
        if not sources:
            return label if is_entry else f"{label}  // no predecessors"
        count = "pred" if len(sources) == 1 else f"{len(sources)} preds"
        return f"{label}  // {count}: {', '.join(map(self.successor, sources))}"

    def _print_ops(self, op: Op | None, stop: Op | None, lines: list[str]) -> None:
        names, newline, dialect, debug_info = self.names, self.newline, self._default_dialect, self.options.debug_info
        forms = self._forms.setdefault(dialect, {})
        while op is not None and op is not stop:
            name, print_rest, self._default_dialect = forms.get(type(op)) or self._find_form(type(op), dialect)
            location = self._op_location(op.loc) if debug_info else ""
            results = op.results
            if results:
                defined = names[results[0]] if len(results) == 1 else self._names.groups[op]
                lines.append(f"{newline}{defined} = {name}{print_rest(op, self)}{location}")
            else:
                lines.append(f"{newline}{name}{print_rest(op, self)}{location}")
            op = op.next
        self._default_dialect = dialect

    def _op_location(self, loc: Location) -> str:
        location = loc.as_attribute()
        known = len(self._aliases)
        text = self.nested_location(location)
        if len(self._aliases) > known:
            self._op_locations.update(location.walk())
        return f" loc({text})"

    def _find_form(self, cls: type[Op], dialect: str) -> _Form:
        custom = None if self.options.generic else printer_of(cls)
        if custom is None:
            form: _Form = quote(cls.name), _generic_text, cls.default_dialect
        else:
            short = cls.dialect == dialect and cls.name.count(".") == 1
            form = cls.name.partition(".")[2] if short else cls.name, custom, cls.default_dialect
        self._forms[dialect][cls] = form
        return form

    def document(self, op: Op) -> str:
        """One op, with the alias definitions and resources that it needs."""
        return "".join(map(str, self.parts(op)))

    def parts(self, op: Op) -> list[str | HexDigits]:
        """The same in parts, among which the weights are not text yet."""
        lines: list[str] = []
        self._print_ops(op, op.next, lines)
        definitions = self.name_aliases()
        for piece, text in self._late:
            self.pieces[piece] = text()
        last = self._op_locations - self._needed_first(op) if self._op_locations else set()
        before = "".join(text for attr, text in definitions.items() if attr not in last)
        after = "".join(text for attr, text in definitions.items() if attr in last)
        self.renumber_distinct(before)
        out: list[str | HexDigits] = []
        self.expand(f"{before}{lines[0][1:]}\n{after}{self._metadata(op)}", out)
        self.pieces.clear()
        return [part for kind, run in groupby(out, type) for part in (["".join(map(str, run))] if kind is str else run)]

    def _needed_first(self, root: Op) -> set[Attribute]:
        used = [*self._argument_locations, *(attr for op in root.walk() for attr in op.attrs.values())]
        return {each for attr in set(used) for each in attr.walk()}

    def _metadata(self, op: Op) -> str:
        limit = math.inf if self.options.elide_resources_above is None else self.options.elide_resources_above
        blobs = {each: each.blob for each in self.resources if each.blob is not None}
        external = op.external_resources if isinstance(op, SymbolTable) else {}
        if self.options.local_scope or not (blobs or any(external.values())):
            return ""
        heads = {each: f'"0x{each.alignment.to_bytes(4, "little").hex().upper()}' for each in blobs}
        own = {
            each.name: f'{heads[each]}{self.hex_digits(blob)}"'
            for each, blob in blobs.items()
            if len(heads[each]) + 2 * len(blob) < limit
        }
        sections = {
            "dialect_resources": {"builtin": own},
            "external_resources": {
                name: {key: text for key, text in entries.items() if len(text) <= limit}
                for name, entries in external.items()
            },
        }
        texts = []
        for title, groups in sections.items():
            listed = [
                _braced(name_text(name), [f"      {name_text(key)}: {text}" for key, text in entries.items()], "    ")
                for name, entries in groups.items()
                if entries
            ]
            texts += [_braced(title, listed, "  ")] if listed else []
        return "\n{-#\n" + ",\n".join(texts) + "\n#-}\n"


def _braced(key: str, entries: list[str], indent: str) -> str:
    return f"{indent}{key}: {{\n" + ",\n".join(entries) + f"\n{indent}}}"


def _generic_text(op: Op, p: Printer) -> str:
    # Aliases are numbered in this order, which is not that of the text.
    regions = f" ({', '.join([p.region(region, empty_entry=True) for region in op.regions])})" if op.regions else ""
    signature = p.signature(op.operand_types, op.result_types)
    attrs = generic_attrs(op, p.options.may_be_invalid)
    for name in sorted(attrs):
        p.attr(attrs[name])
    inherent = {name: attrs.pop(name) for name in op.spec.inherent if name in attrs}
    properties = f" <{p.dictionary(inherent)}>" if inherent else ""
    if isinstance(op, UnregisteredOp) and (own := op.properties) is not None:
        properties = f" <{p.without_new_aliases(lambda: p.attr(own))}>"
    successors = f"[{', '.join(map(p.successor, op.successors))}]" if op.successors else ""
    discardable = f" {p.dictionary(attrs)}" if attrs else ""
    return f"({p.values(op.operands)}){successors}{properties}{regions}{discardable} : {signature}"


def print_op(op: Op, options: PrintOptions = PrintOptions()) -> str:
    """The text of a valid op. One that is inside another has no aliases, and its values keep their numbers."""
    if op.parent_op is None:
        return Printer(op, options).document(op)
    around = [op, *op.ancestors()]
    scope = next((each for each in around if each.is_isolated and not each.operands), around[-1])
    return Printer(scope, options._replace(local_scope=True)).document(op)

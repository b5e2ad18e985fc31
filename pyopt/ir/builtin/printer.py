"""Turns types and attributes into text, and gives aliases to those that ask for one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import UNIT, DistinctAttr, FloatAttr, IntegerAttr, name_text
from pyopt.ir.builtin.blobs import Blob, HexDigits
from pyopt.ir.builtin.elements import HEX_ABOVE, Resource
from pyopt.ir.builtin.locations import LocationAttr
from pyopt.ir.builtin.shaped import RankedType
from pyopt.ir.builtin.types import FunctionType, f64, i64


class PrintOptions(NamedTuple):
    generic: bool = False
    # No aliases, so that any part of the text can be read alone.
    local_scope: bool = False
    debug_info: bool = False
    # Constants with more elements than this are replaced by a placeholder.
    elide_elements_above: int | None = None
    keep_names: bool = False
    # Constants with more elements than this are printed in hex; with a negative number, none.
    hex_above: int = HEX_ABOVE
    # Resources whose text is longer than this are left out.
    elide_resources_above: int | None = None
    skip_regions: bool = False
    # Numbers are not used again in another region.
    unique_names: bool = False
    names_from_locations: bool = False
    # For the generic form of IR that has not been verified.
    may_be_invalid: bool = False


class _Texts(dict[Attribute, str]):
    def __init__(self, describe: Callable[[Attribute], str]) -> None:
        self._describe = describe

    def __missing__(self, attr: Attribute) -> str:
        text = self[attr] = self._describe(attr)
        return text


class AttrPrinter:
    """Every method returns text.

    Text that is not known yet (an alias's name) or is costly to copy again at each level (a region) is kept in
    `pieces`, and stands in other text as its number between two NULs until `expand` joins everything once.
    """

    def __init__(self, options: PrintOptions = PrintOptions(local_scope=True)) -> None:
        self.options = options
        self.pieces: list[str | HexDigits] = []
        self.resources: dict[Resource, None] = {}
        self._texts = _Texts(self._describe)
        # The text of an attribute or type.
        self.attr: Callable[[Attribute], str] = self._texts.__getitem__
        self._distinct: dict[DistinctAttr, str] = {}
        self._takes_aliases = not options.local_scope
        # In the order met: the piece that will hold each alias's name, and the text that it stands for.
        self._aliases: dict[Attribute, tuple[int, str]] = {}

    def placeholder(self, text: str | HexDigits = "") -> str:
        self.pieces.append(text)
        return f"\0{len(self.pieces) - 1}\0"

    def bulky(self, text: str) -> str:
        """For text that may be megabytes long."""
        return text

    def hex_digits(self, blob: Blob) -> str:
        return str(HexDigits(blob))

    def expand(self, text: str, out: list[Any]) -> None:
        parts = text.split("\0")
        out.append(parts[0])
        for at in range(1, len(parts), 2):
            piece = self.pieces[int(parts[at])]
            if isinstance(piece, str) and "\0" in piece:
                self.expand(piece, out)
            else:
                out.append(piece)
            out.append(parts[at + 1])

    def _describe(self, attr: Attribute) -> str:
        if not self._takes_aliases or attr.alias() is None:
            return attr.format(self)
        name, piece = self.placeholder(), len(self.pieces) - 1
        self._aliases[attr] = piece, ""  # it is numbered before those inside it
        self._aliases[attr] = piece, attr.format(self)
        return name

    def has_alias(self, attr: Attribute) -> bool:
        return attr in self._aliases or (self._takes_aliases and attr.alias() is not None)

    def name_aliases(self) -> dict[Attribute, str]:
        """Settles the names, and returns each alias's definition, those inside others first."""
        self._takes_aliases = False
        depths: dict[Attribute, int] = {}

        def depth(attr: Attribute) -> int:
            if attr not in depths:
                inner = max([depth(child) for child in attr.children], default=0)
                depths[attr] = inner + 1 if inner or attr in self._aliases else 0
            return depths[attr]

        definitions, counts = {}, dict[str, int]()
        for attr in sorted(self._aliases, key=lambda each: (depth(each), not isinstance(each, Type), each.alias())):
            (piece, text), stem = self._aliases[attr], attr.alias() or ""
            number = counts[stem] = counts.get(stem, -1) + 1
            suffix = f"{'_' if stem[-1].isdigit() else ''}{number}" if number else ""
            self.pieces[piece] = attr.sigil + stem + suffix
            definitions[attr] = f"{self.pieces[piece]} = {text}\n"
        return definitions

    def attrs(self, attrs: Iterable[Attribute]) -> str:
        """Attributes or types, with commas between."""
        return ", ".join([self._texts[attr] for attr in attrs])

    def bare_attr(self, attr: Attribute) -> str:
        """Without the type where reading it back would assume that one: i64 or f64."""
        text = self._texts[attr]
        if isinstance(attr, IntegerAttr) and attr.type is i64:
            return text.removesuffix(" : i64")
        if isinstance(attr, FloatAttr) and attr.type is f64 and not text.startswith("0x"):
            return text.removesuffix(" : f64")
        return text

    def stripped(self, attr: Attribute) -> str:
        """Without the `#dialect.name` prefix, for where the class is implied."""
        return attr.body(self) if attr.mnemonic and not self.has_alias(attr) else self._texts[attr]

    def dictionary(self, attrs: Mapping[str, Attribute]) -> str:
        entries = [
            name_text(name) if attrs[name] is UNIT else f"{name_text(name)} = {self._texts[attrs[name]]}"
            for name in sorted(attrs)
        ]
        return f"{{{', '.join(entries)}}}"

    def result_types(self, types: Sequence[Type]) -> str:
        """One type, or any number in parentheses."""
        bare = len(types) == 1 and not isinstance(types[0], FunctionType)
        return self._texts[types[0]] if bare else f"({self.attrs(types)})"

    def arrow_types(self, types: Sequence[Type]) -> str:
        """` -> types`, or nothing for none."""
        return f" -> {self.result_types(types)}" if types else ""

    def signature(self, inputs: Sequence[Type], results: Sequence[Type]) -> str:
        return f"({self.attrs(inputs)}) -> {self.result_types(results)}"

    def nested_location(self, location: LocationAttr) -> str:
        return self._texts[location] if self.has_alias(location) else location.body(self)

    def distinct_number(self, attr: DistinctAttr) -> str:
        if attr not in self._distinct:
            number = str(len(self._distinct))
            self._distinct[attr] = self.placeholder(number) if self._takes_aliases else number
        return self._distinct[attr]

    def renumber_distinct(self, definitions: str) -> None:
        """Those in the aliases' definitions get the first numbers, since they are printed first."""
        pieces = dict.fromkeys(text[1:-1] for text in self._distinct.values() if text[0] == "\0")
        first = [piece for piece in definitions.split("\0")[1::2] if piece in pieces]
        for number, piece in enumerate(dict.fromkeys([*first, *pieces])):
            self.pieces[int(piece)] = str(number)

    def elides(self, type: RankedType) -> bool:
        limit = self.options.elide_elements_above
        return limit is not None and type.element_count > limit

"""Compiles an op's format into a function that returns its custom form, spaced by the rules that MLIR's has."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyopt.codegen import FunctionSource
from pyopt.diagnostics import IRError
from pyopt.ir.blocks import Region
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import AttrField, Field, Flag, MixedIndices, RegionField
from pyopt.ir.declaration.spec import as_list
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
    leaves,
)

if TYPE_CHECKING:
    from pyopt.syntax.printer import Printer


def shows_terminator(region: Region) -> bool:
    """Whether an implicit terminator holds anything, so that it has to be printed."""
    last = region.blocks[0].last if region.blocks else None
    return last is None or bool(last.operands or last.attrs or last.results)


class PrinterCompiler:
    def __init__(self, cls: type[Op], elements: list[Any]) -> None:
        self._cls, self._elements = cls, elements
        self._code = FunctionSource("op, p")
        self._name = self._code.constant
        # Pieces of an f-string that are not yet added to `text`.
        self._pending: list[str] = []
        self._wants_space, self._after_punctuation = True, False

    def build(self) -> Callable[[Op, Printer], str]:
        self._code.line("names = p.names; attr = p.attr; attrs = op.attrs; text = ''")
        self._sequence(self._elements)
        self._flush()
        self._code.line("return text")
        return self._code.build(f"printer of {self._cls.name}")

    def _write(self, text: str) -> None:
        self._pending.append(text.replace("{", "{{").replace("}", "}}"))

    def _emit(self, expression: str) -> None:
        self._pending.append(f"{{{expression}}}")

    def _flush(self) -> None:
        if self._pending:
            self._code.line(f'text += f"""{"".join(self._pending)}"""')
        self._pending = []

    def _branch(self, header: str, elements: list[Any]) -> None:
        self._flush()
        with self._code.block(header):
            self._sequence(elements)
            self._flush()

    def _sequence(self, elements: list[Any]) -> None:
        for element in elements:
            match element:
                case Literal(text):
                    self._literal(text)
                case AttrDict(keyword):
                    keys = self._name(self._keys_in_format())
                    self._emit(
                        f"p.attr_dict(op, {keys}, {keyword!r}) if attrs and not {keys}.issuperset(attrs) else ''"
                    )
                    self._after_punctuation = False
                case Group(inner, anchor, otherwise):
                    self._branch(f"if {self._is_present(anchor)}", inner)
                    if otherwise:
                        self._branch("else", otherwise)
                case AnyOrder(clauses):
                    for clause in clauses:
                        self._branch(f"if {self._is_present(Custom(None, clause))}", clause)  # type: ignore[arg-type]
                case Variable(Flag()):
                    pass
                case _:
                    self._write(" " if self._wants_space or not self._after_punctuation else "")
                    self._wants_space, self._after_punctuation = True, False
                    self._emit(self._text(element))

    def _literal(self, text: str) -> None:
        if Literal(text).is_spacing:
            self._emit("p.newline") if text == "\\n" else self._write(text)
            self._wants_space, self._after_punctuation = False, text == ""
            return
        is_punctuation = not text[0].isalpha() and text[0] != "_"
        clings = len(text) == 1 and text in (">)}]," if self._after_punctuation else "<>(){}[],")
        self._write(f" {text}" if self._wants_space and not clings else text)
        self._wants_space, self._after_punctuation = text not in ("<", "(", "{", "["), is_punctuation

    def _keys_in_format(self) -> frozenset[str]:
        fields = [each.field for each in leaves(self._elements) if isinstance(each, Variable)]
        fields += [field.static for field in fields if isinstance(field, MixedIndices)]
        return frozenset(field.key for field in fields if isinstance(field, AttrField))

    def _access(self, field: Field) -> str:
        fields = self._cls.spec.groups[field.group]
        at = fields.index(field)
        is_direct = field.group != "attrs" and all(each.arity == "one" for each in fields[: at + 1])
        return f"op.{field.group}[{at}]" if is_direct else f"op.{field.name}"

    def _values(self, target: Field | str) -> str:
        """The field's entries as a list."""
        if isinstance(target, str):
            return f"op.{target}"
        if target.arity == "many":
            return self._access(target)
        return f"{self._name(as_list)}({self._name(target)}, {self._access(target)})"

    def _is_present(self, element: Any) -> str:
        match element:
            case Variable(AttrField() as field):
                return f"attrs and attrs.get({field.key!r}) not in (None, {self._name(field.default)})"
            case Variable(RegionField() as field) if field.arity == "one":
                return f"{self._access(field)}.blocks"
            case Variable(target) | TypeOf(target):
                return self._values(target)
            case Custom(_, arguments):
                return " or ".join(
                    self._is_present(each) for each in leaves(arguments) if isinstance(each, Variable | TypeOf)
                )
        raise IRError(f"in the syntax of {self._cls.name}: {element} cannot be an anchor")

    def _argument(self, element: Any) -> str:
        match element:
            case Ref(inner):
                return self._argument(inner)
            case TypeOf(Field() as field) if field.arity != "many":
                return f"({self._access(field)} and {self._access(field)}.type)"
            case TypeOf(target):
                return f"[value.type for value in {self._values(target)}]"
        return f"op.{element.field.name}"

    def _text(self, element: Any) -> str:
        match element:
            case TypeOf(Field() as field) if field.arity == "one":
                return f"attr({self._access(field)}.type)"
            case TypeOf(target):
                return f"p.types_of({self._values(target)})"
            case FunctionalType(inputs, results):
                types = [f"[value.type for value in {self._values(each.target)}]" for each in (inputs, results)]
                return f"p.signature({', '.join(types)})"
            case Custom(directive, arguments):
                return f"{self._name(directive)}.print({', '.join(['p', *map(self._argument, arguments)])})"
        return self._variable_text(element.field, element.qualified)

    def _variable_text(self, field: Field, qualified: bool) -> str:
        if isinstance(field, AttrField):
            stored = f"attrs.get({field.key!r}, {self._name(field.default)})"
            text = f"attr({stored})" if qualified else f"{self._name(field.kind)}.text(p, {stored})"
            return f"{text} if {stored} else ''" if field.arity == "optional" else text
        if isinstance(field, MixedIndices):
            return f"{field.brackets[0]!r} + p.mixed(op.{field.name}) + {field.brackets[1]!r}"
        if field.group == "operands":
            return f"names[{self._access(field)}]" if field.arity == "one" else f"p.values({self._values(field)})"
        each = "p.successor(each)"
        if isinstance(field, RegionField):
            each = f"p.region(each, True, {self._name(shows_terminator)}(each))" if field.implicit else "p.region(each)"
        return f"', '.join([{each} for each in {self._values(field)}])"

"""Compiles an op's format into a function that returns its custom form, spaced by the rules that MLIR's has."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyopt.diagnostics import IRError
from pyopt.ir.blocks import Region
from pyopt.ir.core import Op
from pyopt.ir.declaration.fields import AttrField, Field, Flag, MixedIndices, RegionField
from pyopt.syntax.format_compiler import FormatCompiler
from pyopt.syntax.format_elements import Directive, Literal, Ref, TypeOf, Variable, leaves

if TYPE_CHECKING:
    from pyopt.syntax.printer import Printer


def shows_terminator(region: Region) -> bool:
    """Whether an implicit terminator holds anything, so that it has to be printed."""
    last = region.blocks[0].last if region.blocks else None
    return last is None or bool(last.operands or last.attrs or last.results)


class PrinterCompiler(FormatCompiler):
    def __init__(self, cls: type[Op], elements: list[Any]) -> None:
        super().__init__(cls, elements, "op, p")
        # Pieces of an f-string that are not yet added to `text`.
        self._pending: list[str] = []
        self._wants_space, self._after_punctuation = True, False

    def build(self) -> Callable[[Op, Printer], str]:
        self.code.line("names = p.names; attr = p.attr; attrs = op.attrs; text = ''")
        self.sequence(self.elements)
        self.code.line("return text")
        return self.code.build(f"printer of {self.cls.name}")

    def _write(self, text: str) -> None:
        self._pending.append(text.replace("{", "{{").replace("}", "}}"))

    def _emit(self, expression: str) -> None:
        self._pending.append(f"{{{expression}}}")

    def _emit_spaced(self, expression: str) -> None:
        self._write(" " if self._wants_space or not self._after_punctuation else "")
        self._wants_space, self._after_punctuation = True, False
        self._emit(expression)

    def _flush(self) -> None:
        if self._pending:
            self.code.line(f'text += f"""{"".join(self._pending)}"""')
        self._pending = []

    def sequence(self, elements: list[Any]) -> None:
        super().sequence(elements)
        self._flush()

    def group(self, elements: list[Any], anchor: Any, otherwise: list[Any]) -> None:
        self._flush()
        self.branch(f"if {self._is_present([anchor])}", elements)
        if otherwise:
            self.branch("else", otherwise)

    def any_order(self, clauses: list[list[Any]]) -> None:
        self._flush()
        for clause in clauses:
            self.branch(f"if {self._is_present(clause)}", clause)

    def literal(self, text: str) -> None:
        if Literal(text).is_spacing:
            self._emit("p.newline") if text == "\\n" else self._write(text)
            self._wants_space, self._after_punctuation = False, text == ""
            return
        is_punctuation = not text[0].isalpha() and text[0] != "_"
        clings = len(text) == 1 and text in (">)}]," if self._after_punctuation else "<>(){}[],")
        self._write(f" {text}" if self._wants_space and not clings else text)
        self._wants_space, self._after_punctuation = text not in ("<", "(", "{", "["), is_punctuation

    def attr_dict(self, keyword: str) -> None:
        fields = [each.field for each in leaves(self.elements) if isinstance(each, Variable)]
        fields += [field.static for field in fields if isinstance(field, MixedIndices)]
        spelled = self.name_of(frozenset(field.key for field in fields if isinstance(field, AttrField)))
        self._emit(f"p.attr_dict(op, {spelled}, {keyword!r}) if attrs and not {spelled}.issuperset(attrs) else ''")
        self._after_punctuation = False

    def variable(self, field: Field, qualified: bool) -> None:
        if not isinstance(field, Flag):
            self._emit_spaced(self._variable_text(field, qualified))

    def type_of(self, target: Field | str) -> None:
        if isinstance(target, Field) and target.arity == "one":
            self._emit_spaced(f"attr({self._access(target)}.type)")
        else:
            self._emit_spaced(f"p.types_of({self._values(target)})")

    def functional_type(self, inputs: TypeOf, results: TypeOf) -> None:
        types = [f"[value.type for value in {self._values(each.target)}]" for each in (inputs, results)]
        self._emit_spaced(f"p.signature({', '.join(types)})")

    def custom(self, directive: type[Directive], arguments: list[Any]) -> None:
        self._emit_spaced(f"{self.name_of(directive)}.print({', '.join(['p', *map(self._argument, arguments)])})")

    def _access(self, field: Field) -> str:
        fields = self.spec.groups[field.group]
        at = fields.index(field)
        is_direct = field.group != "attrs" and all(each.arity == "one" for each in fields[: at + 1])
        return f"op.{field.group}[{at}]" if is_direct else f"op.{field.name}"

    def _values(self, target: Field | str) -> str:
        """The field's entries as a list."""
        return f"op.{target}" if isinstance(target, str) else self.listed(target, self._access(target))

    def _is_present(self, elements: list[Any]) -> str:
        """The test for whether any field among the elements holds something."""
        tests = []
        for element in leaves(elements):
            match element:
                case Variable(AttrField() as field):
                    tests.append(f"attrs and attrs.get({field.key!r}) not in (None, {self.name_of(field.default)})")
                case Variable(RegionField() as field) if field.arity == "one":
                    tests.append(f"{self._access(field)}.blocks")
                case Variable(target) | TypeOf(target):
                    tests.append(self._values(target))
        if not tests:
            raise IRError(f"in the syntax of {self.cls.name}: {elements[0]} cannot be an anchor")
        return " or ".join(tests)

    def _argument(self, element: Any) -> str:
        match element:
            case Ref(inner):
                return self._argument(inner)
            case TypeOf(Field() as field) if field.arity != "many":
                return f"({self._access(field)} and {self._access(field)}.type)"
            case TypeOf(target):
                return f"[value.type for value in {self._values(target)}]"
        return f"op.{element.field.name}"

    def _variable_text(self, field: Field, qualified: bool) -> str:
        if isinstance(field, AttrField):
            stored = f"attrs.get({field.key!r}, {self.name_of(field.default)})"
            text = f"attr({stored})" if qualified else f"{self.name_of(field.kind)}.text(p, {stored})"
            return f"{text} if {stored} else ''" if field.arity == "optional" else text
        if isinstance(field, MixedIndices):
            return f"{field.brackets[0]!r} + p.mixed(op.{field.name}) + {field.brackets[1]!r}"
        if field.group == "operands":
            return f"names[{self._access(field)}]" if field.arity == "one" else f"p.values({self._values(field)})"
        each = "p.region(each)" if isinstance(field, RegionField) else "p.successor(each)"
        if isinstance(field, RegionField) and field.implicit:
            each = f"p.region(each, True, {self.name_of(shows_terminator)}(each))"
        return f"', '.join([{each} for each in {self._values(field)}])"

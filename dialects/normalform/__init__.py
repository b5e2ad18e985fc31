"""A module that says which invariants hold inside it, and is verified against them."""

from __future__ import annotations

from typing import ClassVar

from pyopt.ir import (
    STRING,
    SYMBOL_NAME,
    AffineScope,
    ArrayOf,
    Attr,
    Attribute,
    InstanceOf,
    IRError,
    ModuleLike,
    Op,
    OptionalAttr,
    Value,
)


class NormalForm(Attribute):
    """An invariant of the ops in a module. Any dialect may define one, by overriding either check."""

    def op_violation(self, op: Op) -> str | None:
        """What is wrong with the op, if anything."""
        return None

    def attribute_violation(self, attr: Attribute) -> str | None:
        """The same for a type or attribute, wherever it is nested."""
        return None

    def first_violation(self, root: Op) -> IRError | None:
        seen: set[Attribute] = set()
        for op in root.walk():
            if problem := self.op_violation(op):
                return self._error(problem, op)
            holders: list[tuple[Attribute, Op | Value]] = [
                (value.type, value) for value in (*op.results, *op.block_args)
            ]
            for attr, holder in (*holders, *((attr, op) for attr in op.attrs.values())):
                if attr not in seen:
                    seen.add(attr)
                    if problem := next(filter(None, map(self.attribute_violation, attr.walk())), None):
                        return self._error(problem, holder)
        return None

    def _error(self, problem: str, holder: Op | Value) -> IRError:
        return IRError(f"the normal form {self} does not hold: {problem}", holder.loc)


class Module(ModuleLike, AffineScope, name="normalform.module"):
    """A module whose contents are in each of the listed normal forms."""

    normal_forms = Attr(ArrayOf(InstanceOf(NormalForm, "normal form attribute")))
    sym_name = OptionalAttr(SYMBOL_NAME)
    sym_visibility = OptionalAttr(STRING)
    syntax = "($sym_name^)? $normal_forms attr-dict-with-keyword $body"
    default_dialect: ClassVar[str] = "builtin"

    def verify(self) -> None:
        for at, form in enumerate(self.normal_forms):
            self.check(form not in self.normal_forms[:at], f"contains the duplicate normal form {form}")

    def verify_regions(self) -> None:
        for form in self.normal_forms:
            if violation := form.first_violation(self):
                raise violation

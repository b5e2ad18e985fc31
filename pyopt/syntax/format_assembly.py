"""The end of a compiled parser: works out the types that the text left out, finds the operands, and makes the op."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Any

from pyopt.diagnostics import IRError
from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attributes import DenseArrayAttr
from pyopt.ir.builtin.locations import UNKNOWN
from pyopt.ir.builtin.types import i32
from pyopt.ir.declaration.constraints import identity
from pyopt.ir.declaration.fields import AttrField, Field, ValueField
from pyopt.ir.declaration.spec import SEGMENT_SIZES, as_list
from pyopt.ir.interfaces.traits import NoTerminator
from pyopt.syntax.format_compiler import FormatCompiler


def value_variable(field: Field) -> str:
    """Holds what was read for the field: a list if it has many entries, and None if an optional one is absent."""
    return f"{field.name}_value"


def type_variable(field: Field) -> str:
    return f"{field.name}_type"


def entry_count(field: Field) -> str:
    value = value_variable(field)
    return {"one": "1", "optional": f"int({value} is not None)", "many": f"len({value})"}[field.arity]


def assemble(compiler: FormatCompiler, typed: Collection[Field]) -> None:
    """`typed` are the fields whose types the text gives."""
    code, spec, name_of = compiler.code, compiler.spec, compiler.name_of
    _infer_types(compiler, [field for field in (*spec.operands, *spec.results) if field not in typed])
    _resolve_operands(compiler)
    for field in spec.regions:
        region = value_variable(field)
        if field.arity == "one":
            code.line(f"{region} = {region} or {name_of(Region)}()")
        if field.arity == field.blocks == "one" and issubclass(compiler.cls, NoTerminator):  # `{}` is its one block
            code.line(f"if not {region}.blocks: {region}.insert({name_of(Block)}())")

    def flat(group: str, variable: Callable[[Field], str]) -> str:
        return _tuple(
            variable(field) if field.arity == "one" else f"*{compiler.listed(field, variable(field))}"
            for field in spec.groups[group]
        )

    operands, regions, successors = (flat(group, value_variable) for group in ("operands", "regions", "successors"))
    code.line(
        f"op = {name_of(object.__new__)}({name_of(compiler.cls)})",
        f"op._fill({operands}, {flat('results', type_variable)}, attrs, {regions}, {successors}, {name_of(UNKNOWN)})",
        "return op",
    )


def _tuple(entries: Iterable[str]) -> str:
    return f"({''.join(f'{entry}, ' for entry in entries)})"


def _infer_types(compiler: FormatCompiler, pending: list[ValueField]) -> None:
    """Each type is fixed, or derived from fields that are known by then."""
    while pending:
        unknown = {field.name for field in pending}
        ready = [each for each in pending if each.exact or (each.derived and unknown.isdisjoint(each.derived.sources))]
        if not ready:
            raise IRError(f"the syntax of {compiler.cls.name} gives no type for {', '.join(sorted(unknown))}")
        field = ready[0]
        pending.remove(field)
        type = compiler.name_of(field.exact) if field.exact else _derivation(compiler, field.derived)
        if field.arity == "optional" and field.group == "operands":
            type = f"None if {value_variable(field)} is None else {type}"
        compiler.code.line(f"{type_variable(field)} = {type}")


def _derivation(compiler: FormatCompiler, derived: Any) -> str:
    sources = [compiler.spec.fields[name] for name in derived.sources]
    if derived.compute is identity:
        return type_variable(sources[0])

    def derive(*given: Any) -> Any:
        return derived.compute(*map(_checked, sources, given))

    read = [f"attrs.get({each.key!r})" if isinstance(each, AttrField) else type_variable(each) for each in sources]
    # Types are interned, so unless there is a list of them, recent answers can be reused.
    is_hashable = all(each.arity != "many" and not isinstance(each, AttrField) for each in sources)
    return f"{compiler.name_of(lru_cache(64)(derive) if is_hashable else derive)}({', '.join(read)})"


def _resolve_operands(compiler: FormatCompiler) -> None:
    """Replaces the position of each operand's name by its value. One that is defined and fits needs no call."""
    code, operands = compiler.code, compiler.spec.operands
    for field in operands:
        value, type = value_variable(field), type_variable(field)
        if field.arity == "one":
            code.line(f"known = p.values.get(tokens[{value}])")
            code.line(f"{value} = known if known is not None and known.type is {type} else p.resolve({value}, {type})")
        elif field.arity == "many":
            code.line(f"{value} = p.resolve_all({value}, {type})")
        else:
            with code.block(f"if {value} is not None or {type} is not None"):
                code.line(f"[{value}] = p.resolve_all({compiler.listed(field, value)}, {compiler.listed(field, type)})")
    if compiler.spec.is_segmented:
        sizes = _tuple(map(entry_count, operands))
        code.line(f"attrs[{SEGMENT_SIZES!r}] = {compiler.name_of(DenseArrayAttr)}({compiler.name_of(i32)}, {sizes})")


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

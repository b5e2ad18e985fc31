"""What follows from an op's fields: where each one lies, its accessor, and the op's constructor."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pyopt.ir.blocks import Block, Region
from pyopt.ir.builtin.attribute import Attribute, Type
from pyopt.ir.builtin.attributes import DenseArrayAttr
from pyopt.ir.builtin.types import i32
from pyopt.ir.declaration.fields import AttrField, Field, MixedIndices, RegionField, ValueField, join_mixed, split_mixed
from pyopt.ir.effects import Effect
from pyopt.ir.values import Value
from pyopt.memo import cache

if TYPE_CHECKING:
    from pyopt.ir.core import Op

SEGMENT_SIZES = "operandSegmentSizes"
Parts = tuple[list[Value], list[Type], dict[str, Attribute], Sequence[Region], Sequence[Block]]


@cache
def _own_fields(cls: type) -> dict[str, Field]:
    return {name: value for name, value in vars(cls).items() if isinstance(value, Field)}


def _declared_fields(cls: type, order: Sequence[str]) -> dict[str, Field]:
    found: dict[str, Field] = {}
    for base in reversed(cls.__mro__):
        if base is not cls and "spec" in vars(base):
            found.update(vars(base)["spec"].fields)
        else:
            found.update(_own_fields(base))
    return {**{name: found[name] for name in order}, **found}


def as_list(field: Field, value: Any) -> Sequence[Any]:
    """A field's value as its entries in the op's flat list."""
    if value is None:
        return ()
    return value if field.arity == "many" else (value,)


class OpSpec:
    def __init__(self, cls: type[Op], order: Sequence[str]) -> None:
        self.op_name = cls.name
        self.fields = _declared_fields(cls, order)
        self.groups: dict[str, list[Any]] = {
            name: [] for name in ("operands", "results", "regions", "successors", "attrs")
        }
        for field in self.fields.values():
            self.groups[field.group].append(field)
        self.operands: list[ValueField] = self.groups["operands"]
        self.results: list[ValueField] = self.groups["results"]
        self.regions: list[RegionField] = self.groups["regions"]
        self.mixed = [field for field in self.operands if isinstance(field, MixedIndices)]
        declared = [*self.groups["attrs"], *(field.static for field in self.mixed)]
        self.attributes: dict[str, AttrField[Any]] = {field.key: field for field in declared}
        # With several operand fields of varying length, an attribute records each one's.
        self.is_segmented = sum(field.arity != "one" for field in self.operands) > 1 or cls.segmented
        self.inherent = {*self.attributes, *([SEGMENT_SIZES] if self.is_segmented else [])}
        self.defaults = {key: field.default for key, field in self.attributes.items() if field.default is not None}
        self._windows = {field: self._window(field) for field in self.fields.values() if field.group != "attrs"}
        self._effects = [
            (field.effect, field, self._getter(field)) for field in (*self.operands, *self.results) if field.effect
        ]
        # What every such op does to memory, whatever its operands.
        self.certain_effects = frozenset(kind for kind, field, _ in self._effects if field.arity == "one")
        self.has_fixed_effects = bool(self._effects) and all(field.arity == "one" for _, field, _ in self._effects)
        for name, field in self.fields.items():
            setattr(cls, name, self._accessor(field))

    def span(self, op: Op, field: Field) -> tuple[int, int]:
        """Where a field's entries start and stop in the op's flat list."""
        window = self._windows[field]
        if isinstance(window, slice):
            return window.indices(len(getattr(op, field.group)))[:2]
        sizes: Sequence[int] = op.attrs[SEGMENT_SIZES].values  # type: ignore[attr-defined]
        start = sum(sizes[:window])
        return start, start + sizes[window]

    def _window(self, field: Field) -> slice | int:
        """The field's part of the flat list; or if that takes the segment sizes, its position among them."""
        fields = self.groups[field.group]
        at = fields.index(field)
        if all(each.arity == "one" for each in fields[: at + 1]):
            return slice(at, at + 1)
        if self.is_segmented and field.group == "operands":
            return at
        # Only one field varies in length, so those after it are counted from the end.
        return slice(at if field.arity != "one" else at - len(fields), at + 1 - len(fields) or None)

    def entries(self, op: Op, field: Field) -> list[Any]:
        window = self._windows[field]
        return [*getattr(op, field.group)[window if isinstance(window, slice) else slice(*self.span(op, field))]]

    def _accessor(self, field: Field) -> property:
        if isinstance(field, AttrField):
            key, decode = field.key, field.decode
            return property(lambda op: decode(op.attrs.get(key)), lambda op, value: _store(op.attrs, field, value))
        return property(self._getter(field), lambda op, value: self._assign(op, field, value))

    def _getter(self, field: Field) -> Callable[[Any], Any]:
        window, group = self._windows[field], field.group
        if isinstance(field, MixedIndices):
            return lambda op: join_mixed(self.entries(op, field), op.attrs[field.static.key].values)
        if isinstance(window, slice) and field.arity == "one":
            at = window.start
            return (lambda op: op.operands[at]) if group == "operands" else lambda op: getattr(op, group)[at]
        if field.arity != "many":
            return lambda op: next(iter(self.entries(op, field)), None)
        if group != "operands":
            return lambda op: [*getattr(op, group)[window]]
        if isinstance(window, slice):
            return lambda op: op.operands[window]

        def segment(op: Any) -> Any:
            sizes = op.attrs[SEGMENT_SIZES].values
            return op.operands[(start := sum(sizes[:window])) : start + sizes[window]] if sizes[window] else []

        return segment

    def _assign(self, op: Op, field: Field, value: Any) -> None:
        start, stop = self.span(op, field)
        if isinstance(field, MixedIndices):
            value, static = split_mixed(value)
            _store(op.attrs, field.static, static)
        entries = [*getattr(op, field.group)]
        entries[start:stop] = new = as_list(field, value)
        if field.group == "successors":
            op.set_successors(entries)
            return
        assert field.group == "operands", f"cannot assign to the {field.group} of {op.name}"
        op.set_operands(entries)
        if self.is_segmented:
            sizes = [*op.attrs[SEGMENT_SIZES].expect(DenseArrayAttr).values]
            sizes[self.groups["operands"].index(field)] = len(new)
            op.attrs[SEGMENT_SIZES] = DenseArrayAttr(i32, tuple(sizes))

    def assemble(
        self, positional: Sequence[Any], named: dict[str, Any], extra: Mapping[str, Attribute] | None
    ) -> Parts:
        """The flat lists for a constructor's arguments. A result type that is left out is None, or missing."""
        if len(positional) > len(self.operands) or not named.keys() <= self.fields.keys():
            raise TypeError(f"{self.op_name} has the fields {', '.join(self.fields) or '(none)'}")
        attrs = dict(extra) if extra else {}
        operands: list[Value] = []
        sizes = []
        for at, field in enumerate(self.operands):
            given = positional[at] if at < len(positional) else named.get(field.name)
            if isinstance(given, Value) and field.arity != "many":  # most operands
                operands.append(given)
                sizes.append(1)
                continue
            if given is None and field.arity == "one":
                raise TypeError(f"{self.op_name} needs the operand '{field.name}'")
            if isinstance(field, MixedIndices):
                given, static = split_mixed(given or ())
                _store(attrs, field.static, static)
            entries = as_list(field, given)
            if isinstance(entries, Value) or not all(isinstance(each, Value) for each in entries):
                wanted = "a list of values" if field.arity == "many" else "a value, such as an op's result"
                raise TypeError(f"the operand '{field.name}' of {self.op_name} must be {wanted}, not {given!r}")
            operands += entries
            sizes.append(len(entries))
        if self.is_segmented:
            attrs[SEGMENT_SIZES] = DenseArrayAttr(i32, tuple(sizes))
        for name, given in named.items():
            if isinstance(declared := self.fields[name], AttrField):
                _store(attrs, declared, given)
        types: list[Any] = []
        for field in self.results:
            given = named.get(field.name)
            types += [given or field.exact] if field.arity == "one" else as_list(field, given)
        if not self.regions and not self.groups["successors"]:
            return operands, types, attrs, (), ()
        regions = [
            region
            for field in self.regions
            for region in as_list(field, named.get(field.name) or (Region() if field.arity == "one" else None))
        ]
        successors = [block for field in self.groups["successors"] for block in as_list(field, named.get(field.name))]
        return operands, types, attrs, regions or (), successors or ()

    def infer_results(self, op: Op) -> None:
        """Derives the result types that the constructor was not given."""
        for field in self.results:
            entries = self.entries(op, field) if len(self.results) > 1 else op.results
            if field.arity == "one" and entries[0].type is None:
                if field.derived is None:
                    raise TypeError(f"{self.op_name} needs the type of its result '{field.name}'")
                entries[0].type = self.derive(op, field)
            elif not entries and field.derived is not None:
                start = self.span(op, field)[0]
                types = op.result_types
                types[start:start] = as_list(field, self.derive(op, field))
                op.set_results(types)

    def derive(self, op: Op, field: ValueField) -> Any:
        """The type, or types, that a derived field must have."""
        assert field.derived is not None
        inputs = []
        for name in field.derived.sources:
            value, source = getattr(op, name), self.fields[name]
            if isinstance(value, Value):
                value = value.type
            elif isinstance(source, ValueField) and source.arity == "many" and not isinstance(source, MixedIndices):
                value = [each.type for each in value]
            inputs.append(value)
        return field.derived.compute(*inputs)

    def declared_effects(self, op: Op) -> list[Effect] | None:
        if not self._effects:
            return None
        return [Effect(kind, value) for kind, field, get in self._effects for value in as_list(field, get(op))]


def _store(attrs: dict[str, Attribute], field: AttrField[Any], value: Any) -> None:
    attr = field.encode(value)
    if attr is None:
        attrs.pop(field.key, None)
    else:
        attrs[field.key] = attr

"""A conversion that takes the ops that it has rules for, and leaves the others, with casts between the two kinds."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.ir import Attribute, Builder, IRError, Op, Type, Value
from pyopt.ir.interfaces.traits import ConversionCast
from pyopt.rewrite.casts import reconcile_casts
from pyopt.rewrite.conversion import Lowerings, apply_first
from pyopt.rewrite.converter import Converter, TypeConverter
from pyopt.rewrite.folding import make_constant, rewrite_observer, try_folds
from pyopt.rewrite.rewriter import Replacement


class PartialConverter(Converter):
    """A replaced op stays until the end, so that a rule sees the ops that feed its own as they were."""

    def __init__(self, types: TypeConverter) -> None:
        super().__init__(types)
        self.replaced: dict[Op, None] = {}
        self._successors: dict[Value, Value] = {}
        self._known_casts: dict[tuple[Value, Type], Value] = {}

    def replace(self, op: Op, replacement: Replacement) -> bool:
        values = self.values_of(replacement)
        if not op.results:
            return self.erase(op)
        self._successors.update(zip(op.results, values, strict=True))
        self.replaced[op] = None
        for inner in op.walk()[1:]:
            inner.drop_references()
        return True

    def cast(self, value: Value, type: Type) -> Value:
        latest = value
        while latest in self._successors:
            latest = self._successors[latest]
            value = latest if latest.type is type or value.type is not type else value
        if value.type is not type:
            if (latest, type) not in self._known_casts:
                self._known_casts[latest, type] = super().cast(latest, type)
            return self._known_casts[latest, type]
        return value

    def finish(self) -> None:
        """Gives the ops that were left the new values, cast back to the types that they expect."""
        blocks = [op.parent for op in self.replaced]
        for op in self.replaced:
            op.drop_references()
        for op, block in zip(self.replaced, blocks, strict=True):
            op.parent = block
        for op in self.replaced:
            for result in [each for each in op.results if each.users]:
                latest = result
                while latest in self._successors:
                    latest = self._successors[latest]
                self.loc, latest.name = op.loc, latest.name or result.name
                result.replace_uses(super().cast(latest, result.type))
        for op in self.replaced:
            op.detach()
        reconcile_casts(dict.fromkeys(self.casts))


def convert_partly(root: Op, lowerings: Lowerings, types: TypeConverter, may_convert: Callable[[Op], bool]) -> None:
    """Offers to the rules each op that `may_convert`. As upstream, an op is folded instead where that settles it."""
    converter, observer = PartialConverter(types), rewrite_observer.get()
    pending = root.walk()[:0:-1]
    while pending:
        op = pending.pop()
        if op.parent is None or op in converter.replaced or isinstance(op, ConversionCast) or not may_convert(op):
            continue
        try:
            rule = None
            if not _fold(op, converter, lowerings, may_convert) and lowerings.all_for(type(op)):
                # Casts are made in the order of the operands, whichever the rule asks for first.
                converter.at(op)
                converter.all_converted(op.operands)
                rule = apply_first(lowerings, op, converter)
        except IRError as error:
            raise error.locate(op.loc, f"failed to legalize operation '{op.name}': ") from None
        if observer and rule:
            observer(rule, op)
        for new in reversed(converter.created):
            pending += new.walk()[::-1] if new.regions and not new.is_isolated else [new]
        converter.created.clear()
    converter.finish()


def _fold(op: Op, converter: Converter, lowerings: Lowerings, may_convert: Callable[[Op], bool]) -> bool:
    """Only if each constant that it takes can be converted in turn."""
    if op.is_constant or op.regions:
        return False
    folded = try_folds(op)
    if folded is not None and not folded:
        folded = try_folds(op)
    if not folded:
        return False
    pairs = zip(folded, op.result_types, strict=True)
    holders = [make_constant(each, type, op.dialect) if isinstance(each, Attribute) else each for each, type in pairs]
    constants = [each for each in holders if not isinstance(each, Value)]
    if not all(each and lowerings.get(type(each)) and may_convert(each) for each in constants):
        return False
    place: Builder = converter.at(op)
    return converter.replace(op, [place(each) if isinstance(each, Op) else each for each in holders if each])

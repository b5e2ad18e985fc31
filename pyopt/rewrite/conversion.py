"""Lowers illegal ops, and the types that they use, in one walk with no rollback."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.diagnostics import IRError
from pyopt.ir.core import Op
from pyopt.ir.interfaces.control import Branch, RegionBranch
from pyopt.ir.interfaces.functions import CallLike, FunctionLike
from pyopt.ir.interfaces.traits import ConversionCast
from pyopt.rewrite.casts import reconcile_casts
from pyopt.rewrite.converter import Converter, TypeConverter
from pyopt.rewrite.folding import fold_to_values, rewrite_observer, rule_name
from pyopt.rewrite.rewriter import Replacement
from pyopt.rewrite.rule_index import RuleTable

# A rule's new ops may need rules of their own, but only through this many stages.
_MAX_STAGES = 100


class Lowerings(RuleTable[[Converter], Replacement | bool | None]):
    """The rules of a conversion: `@lowerings(SomeOp)` adds one.

    A rule gets an illegal op, and a converter placed before it. It returns what replaces the op's results (an empty
    list for none), True if it has dealt with the op itself, or None to decline before changing anything.
    """


def fold_first(op: Op, converter: Converter) -> Replacement | None:
    """A rule to add before an op's others, since mlir-opt folds an op before it lowers it."""
    while (values := fold_to_values(op, converter)) == []:
        pass
    return values


def is_structural(op: Op) -> bool:
    """Whether the op only passes values along, so that it means the same on any types."""
    return op.is_terminator or isinstance(op, FunctionLike | CallLike | Branch | RegionBranch) or op.is_type_agnostic


def convert(
    root: Op,
    lowerings: Lowerings,
    is_illegal: Callable[[Op], bool],
    types: TypeConverter | None = None,
    keep_casts: bool = False,
) -> None:
    """Lowers each op in `root` that `is_illegal` or that uses a type which `types` changes.

    One that no rule takes is retyped if it is structural. Otherwise it is an error, as is a cast that is still
    needed at the end; with `keep_casts` both stay, and only the ops that are illegal by name have to go.
    """
    converter = Converter(types or TypeConverter())
    observer = rewrite_observer.get()
    pending = [(op, 0) for op in reversed(root.walk())]
    # An op that a rule only moves into its new op is no further stage.
    original = {op for op, _ in pending}
    while pending:
        op, stage = pending.pop()
        if op.parent is None and op is not root:
            continue
        if isinstance(op, ConversionCast):
            converter.casts.append(op)
            continue
        try:
            illegal = is_illegal(op)
            if not illegal and not (types and converter.has_old_types(op)):
                continue
            rule = apply_first(lowerings, op, converter) if stage < _MAX_STAGES else None
            if rule is None and not illegal and is_structural(op):
                converter.at(op)
                converter.retype(op)
            elif rule is None and (illegal or not keep_casts):
                raise IRError(
                    f"failed to legalize operation '{op.name}'{' that was explicitly marked illegal' * illegal}", op.loc
                )
        except IRError as error:
            raise error.locate(op.loc, f"failed to legalize operation '{op.name}': ") from None
        while converter.new_blocks:
            converter.retype_block(converter.new_blocks.pop())
        if observer and rule:
            observer(rule, op)
        created = {each: None for new in converter.created if new.parent for each in new.walk()}
        pending += [(each, 0 if each in original else stage + 1) for each in reversed(created)]
        converter.created.clear()
    for cast in reconcile_casts(dict.fromkeys(converter.casts)):
        if not keep_casts and converter.types.changes([*cast.operands, *cast.results]):
            raise _live_cast(cast)


def apply_first(lowerings: Lowerings, op: Op, converter: Converter) -> str | None:
    """The name of the rule that took the op."""
    for rule in lowerings.all_for(type(op)):
        converter.at(op)
        outcome = rule(op, converter)
        if outcome is not None and outcome is not False:
            if outcome is not True:
                converter.replace(op, outcome)
            return rule_name(rule)
    return None


def _live_cast(cast: Op) -> IRError:
    types = f"from ({', '.join(map(str, cast.operand_types))}) to ({', '.join(map(str, cast.result_types))})"
    error = IRError(
        f"failed to legalize unresolved materialization {types} that remained live after conversion", cast.loc
    )
    user = next(user for result in cast.results for user in result.users)
    return error.note(f"see existing live user here: '{user.name}'", user.loc)

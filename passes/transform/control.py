"""What sequences, calls, repetitions and alternatives do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from pyopt.dialects import transform
from pyopt.ir import Op
from pyopt.passes.transform.interpreter import Interpreter, Outcome, Silenceable, applies, joined
from pyopt.passes.transform.state import Entry
from pyopt.rewrite import Rewriter


@applies(transform.Include)
def include(op: transform.Include, run: Interpreter) -> Outcome:
    return run.call(op.sequence(op.target), [run[each] for each in op.operands], op.failures == "suppress")


@applies(transform.SequenceOp)
def sequence(op: transform.SequenceOp, run: Interpreter) -> Outcome:
    return run.run_block(op.body.block, [run[each] for each in op.operands] or [[run.root]], op.failures == "suppress")


@applies(transform.Foreach)
def foreach(op: transform.Foreach, run: Interpreter) -> Outcome:
    lists = [run[each] for each in op.operands]
    if not op.with_zip_shortest and len(set(map(len, lists))) > 1:
        raise Silenceable(op, f"its targets have different payload sizes: {[*map(len, lists)]}")
    return joined(op, [run.run_block(op.body.block, [[each] for each in row]) for row in zip(*lists, strict=False)])


@applies(transform.Alternatives)
def alternatives(op: transform.Alternatives, run: Interpreter) -> Outcome:
    originals: list[Op] = run[op.scope] if op.scope else [run.root]
    for each in originals:
        op.check(not each.contains(op), "scope must not contain the transforms being applied")
        op.check(each.is_isolated and each.parent, "only isolated-from-above ops inside the payload can be scopes")
    for region in op.regions:
        copies = [each.clone() for each in originals]
        _swap(originals, copies)
        try:
            outcome = run.run_block(region.block, [copies])
        except Silenceable:
            _swap(copies, originals)
            _erase(copies)
        else:
            _erase(originals)
            return outcome
    raise Silenceable(op, "all alternatives failed")


def _swap(present: Sequence[Op], absent: Sequence[Op]) -> None:
    for old, new in zip(present, absent, strict=True):
        old.block.insert(new, old)
        for before, after in zip(old.results, new.results, strict=True):
            before.replace_uses(after)
        old.detach()


def _erase(ops: Iterable[Op]) -> None:
    for op in ops:
        Rewriter().erase(op)


def _matched(
    run: Interpreter, matcher: transform.NamedSequence, arguments: list[list[Entry]]
) -> list[list[Entry]] | None:
    for step in matcher.find(transform.TransformOp):
        step.check(step.only_looks, "changes the payload, so it cannot be in a matcher")
    try:
        return run.call(matcher, arguments)
    except Silenceable:
        return None


@applies(transform.CollectMatching)
def collect_matching(op: transform.CollectMatching, run: Interpreter) -> Outcome:
    matcher = op.sequence(op.matcher)
    found = [_matched(run, matcher, [[each]]) for root in run[op.root] for each in root.walk(parents_last=True)]
    return joined(op, [each for each in found if each is not None])


@applies(transform.ForeachMatch)
def foreach_match(op: transform.ForeachMatch, run: Interpreter) -> Outcome:
    pairs = [(op.sequence(a), op.sequence(b)) for a, b in zip(op.matchers, op.actions, strict=True)]
    roots, forwarded, outcomes = run[op.root], [run[each] for each in op.forwarded], list[Outcome]()
    for root in roots:
        for each in root.walk(parents_last=True)[: None if op.restrict_root else -1]:
            for matcher, action in pairs if each.parent is not None or each is root else ():
                if (found := _matched(run, matcher, [[each], *forwarded])) is not None:
                    yielded = run.call(action, found)
                    is_flat = op.flatten_results or all(len(entries) == 1 for entries in yielded)
                    op.check(is_flat, f"needs flatten_results, since @{action.sym_name} yields no single entry")
                    outcomes.append([None, *yielded])
                    break
    return [roots, *joined(op, outcomes)[1:]]

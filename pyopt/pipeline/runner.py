"""Runs passes one after another, verifying after each and letting instruments watch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import NamedTuple

from pyopt.diagnostics import IRError
from pyopt.ir import registry
from pyopt.ir.core import Op
from pyopt.ir.interfaces.symbols import SymbolTable
from pyopt.ir.interfaces.traits import TopLevel
from pyopt.ir.verifier import Verifier
from pyopt.pipeline.passes import Nested, Pass, Pipeline, create_pass
from pyopt.pipeline.reading import PipelineError


class Step(NamedTuple):
    """One pass, and the names of the ops that lead from the root to those that it runs on."""

    path: tuple[str, ...]
    action: Pass

    def targets(self, root: Op) -> list[Op]:
        ops = [root]
        # Without an implicit module, the outermost name may be that of the root.
        for anchor in self.path[self.path[:1] == (root.name,) and not isinstance(root, TopLevel) :]:
            ops = [child for op in ops for child in _children(op, anchor)]
        anchor = self.action.anchor or ""
        return [target for op in ops for target in ([op] if anchor in ("", op.name) else _children(op, anchor))]

    def __str__(self) -> str:
        return "".join(f"{anchor}(" for anchor in self.path) + str(self.action) + ")" * len(self.path)


def _children(op: Op, anchor: str) -> list[Op]:
    return [child for child in op.child_ops if child.name == anchor or (anchor == "any" and child.is_isolated)]


def flatten(steps: Sequence[Pass | Nested], path: tuple[str, ...] = ()) -> Iterator[Step]:
    for step in steps:
        if isinstance(step, Nested):
            yield from flatten(step.steps, (*path, step.anchor))
        elif isinstance(step, Pipeline):
            yield from flatten(step.steps(), path)
        else:
            inside = registry.find_op(path[-1]) if path else None
            if inside and step.anchor not in (None, inside.name) and not issubclass(inside, SymbolTable):
                raise PipelineError(
                    f"the pass '{step.name}' runs on '{step.anchor}', so it cannot be in {inside.name}(...)"
                )
            yield Step(path, step)


def _nested(step: Step) -> Step:
    """mlir-opt wants a pass that is for one kind of op to be nested in that."""
    anchor, inside = step.action.anchor, step.path[-1] if step.path else registry.builtin_op(TopLevel).name
    return step if anchor is None or anchor == inside else step._replace(path=(*step.path, anchor))


def pipeline_text(steps: Sequence[Step]) -> str:
    """What `--pass-pipeline` would take to run the same, here and in mlir-opt."""
    return f"{registry.builtin_op(TopLevel).name}({','.join(str(_nested(step)) for step in steps)})"


class Instrument:
    """Watches a run."""

    def around_stage(self, name: str) -> AbstractContextManager[object]:
        """Around the command's work outside the passes: "Parser" or "Output"."""
        return nullcontext()

    def around_step(self, step: Step, root: Op) -> AbstractContextManager[object]:
        """Entered before the pass and left after the IR is verified, or with the exception that ended it."""
        return nullcontext()

    def report_to(self, progress: Callable[[str], object]) -> None:
        """On a terminal, it is given a way to say what it is busy with."""

    def finish(self) -> None:
        """Called by the command when every input has gone through."""


def run_steps(
    root: Op, steps: Sequence[Step], instruments: Sequence[Instrument] = (), verify_each: bool = True
) -> None:
    """Each pass goes over all its ops before the next starts, so the whole module is valid in between."""
    verifier = Verifier()
    root.check(root.is_isolated or not steps, "is not isolated from above, so no pass can run on it")
    for number, step in enumerate(steps, 1):
        with ExitStack() as stack:
            for instrument in instruments:
                stack.enter_context(instrument.around_step(step, root))
            # Printing relies on valid IR, so the last result is always verified.
            _run_step(step, root, verifier if verify_each or number == len(steps) else None)


def run_pass(root: Op, name: str, /, **options: object) -> None:
    """Runs a pass as a part of something larger, which verifies the result."""
    for step in flatten([create_pass(name, **options)]):
        _run_step(step, root, None)


def _run_step(step: Step, root: Op, verifier: Verifier | None) -> None:
    for target in step.targets(root):
        try:
            step.action.run(target)
        except IRError as error:
            raise error.locate(target.loc) from None
    try:
        if verifier:
            verifier.verify(root)
    except IRError as error:
        raise error.note(f"the IR was valid before the pass '{step.action.name}'") from None

from __future__ import annotations

from pyopt.dialects import transform
from pyopt.ir import IntegerAttr, IRError, Op, StringAttr, i64
from pyopt.passes.transform.interpreter import Interpreter
from pyopt.passes.transform.state import Entry
from pyopt.passes.transform.transform_preload_library import library_of
from pyopt.pipeline import Option, Pass
from pyopt.rewrite.rewriter import following_replacements


class TransformInterpreter(Pass, name="transform-interpreter"):
    """Runs a schedule in the `transform` dialect, from the file itself or from `transform-preload-library`.

    With `--check-semantics`, the program is run after each transform op, and a difference names the op.
    """

    entry_point = Option("__transform_main", "The named sequence to run. Its first argument is the payload.")
    debug_payload_root_tag = Option("", "The payload is the op whose `transform.target_tag` is this.")
    debug_bind_trailing_args = Option(
        tuple[str, ...](),
        "For each further argument: the ops of a name, `^name` for their results, or integers as `#1;2`.",
    )
    disable_expensive_checks = Option(False, "Has no effect: the use of a consumed handle is always an error.")

    assumes_distinct_arguments = True
    example = """
        func.func @f(%x: tensor<8xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
          %0 = linalg.exp ins(%x : tensor<8xf32>) outs(%y : tensor<8xf32>) -> tensor<8xf32>
          return %0 : tensor<8xf32>
        }
        module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%root: !transform.any_op) {
            %op = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
            transform.annotate %op "found" : !transform.any_op
            transform.yield
          }
        }
    """

    def run(self, op: Op) -> None:
        library, root = library_of(op), self._payload(op)
        own = [each for each in op.find(transform.NamedSequence) if each.sym_name == self.entry_point]
        entry = own[0] if own else library.get(self.entry_point)
        if entry is None:
            raise IRError(f"could not find a nested named sequence with name: {self.entry_point}")
        interpreter = Interpreter(root, library)
        with following_replacements(interpreter.replaced):
            interpreter.call(entry, [[root], *(_bound(root, each) for each in self.debug_bind_trailing_args)])

    def _payload(self, op: Op) -> Op:
        if not (tag := self.debug_payload_root_tag):
            return op
        tagged = [each for each in op.walk() if each.attrs.get("transform.target_tag") is StringAttr(tag)]
        if len(tagged) != 1:
            raise IRError(f'expected one op with transform.target_tag = "{tag}", but found {len(tagged)}')
        return tagged[0]


def _bound(root: Op, text: str) -> list[Entry]:
    if text.startswith("#"):
        try:
            return [IntegerAttr(int(each), i64) for each in text[1:].split(";")]
        except ValueError:
            raise IRError(f"couldn't parse '{text}' as a list of integers") from None
    ops = [each for each in root.walk(parents_last=True) if each.name == text.removeprefix("^")]
    return [result for each in ops for result in each.results] if text.startswith("^") else [*ops]

from __future__ import annotations

import sys
from itertools import pairwise

from pyopt.ir import Block, Op, Value
from pyopt.pipeline import Option, Pass


def _label(lines: list[str]) -> str:
    return '"' + "\\n".join(line.replace("\\", "\\\\").replace('"', '\\"') for line in lines) + '"'


class ViewOpGraph(Pass, name="view-op-graph"):
    """Writes the IR as a Graphviz graph, on standard error."""

    max_label_len = Option(20, "Cut the text of each attribute and type to this length.")
    print_attrs = Option(True, "Show attributes.")
    print_result_types = Option(True, "Show result types.")
    print_data_flow_edges = Option(True, "Draw an edge from each value to its users.")
    print_control_flow_edges = Option(False, "Draw a dashed edge from each op to the next.")
    example = "func.func private @f()"

    def run(self, op: Op) -> None:
        ids: dict[Op | Value | Block, int] = {}
        lines, edges = ["digraph G {", "  compound = true;"], []

        def node(item: Op | Value | Block) -> str:
            return f"v{ids.setdefault(item, len(ids))}"

        def draw(op: Op, indent: str) -> None:
            lines.append(f"{indent}{node(op)} [label = {_label(self._description(op))}, shape = box];")
            for at, operand in enumerate(op.operands if self.print_data_flow_edges else ()):
                edges.append(f'  {node(operand.op or operand)} -> {node(op)} [label = "{at}"];')
            for block in (block for region in op.regions for block in region.blocks):
                lines.extend([f"{indent}subgraph cluster_{node(block)} {{", f"{indent}  label = {_label([op.name])};"])
                for arg in block.args:
                    lines.append(f"{indent}  {node(arg)} [label = {_label([f'arg{arg.index}', self._cut(arg.type)])}];")
                for child in block.ops:
                    draw(child, indent + "  ")
                steps = pairwise(block.ops) if self.print_control_flow_edges else ()
                edges.extend(f"  {node(first)} -> {node(second)} [style = dashed];" for first, second in steps)
                lines.append(f"{indent}}}")

        draw(op, "  ")
        print(*lines, *edges, "}", sep="\n", file=sys.stderr)

    def _cut(self, shown: object) -> str:
        text = str(shown)
        return text if len(text) <= self.max_label_len else text[: self.max_label_len] + "..."

    def _description(self, op: Op) -> list[str]:
        types = [", ".join(map(self._cut, op.result_types))] if self.print_result_types and op.results else []
        attrs = [f"{name}: {self._cut(value)}" for name, value in sorted(op.attrs.items())] if self.print_attrs else []
        return [op.name, *types, *attrs]

from __future__ import annotations

import json
import sys
from collections import Counter

from pyopt.ir import Op
from pyopt.pipeline import Option, Pass


class PrintOpStats(Pass, name="print-op-stats"):
    """Counts the ops of each name, on standard error."""

    json = Option(False, "Print one JSON object.")
    example = "func.func private @f()"

    def run(self, op: Op) -> None:
        counts = dict(sorted(Counter(each.name for each in op.walk()).items()))
        if self.json:
            print(json.dumps(counts, indent=2), file=sys.stderr)
            return
        parts = [name.partition(".") for name in counts]
        left, right = (max(len(part[side]) for part in parts) for side in (0, 2))
        rows = [
            f"{a:>{left + 2}}{dot or ' '}{b:<{right}} , {count}"
            for (a, dot, b), count in zip(parts, counts.values(), strict=True)
        ]
        print("Operations encountered:", "-" * 23, *rows, sep="\n", file=sys.stderr)

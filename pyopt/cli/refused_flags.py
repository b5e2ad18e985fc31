"""The flags of mlir-opt that pyopt does not have, each with the reason."""

from __future__ import annotations

from pyopt.pipeline.passes import missing_pass

_REASONS = {
    "color": "colour follows the terminal, and NO_COLOR turns it off",
    "help-list help-list-hidden print-options print-all-options": "--help-hidden lists the flags",
    "irdl-file": "a dialect is written in Python, and loaded with --load-plugin",
    "load-dialect-plugin load-pass-plugin": "a plugin is written in Python, and loaded with --load-plugin",
    "log-actions-to log-mlir-actions-filter mlir-debug-counter mlir-print-debug-counter mlir-enable-debugger-hook": (
        "there are no actions to log or count; --trace-patterns shows each rewrite"
    ),
    "mlir-pass-statistics mlir-pass-statistics-display": "passes keep no counters; --print-op-stats counts ops",
    "mlir-pretty-debuginfo": "its output cannot be read back; use --mlir-print-debuginfo",
    "mlir-print-value-users": "no comments are printed; --view-op-graph shows the users of each value",
    "mlir-print-ir-tree-dir": "dumps go to standard error",
    "mlir-print-stacktrace-on-diagnostic": "only a bug has a stack trace, and that is always shown",
    "mlir-very-unsafe-disable-verifier-on-parsing": "the passes and the printer rely on valid IR",
    "remark-format remark-policy remarks-filter remarks-filter-analyse remarks-filter-failed remarks-filter-missed "
    "remarks-filter-passed remarks-output-file": "a remark is an ordinary diagnostic, on standard error",
}


def why_refused(name: str) -> str | None:
    reason = next((reason for names, reason in _REASONS.items() if name in names.split()), None)
    return f"mlir-opt's --{name} is not supported: {reason}" if reason else missing_pass(name)

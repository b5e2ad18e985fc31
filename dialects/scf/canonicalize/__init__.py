"""Folds and patterns for scf ops, by topic. The rules of `forwarding` serve several ops, and are tried last."""

# isort: off
from pyopt.dialects.scf.canonicalize import conditionals, loops, parallel, whiles, forwarding

__all__ = ["conditionals", "forwarding", "loops", "parallel", "whiles"]

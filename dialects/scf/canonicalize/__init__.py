"""Folds and patterns for scf ops, by topic. The rules of `forwarding` serve several ops, and are tried last."""

from pyopt.dialects.scf.canonicalize import conditionals, forwarding, loops, parallel, whiles

__all__ = ["conditionals", "forwarding", "loops", "parallel", "whiles"]

"""The transformations that a schedule is made of: `from pyopt.passes import schedule`.

Each changes the IR in place and returns the new ops, or raises `Declined` and changes nothing.
"""

from pyopt.rewrite import Declined

__all__ = [
    "Declined",
]

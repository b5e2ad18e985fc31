"""`functools.cache`, typed so that it keeps a function's signature and takes op classes as keys."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

if TYPE_CHECKING:

    def cache(function: F) -> F: ...

else:
    from functools import cache

__all__ = ["cache"]

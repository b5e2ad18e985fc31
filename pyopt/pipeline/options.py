"""A pass's typed options, and their text: `name=value other-flag list=a,b`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from pyopt.diagnostics import did_you_mean

V = TypeVar("V")

_BOOLEANS = {"": True, "true": True, "1": True, "false": False, "0": False}
_SETTING = re.compile(r"""([^\s=]+)(?:=((?:"[^"]*"|'[^']*'|\{[^{}]*\}|\S)*))?|\S""")


class PipelineError(Exception):
    """A mistake in a pipeline or in a pass's options; `text` and `column` say where, if that is known."""

    def __init__(self, message: str, text: str = "", column: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.text = text
        self.column = column

    def __str__(self) -> str:
        return f"{self.message}\n  {self.text}\n  {' ' * self.column}^" if self.text else self.message


class Option(Generic[V]):
    """Its type is that of its default: bool, int, str, or a tuple for a list of `item`s. `choices` limits a str."""

    def __init__(self, default: V, help: str, choices: Sequence[str] = (), item: type[int | str] = str) -> None:
        self.default = default
        self.help = help
        self.choices = choices
        self._item = item

    def __set_name__(self, owner: type, name: str) -> None:
        self.attribute = name
        self.name = name.replace("_", "-")

    if TYPE_CHECKING:

        @overload
        def __get__(self, instance: None, owner: type) -> Self: ...
        @overload
        def __get__(self, instance: object, owner: type) -> V: ...
        def __get__(self, instance: object, owner: type) -> Any: ...

    @property
    def kind(self) -> str:
        """What it takes, for help and errors."""
        if isinstance(self.default, tuple):
            return f"list of {self._item.__name__}"
        return " or ".join(self.choices) or type(self.default).__name__

    def read(self, text: str) -> Any:
        if len(text) > 1 and text[0] + text[-1] in ('""', "''", "{}"):
            text = text[1:-1]
        try:
            if isinstance(self.default, bool):
                return _BOOLEANS[text.lower()]
            if isinstance(self.default, tuple):
                return tuple(self._item(each.strip()) for each in text.split(",") if each.strip())
            if isinstance(self.default, int):
                return int(text)
            if not self.choices or text in self.choices:
                return text
        except (KeyError, ValueError):
            pass
        raise PipelineError(f"option '{self.name}' takes {self.kind}, not '{text}'{did_you_mean(text, self.choices)}")

    def write(self, value: Any) -> str:
        if isinstance(value, tuple):
            return f"{{{','.join(map(str, value))}}}"
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return f"{{{text}}}" if " " in text else text


def settings(text: str) -> Iterator[tuple[str, str, int]]:
    """Each name and value in an options text, with the column at which it starts."""
    for match in _SETTING.finditer(text):
        yield match[1] or match[0], match[2] or "", match.start()

"""A pass's typed options, and their text: `name=value other-flag list=a,b`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from pyopt.diagnostics import did_you_mean
from pyopt.pipeline.reading import PipelineError, read

V = TypeVar("V")

BOOLEANS = {"": True, "true": True, "1": True, "false": False, "0": False}


def _unwrapped(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ('""', "''", "{}") else text


def _items(text: str) -> list[str]:
    return ["".join(item.children).strip() for item in read("items", text).children]


class Option(Generic[V]):
    """Its type is that of its default: bool, int, float, str, or a tuple of `item`s. `choices` limits a str."""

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
        whole, text = text, _unwrapped(text)
        try:
            if isinstance(self.default, bool):
                return BOOLEANS[text.lower()]
            if isinstance(self.default, tuple):
                items = _items(whole)  # the quotes or braces may be around the list, or around each item
                return tuple(self._item(_unwrapped(each)) for each in (items if items[1:] else _items(text)) if each)
            if isinstance(self.default, int | float):
                return type(self.default)(text)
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


class FixedOption(Option[V]):
    """One of mlir-opt's that is accepted only at its default, so that a pipeline that spells those out still runs."""

    def __init__(self, default: V, help: str) -> None:
        super().__init__(default, f"Only the default is supported. {help}")

    def read(self, text: str) -> Any:
        if super().read(text) != self.default:
            raise PipelineError(f"option '{self.name}' cannot be '{text or 'true'}'. {self.help}")
        return self.default

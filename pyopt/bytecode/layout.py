"""The numbers that the format fixes."""

from __future__ import annotations

from enum import IntEnum

PADDING = b"\xcb"
# In pyopt's own files, `distinct[N]` means one attribute in all the entries that are text.
PRODUCER = b"pyopt"


class Since(IntEnum):
    """The first version that has each feature."""

    DIALECT_VERSIONS = 1
    REGION_SECTIONS = 2
    USE_ORDERS = 3
    OPTIONAL_LOCATIONS = 4
    PROPERTIES = 5
    SEGMENT_ARRAYS = 6


class Section(IntEnum):
    STRINGS = 0
    DIALECTS = 1
    ATTRIBUTES = 2
    ATTRIBUTE_SIZES = 3
    IR = 4
    RESOURCES = 5
    RESOURCE_SIZES = 6
    DIALECT_VERSION = 7
    PROPERTIES = 8

    @property
    def title(self) -> str:
        return f"the section of {self.name.lower().replace('_', ' ')}"


class Has:
    """The bits of an op's mask."""

    ATTRS, RESULTS, OPERANDS, SUCCESSORS, REGIONS, USE_ORDERS, PROPERTIES = (1 << at for at in range(7))


class ResourceKind(IntEnum):
    BLOB = 0
    BOOL = 1
    STRING = 2

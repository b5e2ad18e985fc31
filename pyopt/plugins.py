"""Loads plugins. Importing one is all it takes: its dialects, passes and rules register as built-in ones do."""

from __future__ import annotations

import importlib
import os
import sys
from contextlib import suppress

from pyopt.diagnostics import IRError
from pyopt.memo import cache

ENTRY_POINT_GROUP = "pyopt.plugins"

# The files, and the folders of packages, that plugins came from.
_sources: set[str] = set()


def has_plugins() -> bool:
    return bool(_sources)


def is_plugin_file(path: str) -> bool:
    return any(path == source or path.startswith(source + os.sep) for source in _sources)


def load_plugin(plugin: str | os.PathLike[str]) -> None:
    """Imports a .py file or a module by name. Loading the same one again does nothing."""
    from importlib import util

    name = os.fspath(plugin)
    if not name.endswith(".py"):
        try:
            spec = util.find_spec(name)
        except (ImportError, ValueError):
            spec = None
        if spec is None:
            raise IRError(
                f"cannot load the plugin '{name}': it is neither a .py file nor a module that Python can find"
            )
        _sources.update(spec.submodule_search_locations or [spec.origin or name])
        importlib.import_module(name)
        return
    path = os.path.realpath(name)
    if not os.path.isfile(path):
        raise IRError(f"cannot load the plugin '{name}': there is no such file")
    # Named after its whole path, so that it hides no other module.
    module_name = "pyopt_plugin_" + "".join(char if char.isalnum() else "_" for char in path[:-3])
    if module_name not in sys.modules:
        spec = util.spec_from_file_location(module_name, path)
        assert spec is not None and spec.loader is not None
        _sources.add(path)
        module = sys.modules[module_name] = util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[module_name]
            raise


def _any_installed() -> bool:
    """A look at the metadata files, because importing `importlib.metadata` would slow every start by a third."""
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):
            if name.endswith((".dist-info", ".egg-info")):
                with suppress(OSError), open(os.path.join(folder, name, "entry_points.txt"), "rb") as stream:
                    if f"[{ENTRY_POINT_GROUP}]".encode() in stream.read():
                        return True
    return False


@cache
def load_installed_plugins() -> None:
    """Loads what installed packages list under the `pyopt.plugins` entry point."""
    if _any_installed():
        from importlib.metadata import entry_points

        for entry in entry_points(group=ENTRY_POINT_GROUP):
            load_plugin(entry.module)

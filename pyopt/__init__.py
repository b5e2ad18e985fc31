"""An mlir-opt in Python.

The public API is what this module, `pyopt.ir`, `pyopt.syntax`, `pyopt.algebra`, `pyopt.analysis`, `pyopt.rewrite`,
`pyopt.pipeline`, `pyopt.execute` and the other modules named in docs/python.md list in `__all__`, with the op classes
of `pyopt.dialects`.
"""

import os

TYPE_CHECKING = False  # not typing's: until a command has set the process up, Ctrl-C shows a traceback
if TYPE_CHECKING:
    from pyopt.api import *  # noqa: F403

__version__ = "0.1.0"

# In a clone, dialects/ and passes/ lie beside this folder. An editable install is links, for editors, to a clone.
__path__ = [os.path.dirname(os.path.realpath(__file__))]
if not os.path.isdir(os.path.join(__path__[0], "dialects")):
    __path__.append(os.path.dirname(__path__[0]))

if not TYPE_CHECKING:

    def __getattr__(name):
        """The API loads on first use, so that the commands can set the process up before they import anything."""
        from importlib import import_module, util

        # `from pyopt import ir` asks here before it imports the module.
        if name.isidentifier() and not util.find_spec(f"pyopt.{name}"):
            api = import_module("pyopt.api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module 'pyopt' has no attribute '{name}'")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]

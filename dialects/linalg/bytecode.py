"""Where upstream's properties differ from the declared attributes."""

from pyopt.bytecode.properties import property_forms
from pyopt.ir import registry

property_forms.add(registry.op_class("linalg.contract"), {"indexing_maps": "required"})

"""Where upstream's properties differ from the declared attributes."""

from pyopt.bytecode.properties import property_forms
from pyopt.dialects import gpu

property_forms.add(gpu.Module, {"offloadingHandler": "optional"})
property_forms.add(gpu.Func, {"sym_name": "absent"})

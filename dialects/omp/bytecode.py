"""The properties that upstream's ops have beside the declared attributes."""

from pyopt.bytecode.properties import property_forms
from pyopt.ir import registry

_UNDECLARED = {
    "declare_reduction": "byref_element_type",
    "loop_nest": "loop_inclusive tile_sizes",
    "parallel": "private_needs_barrier private_syms proc_bind_kind reduction_byref reduction_mod reduction_syms",
    "wsloop": """linear_var_types nowait order order_mod ordered private_needs_barrier private_syms reduction_mod
        schedule_kind schedule_mod schedule_simd""",
}
for _name, _keys in _UNDECLARED.items():
    property_forms.add(registry.op_class(f"omp.{_name}"), dict.fromkeys(_keys.split(), "optional"))

"""Where upstream's properties differ from the declared attributes."""

from pyopt.bytecode.properties import property_forms
from pyopt.dialects import affine

property_forms.add(affine.LinearizeIndex, {"disjoint": "byte"})

"""An op on tensors of RNS values becomes a loop nest."""

from pyopt.dialects.mod_arith.bufferize import bufferize_elementwise_ops

bufferize_elementwise_ops("rns")

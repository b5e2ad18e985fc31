"""An op on tensors of polynomials becomes a loop nest. The tensors of one polynomial's coefficients stay tensors."""

from pyopt.dialects import polynomial
from pyopt.dialects.bufferization.interface import bufferizable
from pyopt.dialects.mod_arith.bufferize import StaysOnTensors, bufferize_elementwise_ops

bufferizable(polynomial.FromTensor, polynomial.ToTensor)(StaysOnTensors)
bufferize_elementwise_ops("polynomial")

"""Finds the limbs of RNS values that are constants or were just packed."""

from __future__ import annotations

from pyopt.dialects import rns
from pyopt.ir import constant_of
from pyopt.rewrite import Folded, fold


@fold(rns.ExtractSlice, rns.ConvertBasis)
def keep_basis(op: rns.ExtractSlice | rns.ConvertBasis) -> Folded:
    return op.input if op.input.type is op.result.type else None


@fold(rns.ExtractSlice)
def slice_constant(op: rns.ExtractSlice) -> Folded:
    constant = constant_of(op.input)
    return rns.Residues(constant.values[op.start :][: op.size]) if isinstance(constant, rns.Residues) else None


@fold(rns.ExtractResidue)
def take_packed_limb(op: rns.ExtractResidue) -> Folded:
    """extract_residue(pack(x0, x1, ...), i) -> xi"""
    pack = op.input.defined_by(rns.Pack)
    return pack.inputs[op.index] if pack else None

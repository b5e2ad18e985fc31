"""Programs that print what one kind of vector op computes, in the forms that random programs do not reach."""

import itertools
import math
import random

from support.vector_programs import Program, listed, shaped


class Case(Program):
    """A program with no random steps. Its `body_*` methods add ops, and it prints their results."""

    def __init__(self, name, element="i32", seed=0):
        super().__init__(random.Random(seed), 0, element)
        self.lines, self.pool = [], [self.fresh((2, 2))]
        getattr(self, f"body_{name}")()

    def show(self, name, shape):
        self.lines.append(f"vector.print {name} : {self.part_type(shape)}")

    def hidden(self, number):
        """An index that no fold knows."""
        slot = self.emit("memref.alloca() : memref<index>")
        self.lines.append(f"memref.store {self.index(number)}, {slot}[] : memref<index>")
        return self.emit(f"memref.load {slot}[] : memref<index>")

    def lanes(self, shape):
        return self.emit(
            f"arith.{'cmpf olt' if self.is_float else 'cmpi slt'}, {self.fresh(shape).name}, {self.fresh(shape).name}"
            f" : {self.type(shape)}"
        )

    def cube(self, strided=False):
        """A buffer of 3x4x5 different numbers, and its type."""
        shape = (3, 4, 10 if strided else 5)
        type = shaped(shape, self.element, "memref")
        buffer = self.emit(f"memref.alloca() : {type}")
        self.lines.append(
            f"vector.store {self.fresh(shape).name}, {self.at(buffer, (0, 0, 0))} : {type}, {self.type(shape)}"
        )
        if not strided:
            return buffer, type
        view = f"memref<3x4x5x{self.element}, strided<[40, 10, 2]>>"
        return self.emit(f"memref.subview {buffer}[0, 0, 0] [3, 4, 5] [1, 1, 2] : {type} to {view}"), view

    def show_cube(self, buffer, type):
        place = f"{self.at(buffer, (0, 0, 0))}, {self.scalar()}"
        self.show(self.emit(f"vector.transfer_read {place} : {type}, {self.type((3, 4, 5))}"), (3, 4, 5))

    def body_contractions(self):
        sizes = {"b": 2, "i": 3, "j": 2, "k": 2, "l": 3}
        for formula in [
            "ik,kj,ij",
            "ki,jk,ji",
            "ik,k,i",
            "k,kj,j",
            "k,k,",
            "kl,lk,",
            "bik,kbj,jib",
            "ikl,lk,i",
            "ik,kj,j",
        ]:
            operands = formula.split(",")
            dims = sorted({*formula} - {","}, key=lambda dim: (dim in "kl", dim))
            lhs, rhs, acc = ([sizes[dim] for dim in each] for each in operands)
            maps = listed(f"affine_map<({listed(dims)}) -> ({listed(each)})>" for each in operands)
            kinds = listed('"reduction"' if dim not in operands[2] else '"parallel"' for dim in dims)
            for kind in ("add", self.kind()):
                traits = f"{{indexing_maps = [{maps}], iterator_types = [{kinds}], kind = #vector.kind<{kind}>}}"
                text = f"vector.contract {traits} {self.fresh(lhs).name}, {self.fresh(rhs).name}, {self.part(acc)}"
                text += f" : {self.type(lhs)}, {self.type(rhs)} into {self.part_type(acc)}"
                self.show(self.maybe_masked(text, [sizes[dim] for dim in dims], self.part_type(acc)), acc)

    def body_scans(self):
        for shape, inclusive in itertools.product([(3,), (2, 3, 2)], ["true", "false"]):
            for dim in range(len(shape)):
                rest, name = shape[:dim] + shape[dim + 1 :], f"%v{len(self.lines)}"
                operands = f"{self.fresh(shape).name}, {self.fresh(rest).name}"
                self.lines.append(
                    f"{name}:2 = vector.scan <{self.kind()}>, {operands} "
                    f"{{inclusive = {inclusive}, reduction_dim = {dim}}} : {self.type(shape)}, {self.type(rest)}"
                )
                self.show(f"{name}#0", shape)
                self.lines.append(f"vector.print {name}#1 : {self.type(rest)}")

    def body_transfers(self):
        """Each hangs over the edge. Some leave out a dimension, and some have gaps in their rows."""
        for dims in ["k", "j", "0", "kj", "ji", "ik", "j0", "0j", "kij", "k0i", "00", ""]:
            buffer, type = self.cube(strided=self.random.random() < 0.3)
            shape = [self.random.randint(2, 3) for _ in dims]
            mask_shape = [size for dim, size in sorted(zip(dims, shape, strict=True)) if dim != "0"] or [1]
            place = f"{buffer}[{listed(map(self.hidden, (1, 2, 3)))}]"
            rest = f"{{permutation_map = affine_map<(i, j, k) -> ({listed(dims)})>}}"
            for mask in ("", f", {self.lanes(mask_shape)}"):
                read = self.emit(
                    f"vector.transfer_read {place}, {self.scalar()}{mask} {rest} : {type}, {self.type(shape)}"
                )
                self.lines.append(f"vector.print {read} : {self.type(shape)}")
                if "0" not in dims:
                    value = self.fresh(shape).name
                    self.lines.append(
                        f"vector.transfer_write {value}, {place}{mask} {rest} : {self.type(shape)}, {type}"
                    )
            if "0" not in dims:
                self.show_cube(buffer, type)

    def body_masked_accesses(self):
        (buffer, type), shape = self.cube(), (2, 3)
        place, mask, row = self.at(buffer, (1, 3, 1)), shaped(shape, "i1"), self.type(shape)
        read = f"vector.transfer_read {place}, {self.scalar()} : {type}, {row}"
        self.show(
            self.emit(f"vector.mask {self.lanes(shape)}, {self.part(shape)} {{ {read} }} : {mask} -> {row}"), shape
        )
        write = f"vector.transfer_write {self.part(shape)}, {place} : {row}, {type}"
        self.lines.append(f"vector.mask {self.lanes(shape)} {{ {write} }} : {mask}")
        self.show_cube(buffer, type)

    def body_lanes(self):
        pairs = [("maskedload", "maskedstore"), ("expandload", "compressstore"), ("gather", "scatter")]
        for (load, store), strided in itertools.product(pairs, [False, True]):
            (buffer, type), shape = self.cube(strided), (3,) if load == "expandload" else (2, 3)
            place, types = self.at(buffer, (1, 1, 1)), f"{type}, "
            if load == "gather":
                place += f"[{self.emit('arith.constant dense<[[2, 0, -1], [1, 2, 3]]> : vector<2x3xi8>')}]"
                types += "vector<2x3xi8>, "
            text = (
                f"{place}, {self.lanes(shape)}, {self.part(shape)} : {types}{shaped(shape, 'i1')}, {self.type(shape)}"
            )
            self.show(self.emit(f"vector.{load} {text} into {self.type(shape)}"), shape)
            self.lines.append(f"vector.{store} {text}")
            self.show_cube(buffer, type)

    def body_positions(self):
        shape = (2, 3, 2)
        whole, type = self.fresh(shape).name, self.type(shape)
        for position in ([self.hidden(1)], [1, self.hidden(2)], [*map(self.hidden, (1, 1, 0))]):
            rest = shape[len(position) :]
            self.show(
                self.emit(f"vector.extract {whole}[{listed(position)}] : {self.part_type(rest)} from {type}"), rest
            )
            text = f"vector.insert {self.part(rest)}, {whole}[{listed(position)}] : {self.part_type(rest)} into {type}"
            self.show(self.emit(text), shape)

    def body_shapes(self):
        for old, new in [
            ((4, 3), (2, 6)),
            ((2, 6, 2), (3, 4, 2)),
            ((1, 1, 3), (3,)),
            ((2, 3), (3, 2)),
            ((6,), (1, 6, 1)),
        ]:
            assert math.prod(old) == math.prod(new)
            self.show(self.cast("shape_cast", self.fresh(old), new).name, new)
        for sizes in [(1, 2), (5, -1), (2, 1 << 20)]:
            mask = self.emit(f"vector.create_mask {listed(map(self.hidden, sizes))} : vector<2x3xi1>")
            self.lines.append(f"vector.print {mask} : vector<2x3xi1>")


CASES = [name.removeprefix("body_") for name in vars(Case) if name.startswith("body_")]

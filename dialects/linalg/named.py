"""The named structured ops: a few families, and a table with a row for each op."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import ClassVar, Self

from pyopt.dialects.linalg import bodies
from pyopt.dialects.linalg.bodies import BINARY_FUNCTIONS, UNARY_FUNCTIONS, BodyBuilder, BodyRule
from pyopt.dialects.linalg.generic import INDEXING_MAPS, InsOutsOp, elementwise_maps, ins_outs_text
from pyopt.dialects.linalg.layouts import layout_iterators, layout_maps
from pyopt.dialects.linalg.structured import IteratorType, Yield, is_indexed
from pyopt.ir import (
    AffineMap,
    Attribute,
    Block,
    DenseAttr,
    Enum,
    InstanceOf,
    Op,
    OptionalAttr,
    Region,
    Value,
    dialect,
    i64,
)
from pyopt.ir.verifier import has_valid_types
from pyopt.syntax import Parser, Printer

TYPE_FN = Enum("linalg.type_fn", ["cast_signed", "cast_unsigned"])
UNARY_FN = Enum("linalg.unary_fn", UNARY_FUNCTIONS)
BINARY_FN = Enum("linalg.binary_fn", BINARY_FUNCTIONS)
TERNARY_FN = Enum("linalg.ternary_fn", ["select"])
# mlir-opt caches a named op's maps under this name, and its generic form shows the cache.
_CACHED_MAPS = "linalg.memoized_indexing_maps"


class NamedOp(InsOutsOp):
    """A structured op whose body follows from its name and its element types."""

    body_rule: ClassVar[BodyRule]

    @property
    def input_count(self) -> int:
        return 2

    @property
    def casts_unsigned(self) -> bool:
        """Whether the body converts integers as unsigned numbers."""
        return False

    def compute(self, block: Block) -> Value:
        return type(self).body_rule(BodyBuilder(block, self.loc, self.casts_unsigned), *block.args)

    def add_body(self) -> None:
        self._verify_operand_counts()
        super().add_body()
        block = self.body.block
        block.insert(Yield.create([self.compute(block)], loc=self.loc))

    def _verify_operand_counts(self) -> None:
        inits = self.init_positions()
        if inits != range(self.input_count, self.input_count + 1):
            raise self.error(
                f"expected {self.input_count} input(s) and 1 output, but found {inits.start} and {len(inits)}"
            )

    def verify_definition(self) -> None:
        self._verify_operand_counts()

    @classmethod
    def parse_prefix(cls, p: Parser) -> dict[str, Attribute]:
        """The attributes that have syntax of their own."""
        return {}

    def prefix_text(self, p: Printer) -> tuple[str, Collection[str]]:
        """Their text, and their names."""
        return "", ()

    @classmethod
    def parse(cls, p: Parser) -> Op:
        loc, attrs = p.location(p.pos - 1), cls.parse_prefix(p)
        operands = cls.parse_operands(p, attrs)
        attrs.update(p.parse_attr_dict())
        op = cls.create(operands, p.parse_arrow_types(), attrs, (Region(),), loc=loc)
        for key, field in cls.spec.attributes.items():
            if key in attrs and not field.kind.accepts(attrs[key]):
                raise op.error(f"attribute '{key}' failed to satisfy constraint: {field.kind.description}")
        op.add_body()
        op.drop_implied_attrs()
        return op

    def print(self, p: Printer) -> str:
        prefix, spelled = self.prefix_text(p)
        return f"{prefix}{p.attr_dict(self, spelled)}{ins_outs_text(p, self)}{p.arrow_types(self.result_types)}"


class CastingOp(NamedOp):
    """Says whether inputs are converted to the output's type as signed or as unsigned numbers."""

    cast = OptionalAttr(TYPE_FN)

    @property
    def casts_unsigned(self) -> bool:
        return self.cast == "cast_unsigned"


class PointwiseOp(NamedOp):
    """Visits each element of the output once."""

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return elementwise_maps(self.operands, self.loop_count)


class Copy(PointwiseOp, CastingOp, name="linalg.copy"):
    """Copies each element, converting it to the output's type."""

    input_count, body_rule = 1, bodies.copied


class Fill(PointwiseOp, name="linalg.fill"):
    """Sets every element to one value."""

    input_count, body_rule = 1, bodies.unchanged

    @classmethod
    def of(cls, value: Value, output: Value) -> Self:
        return cls([value], [output])

    @property
    def value(self) -> Value:
        return self.operands[0]

    @property
    def output(self) -> Value:
        return self.operands[1]

    def verify_types(self) -> None:
        value, element = self.value.type, self.output.type.scalar
        self.check(not is_indexed(value), "expected op with scalar input")
        if value is not element:
            raise self.error(f"expected fill value type ('{value}') to match output element type ('{element}')")


class LayoutOp(NamedOp):
    """Has the loops and indexing maps of a layout string."""

    layout: ClassVar[str]

    @property
    def iterator_types(self) -> tuple[IteratorType, ...]:
        return layout_iterators(self.layout)

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return layout_maps(self.layout)

    def implied_attrs(self) -> Mapping[str, Attribute]:
        return {_CACHED_MAPS: INDEXING_MAPS.wrap(self.indexing_maps)}

    def drop_implied_attrs(self) -> None:
        if _CACHED_MAPS in self.attrs and has_valid_types(self):
            del self.attrs[_CACHED_MAPS]

    def verify_types(self) -> None:
        cached = self.attrs.get(_CACHED_MAPS)
        if cached is not None and cached is not self.implied_attrs()[_CACHED_MAPS]:
            raise self.error(f"attribute '{_CACHED_MAPS}' does not hold the op's indexing maps; remove it")


class ContractionOp(Op):
    """Its body adds the product of its two inputs to its output."""

    def verify_regions(self) -> None:
        block = self.regions[0].block
        total = past_casts(block.terminator.operands[0]).op
        self.check(total is not None and is_product_sum(total, block.args), "expected add/mul op in the body")


def past_casts(value: Value) -> Value:
    while value.op is not None and value.op.is_pure and len(value.op.operands) == 1:
        value = value.op.operands[0]
    return value


def is_product_sum(total: Op, args: list[Value]) -> bool:
    terms = [past_casts(each) for each in total.operands]
    if len(terms) != 2 or args[2] not in terms:
        return False
    product = terms[terms[0] is args[2]].op
    return (
        product is not None
        and (product.name, total.name) in zip(BINARY_FUNCTIONS["mul"], BINARY_FUNCTIONS["add"], strict=True)
        and {past_casts(each) for each in product.operands} == set(args[:2])
    )


_STEPS = InstanceOf(DenseAttr).where("64-bit signless int elements attribute", lambda attr: attr.type.element is i64)


class WindowOp(LayoutOp):
    """Slides a window over its first input, by `strides`, taking every `dilations`-th element of it."""

    strides = OptionalAttr(_STEPS)
    dilations = OptionalAttr(_STEPS)

    @property
    def indexing_maps(self) -> tuple[AffineMap, ...]:
        return layout_maps(
            self.layout, *[tuple(each.values() if each else ()) for each in (self.strides, self.dilations)]
        )

    def verify_definition(self) -> None:
        super().verify_definition()
        count = self.layout.count("+")
        for name, steps in (("strides", self.strides), ("dilations", self.dilations)):
            if steps is not None:
                self.check(
                    steps.type.shape == (count,),
                    f"attribute '{name}' failed to satisfy constraint: {_STEPS.description} of shape [{count}]",
                )
                self.check(all(steps.values()), f"attribute '{name}' must not contain 0")


def _declare(name: str, summary: str, *families: type[Op], **row: object) -> None:
    type(name, families, {"__doc__": summary, "__module__": __name__, **row}, name=f"linalg.{name}")


def _declare_layout(name: str, summary: str, layout: str, rule: BodyRule, *families: type[Op], **row: object) -> None:
    inputs = layout.count(",") + 1
    _declare(name, f"{summary}: `{layout}`.", *families, layout=layout, body_rule=rule, input_count=inputs, **row)


# The pointwise ops that are named after their function, and two that are not.
_POINTWISE = {
    **{name: name for name in (*UNARY_FUNCTIONS, "add", "sub", "mul", "div", "div_unsigned", "powf", "select")},
    "max": "max_signed",
    "min": "min_signed",
}
_PRODUCTS = {
    "dot": "k: k, k -> _",
    "matvec": "mk: m k, k -> m",
    "vecmat": "nk: k, k n -> n",
    "batch_matvec": "bmk: b m k, b k -> b m",
    "batch_vecmat": "bnk: b k, b k n -> b n",
    "mmt4d": "MNKmnk: M K m k, N K n k -> M N m n",
    "batch_mmt4d": "bMNKmnk: b M K m k, b N K n k -> b M N m n",
}
_QUANTIZED_PRODUCTS = {
    "quantized_matmul": "mnk: m k, k n, _, _ -> m n",
    "quantized_batch_matmul": "bmnk: b m k, b k n, _, _ -> b m n",
}
_PLAIN_CONVOLUTIONS = {
    "conv_1d": "wW: w+W, W -> w",
    "conv_2d": "hwHW: h+H w+W, H W -> h w",
    "conv_3d": "dhwDHW: d+D h+H w+W, D H W -> d h w",
}
# Those marked with a star also exist as NAME_q, which takes the two zero points as well.
_CONVOLUTIONS = {
    "conv_1d_nwc_wcf": "nwfWc: n w+W c, W c f -> n w f",
    "conv_1d_ncw_fcw": "nfwcW: n c w+W, f c W -> n f w",
    "conv_2d_nhwc_hwcf*": "nhwfHWc: n h+H w+W c, H W c f -> n h w f",
    "conv_2d_nhwc_fhwc*": "nhwfHWc: n h+H w+W c, f H W c -> n h w f",
    "conv_2d_nchw_fchw*": "nfhwcHW: n c h+H w+W, f c H W -> n f h w",
    "conv_2d_ngchw_fgchw": "ngfhwcHW: n g c h+H w+W, f g c H W -> n g f h w",
    "conv_2d_ngchw_gfchw*": "ngfhwcHW: n g c h+H w+W, g f c H W -> n g f h w",
    "conv_2d_nhwgc_gfhwc*": "nhwgfHWc: n h+H w+W g c, g f H W c -> n h w g f",
    "conv_3d_ndhwc_dhwcf*": "ndhwfDHWc: n d+D h+H w+W c, D H W c f -> n d h w f",
    "conv_3d_ncdhw_fcdhw": "nfdhwcDHW: n c d+D h+H w+W, f c D H W -> n f d h w",
    "depthwise_conv_1d_nwc_wc": "nwcW: n w+W c, W c -> n w c",
    "depthwise_conv_1d_ncw_cw": "nwcW: n c w+W, c W -> n c w",
    "depthwise_conv_1d_nwc_wcm": "nwcmW: n w+W c, W c m -> n w c m",
    "depthwise_conv_2d_nhwc_hwc*": "nhwcHW: n h+H w+W c, H W c -> n h w c",
    "depthwise_conv_2d_nchw_chw": "nhwcHW: n c h+H w+W, c H W -> n c h w",
    "depthwise_conv_2d_nhwc_hwcm*": "nhwcmHW: n h+H w+W c, H W c m -> n h w c m",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwDHWc: n d+D h+H w+W c, D H W c -> n d h w c",
    "depthwise_conv_3d_ncdhw_cdhw": "ndhwDHWc: n c d+D h+H w+W, c D H W -> n c d h w",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwmDHWc: n d+D h+H w+W c, D H W c m -> n d h w c m",
}
# The second input only gives the window's shape.
_POOLINGS = {
    "nwc": ("nwcW: n w+W c, W -> n w c", "sum max min max_unsigned min_unsigned"),
    "ncw": ("ncwW: n c w+W, W -> n c w", "sum max"),
    "nhwc": ("nhwcHW: n h+H w+W c, H W -> n h w c", "sum max min max_unsigned min_unsigned"),
    "nchw": ("nchwHW: n c h+H w+W, H W -> n c h w", "sum max"),
    "ndhwc": ("ndhwcDHW: n d+D h+H w+W c, D H W -> n d h w c", "sum max min"),
}


def _declare_tables() -> None:
    for name, function in _POINTWISE.items():
        inputs, rule = bodies.FUNCTION_ARITIES[function], bodies.applied(function)
        _declare(name, f"Applies `{function}` at each element.", PointwiseOp, input_count=inputs, body_rule=rule)
    for name, layout in _PRODUCTS.items():
        _declare_layout(name, "Sums products", layout, bodies.product_sum, LayoutOp, ContractionOp)
    for name, layout in _QUANTIZED_PRODUCTS.items():
        _declare_layout(name, "Sums products around zero points", layout, bodies.quantized_product_sum, LayoutOp)
    for name, layout in _PLAIN_CONVOLUTIONS.items():
        _declare_layout(name, "Convolves", layout, bodies.product_sum, LayoutOp)
    for name, layout in _CONVOLUTIONS.items():
        _declare_layout(name.rstrip("*"), "Convolves", layout, bodies.product_sum, WindowOp)
        if name.endswith("*"):
            layout, rule = layout.replace(" ->", ", _, _ ->"), bodies.quantized_product_sum
            _declare_layout(name.replace("*", "_q"), "Convolves around zero points", layout, rule, WindowOp)
    for order, (layout, kinds) in _POOLINGS.items():
        for kind in kinds.split():
            rule, unsigned = bodies.pooled("add" if kind == "sum" else _POINTWISE.get(kind, kind)), "unsigned" in kind
            summary = f"Takes the `{kind}` of each window"
            _declare_layout(f"pooling_{order}_{kind}", summary, layout, rule, WindowOp, casts_unsigned=unsigned)
    summary = "Fills a matrix with pseudo-random numbers, from a minimum, a maximum and a seed"
    _declare_layout("fill_rng_2d", summary, "mn: _, _, _ -> m n", bodies.random_number, LayoutOp)


def _verify_attribute(op: Op, name: str, value: Attribute) -> None:
    op.check(name == _CACHED_MAPS, f"attribute '{name}' not supported by the linalg dialect.")


_declare_tables()
dialect("linalg").verify_attribute = _verify_attribute

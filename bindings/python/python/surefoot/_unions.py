"""Chooses a union's variant from the generator's table, by the rules in docs/decoding.md."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel
from pydantic_core import CoreSchema

from ._scalars import as_integer, in_python, reading_reply
from ._shapes import Decoded, Inlining, Misfit, Shape, Walk
from ._structs import Struct, layout, load_type, shape_in
from .models import UnknownVariant

_KINDS: dict[str, type | tuple[type, ...]] = {
    "boolean": bool,
    "integer": (int, float),
    "number": (int, float),
    "string": str,
    "array": (list, tuple),
    "object": dict,
}


def _is_among(value: object, literals: list[object]) -> bool:
    """To Python, `True` equals 1."""
    return value in literals and isinstance(value, bool) == isinstance(literals[0], bool)


@dataclass(eq=False)
class Variant:
    """A type, what names it outright, and the shallow test that a value must pass to be one."""

    annotation: str
    kind: str
    tags: list[object] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    values: list[object] = field(default_factory=list)
    required: list[str] = field(default_factory=list)
    constants: Mapping[str, object] = field(default_factory=dict)

    def fits(self, value: Any) -> bool:
        is_kind = isinstance(value, _KINDS[self.kind])
        return (
            is_kind
            and isinstance(value, bool) == (self.kind == "boolean")
            and (self.kind != "integer" or as_integer(value) is not None)
            and (not self.values or value in self.values)
            and all(name in value for name in self.required)
            and all(_is_among(value.get(name, one), [one]) for name, one in self.constants.items())
        )


class OneOf(Shape):
    def __init__(
        self, module: str, variants: tuple[Variant, ...], discriminator: str | None
    ) -> None:
        self._module, self._variants, self._discriminator = module, variants, discriminator
        self._shapes: dict[Variant, Shape] = {}

    def schema(self, inlining: Inlining) -> CoreSchema:
        return in_python(self._validate)

    def __get_pydantic_core_schema__(self, source: object, handler: object) -> CoreSchema:
        return in_python(self._validate)

    def for_status(self, status: int) -> Shape:
        listed = tuple(variant for variant in self._variants if status in variant.statuses)
        if len(listed) == 1:
            return self._shape(listed[0])
        return OneOf(self._module, listed, self._discriminator) if listed else self

    def decode(self, value: Any, walk: Walk, depth: int) -> Decoded:
        if isinstance(value, BaseModel):
            return Decoded(value)
        candidates, is_tagged = self._candidates(value)
        best: Decoded | None = None
        best_rank = 0
        for shape in candidates:
            if best is not None and _rank(shape, value) < best_rank:
                break
            decoded = walk.decode(shape, value, depth)
            if is_tagged or not decoded.misfits:
                return decoded
            if best is None and not decoded.failed:
                best, best_rank = decoded, _rank(shape, value)
        misfits = [Misfit("", "a value that none of its variants can read")] if candidates else []
        return best or Decoded(_unrecognised(value), misfits)

    def _validate(self, value: Any) -> Any:
        if not reading_reply.get():
            decoded = Walk().decode(self, value)
            for path, message in decoded.misfits:
                raise ValueError(f"{message} at {path}" if path else message)
            return decoded.value
        # If the best candidate does not fit, the reply is walked. To try the next one here would
        # double the work at each level of nesting.
        candidates, _ = self._candidates(value)
        return (
            candidates[0].validator.validate_python(value) if candidates else _unrecognised(value)
        )

    def _candidates(self, value: Any) -> tuple[list[Shape], bool]:
        """The variants that the value may be, best first, and whether its tag names just one."""
        variants: Sequence[Variant] = self._variants
        if isinstance(value, dict) and self._discriminator and self._discriminator in value:
            tag = value[self._discriminator]
            tagged = [one for one in variants if tag in one.tags and _is_among(tag, one.tags)]
            if len(tagged) == 1:
                return [self._shape(tagged[0])], True
            variants = tagged or [one for one in variants if one.kind == "object" and not one.tags]
        shapes = [self._shape(variant) for variant in variants if variant.fits(value)]
        if len(shapes) > 1:
            shapes.sort(key=lambda shape: -_rank(shape, value))
        return shapes, False

    def _shape(self, variant: Variant) -> Shape:
        if variant not in self._shapes:
            self._shapes[variant] = shape_in(self._module, variant.annotation, load_type)
        return self._shapes[variant]


def _rank(shape: Shape, value: Any) -> int:
    """How many of the value's members the variant declares."""
    wires = layout(shape.model).wires.values() if isinstance(shape, Struct) else ()
    return sum(wire in value for wire in wires)


def _unrecognised(value: object) -> object:
    return UnknownVariant.model_validate(value) if isinstance(value, dict) else value


def one_of(module: str, *variants: Variant, discriminator: str | None = None) -> Any:
    """A union's annotation at run time. It imports no variant until a value might be one."""
    return Annotated[Any, OneOf(module, variants, discriminator)]

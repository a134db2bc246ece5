"""Chooses a union's variant, by the rule that the generator settled for every language."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel
from pydantic_core import CoreSchema, ValidationError

from ._scalars import deferred
from ._shapes import Inlining, Misfits, Shape, Struct, layout, load_type, shape_in
from .models import UnknownVariant

_KINDS: dict[str, type | tuple[type, ...]] = {
    "boolean": bool,
    "integer": int,
    "number": (int, float),
    "string": str,
    "array": (list, tuple),
    "object": dict,
}


@dataclass(eq=False)
class Variant:
    """A type, and the shallow test that a value must pass to be one."""

    annotation: str
    kind: str
    tags: list[object] = field(default_factory=list)
    values: list[object] = field(default_factory=list)
    required: list[str] = field(default_factory=list)
    constants: Mapping[str, object] = field(default_factory=dict)

    def fits(self, value: Any) -> bool:
        is_kind = isinstance(value, _KINDS[self.kind])
        return (
            is_kind
            and isinstance(value, bool) == (self.kind == "boolean")
            and (not self.values or value in self.values)
            and all(name in value for name in self.required)
            and all(value.get(name, one) == one for name, one in self.constants.items())
        )


class OneOf(Shape):
    def __init__(
        self, module: str, variants: tuple[Variant, ...], discriminator: str | None
    ) -> None:
        self._module, self._variants, self._discriminator = module, variants, discriminator
        self._shapes: dict[Variant, Shape] = {}

    def schema(self, inlining: Inlining) -> CoreSchema:
        return deferred(self._validate)

    def __get_pydantic_core_schema__(self, source: object, handler: object) -> CoreSchema:
        return deferred(self._validate)

    def salvage_parts(self, value: Any, path: str, misfits: Misfits) -> Any:
        return self._candidates(value)[0].salvage(value, path, misfits)

    def _validate(self, value: Any) -> Any:
        if isinstance(value, BaseModel):
            return value
        candidates = self._candidates(value)
        if not candidates:
            return UnknownVariant.model_validate(value) if isinstance(value, dict) else value
        for shape in candidates[:-1]:
            with contextlib.suppress(ValidationError):
                return shape.validator.validate_python(value)
        return candidates[-1].validator.validate_python(value)

    def _candidates(self, value: Any) -> list[Shape]:
        """The best comes first."""
        variants = self._variants
        if isinstance(value, dict) and self._discriminator and self._discriminator in value:
            tag = value[self._discriminator]
            variants = tuple(
                [variant for variant in variants if tag in variant.tags]
                or [
                    variant for variant in variants if variant.kind == "object" and not variant.tags
                ]
            )
            if len(variants) == 1:
                return [self._shape(variants[0])]
        shapes = [self._shape(variant) for variant in variants if variant.fits(value)]
        if len(shapes) > 1 and isinstance(value, dict):
            shapes.sort(key=lambda shape: -_declared(shape, value))
        return shapes

    def _shape(self, variant: Variant) -> Shape:
        if variant not in self._shapes:
            self._shapes[variant] = shape_in(self._module, variant.annotation, load_type)
        return self._shapes[variant]


def _declared(shape: Shape, members: dict[str, object]) -> int:
    wires = layout(shape.model).wires.values() if isinstance(shape, Struct) else ()
    return sum(wire in members for wire in wires)


def one_of(module: str, *variants: Variant, discriminator: str | None = None) -> Any:
    """A union's annotation at run time. It imports no variant until a value might be one."""
    return Annotated[Any, OneOf(module, variants, discriminator)]

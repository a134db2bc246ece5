"""The base of every generated model."""

from __future__ import annotations

import contextlib
import json
from typing import TYPE_CHECKING, Any, NewType

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler
from pydantic_core import CoreSchema

from . import _native
from ._encoding import to_json
from ._exact import float_or_exact
from ._shapes import Inlining
from ._structs import Struct, is_generated, layout

UnknownStr = NewType("UnknownStr", str)
"""An enum's member that is newer than this SDK. At run time it is a plain `str`."""

UnknownInt = NewType("UnknownInt", int)
"""An enum's member that is newer than this SDK. At run time it is a plain `int`."""


class Model(BaseModel):
    """A pydantic model that keeps what it does not know, and tells unset from `None`.

    Keyword arguments and attributes have Python's names. Dicts and JSON have the API's own.
    A field that was absent reads as `None`, but is not in `model_fields_set` and is not sent.
    """

    model_config = ConfigDict(
        extra="allow",
        defer_build=True,
        serialize_by_alias=True,
        protected_namespaces=(),
        hide_input_in_errors=True,
    )

    def to_dict(self) -> dict[str, Any]:
        """The model as it would be sent, in JSON's own types."""
        members: dict[str, Any] = json.loads(self.to_json(), parse_float=float_or_exact)
        return members

    def to_json(self) -> str:
        """The model as it would be sent."""
        return to_json(self)

    def __wire_members__(self) -> dict[str, object]:
        values, given = vars(self), self.model_fields_set
        extra = self.model_extra or {}
        members = {
            wire: values[name]
            for name, wire in layout(type(self)).wires.items()
            # An unknown member that is spelt like a field's name in Python marks that field as set.
            if name in given and not (name in extra and values[name] is None)
        }
        return {**members, **extra} if extra else members

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /
    ) -> CoreSchema:
        if is_generated(cls):
            # pydantic would build every model that this one can reach, which may be thousands.
            return Struct.of(cls).schema(Inlining())
        schema = handler(source)
        model = _unwrap(handler.resolve_ref_schema(schema), "model")
        # Our `__init__` takes Python's names, so validating the API's must not go through it.
        model["custom_init"] = cls.__init__ not in (Model.__init__, BaseModel.__init__)
        for base in filter(is_generated, cls.__mro__):
            if extra := Struct.of(base).extra:
                _unwrap(model, "model-fields").setdefault("extras_schema", extra.schema(Inlining()))
        return schema

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            known = layout(type(self))
            members = {known.wires.get(name, name): value for name, value in fields.items()}
            super().__init__(**{**known.constants, **members})

        def __iter__(self):
            # pydantic's `(field, value)` pairs would pass for the items of a listing.
            pairs = super().__iter__()
            lists = [f"`.{name}`" for name, value in pairs if isinstance(value, list)]
            remedy = f"iterate over {' or '.join(lists)}" if lists else "it holds no list"
            raise TypeError(f"{type(self).__name__} is a model, not a list; {remedy}")

        # `dict(model)` uses `keys` and `__getitem__` where it cannot iterate. A method named `keys`
        # would hide a member of that name.
        def __getattr__(self, name):
            if name == "keys" and name not in (extra := self.model_extra or {}):
                return {**vars(self), **extra}.keys
            return super().__getattr__(name)

        def __getitem__(self, name):
            extra = self.model_extra or {}
            return extra[name] if name in extra else vars(self)[name]

        def __init_subclass__(cls, **options):
            # An application's subclass inherits fields whose types only their own module can name.
            for base in filter(is_generated, cls.__bases__):
                base.model_rebuild()
            super().__init_subclass__(**options)

        @classmethod
        def model_validate_json(cls, json_data, **options):
            # pydantic's parser reads every fraction as a float.
            with contextlib.suppress(json.JSONDecodeError, UnicodeError):
                data = json_data.encode() if isinstance(json_data, str) else json_data
                if isinstance(data, bytes | bytearray) and _native.has_long_fraction(bytes(data)):
                    exact = json.loads(data, parse_float=float_or_exact)
                    return cls.model_validate(exact, **options)
            return super().model_validate_json(json_data, **options)

        @classmethod
        def model_rebuild(cls, *, _parent_namespace_depth=2, **options):
            if is_generated(cls):
                Struct.of(cls).import_field_types()
            depth = _parent_namespace_depth and _parent_namespace_depth + 1
            return super().model_rebuild(_parent_namespace_depth=depth, **options)


def _unwrap(schema: Any, kind: str) -> Any:
    """The schema of a kind within those that a subclass's validators have put around it."""
    return schema if schema["type"] == kind else _unwrap(schema["schema"], kind)


class UnknownVariant(Model):
    """A variant of a union that is newer than this SDK. Its members are its attributes."""

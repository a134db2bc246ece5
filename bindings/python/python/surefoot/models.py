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
from ._shapes import Inlining, Struct, is_generated, layout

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
        values, given = vars(self), self.__pydantic_fields_set__
        extra = self.__pydantic_extra__ or {}
        members = {
            wire: values[name]
            for name, wire in layout(type(self)).wires.items()
            # pydantic counts an unknown member as set, even if it is spelt like another's field.
            if name in given and not (name in extra and values[name] is None)
        }
        return {**members, **extra} if extra else members

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /
    ) -> CoreSchema:
        # pydantic would build every model that this one can reach, which may be thousands.
        return Struct.of(cls).schema(Inlining()) if is_generated(cls) else handler(source)

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            known = layout(type(self))
            members = {known.wires.get(name, name): value for name, value in fields.items()}
            super().__init__(**{**known.constants, **members})

        __init__.__pydantic_base_init__ = True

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
                Struct.of(cls).link()
            depth = _parent_namespace_depth and _parent_namespace_depth + 1
            return super().model_rebuild(_parent_namespace_depth=depth, **options)


class UnknownVariant(Model):
    """A variant of a union that is newer than this SDK. Its members are its attributes."""

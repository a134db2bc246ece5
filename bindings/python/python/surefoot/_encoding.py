"""Arguments as JSON."""

from __future__ import annotations

import enum
import numbers
import sys
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Final, Literal

from . import _native
from ._exact import ExactDateTime, ExactFloat
from .errors import invalid


class Unset(enum.Enum):
    """The type of `UNSET`: an argument that is left out, where `None` would be sent as null."""

    UNSET = "UNSET"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "UNSET"


UNSET: Final = Unset.UNSET


def to_json(value: object) -> str:
    try:
        return _native.to_json(value, UNSET, _convert)
    except UnicodeEncodeError:
        raise invalid("a str holds a lone surrogate, which cannot be sent") from None
    except (TypeError, ValueError) as error:
        raise invalid(f"an argument cannot be sent: {error}") from None


def members(value: object) -> Mapping[str, Any]:
    """The members of a model or a mapping, by their names on the wire."""
    converted = value if isinstance(value, Mapping) else _convert(value)
    if not isinstance(converted, Mapping):
        raise invalid(f"the body must be a model or a dict, not {type(value).__name__}")
    return converted


def is_model(value: object) -> bool:
    """Whether it is a pydantic model. A client with no SDK need not import pydantic to tell."""
    pydantic = sys.modules.get("pydantic")
    return pydantic is not None and isinstance(value, pydantic.BaseModel)


def _convert(value: Any) -> object:
    """A simpler value, or bytes that are JSON. No message quotes the value."""
    if hasattr(type(value), "__wire_members__"):
        return value.__wire_members__()
    if isinstance(value, datetime):
        return _timestamp(value)
    if isinstance(value, enum.Enum):
        if value is UNSET:
            raise ValueError("UNSET can only stand for a member of an object")
        return value.value
    if isinstance(value, str):
        return "".join(str.__iter__(value))
    if isinstance(value, ExactFloat):
        return value.text.encode()
    if isinstance(value, Decimal):
        if not value.is_finite():
            raise ValueError("JSON has no NaN or infinity")
        return str(value).encode()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if is_model(value):
        return _keep_models(value, value.model_dump(by_alias=True))
    if hasattr(value, "urn"):  # A UUID, without the cost of importing its module.
        return str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        raise TypeError("JSON has no bytes; give a str, such as their base64")
    if isinstance(value, Iterable) and not hasattr(value, "read"):
        return list(value)
    raise TypeError(f"JSON has no {type(value).__name__}")


def _keep_models(value: Any, dumped: Any) -> object:
    """Puts our models back into an application's `model_dump`, which sends unset fields as null."""
    if hasattr(type(value), "__wire_members__"):
        return value if isinstance(dumped, dict) else dumped
    if is_model(value):
        if isinstance(value, sys.modules["pydantic"].RootModel):
            return _keep_models(value.root, dumped)
        fields = type(value).model_fields.items()
        named = {
            field.serialization_alias or name: getattr(value, name, None) for name, field in fields
        }
        value = {**named, **(value.model_extra or {})}
    if isinstance(value, Mapping) and isinstance(dumped, dict):
        return {key: _keep_models(value.get(key), member) for key, member in dumped.items()}
    is_list = isinstance(value, list | tuple) and isinstance(dumped, list | tuple)
    return (
        list(map(_keep_models, value, dumped)) if is_list and len(value) == len(dumped) else dumped
    )


def _timestamp(value: datetime) -> str:
    if isinstance(value, ExactDateTime) and value.text:
        return value.text
    if value.utcoffset() is None:
        raise ValueError("a datetime has no time zone; give it one, such as tzinfo=timezone.utc")
    is_millis = value.microsecond and value.microsecond % 1000 == 0
    text = value.isoformat(timespec="milliseconds" if is_millis else "auto")
    return text.replace("+00:00", "Z")

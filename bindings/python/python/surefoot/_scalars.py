"""Validators for scalars. None converts one JSON type to another, so what came can go back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, core_schema

from ._exact import ExactDateTime, ExactFloat

_DAY = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
_PLAIN_TIME = _DAY + r"T[0-9:]{8}(\.[0-9]{1,6})?(Z|[+-][0-9:]{5})$"


def deferred(function: Callable[[Any], Any]) -> CoreSchema:
    """A value that Python validates. It is serialised by whatever type it turns out to have."""
    return core_schema.no_info_before_validator_function(function, core_schema.any_schema())


def _first(*choices: CoreSchema) -> CoreSchema:
    return core_schema.union_schema(
        list(choices), mode="left_to_right", serialization={"type": "any"}
    )


def _text(pattern: str, then: CoreSchema) -> CoreSchema:
    """pydantic alone would read a number, or the text of one, as a time."""
    return core_schema.chain_schema([core_schema.str_schema(pattern=pattern, strict=True), then])


@functools.cache
def _any_time() -> SchemaValidator:
    return SchemaValidator(_text(_DAY + "[Tt ]", core_schema.datetime_schema()))


def _unusual_time(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    parsed = _any_time().validate_python(value)
    exact = ExactDateTime.combine(parsed.date(), parsed.timetz())
    exact.text = str(value)
    return exact


def _decimal(value: object) -> Decimal:
    # A plain float has lost digits already. Refusing it has a reply read again, exactly.
    if isinstance(value, ExactFloat):
        return Decimal(value.text)
    if isinstance(value, Decimal | int) and not isinstance(value, bool):
        return Decimal(value)
    raise ValueError("a Decimal is needed")


SCALARS: dict[object, Callable[[], CoreSchema]] = {
    Any: core_schema.any_schema,
    str: core_schema.str_schema,
    bool: lambda: core_schema.bool_schema(strict=True),
    int: lambda: core_schema.int_schema(strict=True),
    float: lambda: _first(
        core_schema.int_schema(strict=True), core_schema.float_schema(strict=True)
    ),
    Decimal: lambda: deferred(_decimal),
    date: lambda: _first(
        _text(_DAY + "$", core_schema.date_schema()), core_schema.is_instance_schema(date)
    ),
    datetime: lambda: _first(
        _text(_PLAIN_TIME, core_schema.datetime_schema()), deferred(_unusual_time)
    ),
}

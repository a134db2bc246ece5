"""Validators for scalars. None converts one JSON type to another, so what came can go back."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from contextvars import ContextVar
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, core_schema

from ._exact import ExactDateTime, ExactFloat, float_or_exact

_DAY = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
_PLAIN_TIME = _DAY + r"T[0-9:]{8}(\.[0-9]{1,6})?(Z|[+-][0-9:]{5})$"

reading_reply = ContextVar("reading_reply", default=False)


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


def _number() -> CoreSchema:
    """pydantic alone would make a plain `float` of one that has more digits."""
    plain = core_schema.int_schema(strict=True), core_schema.float_schema(strict=True)
    exact = core_schema.no_info_after_validator_function(
        lambda number: float_or_exact(number.text), core_schema.is_instance_schema(ExactFloat)
    )
    return core_schema.json_or_python_schema(
        _first(*plain), _first(exact, *plain), serialization={"type": "any"}
    )


def _decimal(value: object) -> Decimal:
    with contextlib.suppress(InvalidOperation):
        if isinstance(value, ExactFloat):
            return Decimal(value.text)
        if isinstance(value, Decimal | int) and not isinstance(value, bool):
            return Decimal(value)
        # Refusing a reply's float has it read again, with its digits. The application's own data
        # has floats from `json.loads`, and strings from `model_dump_json`.
        if isinstance(value, float | str) and not reading_reply.get():
            number = Decimal(str(value))
            is_exact = isinstance(value, str) or float(f"{value:.{sys.float_info.dig}g}") == value
            if is_exact and number.is_finite():
                return number
    raise ValueError("a Decimal is needed")


SCALARS: dict[object, Callable[[], CoreSchema]] = {
    Any: core_schema.any_schema,
    str: core_schema.str_schema,
    bool: lambda: core_schema.bool_schema(strict=True),
    int: lambda: core_schema.int_schema(strict=True),
    float: _number,
    Decimal: lambda: deferred(_decimal),
    date: lambda: _first(
        _text(_DAY + "$", core_schema.date_schema()), core_schema.is_instance_schema(date)
    ),
    datetime: lambda: _first(
        _text(_PLAIN_TIME, core_schema.datetime_schema()), deferred(_unusual_time)
    ),
}

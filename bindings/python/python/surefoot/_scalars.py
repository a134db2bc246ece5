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
_EXACT = 2**53
"""A double holds every integer up to this one."""

reading_reply = ContextVar("reading_reply", default=False)
"""A reply is held to its schema more strictly than the application's own values are."""


class Rounded(Exception):
    """A reply's number has more digits than a double. pydantic would catch a `ValueError`."""


def in_python(function: Callable[[Any], Any]) -> CoreSchema:
    """A value that `function` validates. It is serialised by whatever type it turns out to have."""
    return core_schema.no_info_before_validator_function(function, core_schema.any_schema())


def _first(*choices: CoreSchema, error: str | None = None) -> CoreSchema:
    return core_schema.union_schema(
        list(choices), mode="left_to_right", custom_error_type=error, serialization={"type": "any"}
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


def _digits(number: float) -> Decimal:
    """The number as it was written, or NaN if its exponent is too large even for a `Decimal`."""
    with contextlib.suppress(InvalidOperation):
        return Decimal(number.text if isinstance(number, ExactFloat) else repr(number))
    return Decimal("NaN")


def as_integer(value: object) -> int | None:
    """`1.0` and `1e2` are integers too."""
    if isinstance(value, float):
        exact = _digits(value)
        # The limit on digits is Python's own for reading an integer.
        is_whole = exact.is_finite() and exact.adjusted() < 4300 and exact == int(exact)
        return int(exact) if is_whole else None
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def integer(least: int | None = -(2**63), most: int | None = 2**63 - 1) -> CoreSchema:
    def unusual(value: object) -> int:
        whole = as_integer(value)
        if whole is None or (most and reading_reply.get() and not (least or 0) <= whole <= most):
            raise ValueError("an integer is needed")
        return whole

    return _first(
        core_schema.int_schema(strict=True, ge=least, le=most),
        core_schema.no_info_before_validator_function(unusual, core_schema.int_schema()),
        error="int_type",
    )


def _long_number(value: object) -> float:
    if not isinstance(value, int | float) or isinstance(value, bool):
        raise ValueError("a number is needed")
    if reading_reply.get() and (exact := _digits(value)) != _digits(float(exact)):
        raise Rounded
    return float_or_exact(value.text) if isinstance(value, ExactFloat) else value


def _number() -> CoreSchema:
    """pydantic alone would round an `ExactFloat`, or a large integer, to a plain `float`."""
    plain = (
        core_schema.int_schema(strict=True, ge=-_EXACT, le=_EXACT),
        core_schema.float_schema(strict=True, gt=-_EXACT, lt=_EXACT),
        in_python(_long_number),
    )
    exact = core_schema.no_info_after_validator_function(
        _long_number, core_schema.is_instance_schema(ExactFloat)
    )
    return core_schema.json_or_python_schema(
        _first(*plain, error="float_type"),
        _first(exact, *plain, error="float_type"),
        serialization={"type": "any"},
    )


def _decimal(value: object) -> Decimal:
    with contextlib.suppress(InvalidOperation):
        if isinstance(value, ExactFloat):
            return Decimal(value.text)
        if isinstance(value, Decimal | int) and not isinstance(value, bool):
            return Decimal(value)
        # A reply's plain float is refused, so that the reply is parsed again with its digits. The
        # application's own data has floats from `json.loads`, and strings from `model_dump_json`.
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
    int: integer,
    float: _number,
    Decimal: lambda: in_python(_decimal),
    date: lambda: _first(
        _text(_DAY + "$", core_schema.date_schema()), core_schema.is_instance_schema(date)
    ),
    datetime: lambda: _first(
        _text(_PLAIN_TIME, core_schema.datetime_schema()), in_python(_unusual_time)
    ),
}

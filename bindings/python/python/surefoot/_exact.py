"""Values that Python's own types would round. They are written back as they came."""

from __future__ import annotations

from datetime import datetime
from typing import Any, SupportsIndex

from typing_extensions import Self


class ExactFloat(float):
    """A number in JSON, with its digits."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __reduce__(self) -> tuple[Any, ...]:
        return ExactFloat, (self.text,)


def float_or_exact(text: str) -> float:
    """A plain `float` wherever one has the same digits."""
    number = float(text)
    return number if repr(number) == text else ExactFloat(text)


class ExactDateTime(datetime):
    """A time whose text has nanoseconds, or no zone. One that is computed from it has no text."""

    text: str | None = None

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return (*super().__reduce_ex__(protocol), {"text": self.text})

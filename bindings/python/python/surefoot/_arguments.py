"""Checks that every kind of option shares."""

from __future__ import annotations

import numbers
from collections.abc import Collection
from datetime import timedelta
from typing import TypeAlias

Duration: TypeAlias = float | timedelta


class DurationError(TypeError):
    """Its text quotes no value, so it can go into an error's message."""


def millis(duration: Duration | None) -> float | None:
    if duration is None:
        return None
    if isinstance(duration, timedelta):
        return duration.total_seconds() * 1000
    if not isinstance(duration, numbers.Number):
        kind = type(duration).__name__
        raise DurationError(f"a duration is a number of seconds or a timedelta, not a {kind}")
    return min(duration * 1000, 1e300)


def check_names(caller: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            hint = "".join(
                f"; did you mean {near!r}?" for near in get_close_matches(name, known, 1)
            )
            raise TypeError(f"{caller}() got an unexpected keyword argument {name!r}{hint}")

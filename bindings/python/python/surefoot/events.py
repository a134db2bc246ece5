"""What a client reports as it works: to `logging`, and to `on_event`."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ._callbacks import log

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warn": logging.WARNING}


class Event(NamedTuple):
    """Something that happened. No event holds a URL, a body or a credential."""

    type: str
    """Such as `attempt`, `retry`, `outcome_unknown` or `misfit`."""
    details: Mapping[str, Any]
    """The rest, by names that are the same in every language."""


def listener(on_event: Callable[[Event], object] | None) -> Callable[..., None]:
    def on_core_event(level: str, line: str, details: dict[str, Any]) -> None:
        event = Event(details.pop("type"), details)
        log.log(_LEVELS[level], "%s", line, extra={"event": event})
        if on_event is not None:
            on_event(event)

    return on_core_event

"""How a call fails. Every error says what went wrong, and whether the write happened."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable
from typing import Any, TypeVar

from . import _error_classes, _native
from ._error_classes import *  # noqa: F403
from ._error_classes import BY_KIND, DecodeError, Error, InvalidInputError, UnknownOutcomeError
from .intent import Intent
from .meta import Headers, Region, seconds

T = TypeVar("T")

# Tracebacks and pickles name this module, and not the private ones.
for _name in _error_classes.__all__:
    globals()[_name].__module__ = __name__


def _also_unknown(kind: type[Error]) -> type[Error]:
    name = f"UnknownOutcome{kind.__name__}"
    both = type(name, (UnknownOutcomeError, kind), {"__module__": __name__})
    globals()[name] = both  # Where pickle looks for it.
    return both


_ALSO_UNKNOWN = {kind: _also_unknown(kind) for kind in set(BY_KIND.values())}


def from_parts(parts: tuple[Any, ...], **changes: object) -> Error:
    """The core's error as an exception. `changes` go over the fields of its record."""
    text, params, headers, body, intent = parts
    record = {**json.loads(text), **changes}
    kind, is_catchable = BY_KIND.get(record["kind"], Error), record.pop("catchable_by_kind")
    if intent is not None:
        record["intent"] = Intent(intent)
        kind = _ALSO_UNKNOWN.get(kind, UnknownOutcomeError) if is_catchable else UnknownOutcomeError
    error = kind(record.pop("message"))
    record["retry_after"] = seconds(record.pop("retry_after_ms"))
    record["alternates"] = Region._all(record["alternates"])
    vars(error).update(record, headers=Headers(headers), body=body)
    # Details that are too deep or too long for Python are still in the body.
    with contextlib.suppress(ValueError, RecursionError, MemoryError):
        error.params = json.loads(params)
    return error


def unreadable(reply: _native.Reply, error: Exception) -> Error:
    """What was raised while a reply was read, as an error with the outcome of its write."""
    if isinstance(error, DecodeError):
        return error
    ours = from_parts(reply.undecodable(f"reading the reply raised {describe(error)}"))
    ours.__cause__ = error
    return ours


def invalid(message: str) -> InvalidInputError:
    """For a mistake in what is not yet a call. Within one, `Connection` has the core judge it."""
    return InvalidInputError(message, outcome="not_applied", outcome_reason="never sent")


def describe(error: Exception) -> str:
    """An exception that is not ours, without its text, which may quote a secret."""
    reason = error.strerror if isinstance(error, OSError) else None
    return type(error).__name__ + (f" ({reason})" if reason else "")


def checked(function: Callable[..., T], *arguments: object) -> T:
    """Calls the core, and raises its failure as one of ours."""
    try:
        return function(*arguments)
    except _native.Failure as failure:
        raise from_parts(failure.args) from None

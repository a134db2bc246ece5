"""How a call fails. Every error says what went wrong, and whether the write happened."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable
from typing import Any, TypeVar, overload

from . import _native
from .intent import Intent
from .meta import Headers, Region, seconds
from .options import Outcome

T = TypeVar("T")


class Error(Exception):
    """The base of every error of a call.

    One that you make yourself, as in a test, has the outcome `unknown` unless you give another.
    """

    kind: str = "invalid_input"
    """What went wrong last, such as `timeout` or `rate_limited`."""
    outcome: Outcome
    """Whether the write happened."""
    outcome_reason: str
    """How that is known, such as `never sent` or `refused with 402`. It is for people to read."""
    operation: str = ""
    attempts: int = 0
    stop: str = "not_retryable"
    """Why no further attempt was made, such as `deadline` or `budget_exhausted`."""
    idempotency_key: str | None = None
    status: int | None = None
    code: str | None = None
    """The server's stable error code."""
    fault: str | None = None
    """Whose fault the server says it was: `client`, `server` or `upstream`."""
    params: Any = None
    """The server's structured details."""
    request_id: str | None = None
    retry_after: float | None = None
    """The seconds that the server asked the client to wait."""
    alternates: tuple[Region, ...] = ()
    """Where `failover` could go, when a region is at fault."""
    release: str | None = None
    """The release from which to resynchronise a change feed."""
    headers: Headers = Headers([])
    body: bytes = b""
    """The reply's body, without any credential that it echoed."""

    def __init__(
        self, *args: object, outcome: Outcome = "unknown", outcome_reason: str = "not stated"
    ) -> None:
        super().__init__(*args)
        self.outcome, self.outcome_reason = outcome, outcome_reason

    @property
    def message(self) -> str:
        return str(self)

    @overload
    def decode(self, as_type: type[T]) -> T | None: ...
    @overload
    def decode(self, as_type: object) -> Any: ...
    def decode(self, as_type: object) -> Any:
        """The reply's body as one of the API's error types, or `None` if it is not one.

        A proxy's page or a dropped connection has no such body.
        """
        from ._decoding import decode_quietly

        return decode_quietly(as_type, self.body)


class UnknownOutcomeError(Error):
    """The server may have done the write. Do not call again: give `intent` to `resume`.

    `kind` says what went wrong last, but the handler for that kind does not catch it, since that
    handler would send the write again. The exception is a call with your own `idempotency_key` that
    wrote nothing itself: it is safe to repeat, so its error has its kind's class too.
    """

    intent: Intent
    """It is missing only when `resume` was given none that it could read."""


class InvalidInputError(Error, ValueError):
    """An argument or a setting was refused, and nothing was sent."""


class ConnectionFailedError(Error):
    """No connection could be made, or it broke."""


class CertificateError(ConnectionFailedError):
    """A TLS certificate was refused."""


class TimedOutError(Error):
    """Time ran out, here or at the server."""


class CallCancelledError(Error):
    """A `Cancel` stopped the call."""


class CredentialsError(Error):
    """No credential could be obtained."""


class JournalError(Error):
    """The journal could not be read, or the write could not be stored there."""


class StatusError(Error):
    """The server answered with a failure."""

    status: int


class BadRequestError(StatusError):
    """A 4xx that has no more specific class."""


class AuthenticationError(StatusError):
    """401."""


class PermissionDeniedError(StatusError):
    """403."""


class NotFoundError(StatusError):
    """404 or 410."""


class ConflictError(StatusError):
    """A 409 that is not about the idempotency key."""


class RedirectError(StatusError):
    """A redirect that was not followed."""


class ServerError(StatusError):
    """A 5xx that has no more specific class."""


class RateLimitError(Error):
    """The caller's allowance is spent. There is no `status` if the client held the call back."""


class OverloadedError(Error):
    """The server is shedding load. There is no `status` if the client held the call back."""


class IdempotencyError(Error):
    """The key is in use, belongs to another request, or is too old to be sent again."""


class StateTokenRejectedError(Error):
    """The server refused the session's state token. `reset_session` goes on without it."""


class ResynchroniseError(Error):
    """A change feed's checkpoint is past retention. Start again from `release`."""


class RegionError(Error):
    """Discovery failed, the region changed or keeps failing, or a handle is another region's."""


class ProtocolError(Error):
    """A reply breaks the contract or is too large. `outcome` says if it was to a write."""


class DecodeError(ProtocolError):
    """A reply is not JSON or, in strict mode, does not fit its schema."""


class OperationFailedError(Error):
    """A long-running operation settled without success."""


_CLASSES: dict[str, type[Error]] = {
    "invalid_input": InvalidInputError,
    "connection": ConnectionFailedError,
    "certificate": CertificateError,
    "timeout": TimedOutError,
    "cancelled": CallCancelledError,
    "credentials": CredentialsError,
    "journal": JournalError,
    "bad_request": BadRequestError,
    "unauthenticated": AuthenticationError,
    "permission_denied": PermissionDeniedError,
    "not_found": NotFoundError,
    "conflict": ConflictError,
    "redirect": RedirectError,
    "server": ServerError,
    "rate_limited": RateLimitError,
    "overloaded": OverloadedError,
    "in_progress": IdempotencyError,
    "key_reused": IdempotencyError,
    "replay_expired": IdempotencyError,
    "period_changed": IdempotencyError,
    "resend_refused": IdempotencyError,
    "state_token_rejected": StateTokenRejectedError,
    "resynchronise": ResynchroniseError,
    "discovery": RegionError,
    "region_changed": RegionError,
    "region_unavailable": RegionError,
    "foreign_region": RegionError,
    "too_large": ProtocolError,
    "protocol": ProtocolError,
    "decode": DecodeError,
    "operation_failed": OperationFailedError,
}


def _also_unknown(kind: type[Error]) -> type[Error]:
    name = f"UnknownOutcome{kind.__name__}"
    both = type(name, (UnknownOutcomeError, kind), {"__module__": __name__})
    globals()[name] = both  # Where pickle looks for it.
    return both


_ALSO_UNKNOWN = {kind: _also_unknown(kind) for kind in set(_CLASSES.values())}


def from_parts(parts: tuple[Any, ...], **changes: object) -> Error:
    """The core's error as an exception. `changes` go over the fields of its record."""
    text, params, headers, body, intent = parts
    record = {**json.loads(text), **changes}
    kind, is_catchable = _CLASSES.get(record["kind"], Error), record.pop("catchable_by_kind")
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

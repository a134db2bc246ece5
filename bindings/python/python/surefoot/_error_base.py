"""The base of every error, and the one class that does not stand for a kind."""

from __future__ import annotations

from typing import Any, TypeVar, overload

from .intent import Intent
from .meta import Headers, Outcome, Region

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
    cursor_before: str | None = None
    """For an item or event that could not be decoded: as `start_at`, it gives that one again."""
    cursor_after: str | None = None
    """As `start_at`, it goes on without that item or event."""
    headers: Headers = Headers([])
    body: bytes = b""
    """The reply's body, without any credential that it echoed."""
    _problem: str = ""
    """The message without the operation's name, the attempts and the outcome."""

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

"""Work that goes on at the server after the call that started it has returned."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, Generic, TypedDict, TypeVar

from typing_extensions import Unpack

from . import _aio, _native
from ._arguments import Duration, check_names, millis
from ._blocking import wait
from ._encoding import to_json
from ._exact import ExactFloat
from ._operation import Operation
from ._reading import Reader, parse_json
from .errors import unreadable
from .response import Response

Resource = TypeVar("Resource")
Progress = TypeVar("Progress")
Result = TypeVar("Result")


class WaitOptions(TypedDict, total=False):
    poll_interval: Duration | None
    streaming: bool
    """`False` only polls, even where the API has a stream."""


class _Handle(Generic[Resource, Progress, Result]):
    """Its properties are as last seen, and fetch nothing."""

    def __init__(self, operation: Operation, native: _native.Operation) -> None:
        self._operation, self._native = operation, native

    @property
    def id(self) -> str | None:
        return self._native.id()

    @property
    def resource(self) -> Resource:
        return self._read(self._native.status())

    @property
    def state(self) -> str | None:
        state: str | None = self._detail("state")
        return state

    @property
    def settled(self) -> bool:
        return bool(self._detail("settled"))

    @property
    def succeeded(self) -> bool | None:
        """`None` until it has settled."""
        succeeded: bool | None = self._detail("succeeded")
        return succeeded

    @property
    def retryable(self) -> bool:
        """Whether starting another may succeed where this one failed."""
        return bool(self._detail("retryable"))

    @property
    def progress(self) -> Progress | None:
        progress: Progress | None = self._part("progress", self._operation.progress_reader)
        return progress

    @property
    def result(self) -> Result | None:
        result: Result | None = self._part("result", self._operation.result_reader)
        return result

    @property
    def response(self) -> Response:
        """The status and headers of the reply that made this handle."""
        return Response(self._native.status().reply())

    def export(self) -> str:
        """Text to store. The resource's `attach_…` method takes it up, in any process."""
        return self._native.export()

    def __repr__(self) -> str:
        return f"{type(self).__name__}(id={self.id!r}, state={self.state!r})"

    def _detail(self, name: str) -> Any:
        status = self._native.status()
        return parse_json(status.reply(), status.info(), parse_float=ExactFloat)[name]

    def _part(self, name: str, reader: Reader) -> Any:
        part, reply = self._detail(name), self.response._reply
        try:
            return None if part is None else reader.part(reply, to_json(part).encode())
        except Exception as error:
            raise unreadable(reply, error)  # noqa: B904

    def _read(self, status: _native.Item) -> Resource:
        resource: Resource = self._operation.reply_reader.part(status.reply(), status.data())
        return resource

    def _watch(self, timeout: Duration | None, options: WaitOptions) -> _native.Sequence:
        check_names("wait", options, WaitOptions.__optional_keys__)
        interval, streaming = millis(options.get("poll_interval")), options.get("streaming", True)
        return self._native.watch(millis(timeout), interval, streaming)


class OperationHandle(_Handle[Resource, Progress, Result]):
    """A long-running operation. One thread can cancel it while another waits."""

    def wait(
        self,
        timeout: Duration | None = None,
        *,
        on_progress: Callable[[Resource], object] | None = None,
        **options: Unpack[WaitOptions],
    ) -> Resource:
        """Waits until it settles, and raises `OperationFailedError` unless it succeeded.

        If the timeout passes first, this returns and `settled` is false. The operation goes on.
        """
        changes = self._watch(timeout, options)
        try:
            while status := wait(changes.next()):
                if on_progress is not None:
                    on_progress(self._read(status))
        finally:
            changes.close()
        return self._read(self._native.result())

    def watch(
        self, timeout: Duration | None = None, **options: Unpack[WaitOptions]
    ) -> Iterator[Resource]:
        """The operation as it is now and after each change, until it settles either way."""
        changes = self._watch(timeout, options)
        while status := wait(changes.next()):
            yield self._read(status)

    def poll(self) -> Resource:
        return self._read(wait(self._native.poll()))

    def cancel(self) -> Resource:
        """Asks the server to stop it."""
        return self._read(wait(self._native.cancel()))


class AsyncOperationHandle(_Handle[Resource, Progress, Result]):
    """A long-running operation. Cancelling a task that waits for it does not stop it."""

    async def wait(
        self,
        timeout: Duration | None = None,
        *,
        on_progress: Callable[[Resource], object] | None = None,
        **options: Unpack[WaitOptions],
    ) -> Resource:
        """Waits until it settles, and raises `OperationFailedError` unless it succeeded.

        If the timeout passes first, this returns and `settled` is false. The operation goes on.
        """
        changes = self._watch(timeout, options)
        try:
            while status := await _aio.wait(changes.next()):
                reported = on_progress(self._read(status)) if on_progress else None
                if isinstance(reported, Awaitable):
                    await reported
        finally:
            changes.close()
        return self._read(self._native.result())

    async def watch(
        self, timeout: Duration | None = None, **options: Unpack[WaitOptions]
    ) -> AsyncIterator[Resource]:
        """The operation as it is now and after each change, until it settles either way."""
        changes = self._watch(timeout, options)
        while status := await _aio.wait(changes.next()):
            yield self._read(status)

    async def poll(self) -> Resource:
        return self._read(await _aio.wait(self._native.poll()))

    async def cancel(self) -> Resource:
        """Asks the server to stop it."""
        return self._read(await _aio.wait(self._native.cancel()))

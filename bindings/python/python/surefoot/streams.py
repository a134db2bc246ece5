"""Replies that arrive in parts: events and files. Nothing is read ahead."""

from __future__ import annotations

import json
import os
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from typing_extensions import Self

from . import _aio, _native
from ._blocking import wait
from ._cached import cached_property
from .errors import DecodeError
from .response import Response

T = TypeVar("T")


@dataclass(frozen=True)
class StreamEvent(Generic[T]):
    data: T
    name: str
    """The event's type, which is `message` unless the server gives another."""
    id: str | None


class _Open(Generic[T]):
    """Its connection closes at its end, on leaving `with`, or when it is dropped."""

    def __init__(self, sequence: _native.Sequence) -> None:
        self._sequence = sequence

    @cached_property
    def response(self) -> Response:
        """The reply's status and headers."""
        reply = self._sequence.reply()
        assert reply is not None
        return Response(reply)

    def _data(self, item: _native.Item) -> T:
        raise NotImplementedError

    def close(self) -> None:
        """Closes the connection. Whoever is waiting for more sees the end."""
        self._sequence.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Blocking(_Open[T]):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        if item := wait(self._sequence.next()):
            return self._data(item)
        raise StopIteration


class _Async(_Open[T]):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if item := await _aio.wait(self._sequence.next()):
            return self._data(item)
        raise StopAsyncIteration

    async def aclose(self) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


class _Events(_Open[T]):
    def __init__(
        self, sequence: _native.Sequence, read: Callable[[_native.Reply, bytes], T]
    ) -> None:
        super().__init__(sequence)
        self._read = read

    @property
    def cursor(self) -> str:
        """Where a stream that can be resumed goes on after the last event, for `start_at`."""
        cursor = self._sequence.cursor()
        assert cursor is not None
        return cursor

    def _data(self, item: _native.Item) -> T:
        try:
            return self._read(item.reply(), item.data())
        except DecodeError as error:
            raise self._sequence.reject(0, True, error._problem) from error.__cause__

    def _event(self, item: _native.Item | None) -> StreamEvent[T] | None:
        return item and StreamEvent(self._data(item), **json.loads(item.info()))


class Stream(_Events[T], _Blocking[T]):
    """An iterator over the data of each event."""

    def events(self) -> Iterator[StreamEvent[T]]:
        """The events with their names and ids."""
        return iter(lambda: self._event(wait(self._sequence.next())), None)


class AsyncStream(_Events[T], _Async[T]):
    """An async iterator over the data of each event."""

    def events(self) -> AsyncIterator[StreamEvent[T]]:
        """The events with their names and ids."""
        return _aio.Repeat(self._next_event)

    async def _next_event(self) -> StreamEvent[T] | None:
        return self._event(await _aio.wait(self._sequence.next()))


class Download(_Blocking[bytes]):
    """A file, as an iterator over its pieces. A broken transfer continues by itself."""

    def save(self, path: str | os.PathLike[str]) -> int:
        """Writes it to a file, which appears only when it is whole. Returns its length."""
        return wait(self._sequence.save(os.fspath(path)))

    def read(self) -> bytes:
        """All of it, up to `max_reply_bytes`."""
        return wait(self._sequence.read())

    def _data(self, item: _native.Item) -> bytes:
        return item.data()


class AsyncDownload(_Async[bytes]):
    """A file, as an async iterator over its pieces. A broken transfer continues by itself."""

    async def save(self, path: str | os.PathLike[str]) -> int:
        """Writes it to a file, which appears only when it is whole. Returns its length."""
        return await _aio.wait(self._sequence.save(os.fspath(path)))

    async def read(self) -> bytes:
        """All of it, up to `max_reply_bytes`."""
        return await _aio.wait(self._sequence.read())

    def _data(self, item: _native.Item) -> bytes:
        return item.data()

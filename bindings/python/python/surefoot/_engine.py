"""Makes the calls of generated methods: one method here for each kind of reply."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Coroutine, Iterator, Mapping, Set
from functools import partial
from typing import Any, TypeAlias, TypedDict, TypeVar

from typing_extensions import Unpack

from . import _aio, _native
from ._arguments import check_names
from ._blocking import deliver
from ._connection import Connection
from ._encoding import UNSET
from ._operation import Operation
from ._reading import Reader
from .batch import Batch
from .errors import Error
from .long_running import AsyncOperationHandle, OperationHandle
from .options import CallOptions, ListOptions
from .paging import AsyncPager, Pager
from .response import Response
from .streams import AsyncDownload, AsyncStream, Download, Stream

T = TypeVar("T")

Arguments: TypeAlias = dict[str, object] | None
_CALL, _LIST = CallOptions.__optional_keys__, ListOptions.__optional_keys__


class Given(TypedDict, total=False):
    """A method's arguments: those outside the body, the body's fields, and a whole body."""

    params: Arguments
    fields: Arguments
    body: object


class _Engine:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def _call(
        self,
        operation: Operation,
        options: Mapping[str, Any],
        known: Set[str] = _CALL,
        *,
        waits: bool = True,
        params: Arguments = None,
        fields: Arguments = None,
        body: object = UNSET,
    ) -> _native.Call:
        if options and not options.keys() <= known:
            # The method's own parameters are the likeliest to be misspelt.
            code = sys._getframe(2).f_code
            own = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
            check_names(operation.name, options, [*known, *own])
        descriptor, extra = operation.descriptor, options.get("extra_body")
        has_body = fields is not None or body is not UNSET or extra
        return self.connection.call(
            lambda native, params, options: native.call(descriptor, params, options),
            params,
            options,
            (lambda call: operation.set_body(call, body, fields, extra)) if has_body else None,
            (body, fields, extra),
            waits=waits,
        )

    def _reader(self, reader: Reader) -> Callable[[_native.Reply], Any]:
        return reader.whole


def _attach(
    call: _native.Call, saved: str | Response | None, id: str | None
) -> _native.Task[_native.Operation]:
    if id is not None and saved is None:
        return call.attach_id(id)
    if id is None and saved is not None:
        return call.attach(saved) if isinstance(saved, str) else call.attach_reply(saved._reply)
    raise TypeError("give either a saved operation or its `id`")


@contextlib.contextmanager
def _attaching() -> Iterator[None]:
    """That nothing was sent now says nothing of the write that started the operation."""
    try:
        yield
    except Error as error:
        error.outcome, error.outcome_reason = "unknown", "the operation was not looked up"
        raise


class Engine(_Engine):
    # The generated method's own annotation is what gives `T`.
    def value(  # type: ignore[type-var]
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> T:
        read: Callable[[_native.Reply], T] = self._reader(operation.reply_reader)
        return deliver(self._call(operation, options, **given).send(), read)

    send: Callable[..., None] = value
    """For an operation whose reply has no body."""

    def pages(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> Pager[Any, Any]:
        call = self._call(operation, options, _LIST, waits=False, **given)
        return Pager(operation, call.pages())

    def stream(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> Stream[Any]:
        call = self._call(operation, options, _LIST, **given)
        return deliver(call.stream(), partial(Stream, read=operation.item_reader.part))

    def download(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> Download:
        return deliver(self._call(operation, options, **given).download(), Download)

    def batch(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> Batch[Any]:
        call = self._call(operation, options, **given)
        return deliver(call.batch(), partial(Batch, read=operation.item_reader.part))

    def start(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> OperationHandle[Any, Any, Any]:
        call = self._call(operation, options, **given)
        return deliver(call.start(), partial(OperationHandle, operation))

    def attach(
        self,
        operation: Operation,
        options: CallOptions,
        saved: str | Response | None,
        id: str | None,
        params: Arguments = None,
    ) -> OperationHandle[Any, Any, Any]:
        with _attaching():
            task = _attach(self._call(operation, options, params=params), saved, id)
        return deliver(task, partial(OperationHandle, operation))


class AsyncEngine(_Engine):
    async def value(self, operation: Operation, options: CallOptions, **given: Unpack[Given]) -> T:
        read: Callable[[_native.Reply], T] = self._reader(operation.reply_reader)
        return await _aio.deliver(self._call(operation, options, **given).send(), read)

    send: Callable[..., Coroutine[Any, Any, None]] = value
    """For an operation whose reply has no body."""

    def pages(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> AsyncPager[Any, Any]:
        call = self._call(operation, options, _LIST, waits=False, **given)
        return AsyncPager(operation, call.pages())

    async def stream(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> AsyncStream[Any]:
        call = self._call(operation, options, _LIST, **given)
        return await _aio.deliver(
            call.stream(), partial(AsyncStream, read=operation.item_reader.part)
        )

    async def download(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> AsyncDownload:
        call = self._call(operation, options, **given)
        return await _aio.deliver(call.download(), AsyncDownload)

    async def batch(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> Batch[Any]:
        call = self._call(operation, options, **given)
        return await _aio.deliver(call.batch(), partial(Batch, read=operation.item_reader.part))

    async def start(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> AsyncOperationHandle[Any, Any, Any]:
        call = self._call(operation, options, **given)
        return await _aio.deliver(call.start(), partial(AsyncOperationHandle, operation))

    async def attach(
        self,
        operation: Operation,
        options: CallOptions,
        saved: str | Response | None,
        id: str | None,
        params: Arguments = None,
    ) -> AsyncOperationHandle[Any, Any, Any]:
        with _attaching():
            task = _attach(self._call(operation, options, params=params), saved, id)
        return await _aio.deliver(task, partial(AsyncOperationHandle, operation))

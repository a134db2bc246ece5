"""Makes the calls of generated methods: one method here for each kind of reply."""

from __future__ import annotations

import sys
from collections.abc import Callable, Coroutine, Mapping, Set
from typing import Any, TypeAlias, TypedDict, TypeVar

from typing_extensions import Unpack

from . import _native
from ._encoding import UNSET, to_json
from ._operation import Operation
from ._waiting import wait, wait_async
from .batch import Batch
from .errors import InvalidInputError, from_parts
from .long_running import AsyncOperationHandle, OperationHandle
from .options import CallOptions, ListOptions, Progress, check_names, record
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


class Connection:
    """A client's hold on the core, which it shares with its resources."""

    def __init__(self, native: _native.Client) -> None:
        self._native: _native.Client | None = native

    @property
    def native(self) -> _native.Client:
        if self._native is None:
            raise InvalidInputError("the client is closed")
        return self._native

    def close(self) -> None:
        self._native = None

    def call(
        self,
        operation: Operation,
        options: Mapping[str, Any],
        known: Set[str] = _CALL,
        *,
        params: Arguments = None,
        fields: Arguments = None,
        body: object = UNSET,
    ) -> _native.Call:
        text, extra = "", None
        if options:
            if not options.keys() <= known:
                # The method's own parameters are the likeliest to be misspelt.
                code = sys._getframe(2).f_code
                own = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
                check_names(operation.name, options, [*known, *own])
            text, extra = encode_options(options), options.get("extra_body")
        try:
            call = self.native.call(operation.descriptor, to_json(params) if params else "", text)
        except _native.Failure as failure:
            raise from_parts(failure.args) from None
        if fields is not None or body is not UNSET or extra:
            operation.give_body(call, body, fields, extra)
        if options:
            follow_progress(call, options)
        return call


def encode_options(options: Mapping[str, Any]) -> str:
    plain = {name: options[name] for name in options.keys() - {"extra_body", "on_progress"}}
    return to_json(record(plain))


def follow_progress(call: _native.Call, options: Mapping[str, Any]) -> None:
    if on_progress := options.get("on_progress"):
        call.set_progress(lambda *progress: on_progress(Progress(*progress)))


def _attach(
    call: _native.Call, saved: str | Response | None, id: str | None
) -> _native.Task[_native.Operation]:
    if id is not None and saved is None:
        return call.attach_id(id)
    if id is None and saved is not None:
        return call.attach(saved) if isinstance(saved, str) else call.attach_reply(saved._reply)
    raise TypeError("give either a saved operation or its `id`")


class _Engine:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._call = connection.call

    def _read(self, operation: Operation, reply: _native.Reply) -> Any:
        return operation.read_reply(reply, reply.body())


class Engine(_Engine):
    # The generated method's own annotation is what gives `T`.
    def value(  # type: ignore[type-var]
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> T:
        reply = wait(self._call(operation, options, **given).send())
        value: T = self._read(operation, reply)
        return value

    send: Callable[..., None] = value
    """For an operation whose reply has no body."""

    def pages(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> Pager[Any, Any]:
        return Pager(operation, self._call(operation, options, _LIST, **given).pages())

    def stream(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> Stream[Any]:
        call = self._call(operation, options, _LIST, **given)
        return Stream(wait(call.stream()), operation.read_item)

    def download(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> Download:
        return Download(wait(self._call(operation, options, **given).download()))

    def batch(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> Batch[Any]:
        call = self._call(operation, options, **given)
        return Batch(wait(call.batch()), operation.read_item)

    def start(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> OperationHandle[Any, Any, Any]:
        call = self._call(operation, options, **given)
        return OperationHandle(operation, wait(call.start()))

    def attach(
        self,
        operation: Operation,
        options: CallOptions,
        saved: str | Response | None,
        id: str | None,
        params: Arguments = None,
    ) -> OperationHandle[Any, Any, Any]:
        call = self._call(operation, options, params=params)
        return OperationHandle(operation, wait(_attach(call, saved, id)))


class AsyncEngine(_Engine):
    async def value(self, operation: Operation, options: CallOptions, **given: Unpack[Given]) -> T:
        reply = await wait_async(self._call(operation, options, **given).send())
        value: T = self._read(operation, reply)
        return value

    send: Callable[..., Coroutine[Any, Any, None]] = value
    """For an operation whose reply has no body."""

    def pages(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> AsyncPager[Any, Any]:
        call = self._call(operation, options, _LIST, **given)
        return AsyncPager(operation, call.pages())

    async def stream(
        self, operation: Operation, options: ListOptions, **given: Unpack[Given]
    ) -> AsyncStream[Any]:
        call = self._call(operation, options, _LIST, **given)
        return AsyncStream(await wait_async(call.stream()), operation.read_item)

    async def download(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> AsyncDownload:
        call = self._call(operation, options, **given)
        return AsyncDownload(await wait_async(call.download()))

    async def batch(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> Batch[Any]:
        call = self._call(operation, options, **given)
        return Batch(await wait_async(call.batch()), operation.read_item)

    async def start(
        self, operation: Operation, options: CallOptions, **given: Unpack[Given]
    ) -> AsyncOperationHandle[Any, Any, Any]:
        call = self._call(operation, options, **given)
        return AsyncOperationHandle(operation, await wait_async(call.start()))

    async def attach(
        self,
        operation: Operation,
        options: CallOptions,
        saved: str | Response | None,
        id: str | None,
        params: Arguments = None,
    ) -> AsyncOperationHandle[Any, Any, Any]:
        call = self._call(operation, options, params=params)
        return AsyncOperationHandle(operation, await wait_async(_attach(call, saved, id)))

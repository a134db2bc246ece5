"""Reads replies as typed values. It reports misfits, and its errors say what the write did."""

from __future__ import annotations

import contextlib
import json
from typing import TYPE_CHECKING, Any, NamedTuple

from typing_extensions import Self

from . import _native
from ._blocking import wait
from ._cached import cached_property
from .errors import DecodeError, unreadable

if TYPE_CHECKING:
    from ._decoding import Decoder
    from ._shapes import Decoded, Misfit

TEXT = "text"
"""In place of a type: the data is not JSON."""


class PageItems(NamedTuple):
    """A page's items up to the first that cannot be decoded, and what is wrong with that one."""

    items: list[Any]
    problem: str | None = None


class Reader:
    """Reads one type, and raises nothing but `DecodeError`.

    With a `module`, the annotation is text that the generator wrote there.
    """

    def __init__(self, annotation: Any, module: str | None = None) -> None:
        self._annotation, self._module = annotation, module

    def load(self) -> Self:
        """Imports what it needs now, since no file descriptor may be free once a reply comes."""
        if self._annotation not in (None, TEXT):
            with contextlib.suppress(Exception):  # It is tried again, and reported, with a reply.
                self._decoder.shape.validator  # noqa: B018
        return self

    def whole(self, reply: _native.Reply) -> Any:
        if self._annotation is None:
            return None
        if self._annotation is TEXT:
            return reply.text()
        return self.part(reply, reply.value(), reply.status())

    def part(self, reply: _native.Reply, data: bytes, status: int | None = None) -> Any:
        """An event, an item of a batch, or the state of an operation."""
        if self._annotation is TEXT:
            return data.decode()
        value, misfits, _ = self._decode(reply, data, status)
        if misfits:
            wait(reply.misfits(misfits))
        return value

    def page(self, reply: _native.Reply, data: bytes) -> PageItems:
        problem = None
        try:
            items, misfits, _ = self._decode(reply, data)
        except DecodeError:
            (items, problem), misfits = self._item_by_item(reply, data)
        try:
            if misfits:
                wait(reply.misfits(misfits))
        except DecodeError as error:
            index = int(misfits[0].path.split("/")[1])
            return PageItems(items[:index], error._problem)
        return PageItems(items, problem)

    def _item_by_item(self, reply: _native.Reply, data: bytes) -> tuple[PageItems, list[Misfit]]:
        items: list[Any] = []
        misfits: list[Misfit] = []
        for index, text in enumerate(_native.split_list(data)):
            try:
                (item,), found, _ = self._decode(reply, f"[{text}]".encode())
            except DecodeError as error:
                return PageItems(items, error._problem), misfits
            items.append(item)
            misfits += [
                one._replace(path=f"/{index}{one.path.removeprefix('/0')}") for one in found
            ]
        return PageItems(items), misfits

    def _decode(self, reply: _native.Reply, data: bytes, status: int | None = None) -> Decoded:
        try:
            return self._decoder.decode(data, status)
        except Exception as error:
            ours = _explain(reply, error)
        raise ours

    @cached_property
    def _decoder(self) -> Decoder:
        # A client with no SDK does not pay for importing pydantic.
        from ._decoding import Decoder, decoder_for
        from ._structs import shape_in

        if self._module is None:
            return decoder_for(self._annotation)
        return Decoder(shape_in(self._module, self._annotation))


def parse_json(reply: _native.Reply, data: bytes | str, **options: Any) -> Any:
    try:
        return json.loads(data, **options)
    except (ValueError, RecursionError, MemoryError) as error:
        ours = _explain(reply, error)
    raise ours


def _explain(reply: _native.Reply, error: Exception) -> Exception:
    """Raise it outside the `except`, or it has a `JSONDecodeError`, with the body, as context."""
    if isinstance(error, json.JSONDecodeError):
        problem = f"is not JSON at {error.lineno}:{error.colno}" if error.doc else "is empty"
        return reply.undecodable(f"the reply {problem}")
    return unreadable(reply, error)

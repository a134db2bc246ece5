"""Listings and change feeds. Nothing is fetched before it is needed."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Generic, TypedDict, TypeVar

from typing_extensions import Self

from . import _native
from ._cached import cached_property
from ._waiting import wait, wait_async
from .response import Response

if TYPE_CHECKING:
    from ._native import _Item
    from ._operation import Operation

Item = TypeVar("Item")
Body = TypeVar("Body")


class _Info(TypedDict):
    cursor: str
    last: bool
    release: str | None


class Page(Generic[Item, Body]):
    """One page. Iterating over it gives only its own items."""

    items: list[Item]

    def __init__(self, operation: Operation, page: _Item) -> None:
        data, self._details, self._reply = page
        self._operation = operation
        self.items = operation.read_item(self._reply, data)

    @property
    def cursor(self) -> str:
        """Where the listing goes on after this page, for `start_at`. A change feed's checkpoint."""
        return self._info["cursor"]

    @property
    def is_last(self) -> bool:
        return self._info["last"]

    @property
    def release(self) -> str | None:
        """The high water of a change feed's pass."""
        return self._info["release"]

    @cached_property
    def _info(self) -> _Info:
        info: _Info = json.loads(self._details)
        return info

    @cached_property
    def body(self) -> Body:
        """The whole reply, with whatever it has beside the items."""
        body: Body = self._operation.read_reply(self._reply, self._reply.body())
        return body

    @cached_property
    def response(self) -> Response:
        return Response(self._reply)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __repr__(self) -> str:
        return f"Page(items={self.items!r}, is_last={self.is_last})"


class _Pager(Generic[Item, Body]):
    def __init__(self, operation: Operation, sequence: _native.Sequence) -> None:
        self._operation, self._sequence = operation, sequence
        self._left: deque[Item] = deque()
        # A page that failed to decode stays here, so that asking again cannot skip it.
        self._fetched: _Item | None = None
        self._start: str | None = None

    @property
    def cursor(self) -> str:
        """Where to go on, for `start_at`. A page that is only partly read is given again."""
        cursor = self._start if self._left or self._fetched else self._sequence.cursor()
        assert cursor is not None
        return cursor

    def _must_fetch(self) -> bool:
        if self._left:
            raise RuntimeError("a page is partly read; take either items or pages from a pager")
        if self._fetched is None:
            self._start = self._sequence.cursor()
        return self._fetched is None

    def _decode(self) -> Page[Item, Body] | None:
        if self._fetched is None:
            return None
        page: Page[Item, Body] = Page(self._operation, self._fetched)
        self._fetched = None
        return page


class Pager(_Pager[Item, Body]):
    """An iterator over the items of every page. After an error it can be asked again.

    At the end of a change feed's pass it stops, and iterating again begins the next pass.
    """

    def next_page(self) -> Page[Item, Body] | None:
        """One more page, or `None` after the last."""
        if self._must_fetch():
            self._fetched = wait(self._sequence.next())
        return self._decode()

    def pages(self) -> Iterator[Page[Item, Body]]:
        return iter(self.next_page, None)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        while not self._left:
            if (page := self.next_page()) is None:
                raise StopIteration
            self._left.extend(page.items)
        return self._left.popleft()


class AsyncPager(_Pager[Item, Body]):
    """An async iterator over the items of every page. After an error it can be asked again.

    At the end of a change feed's pass it stops, and iterating again begins the next pass.
    """

    async def next_page(self) -> Page[Item, Body] | None:
        """One more page, or `None` after the last."""
        if self._must_fetch():
            self._fetched = await wait_async(self._sequence.next())
        return self._decode()

    async def pages(self) -> AsyncIterator[Page[Item, Body]]:
        while (page := await self.next_page()) is not None:
            yield page

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        while not self._left:
            if (page := await self.next_page()) is None:
                raise StopAsyncIteration
            self._left.extend(page.items)
        return self._left.popleft()

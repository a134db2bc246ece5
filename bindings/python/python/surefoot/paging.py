"""Listings and change feeds. Nothing is fetched before it is needed."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import AsyncIterator, Iterator
from typing import Generic, TypeVar

from typing_extensions import Self

from . import _aio, _native
from ._blocking import wait
from ._cached import cached_property
from ._operation import Operation
from ._reading import PageItems
from .response import Response

Item = TypeVar("Item")
Body = TypeVar("Body")


class Page(Generic[Item, Body]):
    """One page. Iterating over it gives only its own items."""

    items: list[Item]
    cursor: str
    """Where the listing goes on after this page, for `start_at`. A change feed's checkpoint."""
    is_last: bool
    release: str | None
    """The release up to which this pass of a change feed reads."""

    def __init__(self, operation: Operation, page: _native.Item, items: list[Item]) -> None:
        self._operation, self._native, self.items = operation, page, items
        info = json.loads(page.info())
        self.cursor, self.is_last, self.release = info["cursor"], info["last"], info["release"]

    @cached_property
    def body(self) -> Body:
        """The whole reply, with whatever it has beside the items."""
        body: Body = self._operation.reply_reader.whole(self._native.reply())
        return body

    @cached_property
    def response(self) -> Response:
        return Response(self._native.reply())

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __repr__(self) -> str:
        return f"Page(items={self.items!r}, is_last={self.is_last})"


class _Pager(Generic[Item, Body]):
    def __init__(self, operation: Operation, sequence: _native.Sequence) -> None:
        self._operation, self._sequence = operation, sequence
        # The page in hand, until the caller has had all of it, and the cursor before that page.
        self._page: _native.Item | None = None
        self._start: str | None = None
        # A page that has a bad item, once the items before that one have been handed over.
        self._decoded: PageItems | None = None
        self._left: deque[Item] = deque()
        # Stands for `_start` while the rest of such a page is read.
        self._after_rejected: str | None = None

    @property
    def cursor(self) -> str:
        """Where to go on, for `start_at`. A page that is only partly read is given again."""
        cursor = self._start if self._left or self._page else self._sequence.cursor()
        assert cursor is not None
        return cursor

    def _must_fetch(self) -> bool:
        if self._left:
            raise RuntimeError("a page is partly read; take either items or pages from a pager")
        if self._page is None:
            self._start = self._after_rejected or self._sequence.cursor()
        return self._page is None

    def _take_page(self) -> Page[Item, Body] | None:
        page = self._page
        return page and Page(self._operation, page, self._take(page, by_item=False))

    def _take(self, page: _native.Item, *, by_item: bool) -> list[Item]:
        """The page's items. By item, it gives those before a bad one first, and then the error."""
        delivered, self._decoded = self._decoded, None
        decoded = delivered or self._operation.item_reader.page(page.reply(), page.data())
        items, problem = decoded
        if problem is not None and by_item and not delivered:
            self._decoded = decoded
            return items
        self._page = self._after_rejected = None
        if problem is not None:
            error = self._sequence.reject(len(items), delivered is not None, problem)
            self._after_rejected = error.cursor_after
            raise error
        return items


class Pager(_Pager[Item, Body]):
    """An iterator over the items of every page. After an error it can be asked again.

    At the end of a change feed's pass it stops, and iterating again begins the next pass.
    """

    def next_page(self) -> Page[Item, Body] | None:
        """One more page, or `None` after the last."""
        if self._must_fetch():
            self._page = wait(self._sequence.next())
        return self._take_page()

    def pages(self) -> Iterator[Page[Item, Body]]:
        return iter(self.next_page, None)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        while not self._left:
            if self._must_fetch():
                self._page = wait(self._sequence.next())
            if self._page is None:
                raise StopIteration
            self._left.extend(self._take(self._page, by_item=True))
        return self._left.popleft()


class AsyncPager(_Pager[Item, Body]):
    """An async iterator over the items of every page. After an error it can be asked again.

    At the end of a change feed's pass it stops, and iterating again begins the next pass.
    """

    async def next_page(self) -> Page[Item, Body] | None:
        """One more page, or `None` after the last."""
        if self._must_fetch():
            self._page = await _aio.wait(self._sequence.next())
        return self._take_page()

    def pages(self) -> AsyncIterator[Page[Item, Body]]:
        return _aio.Repeat(self.next_page)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        while not self._left:
            if self._must_fetch():
                self._page = await _aio.wait(self._sequence.next())
            if self._page is None:
                raise StopAsyncIteration
            self._left.extend(self._take(self._page, by_item=True))
        return self._left.popleft()

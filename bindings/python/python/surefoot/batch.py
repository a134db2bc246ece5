"""Several writes in one request, each with its own key and outcome."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from . import _native
from .errors import DecodeError, Error
from .intent import Intent
from .meta import Outcome
from .response import Response

T = TypeVar("T")


@dataclass(frozen=True)
class BatchItem(Generic[T]):
    key: str
    outcome: Outcome
    replayed: bool
    value: T | None
    error: Error | None

    def result(self) -> T:
        """The value, or else raises the error."""
        if self.error is not None:
            raise self.error
        return self.value  # type: ignore[return-value]


class Batch(Generic[T]):
    """The results, in the order of the request. An item that failed raises nothing by itself."""

    items: list[BatchItem[T]]
    intent: Intent | None
    """The items whose outcome is still unknown, for `resume_batch`."""
    response: Response

    def __init__(self, batch: _native.Batch, read: Callable[[_native.Reply, bytes], T]) -> None:
        reply, intent = batch.reply(), batch.intent()
        self.items = []
        for item in batch.items():
            value, error = None, item.error
            try:
                value = None if (data := item.data) is None else read(reply, data)
            except DecodeError as undecodable:
                error = undecodable
            self.items.append(BatchItem(item.key, item.outcome, item.replayed, value, error))
        self.intent = None if intent is None else Intent(intent)
        self.response = Response(reply)

    def __iter__(self) -> Iterator[BatchItem[T]]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> BatchItem[T]:
        return self.items[index]

    def __repr__(self) -> str:
        return f"Batch({self.items!r})"

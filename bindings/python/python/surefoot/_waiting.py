"""Waits for the core's tasks on the caller's thread, and runs the errands that they bring."""

from __future__ import annotations

import contextlib
import functools
import json
import logging
from collections.abc import Awaitable, Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from .errors import Error, from_parts, unreadable

if TYPE_CHECKING:
    from ._native import _Errand

T = TypeVar("T")
R = TypeVar("R")

# A bundled runtime logs under the name of its SDK.
log = logging.getLogger(__name__.partition(".")[0])
log.addHandler(logging.NullHandler())


class Question:
    """A function whose result the core waits for: a token's source, or a file's reader."""

    subject: str
    is_async = False

    def __call__(self, argument: int, /) -> object:
        raise NotImplementedError

    def convert(self, result: object) -> tuple[bytes, float | None]:
        raise NotImplementedError

    def explain(self, error: Exception) -> str:
        # The exception's text may quote a secret. It is the `__cause__` of the call's error.
        return f"{self.subject} raised {type(error).__name__}"


def wait(task: _native.Task[T]) -> T:
    """Blocks until the task ends. Any exception, `KeyboardInterrupt` included, cancels it."""
    cause = None
    try:
        while not task.block(log.isEnabledFor(logging.DEBUG)):
            for function, argument, answer in task.errands():
                if answer is None:
                    notify(function, argument)
                else:
                    assert isinstance(function, Question)
                    cause = _ask(function, argument, answer) or cause
        return task.result()
    except _native.Failure as failure:
        raise from_parts(failure.args) from cause
    finally:
        if errands := task.close():
            finish(errands)


def deliver(task: _native.Task[T], read: Callable[[T], R]) -> R:
    """Waits for a call, and gives the caller its value or outcome, or else leaves it pending."""
    try:
        try:
            return read(wait(task))
        except Exception as error:
            raise with_outcome(task, error)  # noqa: B904
    except Error:
        raise
    except BaseException:
        task.keep_pending()
        raise


def with_outcome(task: _native.Task[Any], error: Exception) -> Exception:
    """Whatever fails once a reply has come is an error of ours, which says what the write did."""
    reply = task.reply()
    return error if reply is None or isinstance(error, Error) else unreadable(reply, error)


def notify(function: Callable[..., object], argument: str) -> None:
    """A listener that fails must not fail the call, whose write may have happened."""
    try:
        function(*json.loads(argument))
    except Exception:
        with contextlib.suppress(Exception):  # It may be logging that failed.
            log.exception("a callback failed")


def finish(errands: list[_Errand]) -> None:
    for function, argument, answer in errands:
        if answer is None:
            notify(function, argument)


def _ask(question: Question, argument: str, answer: _native.Answer) -> Exception | None:
    try:
        result = question(json.loads(argument))
        if isinstance(result, Awaitable):
            getattr(result, "close", lambda: None)()
            answer.fail(f"{question.subject} is asynchronous, so it needs the async client")
        else:
            answer.give(*question.convert(result))
    except Exception as error:
        answer.fail(question.explain(error))
        return error
    finally:
        answer.abandon()
    return None


def wait_async(task: _native.Task[T]) -> Awaitable[T]:
    waiting: Awaitable[T] = aio().wait(task)
    return waiting


def deliver_async(task: _native.Task[T], read: Callable[[T], R]) -> Awaitable[R]:
    delivering: Awaitable[R] = aio().deliver(task, read)
    return delivering


@functools.cache
def aio() -> ModuleType:
    """A program that only blocks does not pay for importing asyncio."""
    from . import _aio

    return _aio

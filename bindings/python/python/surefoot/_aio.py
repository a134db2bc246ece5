"""Waits for the core's tasks in asyncio. The network's thread wakes a loop through a socket."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import os
import socket
import weakref
from collections.abc import Awaitable, Callable
from typing import TypeVar

from . import _native
from ._waiting import Question, finish, log, notify, with_outcome
from .errors import Error, from_parts

T = TypeVar("T")
R = TypeVar("R")


class _Reactor:
    """One for each loop. It keeps no reference to its loop while nothing waits."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.socket, writer = socket.socketpair()
        weakref.finalize(self, self.socket.close)
        self.socket.setblocking(False)
        writer.setblocking(False)
        self.bell = _native.Bell(writer.detach())
        self.waiters: dict[int, asyncio.Future[None]] = {}
        self.pump: asyncio.Task[None] | None = None
        self.needs_pump = False
        try:
            loop.add_reader(self.socket, self._on_readable)
        except NotImplementedError:
            self.needs_pump = True  # The default loop on Windows.

    def _on_readable(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self.socket.recv(4096)
        self._wake()

    def _wake(self) -> None:
        for number in self.bell.woken():
            waiter = self.waiters.get(number)
            try:
                if waiter is not None:
                    waiter.set_result(None)
            except asyncio.InvalidStateError:
                pass  # It was cancelled, which Ctrl-C can do between any two lines.

    async def run_pump(self) -> None:
        try:
            while self.waiters:
                self._wake()
                await asyncio.get_running_loop().sock_recv(self.socket, 4096)
                self._wake()
        finally:
            self.pump = None


_reactors: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Reactor]
_reactors = weakref.WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reactors.clear)


def get_ready() -> _Reactor:
    loop = asyncio.get_running_loop()
    return _reactors.get(loop) or _reactors.setdefault(loop, _Reactor(loop))


async def deliver(task: _native.Task[T], read: Callable[[T], R]) -> R:
    """Waits for a call, and gives the caller its value or outcome, or else leaves it pending."""
    caller = asyncio.current_task()
    try:
        try:
            value = read(await wait(task))
        except Exception as error:
            raise with_outcome(task, error)  # noqa: B904
        if caller is not None:
            caller.get_loop().call_soon(_keep_if_discarded, caller, task)
        return value
    except Error:
        raise
    except BaseException:
        task.keep_pending()
        raise


def _keep_if_discarded(caller: asyncio.Task[object], task: _native.Task[T]) -> None:
    """A task that Ctrl-C or a listener cancels as it runs throws away what it then returns."""
    if caller.cancelled():
        task.keep_pending()


async def wait(task: _native.Task[T]) -> T:
    """Polls the task within the caller's own, so cancelling that cancels this at once."""
    loop, reactor = asyncio.get_running_loop(), get_ready()
    number, waiters = task.number, reactor.waiters
    asking: dict[asyncio.Task[None], _native.Answer] = {}
    causes: list[Exception] = []
    try:
        while not task.poll(reactor.bell, log.isEnabledFor(logging.DEBUG)):
            for function, argument, answer in task.errands():
                if answer is None:
                    notify(function, argument)
                else:
                    assert isinstance(function, Question)
                    helper = loop.create_task(_ask(function, argument, answer, causes))
                    asking[helper] = answer
                    helper.add_done_callback(lambda done: asking.pop(done).abandon())
            waiter = waiters[number] = loop.create_future()
            if reactor.needs_pump and reactor.pump is None:
                reactor.pump = loop.create_task(reactor.run_pump())
            await waiter
        return task.result()
    except _native.Failure as failure:
        raise from_parts(failure.args) from (causes.pop() if causes else None)
    finally:
        waiters.pop(number, None)
        errands = task.close()
        if asking and not loop.is_closed():
            for helper in asking:
                helper.cancel()
        if errands:
            finish(errands)


async def _ask(
    question: Question, argument: str, answer: _native.Answer, causes: list[Exception]
) -> None:
    try:
        value = json.loads(argument)
        result = question(value) if question.is_async else await asyncio.to_thread(question, value)
        if isinstance(result, Awaitable):
            result = await result
        answer.give(*question.convert(result))
    except Exception as error:
        causes.append(error)
        answer.fail(question.explain(error))

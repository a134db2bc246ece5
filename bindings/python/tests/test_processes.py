"""The faults that wheels with Rust in them are known for, each in a real process."""

import asyncio
import json
import signal
import subprocess
import sys
import textwrap
import threading
import time

import pytest
from support import PATIENCE, Server, python

import surefoot

PRELUDE = """
import asyncio, json, os, sys, threading, time, warnings
import surefoot

# Python warns of any fork in a process that has a second thread.
warnings.filterwarnings("ignore", "This process .* is multi-threaded")
client = surefoot.Client(sys.argv[1], contract="standard")
async_client = surefoot.AsyncClient(sys.argv[1], contract="standard")
"""


class Stalling(Server):
    """Holds each request for `/stall` until the test ends, and each for `/meet` until 32 meet."""

    def __init__(self):
        super().__init__(self.hold)
        self.stalled, self.ended = threading.Semaphore(0), threading.Event()
        self.meeting = threading.Barrier(32)

    def hold(self, request):
        if request["path"] == "/stall":
            self.stalled.release()
            self.ended.wait()
        elif request["path"] == "/await-stall":
            assert self.stalled.acquire(timeout=PATIENCE)
        elif request["path"] == "/meet":
            self.meeting.wait(PATIENCE)
        return "application/json", request["body"].decode() or "{}"

    def run(self, program, **options):
        return python(PRELUDE + textwrap.dedent(program), self.url, **options)

    def keys(self, path):
        return [one["headers"]["idempotency-key"] for one in self.seen if one["path"] == path]


@pytest.fixture
def server():
    with Stalling() as server:
        yield server
        server.ended.set()


def test_after_a_fork_clients_work_with_their_own_sockets_and_keys(server):
    server.run(
        """
        import multiprocessing

        def work(who):
            client.request("POST", f"/{who}")
            asyncio.run(async_client.request("POST", f"/{who}"))
            surefoot.Client(sys.argv[1], contract="standard").request("POST", f"/{who}")

        work("parent")
        threading.Thread(target=client.request, args=["POST", "/stall"], daemon=True).start()
        client.request("GET", "/await-stall")
        fork = multiprocessing.get_context("fork")
        children = [fork.Process(target=work, args=[f"child-{n}"]) for n in range(3)]
        for child in children:
            child.start()
        for child in children:
            child.join()
            assert child.exitcode == 0
        # This child ends as a program does, and so drops all that it inherited.
        if os.fork() == 0:
            work("child-3")
            sys.exit()
        assert os.wait()[1] == 0
        client.request("POST", "/afterwards")
        """
    )
    sockets = {}
    for request in server.seen:
        sockets.setdefault(request["connection"], set()).add(request["path"])
    children = [f"/child-{n}" for n in range(4)]
    assert all(len(paths) == 1 for paths in sockets.values() if paths & set(children))
    keys = [key for path in ["/parent", "/afterwards", *children] for key in server.keys(path)]
    assert len(set(keys)) == len(keys) == 16
    # The parent's connection outlived its children.
    assert any({"/await-stall", "/afterwards"} <= paths for paths in sockets.values())


def test_a_child_cannot_read_its_parents_stream(sandbox):
    python(
        """
        import os, sys, warnings, payments
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")
        client = payments.Client(base_url=sys.argv[1], token=sys.argv[2])
        stream = client.changes.subscribe()
        if os.fork() == 0:
            client.payments.create(amount=5, currency="usd")
            try:
                next(stream)
            except payments.InvalidInputError as error:
                sys.exit("parent process" not in str(error))
            sys.exit(1)
        assert os.wait()[1] == 0
        assert next(stream).payment.amount == 5
        """,
        sandbox.url,
        sandbox.token,
    )


def interrupt(server, program):
    """Presses Ctrl-C once the program's request has arrived. Returns its output, and the delay."""
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program), server.url]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        # A shell ignores the signal for what it starts in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert server.stalled.acquire(timeout=PATIENCE)
        sent = time.time()
        process.send_signal(signal.SIGINT)
        caught, keys = json.loads(process.communicate(timeout=PATIENCE)[0])
    return keys, caught - sent


BLOCKED = """
try:
    client.request("POST", "/stall", deadline=3600)
except KeyboardInterrupt:
    print(json.dumps([time.time(), [intent.key for intent in client.pending()]]))
"""
AWAITING = """
try:
    asyncio.run(async_client.request("POST", "/stall", deadline=3600))
except KeyboardInterrupt:
    print(json.dumps([time.time(), [i.key for i in asyncio.run(async_client.pending())]]))
"""


@pytest.mark.parametrize("program", [BLOCKED, AWAITING], ids=["sync", "async"])
def test_ctrl_c_interrupts_a_call_and_leaves_its_write_pending(server, program):
    keys, _ = interrupt(server, program)
    assert keys == server.keys("/stall") != []


@pytest.mark.slow
def test_ctrl_c_takes_under_200_ms(server):
    # The best of several, since a busy machine can hold any one process up.
    assert min(interrupt(server, BLOCKED)[1] for _ in range(5)) < 0.2


def test_cancelling_a_task_stops_its_retries_and_leaves_its_write_pending(server):
    shown = server.run(
        """
        async def main():
            events = []
            retrying = surefoot.AsyncClient(
                sys.argv[1],
                contract="standard",
                attempt_timeout=2,
                retry=surefoot.Retry(99, 0, 0),
                on_event=lambda event: events.append(event.type),
            )
            task = asyncio.create_task(retrying.request("POST", "/stall"))
            await async_client.request("GET", "/await-stall")
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled()
            begun = events.count("attempt")
            await asyncio.sleep(2.5)
            print(begun, *(intent.key for intent in await retrying.pending()))

        asyncio.run(main())
        """
    )
    begun, key = shown.split()
    assert set(server.keys("/stall")) == {key}
    # A busy machine may have begun a retry before the cancellation, and may deliver it after.
    assert len(server.keys("/stall")) <= int(begun)


def test_exit_with_calls_in_flight_is_clean(server):
    for _ in range(3):
        server.run(
            """
            def busy():
                while True:
                    client.request("POST", "/quick")

            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, daemon=True).start()
            asyncio.run_coroutine_threadsafe(async_client.request("POST", "/stall"), loop)
            stall = lambda: client.request("POST", "/stall")
            for _ in range(4):
                threading.Thread(target=stall, daemon=True).start()
                threading.Thread(target=busy, daemon=True).start()
            for _ in range(5):
                client.request("GET", "/await-stall")
            """
        )
    assert len(server.keys("/stall")) == 15


def test_one_client_serves_loop_after_loop_and_a_blocking_call_within_one(server):
    shown = server.run(
        """
        import gc

        async def main(n):
            inner = client.request("POST", "/sync", json=n).json()
            return inner + (await async_client.request("POST", "/async", json=n)).json()

        def descriptors():
            gc.collect()
            return len(os.listdir("/dev/fd"))

        asyncio.run(main(0))
        before = descriptors()
        print(sum(asyncio.run(main(n)) for n in range(30)), descriptors() - before < 10)
        """
    )
    assert shown == "870 True\n"


def test_32_threads_wait_at_once_on_one_client(server):
    server.run(
        """
        from concurrent.futures import ThreadPoolExecutor

        def work(n):
            return client.request("POST", "/meet", json=n, deadline=240).json()

        with ThreadPoolExecutor(32) as pool:
            assert list(pool.map(work, range(96))) == list(range(96))
        """
    )
    assert len(set(server.keys("/meet"))) == 96


def test_a_burst_far_over_the_descriptor_limit_succeeds_and_leaves_some_free():
    def answer(request):
        time.sleep(0.05)
        return "application/json", request["body"].decode()

    with Server(answer) as server:
        shown = python(
            """
            import asyncio, os, resource, sys, surefoot

            resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
            client = surefoot.AsyncClient(sys.argv[1], contract="plain", deadline=600)

            async def write(n):
                reply = await client.request("POST", "/things", json=n)
                with open(os.devnull):
                    return reply.json()

            async def main():
                return await asyncio.gather(*map(write, range(1500)))

            print(asyncio.run(main()) == list(range(1500)))
            """,
            server.url,
            timeout=600,
        )
    assert shown == "True\n"
    assert sorted(int(request["body"]) for request in server.seen) == list(range(1500))


@pytest.mark.parametrize(
    ("settings", "is_reused"),
    [({}, True), ({"idle_connection_timeout": 0.01}, False), ({"max_idle_connections": 0}, False)],
)
def test_the_bounds_on_connections_can_be_set(settings, is_reused):
    with Server() as server:
        client = surefoot.AsyncClient(server.url, contract="plain", max_connections=1, **settings)

        async def main():
            await asyncio.gather(*(client.request("GET", "/things") for _ in range(8)))
            await asyncio.sleep(0.05)
            await client.request("GET", "/things")

        asyncio.run(main())
    assert len(server.seen) == 9
    assert (len({request["connection"] for request in server.seen}) == 1) == is_reused

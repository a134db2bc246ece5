"""The payments SDK beside pyreqwest, as client CPU per call: all threads, user and system.

Usage: `bench.py URL`. If an SDK named `stripe_sdk` can be imported, its import and first call are
timed beside `stripe`'s. It prints the lines of JSON that `cargo xtask bench` summarises.
"""

import asyncio
import importlib.util
import json
import resource
import subprocess
import sys
import time
from datetime import datetime

from pydantic import BaseModel
from pyreqwest.client import ClientBuilder, SyncClientBuilder

import payments

ROUNDS = 11
BODY = {"amount": 2500, "currency": "usd"}


class Payment(BaseModel):
    id: str
    amount: int
    currency: str
    reference: str | None = None
    status: str
    created_at: datetime


class Page(BaseModel):
    data: list[Payment]
    next_cursor: str | None


def blocking(call):
    def run(count):
        for _ in range(count):
            call()

    return run


def awaiting(loop, call, at_once):
    async def worker(count):
        for _ in range(count):
            await call()

    async def run(count):
        await asyncio.gather(*(worker(count // at_once) for _ in range(at_once)))

    return lambda count: loop.run_until_complete(run(count))


def timed(run, count):
    cpu, wall = time.process_time(), time.perf_counter()
    run(count)
    return (time.process_time() - cpu) / count * 1e6, count / (time.perf_counter() - wall)


def started(program, url):
    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = cpu()
    subprocess.run([sys.executable, "-c", program, url], check=True)
    return (cpu() - before) * 1000, None


def compare(ours, theirs, **row):
    """The two take turns, and turns at going first. The first round only warms them up."""
    rounds = []
    for number in range(ROUNDS + 1):
        order = -1 if number % 2 else 1
        rounds.append([measure() for measure in [ours, theirs][::order]][::order])
    sides = zip(*rounds[1:], strict=True)
    (cpu, rates), (peer_cpu, peer_rates) = (zip(*side, strict=True) for side in sides)
    if all(rates):
        row |= {"our_rates": rates, "their_rates": peer_rates}
    print(json.dumps({**row, "ours": cpu, "theirs": peer_cpu}))


def calls(url):
    sdk, async_sdk = (
        kind(base_url=url, token="t") for kind in (payments.Client, payments.AsyncClient)
    )
    bare, async_bare = (
        kind().no_proxy().default_headers({"authorization": "Bearer t"}).build()
        for kind in (SyncClientBuilder, ClientBuilder)
    )
    address = f"{url}/payments"

    def bare_page():
        return Page.model_validate_json(bare.get(address).build().send().bytes().to_bytes())

    async def async_bare_post():
        return await (await async_bare.post(address).body_json(BODY).build().send()).json()

    async def async_bare_page():
        reply = await async_bare.get(address).build().send()
        return Page.model_validate_json((await reply.bytes()).to_bytes())

    cases = {
        ("POST", "pyreqwest"): (
            (
                lambda: sdk.payments.create(amount=2500, currency="usd"),
                lambda: bare.post(address).body_json(BODY).build().send().json(),
            ),
            (lambda: async_sdk.payments.create(amount=2500, currency="usd"), async_bare_post),
        ),
        ("Page of 100", "pyreqwest + pydantic"): (
            (lambda: sdk.payments.list().next_page(), bare_page),
            (lambda: async_sdk.payments.list().next_page(), async_bare_page),
        ),
    }
    loop = asyncio.new_event_loop()
    for (name, peer), (plain, awaited) in cases.items():
        yield f"{name}, sync", peer, [blocking(call) for call in plain]
        yield f"{name}, async", peer, [awaiting(loop, call, 1) for call in awaited]
        yield f"{name}, async, 64 at once", peer, [awaiting(loop, call, 64) for call in awaited]


OUR_START = """
import sys, stripe_sdk
client = stripe_sdk.Client(token="t", base_url=sys.argv[1])
assert client.customers.create(name="A").address.city == "Oslo"
"""
THEIR_START = """
import sys, stripe
stripe.enable_telemetry = False
client = stripe.StripeClient("t", base_addresses={"api": sys.argv[1]})
assert client.v1.customers.create({"name": "A"}).address.city == "Oslo"
"""


def main(url):
    for case, peer, runs in calls(url):
        sides = (lambda run=run: timed(run, 320) for run in runs)
        compare(*sides, case=case, peer=peer, unit="µs", target=1.25)
    if importlib.util.find_spec("stripe_sdk"):
        sides = (lambda code=code: started(code, url) for code in (OUR_START, THEIR_START))
        compare(*sides, case="Import and first call", peer="stripe", unit="ms", target=1)


if __name__ == "__main__":
    main(sys.argv[1])

"""What the platform's Python runs: `program.py TASK ARGUMENT…`. It prints its result as JSON."""

import asyncio
import importlib.machinery
import importlib.util
import json
import sys


def tags():
    from packaging.tags import sys_tags

    return [str(tag) for tag in sys_tags()]


def pay(kind, url, token, journal):
    """The first call loses its reply and gives up. The second loses one too, and tries again."""
    import payments

    async def calls(client, done):
        once = client.with_options(retry=payments.Retry(max_attempts=1))
        try:
            await done(once.payments.create(amount=1, currency="usd"))
        except payments.UnknownOutcomeError:
            (intent,) = await done(client.pending())
        retried = await done(client.payments.create(amount=2, currency="usd"))
        resumed = (await done(client.resume(intent))).decode(payments.types.Payment)
        return [resumed.id, retried.id]

    async def ready(value):
        return value

    settings = {"base_url": url, "token": token, "journal": journal}
    if kind == "sync":
        return asyncio.run(calls(payments.Client(**settings), ready))
    return asyncio.run(calls(payments.AsyncClient(**settings), lambda waiting: waiting))


def load(library):
    """Has the system link a library, which Python then finds is no module of its own."""
    loader = importlib.machinery.ExtensionFileLoader("library", library)
    try:
        importlib.util.module_from_spec(importlib.util.spec_from_loader("library", loader))
    except ImportError as error:
        return str(error)


print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))

"""Makes twenty payments at once, and follows them in the stream of changes.

Run `surefoot sandbox`, and give this the URL and token that it prints: `pay_async.py URL TOKEN`.
"""

import asyncio
import sys

from payments import AsyncClient


async def main(url: str, token: str) -> None:
    async with AsyncClient(base_url=url, token=token) as client:
        calls = [client.payments.create(amount=100 + n, currency="eur") for n in range(20)]
        unseen = {payment.id for payment in await asyncio.gather(*calls)}
        async with await client.changes.subscribe() as changes:
            async for change in changes:
                unseen.discard(change.payment.id)
                if not unseen:
                    break
        print("made 20 payments, and saw each in the stream")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

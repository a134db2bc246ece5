"""Pays, lists and exports, with the SDK of `examples/payments/openapi.yaml`.

Run `surefoot sandbox`, and give this the URL and the token that it prints: `pay.py URL TOKEN`.
"""

import sys

from payments import Client, Error, ErrorCode, UnknownOutcomeError, types


def pay(client: Client, order: str, amount: int, currency: str = "usd") -> types.Payment:
    try:
        return client.payments.create(amount=amount, currency=currency, reference=order)
    except UnknownOutcomeError as error:
        # The server may have done it. This sends the same key and bytes, now or after a restart.
        return client.resume(error.intent).decode(types.Payment)


def main(url: str, token: str) -> None:
    with Client(base_url=url, token=token) as client:
        payment = pay(client, "order-1", 2500)
        print(f"paid {payment.amount} {payment.currency} as {payment.id}")

        try:
            pay(client, "order-2", 900, "xxx")
        except Error as error:
            if error.code != ErrorCode.PAYMENT_DECLINED:
                raise
            print(f"declined: {error.outcome}")

        # The listing shows the payment, however far behind the replica is.
        for listed in client.payments.list():
            print(f"listed {listed.id} for {listed.reference}")

        export = client.exports.create(format="csv").wait(on_progress=lambda now: print(now.state))
        if export.result is not None:
            print(client.files.download(export.result.id).read().decode())


if __name__ == "__main__":
    main(*sys.argv[1:])

"""One client, through every scenario. Usage: `clients.py CLIENT URL`.

It prints, as JSON, the numbers of the calls that succeeded in each scenario.
"""

import functools
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from plans import SCENARIOS

# A function that makes one write with the given name, and the errors of its SDK.
Client = tuple[Callable[[str], object], tuple[type[Exception], ...]]


def with_surefoot(contract: dict[str, object], url: str) -> Client:
    import surefoot

    client = surefoot.Client(url, contract=contract, token="unused")
    return lambda name: client.request("POST", "/things", json={"name": name}), (surefoot.Error,)


def with_openai(url: str) -> Client:
    import openai

    stores = openai.OpenAI(base_url=url, api_key="unused").vector_stores
    return lambda name: stores.create(name=name), (openai.APIError,)


def with_stripe(url: str) -> Client:
    import stripe

    # These functions retry by default, and a `StripeClient` does not.
    stripe.api_base, stripe.api_key = url, "unused"
    create = stripe.Customer.create
    return lambda name: create(name=name), (stripe.StripeError,)


def with_boto3(url: str) -> Client:
    import boto3
    from botocore.exceptions import ClientError, ConnectionError, HTTPClientError

    session = boto3.Session("unused", "unused", region_name="us-east-1")
    # An operation for which boto3 makes an idempotency token.
    run_task = functools.partial(
        session.client("ecs", endpoint_url=url).run_task, taskDefinition="t"
    )
    return lambda name: run_task(startedBy=name), (ClientError, ConnectionError, HTTPClientError)


CLIENTS: dict[str, Callable[[str], Client]] = {
    "Surefoot": functools.partial(with_surefoot, {"idempotency": {"header": "Idempotency-Key"}}),
    "stripe": with_stripe,
    "boto3": with_boto3,
    "Surefoot, no key": functools.partial(with_surefoot, {"profile": "plain"}),
    "openai": with_openai,
}


def play(who: str, name: str, client: Client) -> list[int]:
    scenario, (write, errors) = SCENARIOS[name], client

    def succeeds(call: int) -> bool:
        try:
            write(f"{who}/{name}/{call}")
        except errors:
            return False
        return True

    with ThreadPoolExecutor(scenario.at_once) as threads:
        if not all(list(threads.map(succeeds, range(-scenario.earlier, 0)))):
            raise RuntimeError(f"{who} failed before the scenario `{name}` began")
        results = threads.map(succeeds, range(scenario.calls))
        return [call for call, succeeded in enumerate(results) if succeeded]


def main(who: str, url: str) -> None:
    with ThreadPoolExecutor(1) as in_turn, ThreadPoolExecutor(len(SCENARIOS)) as beside:
        clients = {name: CLIENTS[who](url) for name in SCENARIOS}
        played = {
            name: (beside if scenario.only_waits else in_turn).submit(
                play, who, name, clients[name]
            )
            for name, scenario in SCENARIOS.items()
        }
        print(json.dumps({name: future.result() for name, future in played.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])

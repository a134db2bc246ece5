"""Runs every client through the scenarios, and prints the tables of `docs/scenarios.md`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from clients import CLIENTS
from plans import SCENARIOS, Scenario
from server import Ledger, Server

# The column of ours that each peer is held against: the one that has a key if the peer has.
RIVALS = {"stripe": "Surefoot", "boto3": "Surefoot", "openai": "Surefoot, no key"}


class Counts(NamedTuple):
    succeeded: int
    duplicates: int
    requests: int


def run(client: str, url: str) -> dict[str, list[int]]:
    """No setting, credential or proxy of this machine may reach a client."""
    with tempfile.TemporaryDirectory() as home:
        environment = {
            **{name: os.environ[name] for name in os.environ.keys() & {"PYTHONPATH", "SYSTEMROOT"}},
            "HOME": home,
            "NO_PROXY": "*",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
        }
        command = [sys.executable, str(Path(__file__).with_name("clients.py")), client, url]
        succeeded: dict[str, list[int]]
        succeeded = json.loads(subprocess.check_output(command, env=environment, timeout=900))
        return succeeded


def count(scenario: Scenario, ledger: Ledger, succeeded: list[int]) -> Counts:
    if not all(ledger.executions[call] for call in succeeded):
        raise RuntimeError(f"{scenario.title}: a call succeeded that the server did not execute")
    if not ledger.faults and not scenario.only_waits and not scenario.announces_quota:
        raise RuntimeError(f"{scenario.title}: a client met no fault; is the machine too busy?")
    calls = range(scenario.calls)
    return Counts(
        succeeded=len(succeeded),
        duplicates=sum(max(ledger.executions[call] - 1, 0) for call in calls),
        requests=sum(ledger.requests[call] for call in calls),
    )


def table(
    title: str, results: dict[str, dict[str, Counts]], score: Callable[[Counts], int]
) -> list[str]:
    """A higher `score` is better, and the figure shown is its size."""
    lines = [f"### {title}", "", f"| Scenario | Calls | {' | '.join(CLIENTS)} |"]
    lines.append("|---|--:|" + "--:|" * len(CLIENTS))
    for name, row in results.items():
        cells = [SCENARIOS[name].title, f"{SCENARIOS[name].calls:,}"]
        for client, counts in row.items():
            beats_us = score(counts) > score(row[RIVALS.get(client, client)])
            cells.append(("**{:,}**" if beats_us else "{:,}").format(abs(score(counts))))
        lines.append(f"| {' | '.join(cells)} |")
    return [*lines, ""]


def main() -> None:
    server = Server()
    with ThreadPoolExecutor(len(CLIENTS)) as threads:
        runs = {client: threads.submit(run, client, server.url) for client in CLIENTS}
    results = {
        name: {
            client: count(scenario, server.ledgers[client, name], ran.result()[name])
            for client, ran in runs.items()
        }
        for name, scenario in SCENARIOS.items()
    }
    peers = ", ".join(f"{peer} {version(peer)}" for peer in RIVALS)
    print(
        *table("Calls that succeeded", results, lambda counts: counts.succeeded),
        *table("Duplicates", results, lambda counts: -counts.duplicates),
        *table("Requests sent", results, lambda counts: -counts.requests),
        f"The peers are {peers}.",
        sep="\n",
    )


if __name__ == "__main__":
    main()

"""The scenarios: which calls a client makes, and what the server does to each request."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

Fault = Literal["unavailable", "throttled", "reset", "lost"]


class Fate(NamedTuple):
    """What happens to one request. Only a `lost` one has a fault and is executed too."""

    fault: Fault | None = None
    seconds: float = 0.02


@dataclass(frozen=True)
class Scenario:
    title: str
    calls: int
    at_once: int
    fate: Callable[[int, int], Fate] = lambda call, attempt: Fate()
    """Given a call's number and its attempt's, so that every client meets the same faults."""
    earlier: int = 0
    """Calls that the same client makes first. Their numbers are negative, and none is counted."""
    quota: int | None = None
    """Requests a second."""
    announces_quota: bool = False
    only_waits: bool = False
    """It takes long and needs no CPU, so it runs beside the others."""


def one_in_ten(call: int, attempt: int) -> Fate:
    dice = random.Random(f"{call}/{attempt}")
    faults: list[Fault] = ["unavailable", "reset", "lost"]
    return Fate(dice.choice(faults) if dice.random() < 0.1 else None)


def fifth_fails_once(call: int, attempt: int) -> Fate:
    return Fate("unavailable") if call % 5 == 0 and attempt == 1 else Fate(seconds=0.5)


def all_fail_once(call: int, attempt: int) -> Fate:
    return Fate("unavailable" if attempt == 1 else None)


def throttled_before(call: int, attempt: int) -> Fate:
    return Fate("throttled") if call < 0 and attempt == 1 else Fate(seconds=1)


def outage(call: int, attempt: int) -> Fate:
    return Fate("unavailable" if call >= 0 else None)


SCENARIOS = {
    "steady": Scenario("Steady 10% failures", 1000, 16, one_in_ten),
    "burst": Scenario("A start-up burst", 200, 200, fifth_fails_once),
    "blip": Scenario("Every call fails once", 100, 20, all_fail_once),
    "throttled": Scenario("One 429", 100, 100, throttled_before, earlier=1),
    "quota": Scenario("A quota", 200, 24, quota=10),
    "announced": Scenario("An announced quota", 200, 24, quota=10, announces_quota=True),
    "slow": Scenario("Replies take 35 s", 20, 20, lambda *_: Fate(seconds=35), only_waits=True),
    "slower": Scenario("Replies take 70 s", 20, 20, lambda *_: Fate(seconds=70), only_waits=True),
    "outage": Scenario("An outage from the start", 200, 20, outage),
    "later": Scenario("An outage after good traffic", 200, 20, outage, earlier=1000),
}

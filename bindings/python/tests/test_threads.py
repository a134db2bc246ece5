"""Threads that share a client. Without a GIL they run at the same moment."""

import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

from payments import Client


def test_importing_the_runtime_does_not_turn_the_gil_on():
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    assert has_gil != bool(sysconfig.get_config_var("Py_GIL_DISABLED"))


def test_threads_share_a_client_and_its_journal_through_lost_replies(sandbox, tmp_path):
    orders = [f"order-{number}" for number in range(64)]
    sandbox.configure(lose_replies=4)
    with Client(**sandbox.settings, journal=tmp_path / "writes.db") as client:

        def pay(order):
            payment = client.payments.create(amount=1, currency="usd", reference=order)
            return payment.id, payment.reference, payment.id == client.payments.get(payment.id).id

        with ThreadPoolExecutor(8) as threads:
            paid = list(threads.map(pay, orders))
        assert client.pending() == []
    assert [(reference, is_read) for _, reference, is_read in paid] == [(o, True) for o in orders]
    assert sorted(id for id, *_ in paid) == sorted(each["id"] for each in sandbox.payments())

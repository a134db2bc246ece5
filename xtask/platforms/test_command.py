"""The `surefoot` command of one platform, against this machine's sandbox."""

import contextlib
import json
import os
import random
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from stand_in import spelt, wait_until, words
from support import PATIENCE, Sandbox, binary, run

JOURNAL = ("--journal", "writes.db")


class Command:
    def __init__(self, folder, sandbox):
        self.folder, self.sandbox = folder, sandbox

    @contextlib.contextmanager
    def running(self, *arguments):
        """It is killed at the end, as by `kill -9`."""
        with subprocess.Popen(
            [*words("SUREFOOT_COMMAND"), *arguments],
            cwd=self.folder,
            env=os.environ | {"SUREFOOT_TOKEN": self.sandbox.token},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *arguments, status=0):
        with self.running(*arguments) as process:
            out, errors = process.communicate(timeout=PATIENCE)
        assert process.returncode == status, out + errors
        return out

    def call(self, operation, *options):
        return "call", "api.yaml", operation, "--base-url", self.sandbox.url, *options

    def pay(self, order, *options):
        body = json.dumps({"amount": 2500, "currency": "usd", "reference": order})
        return self.call("payments.create", "--body", body, *options)

    def pending(self):
        return json.loads(self.run("pending", *JOURNAL, "--json"))["pending"]

    def resume(self):
        out = self.run("resume", "api.yaml", *JOURNAL, "--base-url", self.sandbox.url, "--json")
        return [json.loads(line) for line in out.splitlines()]


@pytest.fixture
def surefoot(tmp_path, sandbox):
    folder = tmp_path / "a café"
    folder.mkdir()
    shutil.copy(os.environ["SUREFOOT_DOCUMENT"], folder / "api.yaml")
    return Command(folder, sandbox)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_a_project_has_the_same_bytes_as_on_this_machine(surefoot, tmp_path):
    (surefoot.folder / "spec").mkdir()
    (surefoot.folder / "api.yaml").rename(surefoot.folder / "spec/api.yaml")
    here = shutil.copytree(surefoot.folder, tmp_path / "here")
    run(binary(), "init", "spec/api.yaml", "--workflow", cwd=here)
    surefoot.run("init", spelt(surefoot.folder / "spec/api.yaml"), "--workflow")
    # The second time, it replaces files.
    for _ in range(2):
        run(binary(), "generate", cwd=here)
        surefoot.run("generate")
        theirs, ours = contents(surefoot.folder), contents(here)
        assert len(ours) > 100
        assert [path for path in theirs | ours if theirs.get(path) != ours.get(path)] == []
        surefoot.run("generate", "--check")
        for document in (folder / "spec/api.yaml" for folder in (here, surefoot.folder)):
            text = document.read_text()
            document.write_text(text.replace("description: ", "description: New. ", 9))
        surefoot.run("generate", "--check", status=1)


def test_a_lost_reply_is_retried_and_charged_once(surefoot, sandbox):
    sandbox.configure(lose_replies=1)
    surefoot.run(*surefoot.pay("unknown", "--attempts", "1"), status=3)
    sandbox.configure(lose_replies=1)
    paid = json.loads(surefoot.run(*surefoot.pay("retried")))
    assert [each["id"] for each in sandbox.payments() if each["reference"] == "retried"] == [
        paid["id"]
    ]


def test_a_refused_connection_was_certainly_not_applied(surefoot, sandbox):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        sandbox.url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        error = json.loads(surefoot.run(*surefoot.pay("x", "--attempts", "1", "--json"), status=1))
    assert (error["kind"], error["outcome"]) == ("connection", "not_applied")


def test_a_file_goes_up_and_comes_down_over_an_older_one(surefoot):
    data = bytes(range(256)) * 1000
    (surefoot.folder / "scan.bin").write_bytes(data)
    (surefoot.folder / "copy.bin").write_bytes(b"older")
    file = f"file={spelt(surefoot.folder / 'scan.bin')}"
    upload = surefoot.call("files.upload", "--file", file, "--body", '{"purpose":"receipt"}')
    stored = json.loads(surefoot.run(*upload, *JOURNAL))
    assert "scan.bin" in stored.values()
    surefoot.run(*surefoot.call("files.download", "-p", f"id={stored['id']}", "-o", "copy.bin"))
    assert (surefoot.folder / "copy.bin").read_bytes() == data


def test_its_sandbox_keeps_a_payment_when_it_is_killed(surefoot):
    ledgers = []
    for _ in range(2):
        with surefoot.running("sandbox", "--data", "sandbox.db") as server:
            own = Sandbox(json.loads(server.stdout.readline()))
            client = Command(surefoot.folder, own)
            client.run(*client.pay("order", "--idempotency-key", "one"))
            ledgers.append([payment["id"] for payment in own.payments()])
    assert len(ledgers[0]) == 1
    assert ledgers[0] == ledgers[1]


def test_a_write_is_held_by_its_process_until_that_is_killed(surefoot, sandbox):
    sandbox.configure(reply_delay_ms=600_000)
    with surefoot.running(*surefoot.pay("order", *JOURNAL, "--deadline", "1h")):
        wait_until(sandbox.payments)
        sandbox.configure(reply_delay_ms=0)
        assert (surefoot.pending(), surefoot.resume()) == ([], [])
    # Windows releases a dead process's locks in its own time.
    wait_until(surefoot.pending)

    (paid,), (resolved,) = sandbox.payments(), surefoot.resume()
    assert (resolved["outcome"], resolved["body"]["id"]) == ("applied", paid["id"])
    assert (surefoot.pending(), len(sandbox.payments())) == ([], 1)


def test_processes_that_share_a_journal_and_keep_being_killed_pay_each_order_once(
    surefoot, sandbox
):
    """Each is killed a seeded time after it has stored its write, or has been paid."""
    orders = [f"order-{number}" for number in range(18)]
    sandbox.configure(execution_delay_ms=50, reply_delay_ms=300)

    def pay(order):
        return surefoot.pay(order, *JOURNAL, "--idempotency-key", order, "--verbose")

    def pay_and_kill(order):
        moments = random.Random(order)
        with surefoot.running(*pay(order)) as process:
            process.stderr.readline()
            if moments.random() < 0.5:
                wait_until(lambda: order in (each["reference"] for each in sandbox.payments()))
            time.sleep(moments.uniform(0, 0.4))
            assert process.poll() in (None, 0), process.stderr.read()

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(pay_and_kill, orders))
        sandbox.configure(execution_delay_ms=0, reply_delay_ms=0)
        paid = {payment["key"] for payment in sandbox.payments()}
        in_doubt = {intent["idempotency_key"] for intent in surefoot.pending()}
        assert paid & in_doubt, "no kill came between a payment and its reply"
        assert [each["outcome"] for each in surefoot.resume()] == ["applied"] * len(in_doubt)
        list(threads.map(lambda order: surefoot.run(*pay(order)), orders))
    assert sorted(payment["reference"] for payment in sandbox.payments()) == sorted(orders)
    assert surefoot.pending() == []

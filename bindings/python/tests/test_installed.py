"""What a stranger would do: install into an empty environment outside the checkout, and run.

`cargo xtask test python --slow` provides the wheels and the servers, given `SUREFOOT_CORPUS`.
"""

import json
import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename
from support import CHECKOUT, Server, fetch, generate, run, serving

pytestmark = pytest.mark.slow

HOUR = 3600
PAYMENTS = CHECKOUT / "examples/payments/openapi.yaml"


def wheel(name):
    """This machine's, since the kit may have other platforms' too."""
    wheels, own = CHECKOUT.glob(f"dist/{name}-*.whl"), set(sys_tags())
    (path,) = (path for path in wheels if parse_wheel_filename(path.name)[3] & own)
    return path


def corpus(name):
    return Path(os.environ["SUREFOOT_CORPUS"]) / name


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        # What is built from source shares its dependencies, and is not optimised.
        self.variables.setdefault("CARGO_TARGET_DIR", str(CHECKOUT / "target"))
        self.variables["MATURIN_PEP517_ARGS"] = "--profile dev"
        run(sys.executable, "-m", "venv", folder / "venv", env=self.variables)

    def run(self, program, *arguments, **variables):
        command = self.folder / "venv/bin" / program, *arguments
        return run(*command, cwd=self.folder, env=self.variables | variables, timeout=HOUR).stdout

    def install(self, *packages):
        self.run("pip", "install", *packages)

    def install_sdk(self, document, name, *options):
        generate(document, self.folder / "sdk", "--package", name, *options)
        self.install(wheel("surefoot"), self.folder / "sdk")

    def run_examples(self, sandbox):
        for example in ("pay.py", "pay_async.py"):
            self.run("python", CHECKOUT / "examples/python" / example, sandbox.url, sandbox.token)
        assert len(sandbox.payments()) == 21


@pytest.fixture
def fresh(tmp_path):
    return Environment(tmp_path)


def test_the_wheels_generate_an_sdk_and_run_the_examples(fresh, sandbox):
    assert "abi3-manylinux" in wheel("surefoot").name or sys.platform != "linux"
    assert wheel("surefoot").stat().st_size <= 5_000_000
    for name in ("surefoot", "surefoot_cli"):
        files = {Path(path).name for path in zipfile.ZipFile(wheel(name)).namelist()}
        assert {"LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY"} <= files
    fresh.install(wheel("surefoot"), wheel("surefoot_cli"))
    fresh.run("surefoot", "generate", PAYMENTS, "--lang", "python", "--out", "sdk")
    fresh.install("./sdk")
    fresh.run_examples(sandbox)


def test_each_test_tool_and_httpx_work_with_the_installed_packages(fresh):
    fresh.install_sdk(PAYMENTS, "payments")
    fresh.install(*os.environ["SUREFOOT_TEST_PACKAGES"].split())
    assert str(fresh.folder) in fresh.run("python", "-c", "import surefoot; print(surefoot)")
    tests = [Path(__file__).with_name(name) for name in ("test_httpx.py", "test_tools.py")]
    print(fresh.run("pytest", "-q", "-p", "no:cacheprovider", *tests))


def test_a_teams_metadata_and_its_need_of_httpx_reach_pip(fresh):
    overlay = ["--overlay", Path(__file__).with_name("moved.yaml")]
    fresh.install_sdk(PAYMENTS, "moved", *overlay)
    program = "from importlib.metadata import *; version('httpx'); print(metadata('moved'))"
    assert {
        "Summary: Payments, for those who came from another SDK",
        "Author-email: Acme Payments <sdk@acme.example>",
        "Keywords: payments,cards",
    } <= set(fresh.run("python", "-c", program).splitlines())


def test_the_runtime_installs_from_git(fresh, sandbox):
    generate(PAYMENTS, fresh.folder / "sdk")
    fresh.install(f"git+{CHECKOUT.as_uri()}#subdirectory=bindings/python", "./sdk")
    fresh.run_examples(sandbox)


SVIX = """
from svix import Svix, verify

client = Svix()
app = client.application.create(name="Mine", cost_centre=7)
print(app.cost_centre, *client.application.names(), verify("hook"))
"""
NAMES = """
from ..resources import application

class Application(application.Application):
    def names(self) -> list[str]:
        return [each.name for each in self.list()]
"""


def test_a_teams_bundled_wheel_installs_alone(fresh):
    options = ["--runtime", CHECKOUT, "--bundle"]
    for overlay in ("svix.yaml", "svix-tenant.yaml"):
        options += "--overlay", CHECKOUT / "examples/overlays" / overlay
    generate(corpus("svix.json"), fresh.folder / "sdk", *options)
    helper = "def verify(payload: str) -> str:\n    return payload.upper()\n"
    (fresh.folder / "sdk/src/svix/custom/__init__.py").write_text(helper)
    (fresh.folder / "sdk/src/svix/custom/application.py").write_text(NAMES)
    generate(corpus("svix.json"), fresh.folder / "sdk", *options)

    reference = (fresh.folder / "sdk/REFERENCE.md").read_text().replace("\n", " ")
    for path, item in json.loads(corpus("svix.json").read_bytes())["paths"].items():
        for method, operation in item.items():
            assert (f"`{method.upper()} {path}`" in reference) != operation.get("x-internal", False)

    fresh.run("pip", "wheel", "--no-deps", "--wheel-dir", "dist", "./sdk")
    fresh.install(*fresh.folder.glob("dist/svix-*.whl"))
    assert "surefoot" not in fresh.run("pip", "list") + SVIX

    def answer(request):
        is_last = "iterator=next" in request["path"]
        app = {"id": "app_1", "costCentre": 7, "name": "second" if is_last else "first"}
        page = {"data": [app], "iterator": "end" if is_last else "next", "done": is_last}
        return "application/json", json.dumps(app if request["body"] else page)

    with Server(answer) as server:
        shown = fresh.run("python", "-c", SVIX, SVIX_AUTH_TOKEN="t", SVIX_SERVER_URL=server.url)
    assert shown == "7 first second HOOK\n"
    assert json.loads(server.seen[0]["body"]) == {"name": "Mine", "costCentre": 7}
    assert len(server.seen[0]["headers"]["idempotency-key"]) >= 32


CHAT = """
import sys
from openai import Client, types

client = Client(base_url=sys.argv[1], token="t", strict=True)
messages = [{"role": "user", "content": "Hi"}]
for chunk in client.chat.completions.create_stream(model="m", messages=messages):
    assert isinstance(chunk, types.CreateChatCompletionStreamResponse)
    print(chunk.choices[0].delta.content, end="")
"""


def test_openais_document_streams_a_typed_completion(fresh):
    fresh.install_sdk(corpus("openai.yaml"), "openai")
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    choices = [{"index": 0, "finish_reason": None, "delta": {"content": c}} for c in "Hello"]
    events = [*(json.dumps({**chunk, "choices": [choice]}) for choice in choices), "[DONE]"]
    stream = "".join(f"data: {event}\n\n" for event in events)
    with Server(lambda request: ("text/event-stream", stream)) as server:
        assert fresh.run("python", "-c", CHAT, server.url) == "Hello"
    assert json.loads(server.seen[0]["body"])["stream"] is True


FLOW_RUNS = """
import sys
from orchestra import Client, UnknownOutcomeError

client = Client(base_url=sys.argv[1])
for number in range(100):
    try:
        client.flow_runs.create(flow_id=sys.argv[2], name=f"run-{number}")
    except UnknownOutcomeError:
        pass
for _ in range(20):
    for intent in client.pending():
        try:
            client.resume(intent)
        except UnknownOutcomeError:
            pass
assert client.pending() == []
"""


@pytest.fixture
def prefect(tmp_path):
    variables = {
        "PATH": os.environ["PATH"],
        "PREFECT_HOME": str(tmp_path / "prefect"),
        "PREFECT_MEMO_STORE_PATH": str(tmp_path / "memo.toml"),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "DO_NOT_TRACK": "1",
    }
    options = "--host 127.0.0.1 --port 0 --log-level INFO --no-ui --no-services --analytics-off"
    command = [os.environ["SUREFOOT_PREFECT"], "server", "start", *options.split()]
    log = tmp_path / "prefect.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=variables, stdout=output, stderr=output) as server,
    ):
        try:
            # It starts so slowly that a port chosen beforehand may be another program's by then.
            for _ in range(900):
                assert server.poll() is None, log.read_text()
                if ready := re.search(r"running on (http://127.0.0.1:\d+)", log.read_text()):
                    break
                time.sleep(1)
            yield ready[1]
        finally:
            server.terminate()


def test_a_real_server_has_each_write_once_though_replies_are_lost(fresh, prefect):
    document = fresh.folder / "live.json"
    document.write_text(json.dumps(fetch(f"{prefect}/api/openapi.json")))
    fresh.install_sdk(document, "orchestra")
    flow = fetch(f"{prefect}/api/flows/", "POST", {"name": "flow"})
    with serving("chaos", "--upstream", prefect, "--lose-reply", "15%", "--seed", "7") as proxy:
        fresh.run("python", "-c", FLOW_RUNS, f"{proxy['url']}/api", flow["id"])
        lost = fetch(f"{proxy['url']}/__chaos")["lost_replies"]
    runs = fetch(f"{prefect}/api/flow_runs/filter", "POST", {"limit": 200})
    print(f"{lost} replies were lost, and the server has {len(runs)} runs")
    assert lost >= 5
    assert sorted(run["name"] for run in runs) == sorted(f"run-{n}" for n in range(100))


SOAK = """
import asyncio, re, sys, payments
from concurrent.futures import ThreadPoolExecutor

settings = {"base_url": sys.argv[1], "token": "t"}
client, async_client = payments.Client(**settings), payments.AsyncClient(**settings)

def work(calls):
    for _ in range(calls):
        assert client.payments.create(amount=1, currency="usd").amount == 2500

async def work_async(calls):
    for _ in range(calls):
        assert (await async_client.payments.create(amount=1, currency="usd")).amount == 2500

async def main(threads):
    for calls in (625, 5625):
        if sys.argv[2] == "async":
            await asyncio.gather(*(work_async(calls) for _ in range(32)))
        else:
            list(threads.map(work, [calls] * 32))
        # Not getrusage, whose peak starts at that of the parent process.
        print(re.search("VmHWM:[^0-9]*([0-9]+)", open("/proc/self/status").read())[1], flush=True)

asyncio.run(main(ThreadPoolExecutor(32)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("mode", ["sync", "async"])
def test_memory_is_flat_over_200_000_calls(fresh, mode):
    fresh.install_sdk(PAYMENTS, "payments")
    shown = fresh.run("python", "-c", SOAK, os.environ["SUREFOOT_BENCH_URL"], mode)
    early, late = map(int, shown.split())
    print(f"peak memory after 20,000 and 200,000 calls: {early} and {late} kB")
    assert late - early < early / 20

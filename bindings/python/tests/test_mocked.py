"""Generated SDKs and schemathesis against `surefoot mock`.

The slow tests need `SUREFOOT_CORPUS`, and `cargo xtask test python --slow` installs schemathesis.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import CHECKOUT, fetch, generate, serving

PAYMENTS = CHECKOUT / "examples/payments/openapi.yaml"

DOCUMENTS = [
    "adyen-checkout.json",
    "discord.json",
    "docker-engine.yaml",
    "formance-ledger.yaml",
    "kubernetes-batch.json",
    "museum.yaml",
    "oai-tags-example.yaml",
    "openai.yaml",
    "oxide.json",
    "prefect.json",
    "stripe.yaml",
    "svix.json",
    "temporal.yaml",
    "twilio.yaml",
]

# All that schemathesis can say of a reply. Its other checks judge the server's rules.
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]

CREDENTIALS = {"museum.yaml": "Basic dXNlcjpwYXNz", "svix.json": "Bearer token"}


def corpus(name):
    return Path(os.environ["SUREFOOT_CORPUS"]) / name


def sdk_with_smoke_test(document, folder):
    action = {"target": "$", "update": {"x-surefoot": {"package": {"smoke_test": True}}}}
    overlay, sdk = folder / "overlay.json", folder / "sdk"
    overlay.write_text(json.dumps({"overlay": "1.0.0", "actions": [action]}))
    generate(document, sdk, "--overlay", overlay, "--package", "smoked")
    return sdk


def verdicts(report):
    """Each test of a JUnit report, with what went wrong or else None."""
    found = {}
    for case in ElementTree.parse(report).iter("testcase"):
        faults = [*case.iter("failure"), *case.iter("error")]
        found[case.get("name")] = faults[0].get("message", "failed") if faults else None
    return found


def smoke(sdk, **variables):
    paths = os.pathsep.join([str(sdk / "src"), os.environ["PYTHONPATH"]])
    environment = {**os.environ, "SMOKE_BASE_URL": "", "PYTHONPATH": paths, **variables}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    command = [sys.executable, "-m", "pytest", "--tb=line", "--junitxml=report.xml"]
    subprocess.run(command, cwd=sdk, env=environment, capture_output=True, timeout=3600)
    return verdicts(sdk / "report.xml")


@pytest.fixture(scope="module")
def payments_sdk(tmp_path_factory):
    return sdk_with_smoke_test(PAYMENTS, tmp_path_factory.mktemp("smoke"))


def test_the_smoke_test_calls_every_method_and_finds_a_reply_that_does_not_fit(payments_sdk):
    with serving("mock", PAYMENTS, "--break", "reply-schema=balance.get") as mock:
        results = smoke(payments_sdk, SMOKE_BASE_URL=mock["url"])
        writes = {it["operation"] for it in fetch(f"{mock['control']}/ledger")["executions"]}
    assert len(results) == (payments_sdk / "REFERENCE.md").read_text().count("\n## ")
    assert {name for name, fault in results.items() if fault} == {"test_balance_get"}
    assert "DecodeError" in results["test_balance_get"]
    assert {"payments.create", "cards.create", "exports.create"} <= writes


def test_the_smoke_test_calls_nothing_unless_it_is_given_a_url(payments_sdk):
    faults = list(smoke(payments_sdk).values())
    assert faults
    assert all("set SMOKE_BASE_URL" in fault for fault in faults)


@pytest.mark.slow
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_real_documents_sdk_calls_its_operations_in_strict_mode(name, tmp_path):
    sdk = sdk_with_smoke_test(corpus(name), tmp_path)
    with serving("mock", corpus(name), "--items", "2") as mock:
        results = smoke(sdk, SMOKE_BASE_URL=mock["url"])
    failed = {test: fault for test, fault in results.items() if fault}
    print(f"| {name} | {len(results)} | {len(results) - len(failed)} |")
    for test, fault in failed.items():
        print(f"{test}: {fault}")
    assert len(results) == (sdk / "REFERENCE.md").read_text(encoding="utf-8").count("\n## ")
    assert len(failed) <= 0.05 * len(results)


def schemathesis(document, folder, examples, *options):
    """What it says of each operation."""
    with serving("mock", document, "--items", "2", *options) as mock:
        command = [os.environ["SUREFOOT_SCHEMATHESIS"], "run", document, "--url", mock["url"]]
        command += ["--header", f"Authorization: {CREDENTIALS[document.name]}"]
        command += ["--checks", ",".join(CHECKS), "--phases", "examples,fuzzing", "--no-shrink"]
        command += ["--seed", "1", "--max-examples", str(examples), "--max-redirects", "0"]
        command += ["--generation-database", "none", "--suppress-health-check", "all"]
        command += ["--request-timeout", "120", "--report-junit-path", "report.xml"]
        environment = {**os.environ, "PYTHONPATH": "", "NO_PROXY": "*", "no_proxy": "*"}
        ran = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, timeout=3600
        )
    print(ran.stdout[ran.stdout.rfind("SUMMARY") :], ran.stderr)
    return verdicts(folder / "report.xml")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "operations", "examples"), [("museum.yaml", 8, 30), ("svix.json", 252, 4)]
)
def test_schemathesis_finds_no_reply_that_departs(name, operations, examples, tmp_path):
    results = schemathesis(corpus(name), tmp_path, examples)
    assert {operation: fault for operation, fault in results.items() if fault} == {}
    assert len(results) == operations


@pytest.mark.slow
def test_schemathesis_finds_a_reply_that_does_depart(tmp_path):
    results = schemathesis(corpus("museum.yaml"), tmp_path, 2, "--break", "reply-schema")
    assert "ST108" in results.values()  # Its code for a reply that does not fit its schema.

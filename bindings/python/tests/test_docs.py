"""The manual's Python, and the example programs, run against the sandbox."""

import re
import sys

import pytest
from support import CHECKOUT, python, run

PRELUDE = """\
import sys, payments
base_url, token = sys.argv[1:]
client = payments.Client(base_url=base_url, token=token)
"""
SAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    )
]


@pytest.mark.parametrize("code", SAMPLES)
def test_a_sample_runs(code, sandbox, tmp_path):
    python(PRELUDE + code, sandbox.url, sandbox.token, cwd=tmp_path)


def test_the_examples_run(sandbox):
    folder = CHECKOUT / "examples/python"
    shown = run(sys.executable, folder / "pay.py", sandbox.url, sandbox.token).stdout
    (payment,) = sandbox.payments()
    assert f"listed {payment['id']} for order-1" in shown
    assert "declined: not_applied" in shown
    run(sys.executable, folder / "pay_async.py", sandbox.url, sandbox.token)
    assert len(sandbox.payments()) == 21

"""The runtime's wheel and the jar's library, in a Python of the platform."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.utils import parse_wheel_filename
from stand_in import spelt, words
from support import run

HERE = Path(__file__).parent
KIT, SITE, SDKS = (Path(os.environ[f"SUREFOOT_{name}"]) for name in ("KIT", "SITE", "SDKS"))
TAG = os.environ["SUREFOOT_WHEEL_TAG"]
(WHEEL,) = KIT.glob(f"surefoot-*-abi3-{TAG}.whl")


@pytest.fixture(scope="module", autouse=True)
def _installed():
    """By this machine's pip, since the small root's Python has no TLS."""
    shutil.rmtree(SITE, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "--only-binary=:all:", "--no-compile"]
    pip += ["--target", SITE, "--python-version", os.environ["SUREFOOT_PYTHON_VERSION"]]
    # pydantic's wheels are for an older musl.
    pip += [f"--platform={tag}" for tag in {*TAG.split("."), TAG.replace("_1_2_", "_1_1_")}]
    run(*pip, WHEEL, "packaging", timeout=900)
    for package in ("payments", "conformance"):
        shutil.copytree(SDKS / package / "src" / package, SITE / package)


def ask(*arguments):
    program = [spelt(path) for path in (HERE / "launch.py", SITE, HERE / "program.py")]
    return json.loads(run(*words("SUREFOOT_PYTHON"), *program, *arguments, timeout=900).stdout)


def test_the_platforms_python_accepts_the_wheels_tag():
    *_, tags = parse_wheel_filename(WHEEL.name)
    assert {str(tag) for tag in tags} <= set(ask("tags"))


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_lost_replies_are_retried_and_resumed_from_a_journal(kind, sandbox, tmp_path):
    sandbox.configure(lose_replies=2)
    paid = ask("pay", kind, sandbox.url, sandbox.token, spelt(tmp_path / "writes.db"))
    assert paid == [payment["id"] for payment in sandbox.payments()]


def test_the_system_can_link_the_jars_library(tmp_path):
    (jar,) = KIT.glob("surefoot-*.jar")
    folder = f"surefoot/native/{os.environ['SUREFOOT_JAR_FOLDER']}/"
    with zipfile.ZipFile(jar) as archive:
        names = [name for name in archive.namelist() if name.startswith(folder)]
        (library,) = (archive.extract(name, tmp_path) for name in names if "_ffi" in name)
    assert f"{folder}LICENSE-THIRD-PARTY" in names
    assert "does not define module export function" in ask("load", spelt(library))

"""Lints, type-checks and imports generated SDKs, with the code in their Markdown.

Usage: `check_sdk.py FOLDER…`. Where a folder has `examples.py`, the document's examples are passed
through the SDK's types. It prints two cells of a table for each SDK.
"""

import importlib
import json
import os
import pkgutil
import re
import runpy
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import surefoot
from surefoot._encoding import to_json
from surefoot._operation import Operation
from surefoot._structs import Struct
from surefoot._unions import OneOf
from surefoot.sdk import TEXT, BaseClient, Model
from surefoot.testing import Mock, Reply


def blocks(markdown):
    return re.findall(r"^```python\n(.*?)^```", markdown.read_text(encoding="utf-8"), re.M | re.S)


def write_samples(sdk, package, folder):
    """The README's program, and a function for each example of the reference."""
    client = next(
        name
        for name, value in vars(package).items()
        if isinstance(value, type) and issubclass(value, BaseClient)
    )
    name = package.__name__
    functions = [
        f"def example_{number}(client: {name}.{client}) -> None:\n{textwrap.indent(code, '    ')}"
        for number, code in enumerate(blocks(sdk / "REFERENCE.md"))
    ]
    head = f"from pathlib import Path\n\nimport {name}\n"
    (folder / f"{name}_reference.py").write_text("\n".join([head, *functions]))
    (folder / f"{name}_readme.py").write_text("".join(blocks(sdk / "README.md")))


def import_all(package):
    """Nothing is built until it is needed, so only this shows that everything can be."""
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        for value in list(vars(importlib.import_module(found.name)).values()):
            if isinstance(value, Operation):
                surefoot._native.Descriptor(value._json)
                kinds = ("reply", "item", "progress", "result")
                for reader in (getattr(value, f"{kind}_reader") for kind in kinds):
                    assert reader._annotation in (None, TEXT) or reader._decoder.shape.validator
            elif isinstance(value, type) and issubclass(value, Model):
                if value.__module__ == found.name:
                    assert len(Struct.of(value).fields) == len(value.model_fields)
            elif isinstance(union := getattr(value, "__metadata__", [None])[0], OneOf):
                assert all(map(union._shape, union._variants))


def same(sent, received):
    """A time may be spelt another way, but must be the same instant to the last digit."""
    if isinstance(sent, dict) and isinstance(received, dict):
        return sent.keys() == received.keys() and all(same(sent[k], received[k]) for k in sent)
    if isinstance(sent, list) and isinstance(received, list):
        return len(sent) == len(received) and all(map(same, sent, received))
    return sent == received or (instant(sent) is not None and instant(sent) == instant(received))


def instant(text):
    if match := re.fullmatch(r"(.{10}T.{8})(\.\d+)?(Z|[+-].{5})", str(text)):
        whole = datetime.fromisoformat(match[1] + match[3].replace("Z", "+00:00"))
        return whole, whole.utcoffset(), Decimal(match[2] or 0)
    return None


def round_trip(sdk):
    if not (sdk / "examples.py").exists():
        return "none"
    verdicts = Counter()
    for subject, annotation, text in runpy.run_path(str(sdk / "examples.py"))["EXAMPLES"]:
        mock, events = Mock(), []
        mock.on("GET", "/example", Reply(text=text))
        client = surefoot.Client(
            "http://127.0.0.1", contract="plain", mock=mock, on_event=events.append
        )
        written = to_json(client.request("GET", "/example").decode(annotation))
        values = [json.loads(one, parse_float=Decimal) for one in (text, written)]
        assert same(*values), f"{subject} came back changed:\n{text}\n{written}"
        verdicts["misfit" if any(event.type == "misfit" for event in events) else "fit"] += 1
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())) or "none"


def tool(*arguments, **options):
    subprocess.run([sys.executable, "-m", *arguments], check=True, stdout=sys.stderr, **options)


def main(sdks):
    with tempfile.TemporaryDirectory() as samples:
        sources, examples = [], []
        for sdk in sdks:
            (source,) = (sdk / "src").iterdir()
            sys.path.insert(0, str(source.parent))
            package = importlib.import_module(source.name)
            import_all(package)
            examples.append(round_trip(sdk))
            write_samples(sdk, package, Path(samples))
            tool("ruff", "check", "--quiet", "--no-respect-gitignore", "src", cwd=sdk)
            sources.append(source)
        # mypy refuses to be given a folder that is also on the interpreter's path.
        environment = {**os.environ, "PYTHONPATH": str(Path(surefoot.__file__).parents[1])}
        start = time.monotonic()
        tool("mypy", "--strict", "--no-error-summary", samples, *sources, env=environment)
    for cell in examples:
        print(f"{cell} | {time.monotonic() - start:.0f} s")


if __name__ == "__main__":
    main([Path(argument).resolve() for argument in sys.argv[1:]])

"""The runtime's modules import one way."""

import ast
import graphlib
from pathlib import Path

import pytest

import surefoot


def imports(source):
    """Every import of the package's own, in a function or for a type checker too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            yield from [node.module] if node.module else (alias.name for alias in node.names)


def check(sources):
    graphlib.TopologicalSorter(
        {name: set(imports(text)) for name, text in sources.items()}
    ).prepare()


def test_no_modules_import_each_other():
    paths = Path(surefoot.__file__).parent.glob("*.py*")
    sources = {path.stem: path.read_text(encoding="utf-8") for path in paths}
    check(sources)
    sources["meta"] += "def hidden():\n    from . import client\n"
    with pytest.raises(graphlib.CycleError):
        check(sources)

"""What Qt 6 would refuse, as far as Qt 5 can tell."""

import ast
import importlib
from pathlib import Path

import pytest

import habitrace

ROOT = Path(habitrace.__file__).parent
IN_QGIS = [*ROOT.glob("*.py"), *ROOT.glob("ui/*.py"), *ROOT.glob("processing_provider/*.py")]


def unscoped_enums(source):
    """List such as Qt.red, which in Qt 6 exists only as Qt.GlobalColor.red."""
    nodes, found = list(ast.walk(ast.parse(source))), []
    classes = {
        alias.name: getattr(importlib.import_module(node.module), alias.name, None)
        for node in nodes
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("qgis.")
        for alias in node.names
    }
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in classes:
            value = getattr(classes[node.value.id], node.attr)
            if isinstance(value, int) and type(value) is not int:
                found.append(ast.unparse(node))
    return found


def test_the_check_finds_one():
    source = "from qgis.PyQt.QtCore import Qt\nQt.red, Qt.GlobalColor.red"
    assert unscoped_enums(source) == ["Qt.red"]


@pytest.mark.parametrize("path", IN_QGIS, ids=lambda path: path.name)
def test_enums_are_scoped(path):
    assert not unscoped_enums(path.read_text(encoding="utf-8"))

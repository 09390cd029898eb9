"""Bring each language's file in i18n/ up to date with the interface's texts."""

import ast
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from habitrace.steps.catalogue import STEPS
from habitrace.steps.schema import SOURCES

ROOT = Path(__file__).resolve().parents[1]


def texts() -> list[str]:
    """Return every text that is given to `tr`, once."""
    return list(dict.fromkeys([*_declared(), *_literal()]))


def _declared() -> Iterator[str]:
    """Qt's own extractor would miss these, since the steps know nothing of Qt."""
    for step in STEPS.values():
        yield from (step.group, step.title, *step.paragraphs(), *step.figures.values())
        yield from (product.label for product in step.products.values())
        for parameter in step.parameters().values():
            yield from (parameter.label, parameter.help)
    yield from (kind.value for kind in SOURCES)


def _literal() -> Iterator[str]:
    for pattern in ("plugin.py", "processing_provider/*.py", "ui/*.py"):
        for path in sorted(ROOT.glob(pattern)):
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Call(ast.Name("tr"), [ast.Constant(text)]):
                        yield text


def update(path: Path) -> None:
    """Keep the translations that are still needed, and mark new texts as unfinished."""
    tree = ElementTree.parse(path)
    context = tree.find("context")
    known = {message.findtext("source"): message for message in context.findall("message")}
    del context[1:]
    for text in texts():
        if (message := known.get(text)) is None:
            message = ElementTree.Element("message")
            ElementTree.SubElement(message, "source").text = text
            ElementTree.SubElement(message, "translation", type="unfinished")
        context.append(message)
    ElementTree.indent(tree)
    tree.write(path, "utf-8", xml_declaration=True)


if __name__ == "__main__":
    for language in ROOT.glob("i18n/*.ts"):
        update(language)

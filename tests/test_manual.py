"""The manual's commands run, and its links lead somewhere."""

import re
import shlex

import pytest

import habitrace
from habitrace.steps.catalogue import STEPS
from support import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *sorted(CHECKOUT.glob("docs/**/*.md"))]
GUIDES = [
    pytest.param(own, id=own.stem, marks=[pytest.mark.slow] * (own.stem in ("labels", "photos")))
    for own in sorted(CHECKOUT.glob("docs/guides/*"))
]
# Given wherever a step takes them, to keep the test short.
BRIEFLY = {"STEPS": 4, "WIDTH_PX": 700, "AUGMENTED_COPIES": 0}


def commands(page):
    text = page.read_text().replace("\\\n", "")
    for name, line in re.findall(r"^\S*qgis.process run habitrace:(\w+) -- (.*)", text, re.M):
        yield name, dict(own.split("=", 1) for own in shlex.split(line, comments=True))


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guides_commands_run(guide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listed = list(commands(guide))
    assert len(listed) > 2
    for name, values in listed:
        brief = {key: own for key, own in BRIEFLY.items() if key in STEPS[name].parameters()}
        getattr(habitrace, name)(**values, **brief)
        assert (tmp_path / (values.get("OUTPUT") or values["OUTPUT_FOLDER"])).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda own: own.name)
def test_parameters_and_links_exist(page):
    for name, values in commands(page):
        assert values.keys() <= STEPS[name].parameters().keys()
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in titles
            ]

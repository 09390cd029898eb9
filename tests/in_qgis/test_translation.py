import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest
from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt.QtCore import QCoreApplication

import habitrace
from habitrace.translation import tr, translator

ROOT = Path(habitrace.__file__).parent


@pytest.fixture
def french():
    QgsSettings().setValue("locale/overrideFlag", True)
    QgsSettings().setValue("locale/userLocale", "fr_CA")
    QCoreApplication.installTranslator(words := translator())
    yield
    QCoreApplication.removeTranslator(words)
    QgsSettings().remove("locale")


def test_every_text_has_its_french_with_the_same_blanks(french):
    messages = ElementTree.parse(ROOT / "i18n/habitrace_fr.ts").iter("message")
    written = {own.findtext("source"): own.findtext("translation") for own in messages}
    texts = runpy.run_path(str(ROOT / "scripts/translations.py"))["texts"]()
    assert {text: tr(text) for text in texts} == written, "run make translations"
    for english, translated in written.items():
        blanks = (
            re.findall(r"\{.*?\}|%[vm]|\b[A-Z]+_[A-Z_]+", own) for own in (english, translated)
        )
        assert next(blanks) == next(blanks), english


def test_dialogs_are_french_and_names_are_not(french):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("habitrace:segment")
    assert (algorithm.name(), algorithm.displayName()) == (
        "segment",
        "Cartographier avec un modèle",
    )
    assert algorithm.parameterDefinition("ORTHO").description() == "Orthomosaïque"

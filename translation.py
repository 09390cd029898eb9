"""The interface's words in the user's language. It runs only in QGIS."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from .about import ROOT

CONTEXT = "HabiTrace"


def tr(text: str) -> str:
    """Translate a literal, or a text from a step's declaration. Format it afterwards."""
    return str(QCoreApplication.translate(CONTEXT, text))


def translator() -> QTranslator:
    """Return QGIS's language, which is empty if we have no words in it."""
    found = QTranslator()
    found.load(QLocale(QgsApplication.locale()), "habitrace", "_", str(ROOT / "i18n"))
    return found

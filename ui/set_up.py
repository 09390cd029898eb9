"""The window in which one button installs what HabiTrace needs."""

from __future__ import annotations

import sys

from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QDialog,
    QFileDialog,
    QLayout,
    QRadioButton,
    QWidget,
)

from ..steps.setup import INSTALLED_GB, Diagnose, Setup
from ..translation import tr
from ..worker.environment import worker_python
from ..worker.locations import home
from .tasks import Results, TaskBar
from .widgets import Notice, button, column, label, panel, row

_WHOLE_GB = INSTALLED_GB["whole on Linux" if sys.platform == "linux" else "whole"]


def needs_set_up() -> str:
    """Say what set-up costs, before it is started."""
    return tr(
        "HabiTrace needs its libraries and models, once. They take up to {} GB, and some minutes."
    ).format(_WHOLE_GB)


class SetUpDialog(QDialog):
    """Closing it cancels the work."""

    succeeded = pyqtSignal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr(Setup.title))
        self.whole = QRadioButton(tr("Everything: up to {} GB").format(_WHOLE_GB))
        self.whole.setChecked(True)
        self.smaller = QRadioButton(
            tr("Without training and outlining: about {} GB").format(INSTALLED_GB["smaller"])
        )
        parameters = Setup.parameters()
        self.files = {name: QgsFileWidget() for name in ("OFFLINE_FOLDER", "EXISTING_PYTHON")}
        self.files["OFFLINE_FOLDER"].setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.reinstall = QCheckBox(tr(parameters["REINSTALL"].label))
        fields = [
            column(label(tr(parameters[name].label)), widget) for name, widget in self.files.items()
        ]
        for name, widget in {**self.files, "REINSTALL": self.reinstall}.items():
            widget.setToolTip(tr(parameters[name].help))
        others = QgsCollapsibleGroupBoxBasic(tr("Other ways"))
        others.setLayout(column(*fields, self.reinstall, margin=6))
        others.setCollapsed(True)
        self.notice, self.status = Notice(), label()
        self.bar = TaskBar(self.notice)
        install = button(tr("Install"), self._install)
        buttons = row(button(tr("Save a diagnostics report…"), self._diagnose), install)
        choices = panel(column(self.whole, self.smaller, others, buttons))
        self.bar.started.connect(lambda: choices.setEnabled(False))
        self.bar.ended.connect(lambda: choices.setEnabled(True))
        self.rejected.connect(self.bar.cancel)
        where = label(
            tr("The libraries and models go into {}. QGIS's own are not changed.").format(home())
        )
        where.setMinimumWidth(460)
        self.setLayout(column(where, self.status, choices, self.bar, self.notice, margin=10))
        install.setDefault(True)
        self.layout().setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.status.setText(tr("It has been set up before.") * worker_python().exists())

    def _install(self) -> None:
        def finish(results: Results) -> None:
            self.status.setText(tr("HabiTrace is ready."))
            self.succeeded.emit()

        values = {name: widget.filePath() for name, widget in self.files.items()}
        values |= {"TRAINING": self.whole.isChecked(), "REINSTALL": self.reinstall.isChecked()}
        self.notice.hide()
        self.bar.run(Setup, values, finish, offers_retry=True)

    def _diagnose(self) -> None:
        title = tr(Diagnose.title)
        if path := QFileDialog.getSaveFileName(self, title, "habitrace.txt", "*.txt")[0]:
            saved = tr("Saved {}.").format(path)
            self.bar.run(Diagnose, {"OUTPUT": path}, lambda results: self.status.setText(saved))

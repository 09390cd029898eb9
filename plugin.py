"""The object that QGIS loads and unloads."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, Qt
from qgis.PyQt.QtWidgets import QAction

from .processing_provider.provider import HabiTraceProvider
from .steps.catalogue import STEPS
from .translation import tr, translator

_MENU = "&HabiTrace"


class HabiTracePlugin:
    """Registers the Processing provider and, where there is a main window, the menu.

    Its windows are built on first use, to keep QGIS's start short.
    """

    def __init__(self, iface: Any) -> None:
        self._iface, self._translator = iface, translator()
        self._provider: HabiTraceProvider | None = None
        self._actions: list[QAction] = []
        self.dock: Any = None
        self.dialog: Any = None
        QCoreApplication.installTranslator(self._translator)

    def initProcessing(self) -> None:
        """Add the algorithms. qgis_process calls this and never `initGui`."""
        if self._provider is None:
            arguments = QgsApplication.arguments()
            for name in STEPS if "run" in arguments else ():
                if f"habitrace:{name}" in arguments:
                    from .worker.client import start_early

                    start_early(name)
            self._provider = HabiTraceProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        """Start in the desktop application."""
        self.initProcessing()
        if self._iface is None or self._provider is None:
            return
        for title, slot in (
            (tr("Annotate and review"), self.show_dock),
            (tr("Try the demo"), self.try_the_demo),
            (tr("Set up…"), self.show_set_up),
        ):
            action = QAction(self._provider.icon(), title, self._iface.mainWindow())
            action.triggered.connect(slot)
            self._iface.addPluginToMenu(_MENU, action)
            self._actions.append(action)
        self._actions[0].setToolTip(f"HabiTrace: {self._actions[0].text()}")
        self._iface.addToolBarIcon(self._actions[0])

    def show_dock(self) -> None:
        """Open the dock."""
        if self.dock is None:
            from .ui.dock import Dock

            self.dock = Dock(self._iface.mapCanvas(), self._iface.mainWindow())
            self._iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.setUserVisible(True)

    def show_set_up(self) -> None:
        """Offer to install the libraries and models."""
        from .ui.set_up import SetUpDialog

        if not (self.dialog and self.dialog.bar.is_running):
            self._replace_dialog(SetUpDialog(self._iface.mainWindow()))
        self.dialog.show()

    def try_the_demo(self) -> None:
        """Open the demo's project, after set-up if that is needed."""
        from .ui.demo import DemoOpener, demo_folder
        from .worker.environment import worker_python

        if self.dialog and self.dialog.bar.is_running:
            self.dialog.show()
        elif worker_python().exists():
            self._replace_dialog(DemoOpener(self._iface, demo_folder()))
            self.dialog.start()
        else:
            self.show_set_up()
            self.dialog.succeeded.connect(self.try_the_demo)

    def unload(self) -> None:
        """Undo every registration."""
        self._replace_dialog(None)
        if self.dock is not None:
            self.dock.shut_down()
            self._iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
            self.dock = None
        for action in self._actions:
            self._iface.removeToolBarIcon(action)
            self._iface.removePluginMenu(_MENU, action)
        self._actions = []
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
            self._provider = None
        QCoreApplication.removeTranslator(self._translator)

    def _replace_dialog(self, dialog: Any) -> None:
        if self.dialog is not None:
            self.dialog.reject()
            self.dialog.deleteLater()
        self.dialog = dialog

"""The dock's long-lived worker. Nothing here waits for it."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsMessageLog, QgsRectangle
from qgis.PyQt.QtCore import QObject, QProcess, QProcessEnvironment, QSize, pyqtSignal
from qgis.PyQt.QtGui import QImage

from ..errors import UserError
from ..translation import tr
from ..worker import protocol
from ..worker.client import worker_command
from ..worker.process import clean_variables
from .rendering import LayerRenderer

Reply = dict[str, Any]
_EXIT_MS = 2000


class WorkerLink(QObject):
    """Makes calls, passes on the replies to the latest of each name, and serves imagery."""

    failed = pyqtSignal(str)
    died = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.renderer: LayerRenderer | None = None
        self.process: QProcess | None = None
        self._numbers = itertools.count()
        self._latest: dict[str, tuple[int, Callable[[Reply], None]]] = {}

    def start(self) -> None:
        """Start the worker, unless it is running."""
        if self.process is not None:
            return
        program, *arguments = worker_command("dock")
        variables = QProcessEnvironment()
        for name, value in clean_variables().items():
            variables.insert(name, value)
        self.process = process = QProcess(self)
        process.setProcessEnvironment(variables)
        process.readyReadStandardOutput.connect(self._read)
        process.finished.connect(self._ended)
        process.errorOccurred.connect(self._ended)
        process.start(program, arguments)

    def stop(self) -> None:
        """Let the worker end. It holds nothing that needs saving."""
        self._latest.clear()
        process, self.process = self.process, None
        if process is not None:
            process.disconnect()
            process.finished.connect(process.deleteLater)
            process.closeWriteChannel()

    def wait_for_exit(self) -> None:
        """Give stopped workers a moment to remove their files, before Qt would kill them."""
        for process in self.findChildren(QProcess):
            process.waitForFinished(_EXIT_MS)

    def ask(self, name: str, on_reply: Callable[[Reply], None], **arguments: Any) -> None:
        """Make a call. Replies to the earlier one of this name are dropped from now on."""
        number = next(self._numbers)
        self._latest[name] = number, on_reply
        self._send(name, {"call": number, **arguments})

    def ignore(self, *names: str) -> None:
        """Drop the replies to calls that no longer matter."""
        for name in names:
            self._latest.pop(name, None)

    def _send(self, kind: str, value: Any) -> None:
        if self.process is not None:
            self.process.write(protocol.encode(kind, value).encode())

    def _read(self) -> None:
        while self.process is not None and self.process.canReadLine():
            try:
                kind, value = protocol.decode(bytes(self.process.readLine()).decode())
            except UserError as error:
                kind, value = "error", str(error)
            if kind == "reply":
                for number, on_reply in list(self._latest.values()):
                    if number == value["call"]:
                        on_reply(value)
            elif kind == "render":
                self._render(**value)
            elif kind == "error":
                self.failed.emit(value)
            elif kind == "failure":
                QgsMessageLog.logMessage(value, "HabiTrace")
                self.failed.emit(
                    tr("Unexpected fault; see the log. {}").format(value.splitlines()[-1])
                )

    def _render(self, number: int, extent: list[float], size: list[int], path: str) -> None:
        asker = self.process

        def deliver(image: QImage, problem: str) -> None:
            if self.process is not asker:
                return
            if not problem:
                image = image.convertToFormat(QImage.Format.Format_RGBA8888)
                try:
                    Path(path).write_bytes(image.constBits().asstring(image.sizeInBytes()))
                except OSError as error:
                    problem = str(error)
            self._send("rendered", {"number": number, "problem": problem})

        if self.renderer is None:
            deliver(QImage(), tr("its layer was removed."))
        else:
            self.renderer.draw(QgsRectangle(*extent), QSize(*size), deliver)

    def _ended(self) -> None:
        if self.process is not None:
            if text := bytes(self.process.readAllStandardError()).decode(errors="replace"):
                QgsMessageLog.logMessage(text, "HabiTrace")
            self.stop()
            self.died.emit()

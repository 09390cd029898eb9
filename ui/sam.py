"""Keeps SAM ready for what is on screen, and offers the remedy when it is not."""

from __future__ import annotations

from qgis.core import QgsRasterLayer, QgsSettings
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..errors import UserError
from ..steps.options import DEFAULT_SAM
from ..steps.setup import Setup
from ..translation import tr
from .link import Reply, WorkerLink
from .rendering import LayerRenderer
from .set_up import needs_set_up
from .tasks import TaskBar
from .workspace import Workspace

_MODEL_SETTING = "habitrace/sam_model"
# A wheel's notches come closer together than this, and only the last view matters.
_SETTLE_MS = 120


class Sam(QObject):
    """The worker starts when `wake` is first called."""

    opened = pyqtSignal()
    interrupted = pyqtSignal()  # Calls that were waiting will get no reply.
    status_changed = pyqtSignal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.link, self.set_up_bar = WorkerLink(self), TaskBar(workspace.notice)
        self.is_open = self.is_view_ready = self.looks_ahead = self._is_wanted = False
        self._is_opening = False
        self._watched: QgsRasterLayer | None = None
        self._settling, self._restyling = _timer(self), _timer(self)
        self._settling.timeout.connect(self._encode_view)
        self._restyling.timeout.connect(self._open)
        self.link.failed.connect(self._failed)
        self.link.died.connect(self._died)
        workspace.canvas.extentsChanged.connect(self.look_ahead)
        workspace.image_changed.connect(self._watch_image)

    @property
    def model(self) -> str:
        """The Hugging Face name, folder or file that the user chose last."""
        return QgsSettings().value(_MODEL_SETTING, "") or DEFAULT_SAM

    def choose_model(self, name: str) -> None:
        """Use another model from now on; an empty name means the default."""
        if (name.strip() or DEFAULT_SAM) != self.model:
            QgsSettings().setValue(_MODEL_SETTING, name.strip())
            self._workspace.notice.hide()
            self._open()

    def wake(self) -> None:
        """Make sure that the worker runs, or that the user is told why not."""
        if not (self.is_open or self._is_opening):
            self._is_wanted = True
            self._open()

    def sleep(self) -> None:
        """Give back the worker's memory."""
        self._is_wanted = False
        self.link.stop()
        self._close()

    def look_ahead(self) -> None:
        """Encode the view once it has come to rest, if the outline tool is in use."""
        self.is_view_ready = False
        self.link.ignore("view")
        if self.looks_ahead and self.is_open:
            self._settling.start()

    def view_corners(self) -> list[list[float]]:
        """Return the view as the worker takes it."""
        return [[corner.x(), corner.y()] for corner in self._workspace.view().asPolygon()[0]]

    def _watch_image(self) -> None:
        if self._watched is not None and not sip.isdeleted(self._watched):
            self._watched.rendererChanged.disconnect(self._restyling.start)
        self._watched = self._workspace.image
        if self._watched is not None:
            self._watched.rendererChanged.connect(self._restyling.start)
        self._open()

    def _close(self) -> None:
        self.is_open = self.is_view_ready = self._is_opening = False
        self.link.ignore("open", "view", "preview", "outline", "search", "propose")
        if self.link.renderer is not None:
            self.link.renderer.stop()
            self.link.renderer = None
        self.interrupted.emit()
        self.status_changed.emit("")

    def _open(self) -> None:
        self._close()
        if self._workspace.image is None or not self._is_wanted or self.set_up_bar.is_running:
            return
        try:
            self.link.start()
        except UserError:
            self._workspace.notice.say(needs_set_up(), tr(Setup.title), self._set_up)
            return
        self.link.renderer = renderer = LayerRenderer(self._workspace.image)
        self._is_opening = True
        self.status_changed.emit(tr("Loading the model…"))
        self.link.ask("open", self._has_opened, sam_model=self.model, **renderer.description())

    def _has_opened(self, reply: Reply) -> None:
        self.is_open, self._is_opening = reply["has_model"], False
        self.status_changed.emit("")
        if self.is_open:
            self._encode_view()
            self.opened.emit()
        else:
            text = tr("The outlining model {} has to be fetched and prepared, once.").format(
                self.model
            )
            self._workspace.notice.say(text, tr("Get the model"), self._set_up)

    def _encode_view(self) -> None:
        def encoded(reply: Reply) -> None:
            self.is_view_ready = True
            self.status_changed.emit("")

        if self.is_open and self.looks_ahead:
            try:
                self.link.ask("view", encoded, view=self.view_corners())
            except UserError:
                return  # The map shows another part of the world.
            self.status_changed.emit(tr("Reading this view…"))

    def _set_up(self) -> None:
        self.set_up_bar.run(Setup, {"SAM_MODEL": self.model}, lambda results: self._open(), True)

    def _failed(self, message: str) -> None:
        self._is_opening = False
        self.interrupted.emit()
        self.status_changed.emit("")
        self._workspace.notice.say(message)

    def _died(self) -> None:
        self._close()
        text = tr("The outlining process stopped, perhaps for lack of memory. Your work is saved.")
        self._workspace.notice.say(text, tr("Restart it"), self._open)


def _timer(parent: QObject) -> QTimer:
    timer = QTimer(parent)
    timer.setSingleShot(True)
    timer.setInterval(_SETTLE_MS)
    return timer

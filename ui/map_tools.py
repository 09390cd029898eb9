"""The map tools. Their keys work only while they are active and the map has the focus."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsMapToolPan
from qgis.PyQt.QtCore import QEvent, QObject, QPoint, QRect, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence

from .widgets import Action

_LEAST_DRAG_PX = 6
_Modifier = Qt.KeyboardModifier


class Keys(QObject):
    """Takes a tool's keys from the canvas, ahead of the application's shortcuts."""

    def __init__(self, tool: QgsMapTool) -> None:
        super().__init__(tool)
        self._tool = tool
        self.actions: dict[str, Action] = {}
        tool.canvas().installEventFilter(self)

    def add_numbers(self, action: Callable[[int], None]) -> None:
        """Call an action with 1 to 9 for those keys, and with 10 for 0."""
        for number in range(1, 11):
            self.actions[str(number % 10)] = lambda number=number: action(number)  # type: ignore[misc]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            return False
        action = self.actions.get(_name_of(event)) if self._tool.isActive() else None
        if action is None:
            return False
        event.accept()
        # A key that is held down must not decide patch after patch unseen.
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            action()
        return True


def _name_of(event: QKeyEvent) -> str:
    name = QKeySequence(event.key()).toString().replace("Return", "Enter")
    held = event.modifiers()
    # French keyboards need Shift for digits.
    prefixes = {
        "Ctrl+": held & _Modifier.ControlModifier,
        "Alt+": held & _Modifier.AltModifier,
        "Shift+": held & _Modifier.ShiftModifier and not name.isdecimal(),
    }
    return "".join(prefix for prefix, is_held in prefixes.items() if is_held) + name


class OutlineTool(QgsMapTool):
    """Reports hovers, clicks and boxes, in the canvas's CRS."""

    hovered = pyqtSignal(QgsGeometry)
    clicked = pyqtSignal(QgsGeometry, bool)
    dragging = pyqtSignal(QgsGeometry)
    dragged = pyqtSignal(QgsGeometry)
    left = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.keys = Keys(self)
        self._pressed_at: QPoint | None = None
        self.setCursor(Qt.CursorShape.CrossCursor)
        canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.left.emit()
        return False

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        self.canvas().setFocus()
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.pixelPoint()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._pressed_at is None:
            self.hovered.emit(QgsGeometry.fromPointXY(event.mapPoint()))
        elif box := self._box_to(event.pixelPoint()):
            self.dragging.emit(box)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        box, self._pressed_at = self._box_to(event.pixelPoint()), None
        if box:
            self.dragged.emit(box)
        elif event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton):
            is_left = event.button() == Qt.MouseButton.LeftButton
            self.clicked.emit(QgsGeometry.fromPointXY(event.mapPoint()), is_left)

    def _box_to(self, end: QPoint) -> QgsGeometry | None:
        if self._pressed_at is None or (end - self._pressed_at).manhattanLength() < _LEAST_DRAG_PX:
            return None
        box = QRect(self._pressed_at, end)
        corners = box.topLeft(), box.topRight(), box.bottomRight(), box.bottomLeft()
        ring: list[QgsPointXY] = [self.toMapCoordinates(corner) for corner in corners]
        return QgsGeometry.fromPolygonXY([ring])


class ReviewTool(QgsMapToolPan):
    """Pans as usual, with a key for each decision."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.keys = Keys(self)

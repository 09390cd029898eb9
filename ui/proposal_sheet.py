"""Small pictures of the proposed outlines, each with a tick."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsGeometry, QgsMapToPixel, QgsRectangle
from qgis.PyQt.QtCore import QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QIcon, QImage, QPainter, QPen, QPixmap
from qgis.PyQt.QtWidgets import QGridLayout, QToolButton, QWidget

from ..translation import tr
from .rendering import LayerRenderer

SHEET_SIZE, _COLUMNS, _SIDE_PX = 8, 4, 60


class ProposalSheet(QWidget):
    """The best proposal comes first. A click crosses one out, and another restores it."""

    toggled = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.buttons = [QToolButton() for _ in range(SHEET_SIZE)]
        self.crossed: set[int] = set()
        self._shown: list[int] = []
        self._pictures: dict[int, QPixmap] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        for place, button in enumerate(self.buttons):
            button.setIconSize(QSize(_SIDE_PX, _SIDE_PX))
            button.setAutoRaise(True)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setToolTip(tr("Click to cross it out"))
            button.clicked.connect(partial(self.toggle, place))
            grid.addWidget(button, *divmod(place, _COLUMNS))

    def fill(self, proposals: dict[int, QgsGeometry], renderer: LayerRenderer | None) -> None:
        """Show proposals by their numbers, drawing those that have no picture yet."""
        self._shown = list(proposals)
        self.crossed &= proposals.keys()
        self._pictures = {n: self._pictures[n] for n in proposals.keys() & self._pictures.keys()}
        for number, outline in proposals.items():
            if renderer is not None and number not in self._pictures:
                box = outline.boundingBox()
                side = 1.7 * max(box.width(), box.height())
                extent = QgsRectangle.fromCenterAndSize(box.center(), side, side)
                done = partial(self._drawn, number, outline, extent)
                renderer.draw(extent, QSize(2 * _SIDE_PX, 2 * _SIDE_PX), done)
        self._update()

    def toggle(self, place: int, *checked: bool) -> None:
        """Cross out the proposal at this place, or restore it."""
        self.crossed ^= set(self._shown[place : place + 1])
        self._update()
        self.toggled.emit()

    def invert(self) -> None:
        """Swap what is crossed out, for a sheet on which few are right."""
        self.crossed ^= set(self._shown)
        self._update()
        self.toggled.emit()

    def _drawn(
        self, number: int, outline: QgsGeometry, extent: QgsRectangle, image: QImage, problem: str
    ) -> None:
        centre, side = extent.center(), image.width()
        in_picture = QgsGeometry(outline)
        in_picture.mapToPixel(
            QgsMapToPixel(extent.width() / side, centre.x(), centre.y(), side, side, 0)
        )
        picture = QPixmap.fromImage(image)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor("#ffe600"), 3))
            in_picture.draw(painter)
        self._pictures[number] = picture
        self._update()

    def _update(self) -> None:
        for place, button in enumerate(self.buttons):
            number = self._shown[place] if place < len(self._shown) else -1
            picture = QPixmap(self._pictures.get(number, QPixmap()))
            if number in self.crossed and not picture.isNull():
                with QPainter(picture) as painter:
                    frame = picture.rect()
                    painter.fillRect(frame, QColor(0, 0, 0, 130))
                    painter.setPen(QPen(QColor("#ff3030"), 6))
                    painter.drawLine(frame.topLeft(), frame.bottomRight())
                    painter.drawLine(frame.topRight(), frame.bottomLeft())
            button.setIcon(QIcon(picture))
            button.setEnabled(number >= 0)

"""Small widgets that the tabs use."""

from __future__ import annotations

from typing import Callable

from qgis.core import Qgis, QgsApplication
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QIcon, QPixmap
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

Action = Callable[[], None]


def button(text: str, action: Action, tip: str = "") -> QPushButton:
    """Return a button that a click does not focus, so that the map keeps the keys."""
    widget = QPushButton(text)
    _wire(widget, action, tip)
    return widget


def icon_button(icon: str, action: Action, tip: str) -> QToolButton:
    """Return a flat button with one of QGIS's icons."""
    widget = QToolButton()
    widget.setIcon(QgsApplication.getThemeIcon(icon))
    widget.setAutoRaise(True)
    widget.setAccessibleName(tip)
    _wire(widget, action, tip)
    return widget


def label(text: str = "") -> QLabel:
    """Return a wrapping label. What users typed is never taken for markup."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    return widget


def layer_box(kinds: Qgis.LayerFilter, if_empty: str = "") -> QgsMapLayerComboBox:
    """Return a list of the project's layers, with an empty choice if that has a meaning."""
    widget = QgsMapLayerComboBox()
    widget.setFilters(Qgis.LayerFilters(kinds))
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(8)
    if if_empty:
        widget.setAllowEmptyLayer(True, if_empty)
        widget.setCurrentIndex(0)
    return widget


def swatch(colour: str) -> QIcon:
    """Return a square of one colour."""
    pixmap = QPixmap(14, 14)
    pixmap.fill(QColor(colour))
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


def row(*parts: QWidget | QLayout, stretched: QWidget | None = None) -> QHBoxLayout:
    """Lay parts out side by side."""
    layout = _filled(QHBoxLayout(), parts)
    if stretched is not None:
        layout.setStretchFactor(stretched, 1)
    return layout


def column(*parts: QWidget | QLayout, margin: int = 0) -> QVBoxLayout:
    """Lay parts out one under the other."""
    layout = _filled(QVBoxLayout(), parts)
    layout.setContentsMargins(*[margin] * 4)
    return layout


def panel(layout: QLayout) -> QWidget:
    """Return a widget around a layout, so that it can be hidden."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


class Notice(QFrame):
    """What is wrong, with a button for the remedy where there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.text = label()
        self._remedy: Action = self.hide
        self.button = button("", self._act)
        # Translucent, so that it suits light and dark themes.
        self.setStyleSheet(
            "Notice { background: rgba(255, 170, 0, 45); border: 1px solid #e09a00; }"
            "Notice QLabel { background: transparent; }"
        )
        self.setLayout(column(self.text, self.button, margin=6))
        self.hide()

    def say(self, text: str, remedy: str = "OK", action: Action | None = None) -> None:
        """Show a problem."""
        self.text.setText(text)
        self.button.setText(remedy)
        self._remedy = action or self.hide
        self.show()

    def _act(self) -> None:
        self.hide()
        self._remedy()


def _wire(widget: QPushButton | QToolButton, action: Action, tip: str) -> None:
    widget.setToolTip(tip)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: action())


def _filled(layout: QBoxLayout, parts: tuple[QWidget | QLayout, ...]) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for part in parts:
        (layout.addLayout if isinstance(part, QLayout) else layout.addWidget)(part)
    return layout

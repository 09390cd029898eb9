"""The list of classes, with their keys, colours and counts."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import (
    QColorDialog,
    QHeaderView,
    QInputDialog,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ..translation import tr
from .widgets import column, icon_button, row, swatch
from .workspace import Workspace

_KEY, _NAME, _COUNT = range(3)
_FEWEST_ROWS, _MOST_ROWS = 2, 6


class ClassList(QWidget):
    """Shows the open notebook's classes, and edits them."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, guarded = workspace, workspace.guarded
        self.tree = QTreeWidget()
        self.tree.setColumnCount(3)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tree.setToolTip(tr("Number key, class and outlines. Double-click to rename."))
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.tree.header().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.tree.itemClicked.connect(lambda item: self._choose(item.text(_NAME)))
        self.tree.itemDoubleClicked.connect(lambda: guarded(self._rename)())
        self.new_name = QLineEdit()
        self.new_name.setPlaceholderText(tr("New class, then Enter"))
        self.new_name.returnPressed.connect(guarded(self._add))
        tools = row(
            self.new_name,
            icon_button("/symbologyAdd.svg", guarded(self._add), tr("Add this class")),
            icon_button("/mIconColorWheel.svg", guarded(self._recolour), tr("Change the colour")),
            icon_button(
                "/symbologyRemove.svg", guarded(self._remove), tr("Remove an unused class")
            ),
        )
        self.setLayout(column(self.tree, tools))
        workspace.work_changed.connect(self._follow)
        self._fill()

    def _follow(self) -> None:
        if self._workspace.opened:
            self._workspace.opened.classes.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        classes = self._workspace.opened and self._workspace.opened.classes
        count = len(classes.colours) if classes else 0
        while self.tree.topLevelItemCount() > count:
            self.tree.takeTopLevelItem(count)
        for index, (name, colour) in enumerate(classes.colours.items() if classes else ()):
            item = self.tree.topLevelItem(index) or QTreeWidgetItem(self.tree)
            item.setText(_KEY, str((index + 1) % 10) if index < 10 else "")
            item.setIcon(_NAME, swatch(colour))
            item.setText(_NAME, name)
            item.setText(_COUNT, f"{classes.counts[name]:,}" if classes else "")
            item.setTextAlignment(_COUNT, Qt.AlignmentFlag.AlignRight)
            if classes and name == classes.current:
                self.tree.setCurrentItem(item)
        row_px = max(self.tree.sizeHintForRow(0), self.fontMetrics().height())
        rows = min(max(count, _FEWEST_ROWS), _MOST_ROWS)
        self.tree.setFixedHeight(rows * row_px + 2 * self.tree.frameWidth() + 2)

    def _choose(self, name: str) -> None:
        self._workspace.work.classes.choose(name)
        self._workspace.canvas.setFocus()

    def _add(self) -> None:
        classes = self._workspace.work.classes
        if name := self.new_name.text().strip():
            classes.add({name: None})
            self.new_name.clear()
            self._choose(classes.find(name) or name)
        else:
            self.new_name.setFocus()

    def _rename(self) -> None:
        classes = self._workspace.work.classes
        name, accepted = QInputDialog.getText(
            self, tr("Rename the class"), tr("Name"), text=classes.current
        )
        if accepted and name.strip():
            classes.rename(classes.current, name.strip())

    def _recolour(self) -> None:
        classes = self._workspace.work.classes
        if classes.current:
            colour = QColorDialog.getColor(QColor(classes.colours[classes.current]), self)
            if colour.isValid():
                classes.recolour(classes.current, colour.name())

    def _remove(self) -> None:
        classes = self._workspace.work.classes
        if classes.current:
            classes.remove(classes.current)

"""The Annotate tab: the outline tool, its keys, and its settings."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from qgis.core import QgsGeometry
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QWidget

from ..errors import UserError
from ..steps.options import DEFAULT_SAM, SamOptions
from ..translation import tr
from .draft import Draft, Save
from .map_tools import OutlineTool
from .sam import Sam
from .similar import Similar
from .widgets import button, column, icon_button, label, row
from .workspace import Workspace

_START = tr("Click an object, or drag a box around it. Number keys choose its class.")
_REFINE = tr(
    "Enter: accept. Esc: drop. Tab: next shape ({} of {}). Click to add, right-click to exclude."
)
_PROPOSALS = tr("Enter: accept the bold one. X: reject it. A: accept all but those crossed out.")


class AnnotateTab(QWidget):
    """Wires the tool to the draft, the notebook and the search."""

    def __init__(self, workspace: Workspace, sam: Sam) -> None:
        super().__init__()
        self._workspace, self._sam, guarded = workspace, sam, workspace.guarded
        self.draft, self.similar = Draft(workspace, sam), Similar(workspace, sam)
        self.tool = OutlineTool(workspace.canvas)
        # Set while the Review tab has a patch redrawn.
        self.save_instead: Save | None = None
        self._wire_tool()
        self._start = button(
            tr("Outline"), self.start, tr("Click objects on the map to outline them")
        )
        self._start.setCheckable(True)
        self._accept = button(tr("Accept"), guarded(self.accept), tr("Save the outline (Enter)"))
        self._drop = button(tr("Drop"), self.drop, tr("Start afresh (Esc)"))
        undo = icon_button("/mActionUndo.svg", guarded(self.undo), tr("Undo (Ctrl+Z)"))
        redo = icon_button("/mActionRedo.svg", guarded(self.redo), tr("Redo (Ctrl+Y)"))
        self.hint, self._status = label(), ""
        # A height that changed with the text would move the buttons under the cursor.
        self.hint.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        tools = row(self._start, self._accept, self._drop, undo, redo)
        layout = column(tools, self.hint, self.similar, self._settings(), margin=6)
        layout.addStretch()
        self.setLayout(layout)
        self.draft.changed.connect(self._update)
        self.similar.changed.connect(self._update)
        sam.status_changed.connect(self._show_status)
        workspace.image_changed.connect(self.draft.drop)
        workspace.work_changed.connect(self._follow_work)
        self._update()

    def start(self) -> None:
        """Take up the outline tool."""
        self._workspace.canvas.setMapTool(self.tool)
        self._workspace.canvas.setFocus()
        self._start.setChecked(True)
        self._sam.wake()

    def accept(self) -> None:
        """Save the outline or, if there is none, the first proposal."""
        if self.draft.prompt.is_empty:
            self.similar.decide(True)
            return
        work = self._workspace.work
        name = work.classes.current_or_first()

        def save(outline: QgsGeometry) -> None:
            work.history.do(work.annotation([outline], "sam", name))
            self.similar.refresh()

        self.draft.save(self.save_instead or save)

    def drop(self) -> None:
        """Drop the outline or, if there is none, the search."""
        if self.draft.prompt.is_empty:
            self.similar.close_search()
        self.draft.drop()

    def undo(self) -> None:
        """Take back a click or, if there is none, what was saved last."""
        if not self.draft.undo():
            self.draft.forget_undone()
            self._workspace.work.history.undo()

    def redo(self) -> None:
        """Do again what was taken back."""
        if not self.draft.redo():
            self._workspace.work.history.redo()

    def _wire_tool(self) -> None:
        tool, draft, guarded = self.tool, self.draft, self._workspace.guarded
        local = self._workspace.from_canvas
        tool.hovered.connect(self._hover)
        tool.left.connect(lambda: draft.hover(None))
        tool.clicked.connect(guarded(lambda at, is_left: self._click(local(at), is_left)))
        tool.dragging.connect(guarded(lambda box: draft.drag(local(box))))
        tool.dragged.connect(guarded(lambda box: draft.box(local(box))))
        tool.activated.connect(lambda: self._set_active(True))
        tool.deactivated.connect(lambda: self._set_active(False))
        actions = {
            "Enter": self.accept,
            "Esc": self.drop,
            "Tab": draft.cycle,
            "Ctrl+Z": self.undo,
            "Backspace": self.undo,
            "Ctrl+Y": self.redo,
            "Ctrl+Shift+Z": self.redo,
            "F": self.similar.search,
            "X": lambda: self.similar.decide(False),
            "I": self.similar.sheet.invert,
            "A": self.similar.accept_sheet,
        }
        tool.keys.actions = {key: guarded(action) for key, action in actions.items()}
        tool.keys.add_numbers(guarded(self._choose_class))

    def _settings(self) -> QWidget:
        self.file = QgsFileWidget()
        self.file.setStorageMode(QgsFileWidget.StorageMode.SaveFile)
        self.file.setFilter("GeoPackage (*.gpkg)")
        self.file.setConfirmOverwrite(False)
        self.file.setOptions(QFileDialog.Option.DontConfirmOverwrite)
        self.file.setToolTip(
            tr("Outlines, classes and decisions. An existing file is opened, not replaced.")
        )
        self.file.fileChanged.connect(self._file_changed)
        self.file.lineEdit().editingFinished.connect(self._workspace.guarded(self._choose_file))
        self.model = QLineEdit("" if self._sam.model == DEFAULT_SAM else self._sam.model)
        self.model.setPlaceholderText(DEFAULT_SAM)
        self.model.setToolTip(SamOptions.parameters()["SAM_MODEL"].help)
        self.model.editingFinished.connect(lambda: self._sam.choose_model(self.model.text()))
        group = QgsCollapsibleGroupBoxBasic(tr("Settings"))
        form = QFormLayout(group)
        form.addRow(tr("Save to"), self.file)
        form.addRow(tr("Model"), self.model)
        group.setCollapsed(True)
        return group

    def _file_changed(self) -> None:
        # While it is being typed, a path names files that the user does not mean.
        if not self.file.lineEdit().hasFocus():
            self._workspace.guarded(self._choose_file)()

    def _choose_file(self) -> None:
        if text := self.file.filePath().strip():
            path = Path(text if text.lower().endswith(".gpkg") else f"{text}.gpkg").expanduser()
            work = self._workspace.opened
            self._workspace.set_notebook((work.store.path.parent if work else Path.home()) / path)

    def _hover(self, at: QgsGeometry) -> None:
        with suppress(UserError):  # The cursor is on the other side of the world.
            point = self._workspace.from_canvas(at)
            self.draft.hover(point if self._is_on_image(point) else None)

    def _is_on_image(self, point: QgsGeometry) -> bool:
        image = self._workspace.image
        return image is not None and image.extent().contains(point.asPoint())

    def _click(self, point: QgsGeometry, is_left: bool) -> None:
        if not is_left and self.draft.prompt.is_empty:
            self.similar.cross_out(point)
        elif self._is_on_image(point):
            self.draft.click(point, is_left)

    def _choose_class(self, number: int) -> None:
        classes = self._workspace.work.classes
        if name := classes.numbered(number):
            classes.choose(name)

    def _set_active(self, is_active: bool) -> None:
        self._start.setChecked(is_active)
        self._sam.looks_ahead = is_active
        self._sam.look_ahead()
        self.draft.hover(None)
        self._update()

    def _follow_work(self) -> None:
        work = self._workspace.opened
        self.file.blockSignals(True)
        self.file.setFilePath(str(work.store.path) if work else "")
        self.file.blockSignals(False)
        if work:
            work.classes.changed.connect(self._update)
        self._update()

    def _show_status(self, status: str) -> None:
        self._status = status
        self._update()

    def _update(self) -> None:
        draft, work = self.draft, self._workspace.opened
        has_outline = not draft.outline.geometry.isEmpty()
        if work and work.classes.current:
            draft.outline.recolour(work.classes.colours[work.classes.current])
        self._accept.setEnabled(has_outline)
        self._drop.setEnabled(not draft.prompt.is_empty)
        if self._workspace.image is None:
            hint = tr("Add an orthomosaic to the project to begin.")
        elif not self._start.isChecked():
            hint = tr("Press Outline, then click objects on the map.")
        elif has_outline:
            count = max(draft.candidates, 1)
            hint = _REFINE.format(draft.prompt.choice % count + 1, count)
        elif not draft.prompt.is_empty:
            hint = (
                tr("Nothing found there. Esc starts afresh.")
                if draft.is_final
                else tr("Outlining…")
            )
        else:
            hint = _PROPOSALS if self.similar.proposals else self._status or _START
        self.hint.setText(hint)

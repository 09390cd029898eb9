"""Find similar: propose more outlines like those of the current class."""

from __future__ import annotations

from qgis.core import Qgis, QgsFeatureRequest, QgsGeometry
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QProgressBar, QWidget

from .. import notebook
from ..errors import UserError
from ..translation import tr
from .classes import of_class
from .geometry import from_hex, reprojected, to_hex
from .history import Change
from .link import Reply
from .overlays import Overlay
from .proposal_sheet import SHEET_SIZE, ProposalSheet
from .sam import Sam
from .widgets import button, column, icon_button, label, layer_box, panel, row
from .workspace import Workspace

# Each may cost an encoding, and more add little.
_MOST_EXAMPLES = 8


class Similar(QWidget):
    """Runs a search, then offers its best proposals a sheet at a time."""

    changed = pyqtSignal()

    def __init__(self, workspace: Workspace, sam: Sam) -> None:
        super().__init__()
        self._workspace, self._sam, guarded = workspace, sam, workspace.guarded
        self.proposals: dict[int, QgsGeometry] = {}
        self.is_busy = False
        self._verdicts: dict[int, bool] | None = None
        self._name, self._area = "", QgsGeometry()
        self._first = Overlay(workspace, "#ffe600", width=3, fill=40)
        self._rest = Overlay(workspace, "#ffe600", dashed=True)
        self.where = layer_box(Qgis.LayerFilter.PolygonLayer, tr("in this view"))
        self.where.setToolTip(
            tr("Search the view, or a layer's polygons (the selected ones, if any)")
        )
        self._bar, self._caption, self.sheet = QProgressBar(), label(), ProposalSheet()
        self._progress = panel(
            row(self._bar, button(tr("Stop"), self._propose, tr("Show what was found")))
        )
        close = icon_button("/mIconClose.svg", self.close_search, tr("Close the search (Esc)"))
        decisions = row(
            button(
                tr("Accept first"),
                guarded(lambda: self.decide(True)),
                tr("The first proposal (Enter)"),
            ),
            button(
                tr("Reject first"),
                guarded(lambda: self.decide(False)),
                tr("The first proposal (X)"),
            ),
            button(
                tr("Accept all"), guarded(self.accept_sheet), tr("All but those crossed out (A)")
            ),
        )
        invert = icon_button(
            "/mActionInvertSelection.svg", self.sheet.invert, tr("Invert the crosses (I)")
        )
        heading = row(self._caption, invert, close, stretched=self._caption)
        self._results = panel(column(heading, self.sheet, decisions))
        find = button(
            tr("Find similar"), guarded(self.search), tr("Propose more of the current class (F)")
        )
        self.setLayout(
            column(row(find, self.where, stretched=self.where), self._progress, self._results)
        )
        self._progress.hide()
        self.sheet.toggled.connect(self._draw)
        sam.interrupted.connect(self.close_search)
        workspace.work_changed.connect(self.close_search)
        self.close_search()

    def search(self) -> None:
        """Look for more of the current class."""
        work, area = self._workspace.work, self._chosen_area()
        rows = [
            row
            for row in work.store.rows(notebook.ANNOTATIONS, of_class(work.classes.current))
            if row.geometry().area() > 0
        ]
        if not rows:
            raise UserError(tr("Outline a few of this class first. Find similar learns from them."))
        self._sam.wake()
        if not self._sam.is_open:
            return
        bounds = area.boundingBox()
        rows.sort(key=lambda row: (row.geometry().boundingBox().intersects(bounds), row.id()))
        self.close_search()
        self._name, self._area, self._verdicts = work.classes.current, area, {}
        self.is_busy = True
        self._bar.setValue(0)
        self._progress.show()
        examples = [to_hex(row.geometry()) for row in rows[-_MOST_EXAMPLES:]]
        self._sam.link.ask("search", self._advanced, examples=examples, area=to_hex(area))

    def decide(self, is_right: bool) -> None:
        """Accept or reject the first proposal."""
        if self.proposals and not self.is_busy:
            self._settle({next(iter(self.proposals)): is_right})

    def accept_sheet(self) -> None:
        """Accept every proposal on the sheet, and reject those that are crossed out."""
        if self.proposals and not self.is_busy:
            self._settle({number: number not in self.sheet.crossed for number in self.proposals})

    def cross_out(self, point: QgsGeometry) -> None:
        """Cross out the proposal under a point on the map, or restore it."""
        for place, outline in enumerate(self.proposals.values()):
            if outline.contains(point):
                self.sheet.toggle(place)

    def close_search(self) -> None:
        """Forget the search."""
        if self._progress.isVisibleTo(self):
            self._propose()  # Which is what stops a search.
        self._sam.link.ignore("search", "propose")
        self._verdicts, self.is_busy = None, False
        self._show({})
        self._results.hide()

    def refresh(self) -> None:
        """Rank again, because an outline was added or removed."""
        if self._verdicts is not None and not self._progress.isVisibleTo(self):
            self._propose()

    def _chosen_area(self) -> QgsGeometry:
        layer = self.where.currentLayer()
        if layer is None:
            return self._workspace.view()
        rows = layer.getSelectedFeatures() if layer.selectedFeatureCount() else layer.getFeatures()
        area = QgsGeometry.unaryUnion([row.geometry().makeValid() for row in rows])
        if area.isEmpty():
            raise UserError(tr("'{}' has no polygons to search in.").format(layer.name()))
        return reprojected(area, layer.crs(), self._workspace.crs)

    def _advanced(self, reply: Reply) -> None:
        self._bar.setValue(round(100 * reply["fraction"]))
        if reply["fraction"] == 1:
            self._propose()

    def _settle(self, verdicts: dict[int, bool]) -> None:
        work, known = self._workspace.work, self._verdicts
        accepted = [self.proposals[number] for number, is_right in verdicts.items() if is_right]
        change = work.annotation(accepted, "similar", self._name) if accepted else Change()

        def applied(is_done: bool) -> None:
            change.applied(is_done)
            if known is not None and known is self._verdicts:
                if is_done:
                    known.update(verdicts)
                else:
                    for number in verdicts:
                        del known[number]
                self._propose()

        work.history.do(Change(change.rows, applied))

    def _propose(self) -> None:
        self._progress.hide()
        self._sam.link.ignore("search")
        self.is_busy = True
        nearby = QgsFeatureRequest(self._area.boundingBox()).setNoAttributes()
        work = self._workspace.opened
        rows = work.store.rows(notebook.ANNOTATIONS, nearby) if work else []
        self._sam.link.ask(
            "propose",
            self._proposed,
            verdicts=list((self._verdicts or {}).items()),
            taken=[to_hex(row.geometry()) for row in rows if row.hasGeometry()],
            count=SHEET_SIZE,
        )

    def _proposed(self, reply: Reply) -> None:
        self.is_busy = False
        self._show({number: from_hex(outline) for number, outline in reply["proposals"]})
        verdicts = list((self._verdicts or {}).values())
        tally = tr("{}: {} accepted, {} rejected.").format(
            self._name, sum(verdicts), verdicts.count(False)
        )
        advice = (
            tr("Cross out the wrong ones.")
            if self.proposals
            else tr("Nothing more was found here.")
        )
        self._caption.setText(f"{tally} {advice}")
        self._results.show()
        for first in list(self.proposals.values())[:1]:
            if not self._workspace.view().intersects(first):
                self._workspace.canvas.setCenter(
                    self._workspace.to_canvas(first).boundingBox().center()
                )
                self._workspace.canvas.refresh()

    def _show(self, proposals: dict[int, QgsGeometry]) -> None:
        self.proposals = proposals
        self.sheet.fill(proposals, self._sam.link.renderer)
        self._draw()
        self.changed.emit()

    def _draw(self) -> None:
        kept = [QgsGeometry() if n in self.sheet.crossed else g for n, g in self.proposals.items()]
        self._first.show(kept[:1])
        self._rest.show(kept[1:])

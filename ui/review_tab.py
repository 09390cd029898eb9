"""The Review tab: step through a map's patches, with one key for each decision."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsFeature
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QGridLayout, QProgressBar, QWidget

from .. import notebook
from ..errors import UserError
from ..notebook import Verdict
from ..steps.review import ReviewTiers
from ..translation import tr
from .annotate_tab import AnnotateTab
from .field_visits import field_visits, write_gpx
from .geometry import reprojected
from .history import Change
from .map_tools import ReviewTool
from .overlays import Overlay
from .retrain_panel import RetrainPanel
from .review_inputs import ReviewInputs
from .review_queue import SUBSETS, ReviewQueue
from .tasks import Results, TaskBar
from .widgets import button, column, icon_button, label, panel, row
from .workspace import Workspace

_KEYS_HINT = tr("Or press the number of the right class. M shows or hides the map.")
_FIXING_HINT = tr(
    "Click to correct the outline; a number key sets its class. Enter saves, Esc goes back."
)


class ReviewTab(QWidget):
    """Each decision is written to the notebook at once."""

    def __init__(self, workspace: Workspace, annotate: AnnotateTab) -> None:
        super().__init__()
        self._workspace, self._annotate, guarded = workspace, annotate, workspace.guarded
        self.queue: ReviewQueue | None = None
        self.patch: QgsFeature | None = None
        self.tool = ReviewTool(workspace.canvas)
        self.highlight = Overlay(workspace, "#ffe600")
        self.inputs, self.bar = ReviewInputs(workspace), TaskBar(workspace.notice)
        self.retraining = RetrainPanel(workspace, self.inputs)
        self.subset = QComboBox()
        self.subset.addItems(SUBSETS)
        self.subset.setSizeAdjustPolicy(self.inputs.map.sizeAdjustPolicy())
        self.subset.activated.connect(lambda: guarded(self._choose_subset)())
        self.caption, self._hint, self.progress = label(), label(), QProgressBar()
        self.caption.setStyleSheet("font-weight: bold")
        self.progress.setFormat(tr("%v of %m decided"))
        undo = icon_button("/mActionUndo.svg", guarded(self._undo), tr("Undo (Ctrl+Z)"))
        self._card = panel(
            column(self.caption, self._decisions(), self._hint, row(self.progress, undo))
        )
        start = button(
            tr("Start review"), guarded(self.start), tr("Cut the map into patches, by confidence")
        )
        last = row(
            button(
                tr("Retrain"),
                guarded(self.retraining.start),
                tr("Learn from all outlines and decisions"),
            ),
            button(tr("Field visits to GPX…"), guarded(self._export)),
        )
        first = row(start, self.subset, stretched=self.subset)
        layout = column(self.inputs, first, self.bar, self._card, last, self.retraining, margin=6)
        layout.addStretch()
        self.setLayout(layout)
        annotate.draft.changed.connect(self._end_fix)
        self.inputs.map.layerChanged.connect(self.close_queue)
        workspace.work_changed.connect(self.close_queue)
        self.close_queue()

    def start(self) -> None:
        """Make the queue in the background."""
        values = self.inputs.shared_values()
        if self.inputs.confidence.currentLayer() is None:
            self.inputs.setCollapsed(False)
            raise UserError(
                tr("Choose the map's confidence, or its probabilities. Mapping writes them.")
            )
        values |= {name: box.value() for name, box in self.inputs.thresholds.items()}
        values |= {
            "PROBABILITIES": self.inputs.confidence.currentLayer(),
            "OUTPUT": "TEMPORARY_OUTPUT",
        }
        self.bar.run(ReviewTiers, values, self._workspace.guarded(self._open_queue))

    def resume(self) -> None:
        """Take up the review tool, if there is a queue."""
        self.inputs.guess()
        if self.queue is not None:
            self._workspace.canvas.setMapTool(self.tool)
            self._workspace.canvas.setFocus()

    def close_queue(self) -> None:
        """Forget the queue. Its decisions stay in the notebook."""
        self.bar.cancel()
        self.queue = self.patch = self._annotate.save_instead = None
        self.highlight.show()
        self._card.hide()

    def decide(
        self, verdict: Verdict, new_class: str | None = None, beside: Change | None = None
    ) -> None:
        """Record a verdict on the patch, with any other change that belongs to it."""
        queue, patch, work = self.queue, self.patch, self._workspace.work
        if queue is None or patch is None:
            return
        values = {
            "class_name": patch["class_name"],
            "verdict": verdict.value,
            "new_class": new_class,
        }
        decision = work.store.new_row(notebook.DECISIONS, self.highlight.geometry, **values)
        other = beside or Change()

        def applied(is_done: bool) -> None:
            other.applied(is_done)
            if queue is self.queue and is_done:
                queue.decided[patch["rank"]] = patch
                self._show(queue.after(patch["rank"]))
            elif queue is self.queue:
                del queue.decided[patch["rank"]]
                self._show(patch)

        work.history.do(Change({**other.rows, notebook.DECISIONS: [decision]}, applied))

    def _decisions(self) -> QGridLayout:
        guarded = self._workspace.guarded
        actions = {
            "C": (tr("Confirm"), lambda: self.decide(Verdict.CONFIRMED)),
            "X": (tr("Reject"), lambda: self.decide(Verdict.REJECTED)),
            "K": (tr("Chosen class"), lambda: self._change(self._workspace.work.classes.current)),
            "S": (tr("Fix with SAM"), self._fix),
            "V": (tr("Field visit"), lambda: self.decide(Verdict.FIELD_VISIT)),
            "N": (tr("Skip"), self._skip),
        }
        grid, keys = QGridLayout(), self.tool.keys
        grid.setSpacing(3)
        for place, (key, (text, action)) in enumerate(actions.items()):
            keys.actions[key] = guarded(action)
            pressed = button(f"{text} ({key})", lambda key=key: self._press(key))  # type: ignore[misc]
            grid.addWidget(pressed, *divmod(place, 2))
        redo = guarded(lambda: self._workspace.work.history.redo())
        keys.actions |= {"Enter": keys.actions["C"], "M": self.inputs.toggle_map, "Ctrl+Y": redo}
        keys.actions |= {"Ctrl+Z": guarded(self._undo), "Ctrl+Shift+Z": redo}
        keys.add_numbers(guarded(lambda n: self._change(self._workspace.work.classes.numbered(n))))
        return grid

    def _press(self, key: str) -> None:
        self._leave_fix()
        self.resume()
        self.tool.keys.actions[key]()

    def _open_queue(self, results: Results) -> None:
        self._workspace.work.classes.add(self.inputs.map_classes())
        self.queue = ReviewQueue(results)
        self.inputs.uncover_image()
        self.inputs.setCollapsed(True)
        self.retraining.clear()
        self._card.show()
        self._choose_subset()

    def _choose_subset(self) -> None:
        if self.queue is not None:
            self.queue.subset = SUBSETS[self.subset.currentText()]
            self._show(self.queue.after(0))
            self.resume()

    def _show(self, patch: QgsFeature | None) -> None:
        if self.queue is None:
            return
        self.patch = patch
        decided, total = self.queue.progress()
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(decided)
        self.progress.setTextVisible(total > 0)
        self._hint.setText(_KEYS_HINT)
        if patch is None:
            self.highlight.show()
            self.caption.setText(
                tr("Nothing is left to review here. Retrain learns from your decisions.")
            )
            return
        unit = "m²" if self.queue.layer.crs().isValid() else "pixels"
        sureness = f" ({patch['confidence']:.0%})" if patch["confidence"] else ""
        tier = next(title for title, own in SUBSETS.items() if own == ("tier", patch["tier"]))
        found = tr("It lies outside your labels.") * bool(patch["candidate"])
        self.caption.setText(
            tr("Is this {}?").format(patch["class_name"])
            + f"\n{tier}{sureness}, {patch['area_m2']:,.2f} {unit}. {found}".rstrip()
        )
        outline = reprojected(patch.geometry(), self.queue.layer.crs(), self._workspace.crs)
        self.highlight.show([outline])
        self._workspace.zoom_to(outline)

    def _change(self, name: str | None) -> None:
        if name and self.patch is not None:
            if notebook.name_key(name) == notebook.name_key(self.patch["class_name"]):
                self.decide(Verdict.CONFIRMED)
            else:
                self.decide(Verdict.CHANGED, name)

    def _skip(self) -> None:
        if self.queue is not None and self.patch is not None:
            self._show(self.queue.after(self.patch["rank"]))

    def _undo(self) -> None:
        self._leave_fix()
        self._workspace.work.history.undo()

    def _fix(self) -> None:
        if self.patch is None:
            return
        work, name = self._workspace.work, self.patch["class_name"]
        work.classes.add({name: None})
        work.classes.choose(work.classes.find(name) or name)
        self._annotate.draft.drop()
        self._annotate.start()
        self._annotate.draft.box(self.highlight.geometry)
        self._annotate.save_instead = lambda outline: self.decide(
            Verdict.REDRAWN, beside=work.annotation([outline], "sam")
        )
        self._hint.setText(_FIXING_HINT)

    def _leave_fix(self) -> None:
        if self._annotate.save_instead is not None:
            self._annotate.draft.drop()

    def _end_fix(self) -> None:
        if self._annotate.save_instead is not None and self._annotate.draft.prompt.is_empty:
            self._annotate.save_instead = None
            self._hint.setText(_KEYS_HINT)
            self.resume()

    def _export(self) -> None:
        store = self._workspace.work.store
        field_visits(store)  # Says now, before the dialog, if there are none.
        usual = str(store.path.with_name("field_visits.gpx"))
        if chosen := QFileDialog.getSaveFileName(
            self, tr("Export field visits"), usual, "GPX (*.gpx)"
        )[0]:
            write_gpx(store, Path(chosen))

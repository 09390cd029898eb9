"""The outline that is being drawn, and the preview under the cursor."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..errors import UserError
from .geometry import from_hex
from .link import Reply
from .overlays import Overlay
from .prompt import Prompt
from .sam import Sam
from .workspace import Workspace

Save = Callable[[QgsGeometry], None]


class Draft(QObject):
    """It stays through panning, other tools and a dead worker, until it is saved or dropped."""

    changed = pyqtSignal()

    def __init__(self, workspace: Workspace, sam: Sam) -> None:
        super().__init__(workspace)
        self._workspace, self._sam = workspace, sam
        self._steps: list[Prompt] = []
        self._undone: list[Prompt] = []
        self.candidates, self.is_final = 0, True
        self.outline = Overlay(workspace, "#ffffff", fill=90)
        self.preview = Overlay(workspace, "#ffffff", width=1, fill=12)
        self._marks = [
            Overlay(workspace, "#20e060", fill=255),
            Overlay(workspace, "#ff3030", fill=255),
            Overlay(workspace, "#ffffff", width=1, dashed=True),
        ]
        self._hover: QgsGeometry | None = None
        self._hover_choice, self._is_previewing = 0, False
        # Saving waits for the outline, and so must whatever the user does next.
        self._waiting: list[Callable[[], None]] = []
        sam.opened.connect(self._ask)
        sam.interrupted.connect(lambda: self.hover(None))
        sam.link.failed.connect(self._stop_waiting)

    @property
    def prompt(self) -> Prompt:
        """The clicks so far."""
        return self._steps[-1] if self._steps else Prompt()

    def hover(self, point: QgsGeometry | None) -> None:
        """Preview what a click here would give, or nothing."""
        self._hover = point
        if point is None or not self.prompt.is_empty:
            self._sam.link.ignore("preview")
            self._is_previewing = False
            self.preview.show()
        elif self._sam.is_open and not self._is_previewing:
            self._is_previewing = True
            prompt = Prompt().clicked(point, True)._replace(choice=self._hover_choice)
            view = self._sam.view_corners()
            self._sam.link.ask(
                "preview",
                lambda reply: self._previewed(point, reply),
                view=view,
                **prompt.arguments(),
            )

    def click(self, point: QgsGeometry, is_on_object: bool) -> None:
        """Add a point on the object, or one off it."""
        if self._waiting:
            self._waiting.append(lambda: self.click(point, is_on_object))
            self._sam.wake()
        elif not self.prompt.is_empty:
            self.set_prompt(self.prompt.clicked(point, is_on_object))
        elif is_on_object:
            self.set_prompt(Prompt().clicked(point, True)._replace(choice=self._hover_choice))

    def drag(self, box: QgsGeometry) -> None:
        """Show a box that is still being drawn."""
        self.hover(None)
        self._marks[2].show([box])

    def box(self, around: QgsGeometry) -> None:
        """Set the box."""
        if self._waiting:
            self._waiting.append(lambda: self.box(around))
        else:
            self.set_prompt(self.prompt.boxed(around))

    def cycle(self) -> None:
        """Show SAM's next candidate, for the outline or else for the preview."""
        if self.prompt.is_empty:
            self._hover_choice += 1
            self._is_previewing = False
            self.hover(self._hover)
        elif not self._waiting:
            self._steps[-1] = self.prompt._replace(choice=self.prompt.choice + 1)
            self._ask()

    def set_prompt(self, prompt: Prompt) -> None:
        """Take a step that `undo` can take back."""
        self._steps.append(prompt)
        self._undone.clear()
        self._hover_choice = 0
        self._sam.wake()
        self._ask()

    def undo(self) -> bool:
        """Take back a click, if there is one."""
        return self._move(self._steps, self._undone)

    def redo(self) -> bool:
        """Make again a click that was taken back, if there is one."""
        return self._move(self._undone, self._steps)

    def forget_undone(self) -> None:
        """Give up the clicks that were taken back."""
        self._undone.clear()

    def drop(self) -> None:
        """Start afresh."""
        self._steps, self._undone, self._waiting = [], [], []
        self._ask()

    def save(self, save: Save) -> None:
        """Hand over the outline once it is final. If saving fails, the draft stays."""
        if not self.is_final:
            self._waiting.append(lambda: self.save(save))
            return
        if not self.outline.geometry.isEmpty():
            save(self.outline.geometry)
            self.drop()

    def _move(self, source: list[Prompt], target: list[Prompt]) -> bool:
        if not source:
            return False
        target.append(source.pop())
        self._waiting.clear()
        self._ask()
        return True

    def _ask(self) -> None:
        self.hover(None)
        for overlay, shapes in zip(self._marks, self.prompt.shapes()):
            overlay.show(shapes)
        self.is_final = self.prompt.is_empty
        if self.prompt.is_empty:
            self._sam.link.ignore("outline")
            self.outline.show()
        elif self._sam.is_open:
            try:
                view = self._sam.view_corners()
            except UserError:
                view = [list(point) for point in self.prompt.included + self.prompt.box]
            self._sam.link.ask("outline", self._outlined, view=view, **self.prompt.arguments())
        self.changed.emit()

    def _outlined(self, reply: Reply) -> None:
        self.outline.show([from_hex(reply["outline"])])
        self.candidates, self.is_final = reply["count"], reply["is_final"]
        self.changed.emit()
        if self.is_final:
            waiting, self._waiting = self._waiting, []
            self._workspace.guarded(lambda: [action() for action in waiting])()

    def _previewed(self, point: QgsGeometry, reply: Reply) -> None:
        self._is_previewing = False
        self.preview.show([from_hex(reply["outline"])])
        if self._hover is not point:
            self.hover(self._hover)

    def _stop_waiting(self) -> None:
        self._waiting.clear()

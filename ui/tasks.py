"""Run one of HabiTrace's algorithms in the background, with a progress bar."""

from __future__ import annotations

from typing import Any, Callable

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QProgressBar, QWidget

from ..steps.schema import Step
from ..translation import tr
from .widgets import Notice, button, column, label, row

Results = dict[str, Any]
# A task only borrows its context and feedback, and may outlive the dock.
_borrowed: list[tuple[Any, ...]] = []


class _Feedback(QgsProcessingFeedback):
    said = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__(False)
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def setProgressText(self, text: str) -> None:
        self.said.emit(text)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error.strip())

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)


class TaskBar(QWidget):
    """Visible while its one task runs."""

    started, ended = pyqtSignal(), pyqtSignal()

    def __init__(self, notice: Notice) -> None:
        super().__init__()
        self._notice = notice
        self._task: QgsProcessingAlgRunnerTask | None = None
        self._stage, self._bar = label(), QProgressBar()
        self.setLayout(column(self._stage, row(self._bar, button(tr("Cancel"), self.cancel))))
        self.hide()

    @property
    def is_running(self) -> bool:
        """Whether a task has been started and has not ended."""
        return self._task is not None

    def run(
        self,
        step: type[Step],
        values: dict[str, Any],
        done: Callable[[Results], None],
        offers_retry: bool = False,
    ) -> None:
        """Start a step, unless one is running. A failure is shown, and a cancel is silent."""
        if self.is_running:
            return
        algorithm = QgsApplication.processingRegistry().algorithmById(f"habitrace:{step.name}")
        context, feedback = QgsProcessingContext(), _Feedback()
        context.setProject(QgsProject.instance())
        feedback.progressChanged.connect(self._advance)
        feedback.said.connect(self._stage.setText)

        def finish(succeeded: bool, results: Results) -> None:
            if self._task is task:
                self._task = None
                self.hide()
                self.ended.emit()
                said = "\n".join(feedback.warnings if succeeded else feedback.errors)
                if offers_retry and not succeeded:
                    self._notice.say(
                        said, tr("Try again"), lambda: self.run(step, values, done, True)
                    )
                elif said:
                    self._notice.say(said)
                if succeeded:
                    done(results)

        self._task = task = QgsProcessingAlgRunnerTask(algorithm, values, context, feedback)
        _borrowed[:] = [loan for loan in _borrowed if not sip.isdeleted(loan[0])]
        _borrowed.append((task, context, feedback, finish))
        task.executed.connect(finish)
        self._stage.setText(tr(step.title))
        self._bar.setValue(0)
        self.show()
        self.started.emit()
        QgsApplication.taskManager().addTask(task)

    def cancel(self) -> None:
        """Stop the task. It has then written nothing."""
        task, self._task = self._task, None
        if task is not None:
            task.cancel()
            self.hide()
            self.ended.emit()

    def _advance(self, percent: float) -> None:
        self._bar.setValue(round(percent))

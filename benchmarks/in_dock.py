"""Runs in QGIS's Python: work in the dock with real events, and print the timings as JSON."""

import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from qgis.core import QgsApplication, QgsPointXY, QgsRectangle
from qgis.PyQt.QtCore import QEventLoop, QTimer

import habitrace

sys.path.append(str(Path(__file__).parents[1] / "tests/in_qgis"))
from driver import Desk, wait_for

VIEW_PX = (900, 620)


class Stalls(dict):
    """The longest gap between ticks of a 5 ms timer, in each activity."""

    def __init__(self) -> None:
        self._activity, self._last, self._timer = "", 0.0, QTimer()
        self._timer.timeout.connect(self._tick)
        self._timer.start(5)

    def begin(self, activity: str) -> None:
        """Count what follows under this name."""
        self._activity, self._last = activity, time.perf_counter()

    def _tick(self) -> None:
        now = time.perf_counter()
        if self._activity:
            self[self._activity] = max(self.get(self._activity, 0), now - self._last)
        self._last = now


def pause(seconds: float) -> None:
    """Leave QGIS to itself, as a user does between actions."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def annotate(desk: Desk, mosaic: str, scratch: Path, stalls: Stalls) -> dict[str, list[float]]:
    """Visit random views, and outline random points in each."""
    rng, views, clicks = random.Random(0), [], []
    layer = desk.open(mosaic, look=False)
    desk.workspace.set_notebook(scratch / "mosaic.gpkg")
    whole, (width, height) = layer.extent(), (n * layer.rasterUnitsPerPixelX() for n in VIEW_PX)
    stalls.begin("annotating")
    for _ in range(7):
        west = whole.xMinimum() + rng.random() * (whole.width() - width)
        south = whole.yMinimum() + rng.random() * (whole.height() - height)
        desk.look_at(QgsRectangle(west, south, west + width, south + height))
        wait_for(lambda: desk.dock.annotate.hint.text().startswith("Reading"))
        start = time.perf_counter()
        desk.ready()
        views.append(time.perf_counter() - start)
        for _ in range(10):
            point = QgsPointXY(west + rng.random() * width, south + rng.random() * height)
            desk.move(point)
            pause(0.1)
            start = time.perf_counter()
            desk.click(point)
            wait_for(lambda: desk.draft.is_final or not desk.draft.outline.geometry.isEmpty())
            desk.canvas.viewport().repaint()
            clicks.append(time.perf_counter() - start)
            desk.outlined()
            desk.press("Return")
            pause(0.1)
    stalls.begin("finding similar")
    desk.press("F")
    for key in ("Return", "X", "A", "Ctrl+Z", "Esc"):
        wait_for(lambda: not desk.similar.is_busy, 300)
        desk.press(key)
    return {"views": views, "clicks": clicks}


def review(desk: Desk, ortho: str, mapped: Path, scratch: Path, stalls: Stalls) -> None:
    """Make thirty decisions and retrain."""
    stalls.begin("")
    desk.project.clear()
    desk.open(ortho)
    desk.workspace.set_notebook(scratch / "review.gpkg")
    desk.add(mapped / "confidence.tif")
    desk.add(mapped / "classes.tif")
    pause(0.5)
    stalls.begin("reviewing")
    desk.dock.tabs.setCurrentIndex(1)
    desk.push("Start review")
    wait_for(lambda: desk.review.patch is not None)
    for key in "CX1VC2" * 5:
        pause(0.15)
        desk.press(key)
    pause(0.15)
    stalls.begin("retraining")
    desk.push("Retrain")
    wait_for(desk.review.retraining.table.isVisible, 600)
    pause(0.5)


if __name__ == "__main__":
    application = QgsApplication([], True)
    application.initQgis()
    plugin = habitrace.classFactory(None)
    plugin.initGui()
    desk, stalls = Desk(), Stalls()
    with tempfile.TemporaryDirectory() as folder:
        timings = annotate(desk, sys.argv[1], Path(folder), stalls)
        review(desk, sys.argv[2], Path(sys.argv[3]), Path(folder), stalls)
        print(json.dumps({**timings, "stalls": stalls}), flush=True)
        desk.close()
    # Python would free this script's Qt objects in no safe order.
    os._exit(0)

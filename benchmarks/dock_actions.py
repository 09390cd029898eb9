"""Runs in QGIS's Python: time each of the dock's actions on one mosaic and its map."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from qgis.core import QgsApplication, QgsRectangle

import habitrace

sys.path.append(str(Path(__file__).parents[1] / "tests/in_qgis"))
from driver import Desk, wait_for

_VIEW_PX = 550


def actions(
    desk: Desk, ortho: str, classes: str, confidence: str, scratch: Path
) -> dict[str, float]:
    """Return the seconds from each action until its result is there."""
    seconds = {}

    def timed(name: str, action: Callable[[], object], is_done: Callable[[], object]) -> None:
        start = time.perf_counter()
        action()
        wait_for(is_done, 600)
        seconds[name] = time.perf_counter() - start

    layer = desk.open(ortho, look=False)
    desk.workspace.set_notebook(scratch / "notes.gpkg")
    timed("load the model", lambda: None, lambda: desk.sam.is_open)
    side, centre = _VIEW_PX * layer.rasterUnitsPerPixelX(), layer.extent().center()
    view = QgsRectangle.fromCenterAndSize(centre, side, side)
    timed("read a view", lambda: desk.look_at(view), lambda: desk.sam.is_view_ready)
    timed("click", lambda: desk.click(centre), lambda: not desk.draft.outline.geometry.isEmpty())
    desk.outlined()
    timed("accept", lambda: desk.press("Return"), desk.rows)
    timed("find similar", lambda: desk.press("F"), lambda: not desk.similar.is_busy)
    desk.press("Esc")
    inputs = desk.review.inputs
    inputs.map.setLayer(desk.add(classes))
    inputs.confidence.setLayer(desk.add(confidence))
    desk.dock.tabs.setCurrentIndex(1)
    timed("start review", lambda: desk.push("Start review"), lambda: desk.review.patch)
    first = desk.review.patch["rank"]
    timed("decide", lambda: desk.press("C"), lambda: desk.review.patch["rank"] != first)
    timed("undo", lambda: desk.press("Ctrl+Z"), lambda: desk.review.patch["rank"] == first)
    return seconds


if __name__ == "__main__":
    application = QgsApplication([], True)
    application.initQgis()
    plugin = habitrace.classFactory(None)
    plugin.initGui()
    desk = Desk()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(actions(desk, *sys.argv[1:], Path(folder))), flush=True)
        desk.close()
    os._exit(0)  # Python would free this script's Qt objects in no safe order.

"""The Annotate tab, on a real canvas with the real model."""

import resource
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import scenes
from driver import RIGHT, iou, wait_for
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsMapToolPan
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QAction
from scenes import DISCS, SQUARES, at, disc


@pytest.fixture
def image(tmp_path):
    return scenes.write(tmp_path / "récif 礁.tif", scenes.picture())


@pytest.fixture
def opened(desk, image):
    desk.open(image)
    desk.ready()
    return desk


def on_disk(image):
    file = ogr.Open(str(image.with_name(f"{image.stem}_annotations.gpkg")))
    rows = file.GetLayerByName("annotations")
    return [(r["class_name"], QgsGeometry.fromWkt(r.geometry().ExportToWkt())) for r in rows]


def test_hover_click_and_enter_save_an_outline_in_the_images_crs(desk, image):
    desk.open(image, crs=QgsCoordinateReferenceSystem("EPSG:3857"))
    desk.ready()
    desk.move(at(*DISCS[6]))
    wait_for(lambda: not desk.draft.preview.geometry.isEmpty())
    assert iou(desk.draft.preview.geometry, disc(6)) > 0.9
    assert [path.name for path in image.parent.glob("*.gpkg")] == [], "looking writes nothing"
    desk.annotate(at(*DISCS[6]))
    ((name, outline),) = on_disk(image)
    assert name == "Object"
    assert iou(outline, disc(6)) > 0.9
    assert desk.project.crs().authid() == "EPSG:3857"


def test_outlines_follow_the_image_from_one_utm_zone_to_another(desk, image, tmp_path):
    other = scenes.write(tmp_path / "other.tif", scenes.picture(), epsg=32738)
    desk.open(image, crs=QgsCoordinateReferenceSystem("EPSG:3857"))
    desk.ready()
    desk.dock.image.setLayer(layer := desk.add(other))
    desk.look_at(layer.extent())
    desk.annotate(at(*DISCS[0]))
    assert iou(on_disk(other)[0][1], disc(0)) > 0.9
    assert desk.workspace.work.store.layer("annotations").crs().authid() == "EPSG:32738"


def test_classes_keys_undo_and_redo(opened, image):
    opened.add_class("O'Brien's <b>coral</b>")
    opened.add_class("Crate")
    opened.annotate(at(*SQUARES[0]))
    opened.press("1")
    opened.annotate(at(*DISCS[0]))
    assert [name for name, _ in on_disk(image)] == ["Crate", "O'Brien's <b>coral</b>"]
    tree = opened.dock.classes.tree
    assert [tree.topLevelItem(n).text(2) for n in range(2)] == ["1", "1"]
    opened.press("Ctrl+Z")
    assert (len(on_disk(image)), tree.topLevelItem(0).text(2)) == (1, "0")
    opened.press("Ctrl+Y")
    opened.workspace.work.classes.rename("O'Brien's <b>coral</b>", "Porites")
    assert [name for name, _ in on_disk(image)] == ["Crate", "Porites"]


def test_boxes_exclusions_and_escape(opened):
    both = disc(0).combine(disc(1))
    opened.drag(disc(3).boundingBox().buffered(0.1))
    assert iou(opened.outlined(), disc(3)) > 0.9
    opened.press("Esc")
    assert opened.draft.outline.geometry.isEmpty()

    opened.click(at(*DISCS[0]))
    opened.click(at(*DISCS[1]))
    assert opened.outlined().intersection(both).area() > 0.9 * both.area()
    opened.press("Ctrl+Z")
    opened.click(at(*DISCS[1]), RIGHT)
    assert iou(opened.outlined(), disc(0)) > 0.85
    assert opened.rows() == []


def test_tab_cycles_between_a_part_and_its_whole(desk, tmp_path):
    pixels, (col, row) = scenes.picture(), DISCS[7]
    slab = pixels[:, row - 50 : row + 50, col - 45 : col + 45]
    slab[:, slab[0] > 160] = np.c_[[70, 70, 70]]
    desk.open(scenes.write(tmp_path / "slab.tif", pixels))
    desk.click(at(col, row))
    areas_px = []
    for _ in range(3):
        areas_px.append(desk.outlined().area() / scenes.PIXEL_M**2)
        desk.press("Tab")
    assert areas_px[0] == pytest.approx(np.pi * scenes.RADIUS_PX**2, rel=0.1)
    assert pytest.approx(100 * 90, rel=0.1) in areas_px
    assert desk.window.focusWidget() is desk.canvas, "Tab did not move the focus"


def test_quick_clicks_before_the_model_is_ready_are_all_kept(desk, image):
    desk.open(image)
    for number in range(3):
        desk.click(at(*DISCS[number]))
        desk.press("Return")
    wait_for(lambda: len(desk.rows()) == 3)
    assert all(iou(row.geometry(), disc(n)) > 0.9 for n, row in enumerate(desk.rows()))


def test_keys_belong_to_the_tool_and_other_tools_lose_nothing(opened):
    heard, shortcut = [], QAction(opened.window)
    shortcut.setShortcut("Ctrl+Z")
    shortcut.triggered.connect(lambda: heard.append(True))
    opened.window.addAction(shortcut)
    opened.click(at(*DISCS[0]))
    opened.click(at(*DISCS[1]), RIGHT)
    opened.press("Ctrl+Z")
    assert (heard, opened.draft.prompt.excluded) == ([], ())
    opened.outlined()

    pan = QgsMapToolPan(opened.canvas)
    opened.canvas.setMapTool(pan)
    opened.look_at(disc(14).boundingBox())
    opened.press("Ctrl+Z", "Esc", "Return")
    assert (heard, opened.rows()) == ([True], [])
    opened.push("Outline")
    opened.press("Return")
    assert iou(opened.rows()[0].geometry(), disc(0)) > 0.9


def test_reopening_the_project_keeps_outlines_classes_and_the_draft(opened, tmp_path):
    opened.project.removeEntry("habitrace", "image")  # As when the dock is opened after the image.
    opened.add_class("Coral")
    opened.add_class("Unused")
    opened.press("1")
    opened.annotate(at(*DISCS[0]))
    opened.click(at(*DISCS[7]))
    assert opened.project.write(str(tmp_path / "site.qgs"))
    opened.project.clear()
    assert opened.draft.prompt.is_empty
    assert opened.project.read(str(tmp_path / "site.qgs"))
    opened.look_at(opened.workspace.image.extent())
    assert list(opened.workspace.work.classes.colours) == ["Coral", "Unused"]
    assert iou(opened.outlined(), disc(7)) > 0.9
    opened.press("Return")
    assert len(opened.rows()) == 2
    assert len(opened.project.mapLayers()) == 2, "the annotations are not added twice"


def test_earlier_outlines_show_in_a_project_that_was_never_saved(opened, image):
    opened.annotate(at(*DISCS[0]))
    opened.project.clear()
    opened.open(image)
    assert opened.project.mapLayersByName("Annotations")[0].featureCount() == 1


def test_qgis_can_edit_the_layer_while_outlines_are_added(opened, image):
    opened.annotate(at(*DISCS[0]))
    (layer,) = opened.project.mapLayersByName("Annotations")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("class_name"), "Typed")
    opened.annotate(at(*DISCS[1]))
    assert len(on_disk(image)) == 2
    assert layer.commitChanges()
    assert opened.workspace.work.classes.counts == {"Typed": 1, "Object": 1}


def test_an_outline_survives_a_killed_qgis(image):
    script = """
import os, signal, sys
from qgis.core import QgsApplication
application = QgsApplication([], True)
application.initQgis()
sys.path.append(sys.argv[1])
import driver, scenes
desk = driver.Desk()
desk.open(sys.argv[2])
desk.annotate(scenes.at(*scenes.DISCS[0]))
os.kill(os.getpid(), signal.SIGKILL)
"""
    done = subprocess.run([sys.executable, "-c", script, Path(__file__).parent, image], check=False)
    assert done.returncode == -9
    assert iou(on_disk(image)[0][1], disc(0)) > 0.9


def test_a_dead_worker_is_reported_and_the_draft_outlives_it(opened):
    opened.click(at(*DISCS[0]))
    opened.outlined()
    opened.sam.link.process.kill()
    wait_for(opened.notice.isVisible)
    opened.push("Restart it")
    opened.click(at(*DISCS[1]), RIGHT)
    opened.outlined()
    opened.press("Return")
    assert iou(opened.rows()[0].geometry(), disc(0)) > 0.85


def test_a_read_only_layer_keeps_the_draft_for_another_file(opened, tmp_path):
    opened.add_class("Coral")
    opened.annotate(at(*DISCS[0]))
    opened.project.mapLayersByName("Annotations")[0].setReadOnly(True)
    opened.annotate(at(*DISCS[1]))
    assert "read-only" in opened.notice.text.text()
    opened.dock.annotate.file.setFilePath(str(tmp_path / "other.gpkg"))
    opened.press("Return")
    (row,) = QgsVectorLayer(f"{tmp_path}/other.gpkg|layername=annotations").getFeatures()
    assert row["class_name"] == "Coral"
    assert iou(row.geometry(), disc(1)) > 0.9


@contextmanager
def locked(path):
    holder = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN EXCLUSIVE')"
    command = [sys.executable, "-c", f"{holder}; print(flush=True); sys.stdin.read()", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        yield


@contextmanager
def full(path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.parametrize("obstacle", [pytest.param(locked, marks=pytest.mark.slow), full])
def test_a_write_that_fails_loses_no_outline(opened, image, obstacle):
    opened.annotate(at(*DISCS[0]))
    opened.click(at(*DISCS[1]))
    opened.outlined()
    with obstacle(opened.workspace.work.store.path):
        opened.press("Return")
    assert "Could not write" in opened.notice.text.text()
    opened.press("Return")
    saved = on_disk(image)
    assert len(saved) == 2 and all(iou(own, disc(n)) > 0.9 for n, (_, own) in enumerate(saved))


def test_a_version_1_notebook_opens_whole(desk, image):
    kept = Path(__file__).parents[1] / "stored/1/notebook.gpkg"
    shutil.copyfile(kept, image.with_name(f"{image.stem}_annotations.gpkg"))
    desk.open(image)
    assert [row["class_name"] for row in desk.rows()] == ["Récif"]
    assert len(desk.rows("decisions")) == 5
    assert desk.workspace.work.classes.colours == {"Récif": "#112233", "Green": "#44aa55"}


def test_someone_elses_geopackage_is_left_alone(desk, image):
    theirs = image.with_name(f"{image.stem}_annotations.gpkg")
    ogr.GetDriverByName("GPKG").CreateDataSource(str(theirs)).CreateLayer("plots")
    before = theirs.read_bytes()
    desk.open(image)
    assert "not made by this dock" in desk.notice.text.text()
    assert theirs.read_bytes() == before


def test_a_missing_model_or_environment_offers_the_remedy(desk, image, tmp_path, monkeypatch):
    from habitrace.worker.environment import worker_python

    monkeypatch.setenv("HABITRACE_PYTHON", str(worker_python()))
    monkeypatch.setenv("HABITRACE_HOME", str(tmp_path / "empty"))
    desk.open(image)
    wait_for(desk.notice.isVisible)
    assert desk.notice.button.text() == "Get the model"
    monkeypatch.delenv("HABITRACE_PYTHON")
    desk.sam.sleep()
    desk.click(at(*DISCS[0]))
    assert desk.notice.button.text() == "Set up HabiTrace"
    monkeypatch.undo()
    desk.push("Set up HabiTrace")
    assert iou(desk.outlined(), disc(0)) > 0.9


@pytest.mark.slow
def test_an_object_wider_than_the_view_is_outlined_whole(desk, tmp_path):
    pixels = np.tile(scenes.picture()[:, :50, :50], (1, 24, 32))
    pixels[:, 570:630, 200:1400] = np.reshape((40, 70, 40), (3, 1, 1))
    desk.open(scenes.write(tmp_path / "log.tif", pixels))
    desk.look_at(QgsRectangle(at(200, 500), at(500, 700)))
    desk.click(at(350, 600))
    assert (
        iou(desk.outlined(), QgsGeometry.fromRect(QgsRectangle(at(200, 570), at(1400, 630)))) > 0.85
    )


@pytest.mark.parametrize("kind", ["16-bit", "degrees", "no CRS", "gigapixel"])
def test_other_rasters(desk, image, tmp_path, kind):
    pixels, path, (col, row) = scenes.picture(), tmp_path / "other.tif", DISCS[7]
    left, top, across, down = scenes.WEST, scenes.NORTH, 0.02, 0.02
    if kind == "16-bit":
        scenes.write(path, pixels.astype(np.uint16) * 9)
    elif kind == "degrees":  # At 60° N, where a pixel is twice as many degrees wide as tall.
        left, top, across, down = 10, 60, 4e-7, 2e-7
        scenes.write(path, pixels, (left, across, 0, top, 0, -down), 4326)
    elif kind == "no CRS":
        left, top, across, down = 0, 0, 1, 1
        scenes.write(path, pixels, epsg=None)
    else:
        path = tmp_path / "other.vrt"
        gdal.BuildVRT(
            str(path), [str(image)], outputBounds=(left - 600, top - 600, left + 600, top + 600)
        )
    desk.open(path)
    desk.look_at(QgsRectangle(left, top - 560 * down, left + 700 * across, top))
    outline = desk.annotate(QgsPointXY(left + col * across, top - row * down))
    box = desk.rows()[0].geometry().boundingBox()
    assert outline.area() / across / down == pytest.approx(np.pi * scenes.RADIUS_PX**2, rel=0.1)
    centre = (box.center().x() - left) / across, (top - box.center().y()) / down
    assert centre == pytest.approx((col, row), abs=1.5)


def test_a_tile_service_that_only_qgis_can_read(desk, tmp_path):
    zoom, first = 20, 2**19
    pixels = np.ascontiguousarray(np.moveaxis(scenes.picture(), 0, -1))
    whole = QImage(pixels.tobytes(), 700, 560, 2100, QImage.Format.Format_RGB888).copy()
    for x in range(3):
        for y in range(3):
            whole.copy(256 * x, 256 * y, 256, 256).save(
                str(tmp_path / f"{first + x}-{first + y}.png")
            )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        desk.project.setPresetHomePath(str(tmp_path))
        url = f"http://127.0.0.1:{server.server_port}/%7Bx%7D-%7By%7D.png?z%3D%7Bz%7D"
        desk.open(f"type=xyz&url={url}&zmin={zoom}&zmax={zoom}", "wms", look=False)
        metres = 40_075_016.686 / 2**zoom / 256
        desk.look_at(QgsRectangle(100 * metres, -400 * metres, 500 * metres, -100 * metres))
        outline = desk.annotate(QgsPointXY(DISCS[7][0] * metres, -DISCS[7][1] * metres))
        desk.canvas.stopRendering()
        server.shutdown()
    assert outline.area() / metres**2 == pytest.approx(np.pi * scenes.RADIUS_PX**2, rel=0.1)
    assert len(desk.rows()) == 1


def test_find_similar_proposes_the_other_discs_and_not_the_squares(opened):
    def settled():
        wait_for(lambda: not opened.similar.is_busy)
        return list(opened.similar.proposals.values())

    opened.press("F")
    assert "Outline a few" in opened.notice.text.text()
    opened.push("OK")
    for number in (0, 7, 14):
        opened.annotate(at(*DISCS[number]))
    opened.press("F")
    rejected = settled()[0]
    opened.press("X")
    assert all(iou(rejected, outline) < 0.5 for outline in settled())
    opened.press("Ctrl+Z")
    assert iou(rejected, settled()[0]) > 0.99
    opened.press("Return")
    crossed = settled()[2]
    opened.click(crossed.centroid().asPoint(), RIGHT)
    opened.press("I")
    assert len(opened.similar.sheet.crossed) == 7
    opened.press("I", "A")
    settled()
    found = [max(range(15), key=lambda n: iou(disc(n), r.geometry())) for r in opened.rows()]
    assert len(set(found)) == len(found) == 3 + 1 + 7
    assert all(iou(disc(n), r.geometry()) > 0.85 for n, r in zip(found, opened.rows(), strict=True))
    assert all(iou(crossed, r.geometry()) < 0.1 for r in opened.rows())
    opened.press("Ctrl+Z")
    assert len(opened.rows()) == 4


@pytest.mark.slow
def test_find_similar_keeps_to_a_layers_polygons_even_out_of_view(opened):
    for number in (0, 1, 2):
        opened.annotate(at(*DISCS[number]))
    strip = QgsGeometry.fromRect(QgsRectangle(at(0, 420), at(700, 560)))
    zones, row = QgsVectorLayer("Polygon?crs=EPSG:32740", "zones", "memory"), QgsFeature()
    row.setGeometry(strip)
    zones.dataProvider().addFeature(row)
    opened.similar.where.setLayer(opened.project.addMapLayer(zones))
    opened.look_at(disc(0).boundingBox())
    opened.push("Find similar")
    wait_for(lambda: not opened.similar.is_busy)
    best = list(opened.similar.proposals.values())[:5]
    assert all(any(iou(disc(n), outline) > 0.85 for outline in best) for n in range(10, 15))
    assert all(strip.intersects(outline) for outline in opened.similar.proposals.values())
    assert opened.workspace.view().intersects(best[0])

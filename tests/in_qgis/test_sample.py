"""Drawing a sample, labelling it in the dock, and correcting the areas with it."""

import numpy as np
import processing
import scenes
from osgeo import gdal
from qgis.core import QgsVectorLayer


def test_labels_go_to_the_file_and_back_into_cover(desk, tmp_path):
    pixels = scenes.picture()
    desk.open(scenes.write(tmp_path / "ortho.tif", pixels))
    classes = scenes.write(tmp_path / "map.tif", (1 + (pixels[:1] < 160)).astype(np.uint8))
    gdal.Open(str(classes), gdal.GA_Update).SetMetadata({"1": "Sand", "2": "Coral"})
    inputs = {"INPUT": str(classes), "OUTPUT_FOLDER": str(tmp_path / "cover")}
    drawn = processing.runAndLoadResults("habitrace:cover", inputs | {"SAMPLE_SIZE": 8})
    desk.dock.tabs.setCurrentIndex(2)
    desk.push("Start labelling")
    tab = desk.dock.sample
    shown = desk.project.layerTreeRoot().checkedLayers()
    assert {layer.name() for layer in shown} == {"image", "Sample to label"}

    def labels():
        return [
            point["class_name"] or None for point in QgsVectorLayer(drawn["SAMPLE"]).getFeatures()
        ]

    desk.press("1", "N", "2", "Ctrl+Z")
    assert labels() == ["Coral"] + [None] * 7
    desk.press("Ctrl+Z")
    for _ in range(8):
        at = tab.ring.geometry.centroid().asPoint()
        assert desk.canvas.extent().contains(at) and desk.canvas.extent().width() < 8
        desk.press("1" if desk.workspace.image.dataProvider().sample(at, 1)[0] < 160 else "2")
    assert tab.progress.value() == 8 and None not in labels()
    assert (
        processing.run("habitrace:cover", inputs | {"REFERENCE": tab.layer.currentLayer()})[
            "ACCURACY"
        ]
        == 1
    )

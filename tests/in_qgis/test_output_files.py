"""What QGIS does to a result, and to the layers that it copies for the worker."""

import json

import numpy as np
import processing
import pytest
import scenes
from qgis.core import (
    QgsProcessingException,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsVectorLayer,
)


@pytest.fixture
def classes(tmp_path):
    return str(scenes.write(tmp_path / "map.tif", np.ones((1, 100, 100), np.uint8)))


def test_results_that_are_open_and_restyled_are_replaced(classes, tmp_path, context):
    parameters = {"BEFORE": classes, "AFTER": classes, "OUTPUT_FOLDER": str(tmp_path / "out")}
    results = processing.run("habitrace:change", parameters, context=context)
    raster, events = QgsRasterLayer(results["STATUS"]), QgsVectorLayer(results["EVENTS"])
    raster.dataProvider().bandStatistics(1)
    raster.saveNamedStyle(str(tmp_path / "out/change.qml"))
    events.saveStyleToDatabase("Mine", "", True, "")
    assert events.startEditing() and events.rollBack()
    assert processing.run("habitrace:change", parameters, context=context) == results


def test_edited_result_is_not_replaced(classes, tmp_path, context):
    parameters = {"INPUT": classes, "OUTPUT_FOLDER": str(tmp_path / "out")}
    layer = QgsVectorLayer(processing.run("habitrace:cover", parameters)["PATCHES"])
    assert layer.startEditing() and layer.deleteFeature(1) and layer.commitChanges()
    with pytest.raises(QgsProcessingException, match="edited since"):
        processing.run("habitrace:cover", parameters, context=context)


def test_source_of_a_virtual_raster_is_not_replaced(classes, tmp_path, context):
    source, recipe = QgsRasterLayer(classes), QgsRasterDataProvider.VirtualRasterParameters()
    given = QgsRasterDataProvider.VirtualRasterInputLayers()
    given.name, given.uri, given.provider = "a", classes, "gdal"
    recipe.rInputLayers, recipe.formula = [given], '"a@1" + 4'
    recipe.crs, recipe.extent, recipe.width, recipe.height = source.crs(), source.extent(), 100, 100
    uri = QgsRasterDataProvider.encodeVirtualRasterProviderUri(recipe)
    parameters = {"INPUT": QgsRasterLayer(uri, "virtual", "virtualraster"), "OUTPUT": classes}
    with pytest.raises(QgsProcessingException, match="would overwrite an input layer"):
        processing.run("habitrace:rasterfeatures", parameters, context=context)


def test_filtered_shapefile_keeps_its_full_field_names(tmp_path, context):
    fields = {"heading": 0, "roll": 0, "pitch": 0, "depth": 2, "No_acropore_massive": 0.5}
    point = {"type": "Point", "coordinates": [55.25, -21.1]}
    survey = tmp_path / "survey.geojson"
    survey.write_text(json.dumps({"type": "Feature", "geometry": point, "properties": fields}))
    parameters = {"FOV_ALONG": 45, "FOV_ACROSS": 60, "OUTPUT": str(tmp_path / "a.shp")}
    processing.run("habitrace:footprints", parameters | {"INPUT": str(survey)}, context=context)
    layer = QgsVectorLayer(parameters["OUTPUT"])
    layer.setSubsetString("depth > 1")
    parameters |= {"INPUT": layer, "OUTPUT": str(tmp_path / "b.gpkg")}
    output = processing.run("habitrace:footprints", parameters, context=context)["OUTPUT"]
    assert "No_acropore_massive" in QgsVectorLayer(output).fields().names()

"""Layers that are not simply a file reach the worker as QGIS shows them."""

import numpy as np
import processing
import pytest
import scenes
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from scenes import at


@pytest.fixture
def classes(tmp_path):
    ids = np.ones((1, 100, 100), np.uint8)
    ids[:, :, 60:] = 2
    return str(scenes.write(tmp_path / "carte été 礁.tif", ids))


def areas(source, context):
    parameters = {"INPUT": source, "OUTPUT": "TEMPORARY_OUTPUT"}
    output = processing.run("habitrace:polygonize", parameters, context=context)["OUTPUT"]
    return {own["class_id"]: own["area_m2"] for own in QgsVectorLayer(output).getFeatures()}


def test_a_layers_own_crs_and_nodata_count(classes, context):
    layer = QgsRasterLayer(classes)
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2, 2)])
    # Web Mercator's metres are short ones at that latitude.
    assert areas(layer, context) == {1: pytest.approx(2.4 * 0.306, rel=0.01)}


def test_a_raster_that_exists_only_in_qgis(classes, context):
    source, recipe = QgsRasterLayer(classes), QgsRasterDataProvider.VirtualRasterParameters()
    given = QgsRasterDataProvider.VirtualRasterInputLayers()
    given.name, given.uri, given.provider = "a", classes, "gdal"
    recipe.rInputLayers, recipe.formula = [given], '"a@1" + 4'
    recipe.crs, recipe.extent, recipe.width, recipe.height = source.crs(), source.extent(), 100, 100
    uri = QgsRasterDataProvider.encodeVirtualRasterProviderUri(recipe)
    layer = QgsRasterLayer(uri, "sum", "virtualraster")
    assert areas(layer, context) == pytest.approx({5: 2.4, 6: 1.6})


def test_a_format_that_only_qgiss_gdal_knows(classes, context, tmp_path, monkeypatch):
    # QGIS has its drivers already, so only the worker goes without this one.
    monkeypatch.setenv("GDAL_SKIP", "HFA")
    gdal.Translate(path := str(tmp_path / "map.img"), classes)
    assert areas(path, context) == pytest.approx({1: 2.4, 2: 1.6})
    (tmp_path / "notes.tif").write_text("no raster")
    with pytest.raises(QgsProcessingException, match=r"Cannot open notes\.tif"):
        areas(str(tmp_path / "notes.tif"), context)


def test_a_selected_invalid_polygon_with_unsaved_edits(classes, context):
    zones = QgsProject.instance().addMapLayer(
        QgsVectorLayer("Polygon?crs=EPSG:32740", "z", "memory")
    )
    zones.startEditing()
    for corners in ([(0, 0), (50, 50), (50, 0), (0, 50)], [(60, 60), (90, 60), (90, 90)]):
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromPolygonXY([[at(*own) for own in corners]]))
        zones.addFeature(feature)
    zones.selectByExpression("not is_valid($geometry)")
    selected = QgsProcessingFeatureSourceDefinition(zones.id(), True)
    parameters = {"INPUT": classes, "ZONES": selected, "OUTPUT_FOLDER": "TEMPORARY_OUTPUT"}
    results = processing.run("habitrace:cover", parameters, context=context)
    (zone,) = QgsVectorLayer(results["ZONE_COVER"]).getFeatures()
    assert zone["mapped_m2"] == pytest.approx(0.5, rel=0.05)


def test_a_filtered_layers_file_is_not_overwritten(site, context, tmp_path):
    path, camera = str(tmp_path / "frames.gpkg"), {"FOV_ALONG": 45, "FOV_ACROSS": 60}
    run = lambda source: processing.run(  # noqa: E731
        "habitrace:footprints", {"INPUT": source, "OUTPUT": path, **camera}, context=context
    )
    count = run(str(site / "survey.csv"))["FRAMES"]
    layer = QgsVectorLayer(path)
    layer.setSubsetString("fid < 5")
    with pytest.raises(QgsProcessingException, match="would overwrite an input layer"):
        run(layer)
    assert QgsVectorLayer(path).featureCount() == count

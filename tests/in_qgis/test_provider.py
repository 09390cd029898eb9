import shutil
import subprocess
import sys
from pathlib import Path

import processing
import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from habitrace.steps.catalogue import STEPS

CAMERA = {"FOV_ALONG": 45, "FOV_ACROSS": 60}
TEMPORARY = "TEMPORARY_OUTPUT"


def test_loading_and_unloading_bring_in_no_heavy_library():
    script = """
import sys
from qgis.core import QgsApplication
application = QgsApplication([], False)
application.initQgis()
before = set(sys.modules)
import habitrace
plugin = habitrace.classFactory(None)
plugin.initProcessing()
plugin.initGui()
count = len(application.processingRegistry().providerById("habitrace").algorithms())
plugin.unload()
added = {name.split(".")[0] for name in set(sys.modules) - before}
print(count, application.processingRegistry().providerById("habitrace"), flush=True, end=" ")
print(*sorted(added - sys.stdlib_module_names - {"qgis", "PyQt5", "PyQt6"}), flush=True)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == [str(len(STEPS) + 5), "None", "habitrace"]


@pytest.mark.parametrize("name", STEPS)
def test_each_algorithm_has_its_parameters_and_help(name):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"habitrace:{name}")
    definitions = algorithm.parameterDefinitions()
    declared = [
        [key, f"{key}_FOLDER"] if parameter.or_folder else [key]
        for key, parameter in STEPS[name].parameters().items()
    ]
    assert [d.name() for d in definitions] == [key for keys in declared for key in keys]
    assert algorithm.shortHelpString() and all(d.help() for d in definitions)
    assert Path(algorithm.svgIconPath()).is_file()
    assert sum(own.required for own in STEPS[name].parameters().values()) <= 3


def test_a_classifier_may_be_a_name_on_the_hub(context):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("habitrace:classifyphotos")
    definition = algorithm.parameterDefinition("MODEL")
    assert definition.checkValueIsAcceptable("microsoft/resnet-50", context)


def test_a_field_of_view_has_no_default(site, context):
    parameters = {"INPUT": str(site / "survey.csv"), "OUTPUT": TEMPORARY}
    with pytest.raises(QgsProcessingException, match="FOV_ALONG"):
        processing.run("habitrace:footprints", parameters, context=context)


@pytest.fixture
def points(site, context):
    source = (
        site / "survey.csv"
    ).as_uri() + "?xField=GPSLongitude&yField=GPSLatitude&crs=EPSG:4326"
    return QgsProject.instance().addMapLayer(QgsVectorLayer(source, "frames", "delimitedtext"))


def footprint_count(source, context, **parameters):
    parameters = {"INPUT": source, "OUTPUT": TEMPORARY, **CAMERA, **parameters}
    results = processing.run("habitrace:footprints", parameters, context=context)
    assert QgsVectorLayer(results["OUTPUT"]).featureCount() == results["FRAMES"]
    return results["FRAMES"]


def test_the_worker_sees_layers_as_qgis_does(points, context, tmp_path):
    assert footprint_count(points, context) == points.featureCount()
    points.selectByIds([feature.id() for feature in points.getFeatures()][:7])
    assert footprint_count(QgsProcessingFeatureSourceDefinition(points.id(), True), context) == 7

    copy = {"INPUT": points, "TARGET_CRS": QgsCoordinateReferenceSystem("EPSG:3857")}
    memory = processing.run("native:reprojectlayer", copy | {"OUTPUT": "memory:"})["OUTPUT"]
    assert footprint_count(memory, context) == points.featureCount()

    path = str(tmp_path / "frames.gpkg")
    processing.run("native:reprojectlayer", copy | {"OUTPUT": path})
    saved = QgsVectorLayer(f"{path}|layername=frames")
    assert footprint_count(saved, context) == points.featureCount()
    saved.setSubsetString("fid <= 20")
    assert footprint_count(saved, context) == 20
    saved.startEditing()
    saved.deleteFeatures([1, 2, 3])
    assert footprint_count(saved, context) == 17

    opened = QgsProject.instance().addMapLayer(QgsVectorLayer(path))
    opened.startEditing()
    opened.deleteFeatures([1, 2])
    assert footprint_count(path, context) == points.featureCount() - 2


def test_the_main_job_loads_styled_layers(site, points, context):
    parameters = {
        "ORTHO": QgsRasterLayer(str(site / "ortho.tif")),
        "SURVEY": [points.id()],
        "OUTPUT_FOLDER": TEMPORARY,
        "STEPS": 3,
        **CAMERA,
    }
    processing.runAndLoadResults("habitrace:mapfromsurvey", parameters, context=context)
    layers = {layer.name(): layer for layer in QgsProject.instance().mapLayers().values()}
    labels = [entry.label for entry in layers["Habitat map"].renderer().classes()]
    assert labels[:2] == ["Sand", "Seagrass"]
    assert [entry.label() for entry in layers["Patches"].renderer().categories()] == labels
    assert layers["Confidence"].renderer().type() == "singlebandpseudocolor"


def test_results_open_styled_without_the_plugin(site, context, tmp_path):
    output = str(tmp_path / "truth.gpkg")
    processing.run("habitrace:polygonize", {"INPUT": str(site / "truth.tif"), "OUTPUT": output})
    raster, patches = QgsRasterLayer(str(site / "truth.tif")), QgsVectorLayer(output)
    in_raster = [(entry.label, entry.color.name()) for entry in raster.renderer().classes()]
    in_patches = [(c.label(), c.symbol().color().name()) for c in patches.renderer().categories()]
    assert in_raster == in_patches
    assert len(in_raster) == 5


def test_folders_of_photos_stand_in_for_layers(site, context, tmp_path):
    photos, maps = tmp_path / "photos", tmp_path / "maps"
    photos.mkdir()
    shutil.copy(site / "ortho.tif", photos / "a.tif")
    shutil.copy(site / "truth.tif", photos / "a_labels.tif")
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(str(site / "ortho.tif")))
    truth = QgsRasterLayer(str(shutil.copy(site / "truth.tif", tmp_path / "ortho_labels.tif")))

    def run(name, **parameters):
        return processing.run(f"habitrace:{name}", parameters, context=context)

    mixed = {"ORTHO": [layer.id(), str(photos)], "LABELS": [truth], "LABELS_FOLDER": str(photos)}
    trained = run("train", **mixed, STEPS=2, OUTPUT=TEMPORARY, REPORT=str(tmp_path / "r.html"))
    assert "Labelled photos used: 2 of 2" in (tmp_path / "r.html").read_text()
    folder = {"ORTHO": layer, "ORTHO_FOLDER": str(photos), "MODEL": trained["OUTPUT"]}
    mapped = run("segment", **folder, OUTPUT=f"{maps}.tif", CONFIDENCE=TEMPORARY)
    assert mapped["OUTPUT"] == str(maps)
    assert Path(mapped["CONFIDENCE"], "a_confidence.tif").is_file()
    own_map = shutil.copy(maps / "a_classes.tif", photos / "a_labels.tif")
    scored = run("evaluate", INPUT=str(maps), TRUTH_FOLDER=str(own_map.parent), OUTPUT=TEMPORARY)
    assert scored["ACCURACY"] == 1


@pytest.mark.slow
def test_every_step_chains_in_a_model(site, context, feedback, tmp_path):
    ortho, survey = str(site / "ortho.tif"), str(site / "survey.csv")
    chain = {
        "footprints": {"INPUT": survey, **CAMERA},
        "interpolate": {"INPUT": ("footprints", "OUTPUT")},
        "coarselabels": {"ORTHO": ortho, "PROBABILITIES": ("interpolate", "OUTPUT")},
        "train": {
            "ORTHO": ortho,
            "LABELS": ("coarselabels", "OUTPUT"),
            "SURVEY": ("footprints", "OUTPUT"),
            "STEPS": 40,
        },
        "segment": {"ORTHO": ortho, "MODEL": ("train", "OUTPUT")},
        "polygonize": {"INPUT": ("segment", "OUTPUT"), "CONFIDENCE": ("segment", "CONFIDENCE")},
        "evaluate": {"INPUT": ("segment", "OUTPUT"), "TRUTH": ("polygonize", "OUTPUT")},
    }
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("chain")
    for name, parameters in chain.items():
        child = QgsProcessingModelChildAlgorithm(f"habitrace:{name}")
        child.setChildId(name)
        for key, value in parameters.items():
            is_link = isinstance(value, tuple)
            given = source.fromChildOutput(*value) if is_link else source.fromStaticValue(value)
            child.addParameterSources(key, [given])
        model.addChildAlgorithm(child)
    assert model.toFile(str(tmp_path / "chain.model3"))
    results = processing.run(model, {}, context=context, feedback=feedback, is_child_algorithm=True)
    assert results["CHILD_RESULTS"]["evaluate"]["ACCURACY"] == 1

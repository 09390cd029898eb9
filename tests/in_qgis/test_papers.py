"""Each paper's Model Designer model runs, briefly, on the demo."""

import processing
import pytest
from qgis.core import QgsApplication, QgsRasterLayer, QgsVectorLayer

BRIEFLY = {"STEPS": 8, "AUGMENTED_COPIES": 0, "RADII_M": "0.5", "TILE_SIZE": 1}
CAMERA = {"FOV_ALONG": 45, "FOV_ACROSS": 60}
FILES = {
    "ORTHO": "ortho.tif",
    "SURVEY": "survey.csv",
    "INPUT": "survey.csv",
    "PHOTOS_FOLDER": "photos",
}
FILES |= {"TEACHER_RASTER": "ortho.tif", "STUDENT_RASTER": "sonar.tif", "POINTS": "points.gpkg"}
FILES |= {"LABELS": "labels.gpkg"}
# The output to look at, and how many bands or rows it has at least.
PAPERS = {
    "The point is the mask": ("Map", 1),
    "From underwater to aerial": ("Scores", 5),
    "Semi-mangrove shrubs": ("Queue", 5),
    "Flying robots teach floating robots": ("Patches", 5),
    "Citizen science as pre-training": ("Map", 1),
}
SLOW = ("The point is the mask", "Semi-mangrove shrubs", "Citizen science as pre-training")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    processing.run("habitrace:demo", {"WIDTH_PX": 700, "OUTPUT_FOLDER": str(folder)})
    return folder


@pytest.mark.parametrize(
    "title", [pytest.param(own, marks=[pytest.mark.slow] * (own in SLOW)) for own in PAPERS]
)
def test_a_papers_model_runs(demo, context, title):
    model = QgsApplication.processingRegistry().createAlgorithmById(f"habitrace:{title}")
    known = BRIEFLY | CAMERA | {name: str(demo / file) for name, file in FILES.items()}
    values = {own.name(): known.get(own.name()) for own in model.parameterDefinitions()}
    outputs = {own.description(): own.name() for own in model.destinationParameterDefinitions()}
    values |= dict.fromkeys(outputs.values(), "TEMPORARY_OUTPUT")
    results = processing.run(
        model, {k: v for k, v in values.items() if v is not None}, context=context
    )
    name, least = PAPERS[title]
    path = results[outputs[name]]
    if path.endswith(".tif"):
        layer = QgsRasterLayer(path)
        figures = layer.dataProvider().bandStatistics(1)
        assert layer.bandCount() >= least and figures.maximumValue > figures.minimumValue
    else:
        assert QgsVectorLayer(path).featureCount() >= least

"""Files of every released format keep opening. Never regenerate those in stored/."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

import habitrace
from habitrace.core.raster.classmap import ClassRaster
from habitrace.models.inference.model import Model
from support import class_names, read_layer, read_raster

NAMES = {1: "Red", 3: "Green", 4: "Blue"}


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("stored") / "1", tmp_path / "stored"))


def test_a_map_with_its_confidence(stored, tmp_path):
    inputs = {"input": stored / "classes.tif", "confidence": stored / "confidence.tif"}
    found = read_layer(habitrace.polygonize(**inputs, output=tmp_path / "p.gpkg")["OUTPUT"])
    kept = read_layer(stored / "patches.gpkg")
    assert found.fields["class_name"].tolist() == list(NAMES.values())
    assert found.fields["confidence"] == pytest.approx(kept.fields["confidence"])
    scores = habitrace.evaluate(
        input=inputs["input"], truth=stored / "patches.gpkg", output=tmp_path / "r.html"
    )
    assert scores["ACCURACY"] == 1


def test_probabilities(stored, tmp_path):
    inputs = {"ortho": stored / "ortho.tif", "probabilities": stored / "probabilities.tif"}
    habitrace.coarselabels(**inputs, output=tmp_path / "labels.tif")
    assert list(class_names(tmp_path / "labels.tif").values()) == list(NAMES.values())


def test_a_notebook_and_merged_labels(stored, tmp_path):
    notes = dict.fromkeys(("annotations", "decisions"), stored / "notebook.gpkg")
    inputs = {"ortho": stored / "ortho.tif", "labels": stored / "classes.tif", **notes}
    merged = habitrace.mergelabels(**inputs, output=tmp_path / "merged.tif")["OUTPUT"]
    assert np.array_equal(read_raster(merged, None), read_raster(stored / "merged.tif", None))
    with ClassRaster(stored / "merged.tif") as kept:
        assert kept.has_evidence and kept.legend.classes[-1] == (5, "Récif", "#112233")


def test_a_labelled_sample(stored, tmp_path):
    inputs = {"input": stored / "classes.tif", "reference": stored / "sample.gpkg"}
    assert habitrace.cover(**inputs, output_folder=tmp_path / "out")["ACCURACY"] == 1


@pytest.mark.parametrize("name", ["network", "forest"])
def test_a_model_maps_as_it_did(stored, tmp_path, name):
    inputs = {"ortho": stored / "ortho.tif", "model": stored / f"{name}.onnx"}
    habitrace.segment(**inputs, output=tmp_path / "map.tif")
    assert class_names(tmp_path / "map.tif") == NAMES
    assert (read_raster(tmp_path / "map.tif") == read_raster(stored / "classes.tif"))[
        :, 8::16
    ].all()


def test_weights_train_further(stored, tmp_path):
    with zipfile.ZipFile(stored / "weights.zip") as archive:
        archive.extractall(stored)
    inputs = {"ortho": stored / "ortho.tif", "labels": stored / "merged.tif", "steps": 1}
    habitrace.train(**inputs, start_model=stored / "network.onnx", output=tmp_path / "next.onnx")
    assert Model(tmp_path / "next.onnx").card.classes.ids == [1, 3, 4, 5]


def test_a_classifier(stored, tmp_path):
    inputs = {"input": stored / "ortho.tif", "model": stored / "classifier.onnx", "window": 14}
    habitrace.pseudolabel(**inputs, output=tmp_path / "labels.tif")
    assert read_raster(tmp_path / "labels.tif")[24, 8::16].tolist() == list(NAMES)


def test_merged_labels_with_two_rejections_and_a_code():
    with ClassRaster(Path(__file__).with_name("stored") / "2/merged.tif") as merged:
        assert (merged.legend.names, merged.legend.numbers) == (["Coral", "Sand"], [1, 0])
        assert merged.read(merged.grid.whole)[0].tolist() == [0, 0, 2, 2, 1, 1, 1, 1]
        rejected = [merged.sample_band(name, merged.grid)[0, 0] for name in merged.rejection_bands]
        assert rejected == [2, 1]


def test_a_feature_classifier_maps_as_it_did(tmp_path):
    stored = Path(__file__).with_name("stored") / "2"
    inputs = {"ortho": stored / "ortho.tif", "model": stored / "feature_classifier.onnx"}
    habitrace.segment(**inputs, output=tmp_path / "map.tif")
    assert class_names(tmp_path / "map.tif") == {1: "Coral", 2: "Sand", 3: "Seagrass"}
    assert np.mean(read_raster(tmp_path / "map.tif") == read_raster(stored / "classes.tif")) > 0.995
    exported = habitrace.exportmodel(model=inputs["model"], output=tmp_path / "deepness.onnx")
    assert (
        onnx.load(exported["OUTPUT"]).graph.output[0].type.tensor_type.shape.dim[2].dim_value == 336
    )

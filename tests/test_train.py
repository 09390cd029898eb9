import json

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import torch
from affine import Affine

import habitrace
from habitrace import UserError
from habitrace.core import demo
from habitrace.core.raster.dataset import open_dataset
from habitrace.models.inference.model import Model
from habitrace.models.training.network import Student
from habitrace.models.training.schedule import training_steps
from support import box, class_names, corner, read_raster, write_layer, write_raster

COLOURS = {"green": (40, 160, 60), "red": (200, 60, 50), "blue": (50, 70, 200)}


def stripes(path, colours, side_px=192, **georeference):
    pixels = np.array([COLOURS[name] for name in colours]).T[:, None]
    pixels = pixels.repeat(side_px // len(colours), axis=2).repeat(side_px, axis=1)
    grain = np.random.default_rng(0).integers(-20, 20, pixels.shape)
    return write_raster(path, (pixels + grain).astype(np.uint8), **georeference)


def halves(side_px=192):
    return np.repeat(np.uint8([1, 2]), side_px // 2)[None].repeat(side_px, axis=0)


@pytest.fixture
def train(tmp_path, log):
    def train(ortho, **options):
        model, classes = tmp_path / "model.onnx", tmp_path / "map.tif"
        habitrace.train(ortho=ortho, output=model, listener=log, **{"steps": 25} | options)
        first = ortho[0] if isinstance(ortho, list) else ortho
        habitrace.segment(ortho=first, model=model, output=classes)
        names = class_names(classes)
        return np.array([names.get(n, "") for n in range(256)])[read_raster(classes)]

    return train


@pytest.mark.slow
def test_a_few_polygons_label_the_unlabelled_ground_too(train, tmp_path):
    ortho = stripes(tmp_path / "ortho.tif", ["green", "red"])
    shapes = [box(10, 10, 80, 90), box(110, 10, 180, 90)]
    labels = write_layer(tmp_path / "labels.gpkg", shapes, Habitat=["Seagrass", "Coral"])
    mapped = train(ortho, labels=labels, report=tmp_path / "report.html")
    assert np.mean(mapped[110:, :85] == "Seagrass") > 0.95
    assert np.mean(mapped[110:, 107:] == "Coral") > 0.95
    assert class_names(tmp_path / "map.tif") == {1: "Coral", 2: "Seagrass"}
    assert "too small to hold any" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_sites_at_two_resolutions_are_matched_by_class_name(train, tmp_path):
    far = Affine.translation(5000, 0) @ corner(0.5)
    orthos = [
        stripes(tmp_path / "a.tif", ["green", "red"]),
        stripes(tmp_path / "b.tif", ["blue", "green"], 384, transform=far),
    ]
    labels = [
        write_raster(tmp_path / "la.tif", halves(), names={1: "Seagrass", 2: "Coral"}),
        write_raster(tmp_path / "lb.tif", halves(384), far, names={1: "Water", 2: "seagrass"}),
    ]
    mapped = train(orthos, labels=labels)
    assert class_names(tmp_path / "map.tif") == {1: "Seagrass", 2: "Coral", 3: "Water"}
    assert np.mean(mapped[:, :85] == "Seagrass") > 0.95
    assert Model(tmp_path / "model.onnx").card.resolution_m == pytest.approx(1)


@pytest.mark.slow
def test_one_class_needs_complete_zones(train, tmp_path):
    ortho = stripes(tmp_path / "ortho.tif", ["green", "red"])
    labels = write_layer(tmp_path / "labels.gpkg", [box(96, 0, 192, 90)], label=["Coral"])
    with pytest.raises(UserError, match=r"single class, Coral.*COMPLETE_ZONES"):
        train(ortho, labels=labels)
    zones = write_layer(tmp_path / "zones.gpkg", [box(0, 0, 192, 90)])
    mapped = train(ortho, labels=labels, complete_zones=zones)
    assert np.mean(mapped[110:, :85] == "Background") > 0.95
    assert np.mean(mapped[110:, 107:] == "Coral") > 0.95


@pytest.mark.parametrize(
    ("rejected", "expected"),
    [("Coral", "Seagrass"), pytest.param("Seagrass", "Coral", marks=pytest.mark.slow)],
)
def test_a_negative_weight_is_evidence_against_a_class(train, tmp_path, rejected, expected):
    ortho = stripes(tmp_path / "ortho.tif", ["green", "blue", "red"])
    shapes = [box(64 * n, 0, 64 * n + 64, 192) for n in range(3)]
    fields = {"label": ["Seagrass", rejected, "Coral"], "trust": [1.0, -1.0, 1.0]}
    labels = write_layer(tmp_path / "labels.gpkg", shapes, **fields)
    assert np.mean(train(ortho, labels=labels, weight_field="trust")[:, 72:120] == expected) > 0.95


@pytest.mark.slow
def test_images_with_no_crs_train_in_pixels(train, tmp_path, log):
    ortho = stripes(tmp_path / "photo.tif", ["green", "red"], crs=None)
    mapped = train(ortho, labels=write_raster(tmp_path / "labels.tif", halves() * 3, crs=None))
    assert np.mean(mapped[:, 107:] == "Class 6") > 0.95
    assert "works in pixels" in log


def test_footprints_and_polygons_train_together(site, tmp_path):
    camera = {"fov_along": demo.FOV_ALONG, "fov_across": demo.FOV_ACROSS}
    habitrace.footprints(input=site.survey, output=tmp_path / "frames.gpkg", **camera)
    shapes = [box(15, 5, 16, 6), box(17, 5, 18, 6)]
    labels = write_layer(tmp_path / "labels.gpkg", shapes, label=["Wreck", "sand"])
    model = tmp_path / "model.onnx"
    habitrace.train(
        ortho=site.ortho, survey=tmp_path / "frames.gpkg", labels=labels, output=model, steps=2
    )
    assert Model(model).card.classes.names == [*demo.LEGEND.names, "Wreck"]


def test_named_polygons_do_not_merge_with_a_rasters_numbers(train, tmp_path):
    polygons = write_layer(tmp_path / "labels.gpkg", [box(10, 10, 50, 50)], label=["Wreck"])
    raster = write_raster(tmp_path / "labels.tif", halves())
    train(stripes(tmp_path / "ortho.tif", ["green", "red"]), labels=[polygons, raster], steps=1)
    assert class_names(tmp_path / "map.tif") == {1: "Class 1", 2: "Class 2", 3: "Wreck"}


@pytest.mark.slow
def test_the_seed_fixes_the_model(site, tmp_path):
    def weights(seed):
        path = tmp_path / "model.onnx"
        habitrace.train(ortho=site.ortho, labels=site.truth, output=path, steps=3, seed=seed)
        return safetensors.torch.load(path.with_suffix(".safetensors").read_bytes())[
            "head.3.weight"
        ]

    first = weights(1)
    assert torch.equal(first, weights(1))
    assert not torch.equal(first, weights(2))


def test_the_onnx_file_describes_itself_and_matches_its_weights(site, model):
    session = onnxruntime.InferenceSession(model)
    card = json.loads(session.get_modelmeta().custom_metadata_map["habitrace"])
    assert (card["format_version"], card["task"]) == (1, "segmentation")
    assert (card["bands"], card["resolution_m"]) == (["red", "green", "blue"], pytest.approx(0.02))
    with open_dataset(site.ortho) as image:
        pixels = image.read([1, 2, 3])[:, 200:520, 200:712].astype(np.float32) / 255
    batch = np.stack([pixels, pixels[:, ::-1]])
    student = Student(3, len(card["classes"])).eval()
    student.load_state_dict(safetensors.torch.load_file(model.with_suffix(".safetensors")))
    with torch.no_grad():
        expected = student(torch.from_numpy(batch)).softmax(dim=1).numpy()
    exported = session.run(None, {"pixels": batch})[0]
    assert exported.shape == (2, 5, 80, 128)
    assert np.abs(exported - expected).mean() < 0.003


def test_training_length_follows_the_labelled_area():
    lengths = [training_steps(pixels) for pixels in (1e5, 9e6, 3e7)]
    assert lengths[0] < lengths[1] < lengths[2]


def test_labels_elsewhere_error(train, tmp_path):
    labels = write_layer(tmp_path / "labels.gpkg", [box(900, 0, 950, 50)], label=["Coral"])
    with pytest.raises(UserError, match="do not overlap"):
        train(stripes(tmp_path / "ortho.tif", ["red"]), labels=labels)


def test_labels_only_on_nodata_error(train, tmp_path):
    ortho = write_raster(tmp_path / "ortho.tif", np.zeros((3, 192, 192), np.uint8), nodata=0)
    with pytest.raises(UserError, match="has data"):
        train(ortho, labels=write_raster(tmp_path / "labels.tif", halves()))


def test_missing_pretrained_weights_error(site, train, tmp_path, monkeypatch):
    monkeypatch.setenv("HABITRACE_HOME", str(tmp_path))
    with pytest.raises(UserError, match="habitrace setup"):
        train(site.ortho, labels=site.truth)

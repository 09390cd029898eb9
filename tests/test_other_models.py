"""Running Deepness's models and plain ONNX files, and exporting ours for Deepness."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import SOFTMAX, brightest, write_network

import habitrace
from habitrace import UserError
from habitrace.models.card import METADATA_KEY
from habitrace.models.inference import selection
from habitrace.models.inference.model import Model
from habitrace.models.inference.onnx_file import read_onnx
from support import class_names, corner, qgis_process, read_raster, results_of, write_raster

DEEPNESS = {"model_type": "Segmentor", "class_names": {"0": "sand", "1": "algae", "2": "water"}}
CROP = ("Slice", np.int64([8, 8]), np.int64([-8, -8]), np.int64([2, 3]))
POOL = ("AveragePool", {"kernel_shape": [4, 4], "strides": [4, 4]})
ARGMAX = ("ArgMax", {"axis": 1})
BANDS_FIRST, BANDS_LAST = (("Transpose", {"perm": own}) for own in ([0, 3, 1, 2], [0, 2, 3, 1]))


def scene(height=150, width=210, block_px=1):
    shape = (height // block_px, width // block_px)
    winners = np.random.default_rng(0).integers(0, 3, shape).repeat(block_px, 0).repeat(block_px, 1)
    return np.uint8(60 + 120 * (np.arange(3)[:, None, None] == winners)), winners + 1


@pytest.fixture
def segment(tmp_path, log):
    def segment(model, pixels, pixel_m=0.02, **options):
        ortho = write_raster(tmp_path / "ortho.tif", pixels, corner(pixel_m))
        output = tmp_path / "map.tif"
        habitrace.segment(ortho=ortho, model=model, output=output, listener=log, **options)
        return read_raster(output)

    return segment


@settings(max_examples=25)
@given(st.integers(1, 200), st.integers(1, 200), st.integers(0, 60), st.booleans())
def test_tiled_equals_untiled(segment, tmp_path, monkeypatch, height, width, overlap, crops):
    monkeypatch.setattr(Model, "tile_px", 90)
    layers = [brightest(), SOFTMAX, *[CROP] * crops]
    model = write_network(
        tmp_path / "m.onnx", *layers, deepness=DEEPNESS | {"tiles_overlap": overlap}
    )
    pixels, expected = scene(height, width)
    assert (segment(model, pixels, confidence=tmp_path / "c.tif") == expected).all()
    assert read_raster(tmp_path / "c.tif") == pytest.approx(1 / (1 + 2 * np.exp(-1200 / 255)), 1e-3)


def test_a_deepness_model_through_qgis_process(tmp_path):
    stated = {"resolution": 4.0, "standardization_mean": [0, 0, 0.9]}
    stated |= {"standardization_std": [1, 1, 1], "tiles_size": 64}
    model = write_network(
        tmp_path / "m.onnx",
        brightest(),
        SOFTMAX,
        shape=(2, 3, "H", "W"),
        deepness=DEEPNESS | stated,
    )
    pixels, winners = scene(block_px=30)
    ortho = write_raster(tmp_path / "o.tif", pixels.astype("u2") * 257, corner(0.02))
    done = qgis_process("segment", ORTHO=ortho, MODEL=model, OUTPUT=tmp_path / "map.tif")
    mapped = read_raster(results_of(done)["OUTPUT"])
    assert class_names(tmp_path / "map.tif") == {1: "sand", 2: "algae", 3: "water"}
    # Its mean for blue leaves water no chance.
    assert (mapped == np.where(winners == 3, 1, winners))[15::30, 15::30].all()
    assert "the model 4 cm" in done.stdout and "64 px tiles" in done.stdout


@pytest.mark.parametrize(
    ("layers", "shape"),
    [
        ([brightest(), POOL], ("N", 3, "H", "W")),
        ([BANDS_FIRST, brightest(), SOFTMAX, BANDS_LAST], (1, 64, 64, 3)),
    ],
)
def test_a_model_with_no_metadata_needs_its_classes(segment, tmp_path, layers, shape):
    model, (pixels, expected) = (
        write_network(tmp_path / "m.onnx", *layers, shape=shape),
        scene(160, 240, 16),
    )
    with pytest.raises(UserError, match="Give its CLASS_NAMES"):
        segment(model, pixels)
    with pytest.raises(UserError, match="gives 3 classes, but 2 are named"):
        segment(model, pixels, class_names="Sand, Algae")
    mapped = segment(model, pixels, class_names="Sand; Algae; Récif", confidence=tmp_path / "c.tif")
    assert np.mean(mapped == expected) > 0.99
    assert read_raster(tmp_path / "c.tif").max() == pytest.approx(0.982, abs=0.001)
    swapped = segment(model, pixels, class_names="a, b, c", input_std="1, 0.1, 1")
    assert (swapped == 2).all()


@pytest.mark.parametrize(("threshold", "shrubs"), [(0, 3), (0.8, 1)])
@pytest.mark.parametrize("last", ["Sigmoid", "Identity"])
def test_one_output_is_a_class_against_its_background(segment, tmp_path, last, threshold, shrubs):
    layers = [("Conv", np.float32([10, 0, 0]).reshape(1, 3, 1, 1), np.float32([-5])), (last,)]
    stated = DEEPNESS | {"class_names": {"0": "shrub"}, "seg_thresh": threshold}
    model = write_network(tmp_path / "m.onnx", *layers, deepness=stated)
    pixels = np.tile(np.uint8([20, 120, 135, 155, 200]), (3, 1, 1))
    assert segment(model, pixels).tolist() == [[1] * (5 - shrubs) + [2] * shrubs]
    assert class_names(tmp_path / "map.tif") == {1: "Background", 2: "shrub"}


@pytest.mark.parametrize(
    "layers",
    [
        [ARGMAX],
        [SOFTMAX, ("ArgMax", {"axis": 1, "keepdims": 0}), ("Cast", {"to": onnx.TensorProto.FLOAT})],
        [BANDS_LAST, ("ArgMax", {"axis": -1}), ("Squeeze", np.int64([3]))],
    ],
)
def test_a_final_argmax_is_removed_so_that_confidence_survives(segment, tmp_path, layers):
    model = write_network(tmp_path / "m.onnx", brightest(), *layers, deepness=DEEPNESS)
    pixels, expected = scene()
    assert (segment(model, pixels, confidence=tmp_path / "c.tif") == expected).all()
    assert read_raster(tmp_path / "c.tif") == pytest.approx(0.982, abs=0.001)


def test_class_indices_without_scores_are_mapped(segment, tmp_path, log):
    model = write_network(tmp_path / "m.onnx", brightest(), ARGMAX, CROP, deepness=DEEPNESS)
    pixels, expected = scene()
    assert (segment(model, pixels) == expected).all()
    assert "confidence is not meaningful" in log


def write_external_model(directory, gain=10, location="m.onnx.data"):
    (directory / location).parent.mkdir(parents=True, exist_ok=True)
    path = write_network(directory / "m.onnx", brightest(gain), SOFTMAX, deepness=DEEPNESS)
    model = onnx.load(path)
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)
    return path


def test_external_weights_are_read_and_identify_the_model(segment, tmp_path):
    models = [write_external_model(tmp_path / str(gain), gain) for gain in (10, 20)]
    pixels, expected = scene()
    assert (segment(models[0], pixels) == expected).all()
    assert models[0].read_bytes() == models[1].read_bytes()
    assert read_onnx(models[0]) != read_onnx(models[1])


@pytest.mark.parametrize("moved_name", ["weights", "weights/m.data"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_missing_or_linked_external_weights_error(segment, tmp_path, moved_name, is_linked):
    model = write_external_model(tmp_path / "model", location="weights/m.data")
    outside = (model.parent / moved_name).rename(tmp_path / "outside")
    if is_linked:
        (model.parent / moved_name).symlink_to(outside)
    with pytest.raises(UserError, match="in its own directory"):
        segment(model, scene()[0])


def test_a_faster_runtime_serves_them_too(segment, tmp_path, monkeypatch, log):
    reduced = pytest.importorskip("habitrace.models.inference.reduced")
    monkeypatch.setattr(selection, "MIN_PX_FOR_REDUCED", 0)
    monkeypatch.setattr(selection, "_FEWEST_SAMPLE_PX", 2**14)
    model = write_network(tmp_path / "m.onnx", brightest(), CROP, deepness=DEEPNESS)
    pixels, expected = scene()
    assert (segment(model, pixels) == expected).all()
    assert ("Mapping with OpenVINO" in log) == ("BF16" in reduced.abilities())


@pytest.mark.parametrize(
    ("layers", "options", "message"),
    [
        ([], {"deepness": {"model_type": "Detector"}}, "a Deepness Detector"),
        ([], {"deepness": DEEPNESS | {"class_names": {"1": "a"}}}, "metadata in m.onnx is damaged"),
        ([], {"deepness": DEEPNESS, "shape": (1, 3, 64, 32)}, "must be square"),
        ([], {"deepness": DEEPNESS, "shape": (1, 3, 10**5, 10**5)}, "up to 4096 px"),
        ([("Flatten",)], {"deepness": DEEPNESS}, "not a score for each class"),
        ([ARGMAX, ("Add", np.int64(1))], {"deepness": DEEPNESS}, "class indices from 1 to 3"),
    ],
)
def test_model_error(segment, tmp_path, layers, options, message):
    with pytest.raises(UserError, match=message):
        segment(write_network(tmp_path / "m.onnx", brightest(), *layers, **options), scene()[0])


@pytest.mark.parametrize("thresholds", [False, True])
def test_an_export_keeps_deepnesss_contract_and_the_map(site, model, segment, tmp_path, thresholds):
    proto = onnx.load(model)
    card = json.loads(proto.metadata_props[0].value)
    names = [own["name"] for own in card["classes"]]
    card["thresholds"] = (
        dict(zip(names, [0.9, 0.1, 0.5, 0.5, 0.02], strict=True)) if thresholds else {}
    )
    onnx.helper.set_model_props(proto, {METADATA_KEY: json.dumps(card)})
    onnx.save(proto, ours := tmp_path / "ours.onnx")
    habitrace.exportmodel(model=ours, output=(exported := tmp_path / "deepness.onnx"))
    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported)
    stated = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    assert stated["model_type"] == "Segmentor" and stated["resolution"] == 2
    assert stated["class_names"] == {str(n): name for n, name in enumerate(names)}
    assert (stated["tile_size"], stated["tiles_size"], stated["seg_thresh"]) == (512, 512, 0)
    assert session.get_inputs()[0].shape[1:] == [3, 512, 512]

    pixels = read_raster(site.ortho, [1, 2, 3])[:, 150:750, 150:950]
    expected = segment(ours, pixels)
    (found,) = session.run(None, {"pixels": pixels[None, :, :512, :512] / np.float32(255)})
    assert found.shape == (1, 5, 512, 512) and np.allclose(found.sum(axis=1), 1, atol=1e-4)
    assert np.mean((found[0].argmax(axis=0) + 1 == expected[:512, :512])[82:-82, 82:-82]) > 0.9999
    assert np.mean(segment(exported, pixels) == expected) > 0.98

import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
import rasterio
import rasterio.warp
import shapely
from affine import Affine

import habitrace
from habitrace import UserError
from habitrace.core.raster.imagery import Imagery
from habitrace.models.card import FORMAT_VERSION
from habitrace.models.inference import selection
from habitrace.models.inference.model import Model
from support import NORTH, UTM, WEST, box, corner, read_raster, write_layer, write_raster

GRID = corner(0.02)


@pytest.fixture
def segment(tmp_path, model, log):
    def segment(ortho, **options):
        options = {"model": model, "output": tmp_path / "map.tif"} | options
        habitrace.segment(ortho=ortho, listener=log, **options)
        return read_raster(options["output"])

    return segment


@pytest.fixture(scope="module")
def rgb(site):
    return read_raster(site.ortho, [1, 2, 3])[:, 150:750, 150:950]


@pytest.fixture
def plain(tmp_path, rgb):
    return write_raster(tmp_path / "plain.tif", rgb, GRID)


def test_the_map_is_right_styled_and_on_the_images_grid(segment, site, tmp_path):
    extras = {name: tmp_path / f"{name}.tif" for name in ("confidence", "probabilities")}
    classes, truth = segment(site.ortho, **extras), read_raster(site.truth)
    assert ((classes == 0) == (truth == 0)).all()
    assert np.mean(classes == truth) > 0.9
    probabilities, mapped = read_raster(extras["probabilities"], None), classes > 0
    confidence = read_raster(extras["confidence"])
    assert probabilities.sum(axis=0)[mapped] == pytest.approx(1, abs=0.003)
    assert np.array_equal(confidence, probabilities.max(axis=0), equal_nan=True)
    assert (np.isnan(confidence) == ~mapped).all()
    with rasterio.open(tmp_path / "map.tif") as result:
        assert (result.crs, result.transform, result.nodata) == (UTM, GRID, 0)
        assert result.profile["tiled"] and result.compression and result.overviews(1)
        assert result.colormap(1)[1] == (0xEC, 0xDC, 0xA6, 255)


@pytest.mark.parametrize("pixel_m", [0.02, 0.013, 0.031])
def test_tiles_leave_no_seams(segment, rgb, tmp_path, monkeypatch, pixel_m):
    ortho = write_raster(tmp_path / "ortho.tif", rgb, corner(pixel_m))
    whole = segment(ortho, confidence=tmp_path / "whole.tif")
    monkeypatch.setattr(Model, "tile_px", 200)
    tiled = segment(ortho, confidence=tmp_path / "tiled.tif")
    assert np.mean(whole != tiled) < 2e-5
    difference = read_raster(tmp_path / "whole.tif") - read_raster(tmp_path / "tiled.tif")
    assert np.abs(difference).max() < 0.003


@pytest.mark.parametrize("shape", [(1, 1), (513, 511), (3, 40_000)])
def test_awkward_shapes(segment, tmp_path, shape):
    classes = segment(write_raster(tmp_path / "o.tif", np.full((3, *shape), 99, np.uint8), GRID))
    assert classes.shape == shape
    assert classes.all()


@pytest.mark.parametrize(("dtype", "factor"), [("uint16", 257), ("float32", 1 / 255), ("int16", 1)])
def test_data_types_give_the_same_map(segment, plain, rgb, tmp_path, dtype, factor):
    other = write_raster(tmp_path / "other.tif", (rgb * float(factor)).astype(dtype), GRID)
    assert np.mean(segment(other) == segment(plain)) > 0.9999


@pytest.mark.parametrize("marked_by", ["alpha", "mask", "nodata", "nan", "black", "white"])
def test_missing_pixels_get_no_class(segment, rgb, tmp_path, marked_by):
    rows, cols = np.indices(rgb.shape[1:])
    present = (cols >= 120) | (rows >= 200)
    pixels, profile = np.where(present, rgb, 255 if marked_by == "white" else 0).astype("u1"), {}
    pixels[:, present] = pixels[:, present].clip(10, 245)  # Else it is taken for JPEG's fringe.
    pixels[0, 300:330, 300:330] = 0  # No red is still data.
    pixels[:, 400:406, 400:406] = 0 if marked_by == "black" else 9  # So is a small shadow.
    if marked_by == "alpha":
        pixels = np.concatenate([pixels, np.uint8(255 * present[None])])
        profile = {"photometric": "rgb", "alpha": "yes"}
    elif marked_by == "nodata":
        profile = {"nodata": 0}
    elif marked_by == "nan":
        pixels = np.where(present, pixels / 255, np.nan).astype("f4")
    ortho = write_raster(tmp_path / "ortho.tif", pixels, GRID, **profile)
    if marked_by == "mask":
        with rasterio.open(ortho, "r+") as dataset:
            dataset.write_mask(present)
    assert ((segment(ortho) > 0) == present).all()


def test_a_real_collar_is_unmapped_and_dark_water_is_not(data):
    for case, low, high in (("dunes", 0.49, 0.502), ("dubai-3", 1, 1)):
        with Imagery(data / "surveys" / case / "ortho.tif") as imagery:
            assert low <= imagery.valid(imagery.grid.whole).mean() <= high


def test_finer_imagery_is_resampled_to_the_model(segment, plain, rgb, tmp_path, log):
    finer = write_raster(tmp_path / "fine.tif", rgb.repeat(3, 1).repeat(3, 2), corner(0.02 / 3))
    assert np.mean(segment(finer)[1::3, 1::3] == segment(plain)) > 0.96
    assert "Resampling" in log


def test_degrees_with_oblong_pixels(segment, plain, rgb, tmp_path):
    # At 60° north these pixels are 1 cm wide and 2 cm high.
    degrees = Affine(0.01 / 55_800, 0, 5, 0, -0.02 / 111_412, 60)
    ortho = write_raster(tmp_path / "degrees.tif", rgb.repeat(2, 2), degrees, "EPSG:4326")
    assert np.mean(segment(ortho)[:, ::2] == segment(plain)) > 0.96


def test_an_area_of_interest_in_another_crs(segment, plain, tmp_path):
    shape = shapely.geometry.shape(rasterio.warp.transform_geom(UTM, "EPSG:4326", box(2, 3, 8, 7)))
    area = write_layer(tmp_path / "area.geojson", [shape], "EPSG:4326")
    expected = np.zeros((600, 800), np.uint8)
    expected[150:350, 100:400] = segment(plain)[150:350, 100:400]
    assert (segment(plain, area=area) == expected).all()
    with pytest.raises(UserError, match="does not overlap"):
        segment(plain, area=write_layer(tmp_path / "far.gpkg", [box(500, 0, 510, 10)]))


def test_other_bands_are_refused_unless_chosen(segment, plain, rgb, tmp_path):
    ortho = write_raster(tmp_path / "five.tif", rgb[[2, 1, 0, 0, 1]], GRID)
    with pytest.raises(UserError, match=r"needs 3 bands.*has 5"):
        segment(ortho)
    assert not (tmp_path / "map.tif").exists()
    assert (segment(ortho, bands="3, 2, 1") == segment(plain)).all()


def test_far_coarser_imagery_error(segment, rgb, tmp_path):
    with pytest.raises(UserError, match="times coarser"):
        segment(write_raster(tmp_path / "o.tif", rgb, Affine(10, 0, WEST, 0, -10, NORTH)))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("truncated", "damaged"),
        ("foreign", "not a HabiTrace model"),
        ("newer", "newer HabiTrace"),
        ("classes", "gives 5 classes but names 4"),
        ("external", "other files"),
    ],
)
def test_model_error(segment, plain, model, tmp_path, monkeypatch, fault, message):
    monkeypatch.chdir(tmp_path)
    proto, path = onnx.load(model), tmp_path / "faulty.onnx"
    card = json.loads(proto.metadata_props[0].value)
    card["format_version"] = FORMAT_VERSION + (fault == "newer")
    card["classes"] = card["classes"][fault == "classes" :]
    onnx.helper.set_model_props(
        proto, {} if fault == "foreign" else {"habitrace": json.dumps(card)}
    )
    onnx.save(proto, path, save_as_external_data=fault == "external", location="weights.data")
    (tmp_path / "weights.data").unlink(missing_ok=True)
    if fault == "truncated":
        path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(UserError, match=message):
        segment(plain, model=path)


@pytest.fixture
def reduced_precision(monkeypatch):
    pytest.importorskip("habitrace.models.inference.reduced", reason="OpenVINO is x86-64 only")
    monkeypatch.setattr(selection, "MIN_PX_FOR_REDUCED", 0)


def test_reduced_precision_agrees_with_float32(segment, site, log, reduced_precision):
    fast = segment(site.ortho)
    assert "int8, CPU agrees with float32" in log
    assert "Mapping with OpenVINO, int8" in log
    exact = segment(site.ortho, precision="float32")
    assert selection.Agreement.between(exact[exact > 0], fast[exact > 0]).is_enough


def test_a_runtime_that_disagrees_is_not_used(segment, site, log, reduced_precision, monkeypatch):
    monkeypatch.setattr("habitrace.models.inference.quantisation.as_bytes", lambda p: p & 0xC0)
    segment(site.ortho)
    assert "int8, CPU agrees with float32" in log
    assert "Mapping with OpenVINO, int8" not in log


def test_a_small_class_that_shifts_is_a_disagreement():
    reference = np.repeat([1, 2], [99_000, 1000])
    assert selection.Agreement.between(reference, np.repeat([1, 2], [99_015, 985])).is_enough
    assert not selection.Agreement.between(reference, np.repeat([1, 2], [99_030, 970])).is_enough


def test_mapping_loads_neither_torch_nor_telemetry(site, model, tmp_path, reduced_precision):
    script = (
        "import os, sys, habitrace\n"
        "from habitrace.models.inference import selection\n"
        "selection.MIN_PX_FOR_REDUCED = 0\n"
        "habitrace.segment(ortho=sys.argv[1], model=sys.argv[2], output=sys.argv[3])\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], *sys.modules)"
    )
    command = [sys.executable, "-c", script, site.ortho, model, tmp_path / "map.tif"]
    disabled, *modules = subprocess.check_output(command, text=True).split()
    assert disabled == "1"
    assert "openvino" in modules
    assert not {"torch", "openvino_telemetry"} & set(modules)

"""Scaling, band matching, masks and georeferencing of imagery, on generated files."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from rasterio.control import GroundControlPoint
from scipy import ndimage

import habitrace
from habitrace.core import demo
from habitrace.core.classes import Legend
from habitrace.core.geo.grid import Grid, Window, sample_nearest
from habitrace.core.geo.shapes import Shapes
from habitrace.core.geo.vector import Features
from habitrace.core.photos.imagery import open_imagery
from habitrace.core.raster.dataset import open_dataset
from habitrace.core.raster.extra_bands import ExtraBands, add_extra_bands
from habitrace.core.raster.imagery import Imagery, as_bytes
from habitrace.core.sensors.stack import FeatureStack
from habitrace.errors import UserError
from habitrace.models.card import ModelCard, describe_scaling
from habitrace.models.inference.model import Model
from habitrace.progress import Progress
from habitrace.worker.jobs.evidence import scale_alike
from support import NORTH, UTM, WEST, corner, read_raster, write_raster

STORED_MODEL = Path(__file__).with_name("stored") / "1" / "network.onnx"
RGB_NAMES = ("Red", "Green", "Blue")
PIXEL_M = 0.02


def create_pixels(shape=(3, 96, 96), low=60, high=200, dtype="uint8"):
    return np.random.default_rng(0).uniform(low, high, shape).astype(dtype)


def write_named(path, pixels, names, transform=None, **profile):
    write_raster(path, pixels, transform, **profile)
    with open_dataset(path, "r+") as dataset:
        dataset.descriptions = names
    return path


def fit_card(*paths, extras=()):
    """Return the card of a model trained on `paths`, after a round trip through JSON."""
    with ExitStack() as files:
        images = [files.enter_context(Imagery(path)) for path in paths]
        add_extra_bands(images, extras, files)
        scale_alike(images, None)
        legend, scaling = Legend.of({1: "Sand"}), describe_scaling(images[0])
        card = ModelCard(legend, images[0].band_names, scaling, None, 0, 1, 1)
    return ModelCard.from_json(card.to_json(), "model.onnx")


def read_image(path, card=None, bands=None, extras=()):
    with ExitStack() as files:
        imagery = files.enter_context(open_imagery(path, bands))
        add_extra_bands([imagery], extras, files)
        if card:
            card.prepare(imagery)
        return imagery.read(imagery.grid, imagery.grid.whole)


@pytest.fixture
def lagoon():
    """Dark 16-bit seagrass in the left half, and bright sand in the right."""
    return create_pixels(low=2800, high=3200, dtype="uint16") * np.repeat(np.uint16([1, 7]), 48)


@pytest.mark.parametrize("version", [1, 2])
def test_a_dark_clip_is_scaled_as_the_whole(tmp_path, lagoon, version):
    card = fit_card(whole := write_raster(tmp_path / "whole.tif", lagoon))
    if version == 1:
        card = replace(card, scaling={"data_type": "uint16", "full_scale": 65535})
    clip = write_raster(tmp_path / "clip.tif", lagoon[..., :48])
    assert np.array_equal(read_image(clip, card).pixels, read_image(whole, card).pixels[..., :48])


@pytest.mark.parametrize(("dtype", "factor"), [("f4", 1), ("i4", 1), ("f4", 1 / 65535)])
def test_fitted_ranges_apply_to_another_data_type(tmp_path, lagoon, dtype, factor):
    card = fit_card(original := write_raster(tmp_path / "original.tif", lagoon))
    converted = write_raster(tmp_path / "converted.tif", (lagoon * factor).astype(dtype))
    expected = read_image(original, card).pixels
    assert np.allclose(read_image(converted, card).pixels, expected, atol=1e-5)


def test_an_ambiguous_scale_is_refused_unless_nbits_declares_it(tmp_path):
    card = fit_card(write_raster(tmp_path / "bytes.tif", create_pixels()))
    pixels = create_pixels(low=500, high=3000, dtype="uint16")
    with pytest.raises(UserError, match=r"scale of dark\.tif is ambiguous"):
        read_image(write_raster(tmp_path / "dark.tif", pixels), card)
    declared = write_raster(tmp_path / "declared.tif", pixels, nbits=14)
    assert np.allclose(read_image(declared, card).pixels, pixels / 16383)


def test_reflectance_in_another_unit_is_refused(tmp_path):
    pixels = create_pixels(low=200, high=3000, dtype="uint16")
    card = fit_card(write_raster(tmp_path / "integer.tif", pixels))
    with pytest.raises(UserError, match="ambiguous"):
        read_image(write_raster(tmp_path / "float.tif", pixels / 10_000), card)


def test_ranges_cover_all_training_images(tmp_path, lagoon):
    paths = [write_raster(tmp_path / f"{n}.tif", lagoon[..., n : n + 48]) for n in (0, 48)]
    assert read_image(paths[1], fit_card(*paths)).pixels.max() < 1


@pytest.mark.parametrize("has_model", [False, True])
def test_a_thermal_band_leaves_reflectance_its_contrast(tmp_path, has_model):
    pixels = create_pixels((4, 96, 96), 0, 0.3, "float32")
    pixels[3] = 295 + 30 * pixels[3]
    path = write_raster(tmp_path / "thermal.tif", pixels)
    scaled = as_bytes(read_image(path, fit_card(path) if has_model else None).pixels)
    assert min(len(np.unique(band)) for band in scaled) > 70


def test_a_classifier_applies_its_ranges_or_reports_the_estimate(tmp_path, lagoon, log):
    card = fit_card(write_raster(tmp_path / "whole.tif", lagoon))
    with Imagery(write_raster(tmp_path / "clip.tif", lagoon[..., :48])) as clip:
        Model(STORED_MODEL).card.prepare_colours(clip, Progress(log))
        assert "4095 is taken as white" in log
        card.prepare_colours(clip, Progress())
        assert np.array_equal(clip.band_ranges, card.scaling["band_ranges"])


def test_training_records_each_band(tmp_path):
    pixels = create_pixels((4, 96, 96), 100, 400, "uint16")
    ortho = write_named(
        tmp_path / "o.tif", pixels, ("Blue", "Green", "Red", "NIR"), corner(PIXEL_M)
    )
    ids = np.repeat(np.uint8([1, 2]), 48)[None].repeat(96, 0)
    labels = write_raster(tmp_path / "labels.tif", ids, corner(PIXEL_M))
    habitrace.train(ortho=ortho, labels=labels, steps=1, output=tmp_path / "model.onnx")
    card = Model(tmp_path / "model.onnx").card
    assert card.bands == ["red", "green", "blue", "NIR"]
    assert np.allclose(card.scaling["band_ranges"], (55, 445), atol=3)


def test_bands_are_matched_by_name(tmp_path):
    pixels = create_pixels((4, 96, 96), dtype="uint16")
    training = write_named(tmp_path / "a.tif", pixels, ("Blue", "Green", "Red", "NIR"))
    card = fit_card(training)
    names = ("near-infrared", "Thermal", "RED", "green", "Blue")
    shuffled = write_named(tmp_path / "b.tif", pixels[[3, 0, 2, 1, 0]], names)
    unnamed = write_raster(tmp_path / "c.tif", pixels)
    for path in (shuffled, unnamed):
        assert np.array_equal(read_image(path, card).pixels, read_image(training, card).pixels)


def test_a_missing_band_is_refused_unless_bands_are_chosen(tmp_path):
    card, pixels = Model(STORED_MODEL).card, create_pixels()
    path = write_named(tmp_path / "infrared.tif", pixels, ("NIR", "Red", "Green"))
    with pytest.raises(UserError, match="none is named blue"):
        read_image(path, card)
    assert np.array_equal(read_image(path, card, "1,2,3").pixels, pixels)


def test_a_version_1_model_without_band_names_keeps_the_file_order(tmp_path):
    pixels = create_pixels(dtype="uint16")
    card = replace(Model(STORED_MODEL).card, bands=["gray", "undefined", "undefined"])
    path = write_named(tmp_path / "o.tif", pixels, RGB_NAMES[::-1])
    assert np.array_equal(as_bytes(read_image(path, card).pixels), pixels)


def test_extra_bands_are_matched_by_name_and_keep_their_training_median(tmp_path):
    ortho = write_raster(tmp_path / "o.tif", create_pixels())
    values = create_pixels((2, 96, 96), 0, 1, "float32") + np.arange(96, dtype="float32") / 10

    def write_extras(prefix, planes):
        named = zip(planes, ("NIR", "Height"), strict=True)
        return [write_named(tmp_path / f"{prefix}{name}.tif", p, (name,)) for p, name in named]

    extras = write_extras("whole", values)
    card = fit_card(ortho, extras=extras)
    expected = read_image(ortho, card, extras=extras).pixels
    clipped = read_image(ortho, card, extras=write_extras("clip", values[..., :60])[::-1]).pixels
    assert np.allclose(clipped[..., :59], expected[..., :59], atol=1e-5)
    shifted = read_image(ortho, card, extras=write_extras("datum", values + 3)).pixels
    assert np.allclose(shifted, expected, atol=1e-5)


@pytest.mark.parametrize("crs", [UTM, None])
@pytest.mark.parametrize("names", [(*RGB_NAMES, "NIR"), (None,) * 4])
def test_near_infrared_tagged_as_alpha_is_data(tmp_path, names, crs):
    pixels = create_pixels((4, 96, 96))
    pixels[3, :, :48] = 0
    path = write_named(tmp_path / "o.tif", pixels, names, crs=crs)
    picture = read_image(path)
    assert picture.valid.all() and np.array_equal(picture.pixels, pixels)
    with Imagery(path) as imagery:
        coarse = imagery.grid.resized(40, 40)
        assert imagery.read(coarse, coarse.whole).pixels[:3].min() >= 60


def test_feathered_alpha_is_a_mask(tmp_path):
    pixels = create_pixels((4, 96, 96))
    pixels[3] = ((np.arange(96) - 20) * 10).clip(0, 255)
    assert np.array_equal(read_image(write_raster(tmp_path / "o.tif", pixels)).valid, pixels[3] > 0)


@pytest.mark.parametrize("levels", [np.arange(256), np.arange(256)[::-1]])
def test_a_grey_palette_is_read_as_grey(tmp_path, levels):
    path = write_raster(tmp_path / "sonar.tif", pixels := create_pixels((1, 96, 96)))
    with open_dataset(path, "r+") as dataset:
        dataset.write_colormap(1, {index: (level,) * 3 for index, level in enumerate(levels)})
    with FeatureStack(path) as stack:
        assert np.array_equal(stack.read(stack.grid, stack.grid.whole).pixels[0], levels[pixels[0]])
    with open_dataset(path, "r+") as dataset:
        dataset.write_colormap(1, {100: (200, 0, 0)})
    with pytest.raises(UserError, match="colour-table codes"):
        Imagery(path)


@pytest.mark.parametrize("curvature", [0, 0.002])
def test_control_points_georeference_a_raster(tmp_path, curvature):
    points = [
        GroundControlPoint(row, col, WEST + col + curvature * row * (96 - row), NORTH - row)
        for row in (0, 32, 64, 96)
        for col in (0, 48, 96)
    ]
    profile = {"count": 3, "width": 96, "height": 96, "dtype": "uint8", "crs": UTM}
    with open_dataset(path := tmp_path / "o.tif", "w", gcps=points, **profile) as dataset:
        dataset.write(create_pixels())
    with open_imagery(path) as imagery:
        grid = imagery.grid
        assert np.allclose(grid.to_world(np.zeros(2)), (WEST, NORTH), rtol=0, atol=1)
        area_m2 = imagery.valid(grid.whole).sum() * grid.pixel_area_m2()
        assert area_m2 == pytest.approx(96**2, rel=0.02)


@pytest.mark.parametrize(("dtype", "fill"), [("u1", 0), ("u1", 255), ("u2", 0), ("u2", 65535)])
def test_only_fill_that_reaches_the_border_is_collar(tmp_path, dtype, fill):
    pixels, is_collar = create_pixels((3, 1100, 1100), dtype=dtype), np.zeros((1100, 1100), bool)
    is_collar[:40, :700] = is_collar[:700, 660:700] = is_collar[660:700, 200:700] = True
    pixels[:, is_collar] = pixels[:, 480:560, 480:560] = fill
    with Imagery(write_raster(tmp_path / "o.tif", pixels)) as imagery:
        for tile in reversed(imagery.grid.whole.tiles(300)):
            assert np.array_equal(imagery.valid(tile), ~is_collar[tile.slices])


def test_an_undeclared_nodata_marker_is_nodata(tmp_path):
    values = create_pixels((1, 96, 96), -30, -5, "float32")
    values[:, :20, :20] = values[:, 50:52, 50:52] = -9999
    with FeatureStack(path := write_raster(tmp_path / "o.tif", values)) as stack:
        assert np.array_equal(stack.read(stack.grid, stack.grid.whole).valid, values[0] > -9999)
    ortho = write_raster(tmp_path / "rgb.tif", create_pixels())
    assert (read_image(ortho, extras=[path]).pixels[3, :20, :20] == 0.5).all()


def test_an_extra_raster_with_false_alpha_keeps_its_values(tmp_path):
    pixels = create_pixels((4, 96, 96))
    pixels[3, :, :48] = 0
    path = write_named(tmp_path / "o.tif", pixels, (*RGB_NAMES, "NIR"))
    with Imagery(path) as imagery:
        assert np.array_equal(ExtraBands(imagery).raw(imagery.grid), pixels)


@pytest.mark.parametrize("name", ["photo.jpg", "photo.png"])
def test_an_overexposed_corner_of_a_photo_is_data(tmp_path, name):
    pixels = create_pixels((96, 96, 3))
    pixels[:40, :40] = 255
    Image.fromarray(pixels).save(tmp_path / name)
    assert read_image(tmp_path / name).valid.all()


@settings(max_examples=25)
@given(st.builds(Window, *[st.integers(0, 200)] * 2, *[st.integers(1, 100)] * 2))
def test_filled_nodata_does_not_depend_on_the_window(tmp_path, window):
    if not (path := tmp_path / "o.tif").exists():
        blobs = ndimage.gaussian_filter(create_pixels((300, 300), -1, 1, float), 15) > 0
        write_raster(path, create_pixels((3, 300, 300)) * blobs, nodata=0)
    with Imagery(path) as imagery:
        expected = imagery.read(imagery.grid, imagery.grid.whole).pixels[:, *window.slices]
        assert np.array_equal(imagery.read(imagery.grid, window).pixels, expected)


def test_nodata_is_filled_with_the_mirror_image(tmp_path):
    pixels = create_pixels()
    pixels[..., 70:] = 0
    filled = read_image(write_raster(tmp_path / "o.tif", pixels, nodata=0)).pixels
    assert np.array_equal(filled[..., 70:], pixels[..., 69:43:-1])


def test_a_grid_in_degrees_continues_past_180():
    grid = Grid("EPSG:4326", Affine(0.001, 0, 179.95, 0, -0.001, -16), 100, 100)
    x, y = pyproj.Transformer.from_crs(4326, 3460, always_xy=True).transform(-179.98, -16.05)
    assert np.allclose(grid.to_pixels(np.array([x, y]), "EPSG:3460"), (70, 50))
    far_side = Grid("EPSG:4326", Affine(0.001, 0, -180, 0, -0.001, -16), 50, 100)
    assert sample_nearest(lambda w: np.ones((w.height, w.width)), grid, far_side).all()
    boxes = shapely.box([-179.99, -1], -16.1, [-179.98, 1], -16)
    drawn = Shapes(Features("zones", "EPSG:4326", boxes, {}), grid).draw(grid)
    assert np.bincount(drawn.ravel()).tolist() == [9000, 1000]


class TestInvariance:
    """A map does not depend on clipping, band order, data type or CRS."""

    @pytest.fixture
    def pixels(self):
        blocks = np.random.default_rng(0).integers(0, 3, (4, 4)).repeat(48, 0).repeat(48, 1)
        brightness = np.repeat([60, 230], 96)
        return np.uint8((np.arange(3)[:, None, None] == blocks) * brightness) + create_pixels(
            (3, 192, 192), 1, 3
        )

    @pytest.fixture
    def segment(self, tmp_path):
        pixel_m = Model(STORED_MODEL).card.resolution_m

        def segment(pixels, names=RGB_NAMES, crs=UTM, transform=None):
            transform = (transform or corner(1)) @ Affine.scale(pixel_m)
            ortho = write_named(tmp_path / "o.tif", pixels, names, transform, crs=crs)
            habitrace.segment(ortho=ortho, model=STORED_MODEL, output=tmp_path / "map.tif")
            return read_raster(tmp_path / "map.tif")

        return segment

    @settings(max_examples=6)
    @given(st.integers(0, 6), st.integers(4, 6))
    def test_clipping(self, segment, pixels, offset, length):
        wide = pixels * np.uint16(257)
        cols = slice(16 * offset, 16 * (offset + length))
        assert np.array_equal(
            segment(wide[..., cols])[:, 16:-16], segment(wide)[:, cols][:, 16:-16]
        )

    @settings(max_examples=6)
    @given(st.permutations(range(3)))
    def test_band_order(self, segment, pixels, order):
        expected = segment(pixels)
        assert len(np.unique(expected)) == 3
        assert np.array_equal(segment(pixels[order], [RGB_NAMES[i] for i in order]), expected)

    @given(st.sampled_from([("u2", 257), ("u2", 16), ("i2", 1), ("f4", 1 / 255), ("f8", 1)]))
    def test_data_type(self, segment, pixels, conversion):
        dtype, factor = conversion
        assert np.mean(segment((pixels * float(factor)).astype(dtype)) == segment(pixels)) > 0.999

    @settings(max_examples=6)
    @given(st.sampled_from(["EPSG:4326", "EPSG:3857", "EPSG:32739"]), st.floats(-25, -5))
    def test_crs(self, segment, pixels, crs, latitude):
        origin = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(53, latitude)
        unit = Affine.translation(*origin) @ Affine.scale(1e-5, -1e-5)
        width_m, height_m = Grid(crs, unit, 1, 1).pixel_size_m()
        transform = unit @ Affine.scale(1 / width_m, 1 / height_m)
        assert np.array_equal(segment(pixels, crs=crs, transform=transform), segment(pixels))


def test_the_released_model_maps_its_input_unchanged(data, tmp_path):
    model = data / "released-model" / "model.onnx"
    pixels = read_raster(demo.write_demo(tmp_path, 1100, 900, 1).ortho, [1, 2, 3])[
        :, 300:556, 300:556
    ]
    ortho = write_raster(tmp_path / "o.tif", pixels, corner(PIXEL_M))
    reordered = write_named(tmp_path / "bgr.tif", pixels[::-1], RGB_NAMES[::-1], corner(PIXEL_M))
    maps = []
    for path in (ortho, reordered):
        assert np.array_equal(read_image(path, Model(model).card).pixels, pixels)
        habitrace.segment(ortho=path, model=model, output=tmp_path / "map.tif")
        maps.append(read_raster(tmp_path / "map.tif"))
    assert np.array_equal(*maps)

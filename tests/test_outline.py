"""`outline`, and the geometry under it, with the real model."""

import sys

import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

import habitrace
from habitrace import UserError
from habitrace.core.geo.grid import Grid
from habitrace.core.outlining import encodings
from habitrace.core.outlining.chips import CHIP_PX, Chip
from habitrace.core.outlining.contours import contour
from habitrace.core.outlining.outliner import iou
from habitrace.core.raster.imagery import Picture
from support import (
    CHECKOUT,
    NORTH,
    WEST,
    corner,
    positions,
    qgis_process,
    read_layer,
    results_of,
    write_layer,
    write_raster,
    write_table,
)

# Column, row and radius, in pixels of 2 cm.
DISCS = np.array([(100, 100, 9), (300, 140, 30), (760, 420, 260)])


def picture():
    rows, cols = np.indices((760, 1100)) + 0.5
    pixels = np.full((3, 760, 1100), np.reshape((205, 196, 160), (3, 1, 1)))
    for col, row, radius in DISCS:
        pixels[:, np.hypot(cols - col, rows - row) < radius] = np.c_[[120, 50, 40]]
    return (pixels + np.random.default_rng(0).normal(0, 4, pixels.shape)).astype(np.uint8)


CENTRES = shapely.points(DISCS[:, :2] * (0.02, -0.02) + (WEST, NORTH))
TRUTH = shapely.buffer(CENTRES, DISCS[:, 2] * 0.02)


@pytest.fixture(scope="module")
def ortho(tmp_path_factory):
    return write_raster(tmp_path_factory.mktemp("discs") / "discs.tif", picture(), corner(0.02))


def outline(ortho, prompts, folder, **options):
    habitrace.outline(ortho=ortho, prompts=prompts, output=folder / "outlines.gpkg", **options)
    return read_layer(folder / "outlines.gpkg")


def test_gps_records_of_small_and_large_objects_through_qgis_process(ortho, tmp_path):
    east, south = np.vstack([DISCS[:, :2] * 0.02, (900, 900)]).T
    columns = {"tag": ["a", "b", "c", "far"], "area_m2": [1, 2, 3, 4], **positions(east, south)}
    prompts, output = write_table(tmp_path / "gps.csv", columns), tmp_path / "out.gpkg"
    results = results_of(qgis_process("outline", ORTHO=ortho, PROMPTS=prompts, OUTPUT=output))
    assert (results["OUTLINES"], results["SKIPPED"]) == (3, 1)
    found = read_layer(output)
    assert (list(found.fields["tag"]), list(found.fields["area_m2"])) == (list("abc"), [1, 2, 3])
    assert iou(found.geometries, TRUTH).min() > 0.85
    assert found.fields["length_m"] == pytest.approx(DISCS[:, 2] * 0.04, rel=0.1)


@pytest.mark.slow
def test_boxes_give_the_same_outlines_in_either_precision(ortho, tmp_path):
    boxes = write_layer(tmp_path / "boxes.gpkg", shapely.envelope(shapely.buffer(TRUTH, 0.05)))
    fast = outline(ortho, boxes, tmp_path).geometries
    assert iou(fast, TRUTH).min() > 0.85
    assert iou(fast, outline(ortho, boxes, tmp_path, precision="float32").geometries).min() > 0.97


def test_a_dim_16_bit_image_in_degrees(tmp_path):
    transform = Affine(4e-7, 0, 10, 0, -2e-7, 60)
    image = write_raster(
        tmp_path / "a.tif", picture().astype(np.uint16) * 2 + 5000, transform, 4326
    )
    click = write_layer(tmp_path / "p.gpkg", [shapely.Point(transform @ (300, 140))], "EPSG:4326")
    found = outline(image, click, tmp_path)
    assert found.fields["area_m2"] == pytest.approx([np.pi * (30 * 0.0223) ** 2], rel=0.1)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_plain_image_is_outlined_on_the_side_that_the_clicks_are(tmp_path, sign):
    image = write_raster(tmp_path / "a.tif", picture(), crs=None)
    clicks = write_table(tmp_path / "clicks.csv", {"x": [300], "y": [sign * 140]})
    found = outline(image, clicks, tmp_path).geometries
    assert iou(found[0], shapely.Point(300, sign * 140).buffer(30)) > 0.9


@pytest.fixture(scope="module")
def vit_b(tmp_path_factory):
    sys.path.append(str(CHECKOUT / "benchmarks"))
    import peer_sam

    checkpoint = peer_sam.write_vit_b_checkpoint(tmp_path_factory.mktemp("sam") / "vit_b.pth")
    return checkpoint, peer_sam.hub_folder(peer_sam.VIT_B)


@pytest.mark.slow
def test_an_original_checkpoint_and_its_hub_folder_agree(ortho, vit_b, tmp_path, monkeypatch):
    monkeypatch.setenv("HABITRACE_HOME", str(tmp_path / "home"))
    boxes = write_layer(tmp_path / "boxes.gpkg", shapely.envelope(shapely.buffer(TRUTH[1:2], 0.05)))
    original, from_hub = (outline(ortho, boxes, tmp_path, sam_model=s).geometries[0] for s in vit_b)
    assert iou(original, TRUTH[1]) > 0.9
    assert iou(original, from_hub) > 0.98


def test_refusals_name_the_cause(ortho, tmp_path, monkeypatch):
    clicks = write_layer(tmp_path / "clicks.gpkg", CENTRES)
    with pytest.raises(UserError, match=r"Nothing in far\.gpkg lies on the imagery"):
        outline(ortho, write_layer(tmp_path / "far.gpkg", [shapely.Point(1, 2)]), tmp_path)
    monkeypatch.setenv("HABITRACE_HOME", str(tmp_path / "home"))
    (tmp_path / "bad.pth").write_bytes(b"not weights")
    for model, message in {
        None: "Run set-up",
        tmp_path / "bad.pth": "is not a SAM ViT-B",
        tmp_path: "has no model.safetensors",
        "models/missing.pth": "not a file or folder here",
    }.items():
        with pytest.raises(UserError, match=message):
            outline(ortho, clicks, tmp_path, sam_model=model)
    assert not list((tmp_path / "home").glob("*/*"))


def test_the_cache_keeps_only_the_latest_chips():
    class Counting:
        grid, calls = Grid(None, Affine.identity(), 100_000, 1000), 0

        def read(self, grid, window):
            return Picture(np.zeros((3, 1, 1), np.uint8), np.ones((1, 1), bool))

        def encode(self, pixels):
            self.calls += 1

    both = Counting()
    cache, limit = encodings.Encodings(both, both), encodings.MAX_CACHED_CHIPS
    chips = [Chip.around(both.grid, np.array([2000 * n, 0]), 500) for n in range(limit + 1)]
    for chip in (*chips, *chips[1:]):
        cache.get(chip)
    assert both.calls == limit + 1
    assert cache.find(lambda chip: chip == chips[0]) is None


@given(
    st.tuples(st.integers(1, 200_000), st.integers(1, 200_000)),
    st.tuples(st.floats(0, 1), st.floats(0, 1)),
    st.floats(1, 1e6),
    st.sampled_from([1, 2, 0.5]),
)
def test_a_chip_holds_its_centre_and_is_square_on_the_ground(size, share, side_px, stretch):
    image = Grid("EPSG:32740", Affine(0.01, 0, WEST, 0, -0.01 * stretch, NORTH), *size)
    centre = np.multiply(size, share)
    chip = Chip.around(image, centre, side_px)
    assert chip.holds(centre[None], margin=0.4)
    assert ((chip.from_image(centre) >= 0) & (chip.from_image(centre) <= CHIP_PX + 1e-6)).all()
    assert chip.to_image(chip.from_image(centre)) == pytest.approx(centre, abs=1e-6)
    if min(chip.scaled.shape) > 100:
        assert chip.scale[1] / chip.scale[0] == pytest.approx(stretch, rel=0.02)


@given(arrays(np.float32, (14, 14), elements=st.floats(-9, 9, width=32), fill=st.nothing()))
def test_a_contour_is_valid_and_holds_every_cell_of_its_mask(logits):
    mask = logits > 0.05
    polygon = contour(logits, mask)
    rows, cols = np.indices(mask.shape) + 0.5
    assert polygon.is_valid
    assert polygon.is_empty or shapely.box(0, 0, 14, 14).buffer(1e-6).contains(polygon)
    near = shapely.dwithin(polygon, shapely.points(cols, rows), 0.1)
    assert near[mask].all()
    inside = shapely.contains_xy(polygon.buffer(-0.1), cols, rows)
    assert not (inside & ~ndimage.binary_fill_holes(mask)).any()


def test_an_object_on_a_wide_background_stays_a_hole_in_it():
    logits = np.full((256, 256), 5.0)
    logits[100:106, 100:106] = logits[30, 30] = -5
    assert len(contour(logits, logits > 0).interiors) == 1

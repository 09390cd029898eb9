"""Properties of windows, grids, tiles and upsampling."""

import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from habitrace.core.classes import Legend
from habitrace.core.geo import crs
from habitrace.core.geo.grid import Grid, Window, sample_nearest
from habitrace.core.raster import collar
from habitrace.core.raster.upsampling import upsample
from habitrace.models.card import ModelCard
from habitrace.models.inference.tiling import span
from support import NORTH, UTM, WEST, corner

sides = st.integers(1, 70)
windows = st.builds(Window, st.integers(-40, 40), st.integers(-40, 40), sides, sides)
seeds = st.integers(0, 2**16)


def pixels_of(window):
    return [
        (col, row)
        for col in range(window.col, window.col + window.width)
        for row in range(window.row, window.row + window.height)
    ]


@given(windows, sides, sides)
def test_tiles_cover_each_pixel_once(window, width, height):
    covered = [pixel for tile in window.tiles(width, height) for pixel in pixels_of(tile)]
    assert sorted(covered) == pixels_of(window)


@given(windows, windows)
def test_clipping_keeps_the_shared_pixels(first, second):
    assert set(pixels_of(first.clipped(second))) == set(pixels_of(first)) & set(pixels_of(second))


@given(windows, st.floats(0.3, 3), st.floats(-180, 180), seeds)
def test_nearest_sampling_matches_a_lookup_of_each_pixel(window, scale, angle, seed):
    source = Grid(UTM, corner(1), 50, 40)
    ids = np.random.default_rng(seed).integers(1, 200, source.shape)
    turn = Affine.translation(0.137, 0.291) @ Affine.rotation(angle) @ Affine.scale(scale)
    target = Grid(UTM, corner(1) @ turn, 1, 1).part(window)
    rows, cols = np.indices(target.shape) + 0.5
    at = source.to_pixels(target.to_world(np.stack([cols, rows], -1)), UTM)
    cols, rows = np.moveaxis(np.floor(at).astype(int), -1, 0)
    on_source = (cols >= 0) & (cols < 50) & (rows >= 0) & (rows < 40)
    expected = np.where(on_source, ids[rows.clip(0, 39), cols.clip(0, 49)], 0)
    assert (sample_nearest(lambda part: ids[part.slices], source, target) == expected).all()


@given(sides, sides, st.sampled_from(["EPSG:4326", "EPSG:3857", "EPSG:32739"]))
def test_centres_carry_across_projections(width, height, other_crs):
    grid = Grid(UTM, corner(0.5), width, height)
    x, y = crs.transform(UTM, other_crs, np.array([WEST, NORTH], float))
    size = 5e-6 if other_crs == "EPSG:4326" else 0.5
    other = Grid(other_crs, Affine(size, 0, x, 0, -size, y), 100, 100)
    rows, cols = np.indices(grid.shape) + 0.5
    exact = other.to_pixels(grid.to_world(np.stack([cols, rows], -1)), UTM)
    assert np.stack(grid.centres_in(other), -1) == pytest.approx(exact, abs=0.001)


@pytest.mark.parametrize(
    ("code", "size", "expected_m"),
    [
        ("EPSG:4326", 1e-5, (0.558, 1.114)),
        ("EPSG:3857", 1, (0.5013, 0.5004)),
        ("EPSG:32631", 2, (2, 2)),
    ],
)
def test_pixel_sizes_are_true_metres_at_60_north(code, size, expected_m):
    x, y = crs.transform(crs.WGS84, code, np.array([3.0, 60.0]))
    grid = Grid(code, Affine(size, 0, x, 0, -size, y), 10, 10)
    assert grid.pixel_size_m() == pytest.approx(expected_m, rel=1e-3)


def test_feet_become_metres():
    grid = Grid("EPSG:2263", Affine(1, 0, 1_000_000, 0, -1, 200_000), 10, 10)
    assert grid.pixel_size_m() == pytest.approx((0.3048, 0.3048), rel=1e-4)


@given(st.integers(0, 10**5), st.integers(1, 3000), st.floats(0.05, 10))
def test_spans_keep_the_margin_and_the_lattice(first, count, scale):
    card = ModelCard(Legend(), [], {}, None, margin_px=96, output_stride=4, size_multiple=16)
    start, length, cells = span(first, count, scale, card)
    assert start % 16 == length % 16 == 0
    assert 96 <= cells[0] * 4 + 1e-6 < 96 + 17
    assert 96 <= length - cells[-1] * 4 + 1e-6 < 96 + 17
    assert start + cells[0] * 4 == pytest.approx((first + 0.5) * scale)


@given(st.integers(2, 9), sides, sides, st.floats(0.1, 2), seeds)
def test_upsampling_is_bilinear(monkeypatch, classes, width, height, step, seed):
    monkeypatch.setattr("habitrace.core.raster.upsampling._BLOCK_PX", (9, 5))
    ids = list(range(3, 3 + classes))
    coarse = np.random.default_rng(seed).dirichlet([0.2] * classes, (12, 15)).transpose(2, 0, 1)
    coarse = coarse.astype(np.float32)
    cols, rows = ((np.arange(count) + 0.5) * step for count in (width, height))
    at = np.meshgrid(rows - 0.5, cols - 0.5, indexing="ij")
    expected = np.stack([ndimage.map_coordinates(c, at, order=1, mode="nearest") for c in coarse])
    full = upsample(coarse, ids, cols, rows, confidence=True, probabilities=True)
    assert full.probabilities == pytest.approx(expected, abs=1e-5)
    assert (full.winner == full.probabilities.argmax(axis=0) + 3).all()
    assert (full.confidence == full.probabilities.max(axis=0)).all()
    lean = upsample(coarse, ids, cols, rows, confidence=False, probabilities=False)
    assert (lean.winner == full.winner).all()


@given(st.lists(windows, min_size=1, max_size=4), windows)
def test_the_collar_is_the_same_by_window_as_whole(patches, window):
    whole = Window(0, 0, 110, 110)
    pixels = np.full((3, 110, 110), 90, np.uint8)
    for patch in patches:
        pixels[(slice(None), *patch.grown(2).clipped(whole).slices)] = 3
        pixels[(slice(None), *patch.clipped(whole).slices)] = 0
    window = window._replace(col=abs(window.col), row=abs(window.row))
    wider = window.grown(collar.REACH_PX).clipped(whole)
    by_window = collar.collar_mask(pixels[(slice(None), *wider.slices)], 0, 255)
    expected = collar.collar_mask(pixels, 0, 255)[window.slices]
    assert (by_window[window.within(wider).slices] == expected).all()

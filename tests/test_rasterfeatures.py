import numpy as np
import pyproj
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import habitrace
from habitrace.core.geo.grid import Grid
from habitrace.core.raster.dataset import open_dataset
from habitrace.core.raster.discs import combined_over, disc, sums_over
from habitrace.errors import UserError
from support import UTM, corner, write_raster


def features(folder, values, radii="2, 5", **profile):
    source = write_raster(folder / "in.tif", values, **profile)
    habitrace.rasterfeatures(input=source, output=folder / "out.tif", radii_m=radii)
    with open_dataset(folder / "out.tif") as result:
        return dict(zip(result.descriptions, result.read(), strict=True))


@given(st.floats(0.4, 2), st.floats(0.4, 2), st.floats(0, 90), st.floats(0.1, 4))
def test_filters_equal_scipys_on_any_grid(width, height, angle, radius):
    grid = Grid(UTM, corner(1) @ Affine.rotation(angle) @ Affine.scale(width, height), 30, 30)
    mask, values = disc(grid, radius), np.random.default_rng(0).random((1, 40, 37))
    inner = np.s_[12:-12, 12:-12]
    (highest,) = combined_over(values, [mask], 12, np.maximum)
    assert (highest[0] == ndimage.maximum_filter(values[0], footprint=mask)[inner]).all()
    assert np.allclose(
        next(sums_over(values, [mask], 12))[0], ndimage.correlate(values[0], mask)[inner]
    )


def test_statistics_skip_nodata_and_show_no_seam(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(-3000, 2, (24, 560)).astype(np.float32)
    values[rng.random(values.shape) < 0.2] = values[5:15, 500:530] = np.nan
    found = features(tmp_path, np.nan_to_num(values, nan=-9999), radii="2,5; 4", nodata=-9999)
    assert len(found) == 11
    assert all((np.isnan(band) == np.isnan(values)).all() for band in found.values())
    mask = np.hypot(*np.ogrid[-2:3, -2:3]) <= 2.5
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(values, 2, constant_values=np.nan), (5, 5)
    )
    known = windows[~np.isnan(values)][:, mask].astype(float)
    for name, reduce in zip(
        ("mean", "variance", "minimum", "maximum"),
        (np.nanmean, np.nanvar, np.nanmin, np.nanmax),
        strict=True,
    ):
        assert found[f"{name}_2.5m"][~np.isnan(values)] == pytest.approx(
            reduce(known, 1), 1e-6, 1e-6
        )


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2263"])
def test_radii_and_gradients_are_in_true_metres(tmp_path, crs):
    earth, lon, lat = pyproj.Geod(ellps="WGS84"), -73.9, 40.7
    to_crs = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    x, y = to_crs(lon, lat)
    east, south = (
        to_crs(*earth.fwd(lon, lat, 90, 0.49)[:2]),
        to_crs(*earth.fwd(lon, lat, 180, 0.98)[:2]),
    )
    rows, cols = np.indices((21, 41), np.float32)
    ramp, transform = (
        3 * 0.49 * cols + 4 * 0.98 * rows,
        Affine(east[0] - x, 0, x, 0, south[1] - y, y),
    )
    found = features(tmp_path, ramp, crs=crs, transform=transform)
    assert found["gradient"] == pytest.approx(5, rel=0.002)
    assert found["roughness"][10, 20] == pytest.approx(2 * (3 * 0.49 + 4 * 0.98))
    within = np.hypot(0.49 * (cols - 20), 0.98 * (rows - 10)) <= 5
    assert found["variance_5m"][10, 20] == pytest.approx(ramp[within].var(), rel=1e-4)


def test_the_default_is_the_papers_stack_and_zero_is_a_value(tmp_path):
    values = np.zeros((50, 50), np.uint8)
    values[25, 25] = 130
    found = features(tmp_path, values, radii=None)
    assert len(found) == 19
    assert (found["value"][0, 0], found["mean_2m"][25, 25]) == (0, 10)
    assert (found["maximum_20m"] == 130).sum() == 1257


@pytest.mark.parametrize(("radii", "cause"), [("2, far", "RADII_M must"), ("5000", "the limit is")])
def test_bad_radii_are_refused(tmp_path, radii, cause):
    with pytest.raises(UserError, match=cause):
        features(tmp_path, np.ones((4, 4), np.float32), radii)


def test_real_backscatter_keeps_its_outline(data, tmp_path):
    habitrace.rasterfeatures(input=data / "multibeam/bb2016.tif", output=tmp_path / "out.tif")
    with (
        open_dataset(data / "multibeam/bb2016.tif") as source,
        open_dataset(tmp_path / "out.tif") as out,
    ):
        assert (np.isnan(out.read()) == np.isnan(source.read())).all()

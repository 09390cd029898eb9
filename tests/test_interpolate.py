import numpy as np
import pytest
import rasterio
from scipy.interpolate import griddata

import habitrace
from habitrace import UserError
from support import NORTH, WEST, class_names, positions, transects, write_table

EAST, SOUTH = transects()


@pytest.fixture
def interpolate(tmp_path):
    def interpolate(*tables, **options):
        sources = [write_table(tmp_path / f"{n}.csv", table) for n, table in enumerate(tables)]
        habitrace.interpolate(input=sources, output=tmp_path / "scores.tif", **options)
        with rasterio.open(tmp_path / "scores.tif") as result:
            x, y = (np.reshape(a, result.shape) for a in result.xy(*np.indices(result.shape)))
            bands = dict(zip(result.descriptions, result.read(), strict=True))
        return bands, x - WEST, NORTH - y

    return interpolate


def test_every_frame_shapes_the_result(interpolate):
    scores = np.random.default_rng(0).random(len(EAST))
    bands, east, south = interpolate(positions(EAST, SOUTH) | {"Sand": scores})
    expected = griddata((EAST, SOUTH), scores, (east, south))
    inner = (east > 1) & (east < 18) & (south > 1) & (south < 18)
    assert bands["Sand"][inner] == pytest.approx(expected[inner], abs=1e-4)


@pytest.mark.parametrize("rows", ["in order", "shuffled", "repeated"])
def test_cells_are_the_frame_spacing(interpolate, rows):
    order = np.arange(len(EAST)).repeat(3 if rows == "repeated" else 1)
    if rows == "shuffled":
        np.random.default_rng(0).shuffle(order)
    _, east, _ = interpolate(positions(EAST[order], SOUTH[order]) | {"Sand": 0.5})
    assert east[0, 1] - east[0, 0] == pytest.approx(0.33, abs=0.01)


def test_wide_gaps_stay_empty_and_a_missed_transect_is_bridged(interpolate):
    kept = (np.hypot(EAST - 12, SOUTH - 10) > 4) & (np.abs(EAST - 3) > 0.3)
    table = positions(EAST[kept], SOUTH[kept]) | {"Sand": 0.5}
    bands, east, south = interpolate(table)
    hole = np.hypot(east - 12, south - 10) < 3
    assert np.isnan(bands["Sand"][hole]).all()
    assert np.isfinite(bands["Sand"][(np.abs(east - 3) < 0.5) & (np.abs(south - 10) < 8)]).all()
    assert np.isfinite(interpolate(table, max_gap_m=20)[0]["Sand"][hole]).all()


def test_a_stray_fix_does_not_stretch_the_grid(interpolate):
    table = positions(np.append(EAST, 40_000), np.append(SOUTH, 9000)) | {"Sand": 0.5}
    assert interpolate(table)[1].max() < 21


def test_surveys_are_matched_by_class_name(interpolate):
    first = positions(EAST, SOUTH) | {"Sand": 0.2, "Coral": 0.9}
    second = positions(EAST + 10, SOUTH) | {"coral": 0.5, "Algae": 0.3, "SAND": 0.4}
    bands, east, south = interpolate(first, second)
    assert list(bands) == ["Sand", "Coral", "Algae"]
    for at, expected in ((5, [0.2, 0.9, np.nan]), (15, [0.3, 0.7, 0.3]), (25, [0.4, 0.5, 0.3])):
        cell = np.hypot(east - at, south - 10).argmin()
        assert [band.flat[cell] for band in bands.values()] == pytest.approx(expected, nan_ok=True)


def test_classes_are_chosen_renamed_and_merged(interpolate, tmp_path):
    table = positions(EAST, SOUTH) | {"A": 0.1, "B": 0.2, "C": 0.7, "D": 0.4}
    bands, _, _ = interpolate(table, classes="Sand = d, Coral = B + C")
    assert {name: np.nanmean(band) for name, band in bands.items()} == pytest.approx(
        {"Coral": 0.7, "Sand": 0.4}
    )
    assert class_names(tmp_path / "scores.tif") == {2: "Coral", 4: "Sand"}


def test_unknown_class_error(interpolate):
    with pytest.raises(UserError, match=r"no score column 'Kelp'.*Sand"):
        interpolate(positions(EAST, SOUTH) | {"Sand": 0.5}, classes="Kelp")


def test_too_few_frames_error(interpolate):
    with pytest.raises(UserError, match="one line"):
        interpolate(positions([0, 1], [0, 1]) | {"Sand": 0.5})


def test_distant_sites_error(interpolate):
    tables = [positions(EAST + shift, SOUTH + shift) | {"Sand": 0.5} for shift in (0, 30_000)]
    with pytest.raises(UserError, match="each site alone"):
        interpolate(*tables)

from dataclasses import replace

import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

import habitrace
from habitrace.core.cover import tally
from habitrace.core.cover.estimation import adjusted, overall_accuracy
from habitrace.core.cover.zoning import Cells
from habitrace.core.geo.vector_writing import write_features
from habitrace.core.raster.classmap import ClassRaster
from habitrace.errors import UserError
from habitrace.progress import Progress
from support import NORTH, WEST, box, corner, read_columns, read_layer, write_layer, write_raster

NAMES = {1: "=Sand", 3: "<i>Cucumber</i>"}


@pytest.fixture
def reef(tmp_path):
    """20 m by 10 m, less 2 m of nodata in the east, with animals of 0.75, 1 and 2 m²."""
    ids = np.ones((20, 40), np.uint8)
    ids[2, 2:5] = ids[10:12, 4:6] = ids[4:6, 24:28] = 3
    ids[:, 36:] = 0
    return write_raster(tmp_path / "map.tif", ids, corner(0.5), names=NAMES)


def table(path):
    columns = read_columns(path)
    names = list(columns)[:2]
    return {
        key: {name: float(columns[name][row] or "nan") for name in list(columns)[2:]}
        for row, key in enumerate(zip(*(columns[name] for name in names), strict=True))
    }


def test_areas_individuals_and_edges(reef, tmp_path):
    results = habitrace.cover(input=reef, output_folder=tmp_path / "out")
    rows, lengths = table(results["TABLE"]), np.hypot([1.5, 1, 2], [0.5, 1, 1])
    expected = {
        "area_m2": 3.75,
        "share": 3.75 / 180,
        "count": 3,
        "density_per_m2": 3 / 180,
        "density_se": 3**0.5 / 180,
        "mean_length_m": lengths.mean(),
        "mean_length_se": lengths.std(ddof=1) / 3**0.5,
        "median_patch_m2": 1,
        "largest_patch_m2": 2,
        "edge_m": 14,
        "edge_density_m_per_m2": 14 / 180,
    }
    assert {key: rows["All", NAMES[3]][key] for key in expected} == pytest.approx(expected)
    assert rows["All", "'=Sand"]["edge_m"] == 14
    sizes = read_columns(results["SIZES"])
    assert sizes["count"][sizes["class_name"] == NAMES[3]][:2].tolist() == ["1", "2"]
    assert "<i>Cucumber" not in results["REPORT"].read_text()
    assert {"SAMPLE", "ADJUSTED", "ZONE_COVER"}.isdisjoint(results)
    assert (
        habitrace.cover(input=reef, min_area_m2=1, output_folder=tmp_path / "out")["PATCH_COUNT"]
        == 3
    )


def test_zones_may_overlap_and_come_in_parts(reef, tmp_path, log):
    shapes = [box(0, 0, 10, 5), box(0, 5, 10, 10), box(0, 0, 20, 4), box(50, 0, 60, 4)]
    zones = write_layer(tmp_path / "zones.gpkg", shapes, site=["West", "West", "North", "Far"])
    results = habitrace.cover(
        input=reef, zones=zones, zone_field="site", output_folder=tmp_path / "out", listener=log
    )
    rows = table(results["TABLE"])
    found = [
        (rows[zone, NAMES[3]]["area_m2"], rows[zone, NAMES[3]]["count"])
        for zone in ("West", "North", "Far")
    ]
    assert found == [(1.75, 2), (2.75, 2), (0, 0)]
    assert read_layer(results["ZONE_COVER"]).fields["mapped_m2"].tolist() == [100, 72, 0]
    assert "no mapped ground, such as Far" in log


def test_cells_give_errors_from_their_spread(reef, tmp_path):
    results = habitrace.cover(input=reef, cell_size_m=10, output_folder=tmp_path / "out")
    cells, whole = read_layer(results["ZONE_COVER"]), table(results["TABLE"])["All", NAMES[3]]
    assert shapely.equals(cells.geometries, [box(0, 0, 10, 10), box(10, 0, 20, 10)]).all()
    assert cells.fields[f"count_{NAMES[3]}"].tolist() == [2, 1]
    residuals = np.array([2, 1]) - 3 / 180 * np.array([100, 80])
    assert whole["between_density_se"] == pytest.approx(residuals.std(ddof=1) / 2**0.5 / 90)


@given(st.floats(1, 9), st.floats(0, 90), st.integers(3, 30))
def test_cells_and_tiles_neither_lose_nor_repeat_ground(
    tmp_path, monkeypatch, side, angle, tile_px
):
    ids = np.random.default_rng(0).integers(0, 3, (17, 23), np.uint8)
    monkeypatch.setattr(tally, "_TILE_PX", tile_px)
    with ClassRaster(
        write_raster(tmp_path / "a.tif", ids, corner(1) @ Affine.rotation(angle))
    ) as classes:
        found = tally.tally(classes, Cells(side, classes.grid), Progress())
    edges = (ids[1:] * ids[:-1] == 2).sum() + (ids[:, 1:] * ids[:, :-1] == 2).sum()
    for sums, expected in zip(found, (np.bincount(ids.ravel())[1:], [edges] * 2), strict=True):
        assert sums[0] == pytest.approx(expected) and sums[1:].sum(axis=0) == pytest.approx(
            expected
        )


def test_areas_in_degrees_are_true(tmp_path):
    source = write_raster(
        tmp_path / "a.tif", np.ones((50, 50), "u1"), Affine(1e-5, 0, 10, 0, -1e-5, 60), "EPSG:4326"
    )
    true_m2, _ = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(
        shapely.box(10, 59.9995, 10.0005, 60)
    )
    assert habitrace.cover(input=source, output_folder=tmp_path)["MAPPED_M2"] == pytest.approx(
        true_m2, 1e-4
    )


def test_photos_are_joined_by_class_name(tmp_path):
    (maps := tmp_path / "maps").mkdir()
    write_raster(
        maps / "a_classes.tif", np.array([[1, 2, 2, 2]], "u1"), crs=None, names={1: "Oak", 2: "Fir"}
    )
    write_raster(maps / "b_classes.tif", np.array([[1, 0, 1]], "u1"), crs=None, names={1: "fir"})
    rows = table(habitrace.cover(input=maps, output_folder=tmp_path / "out")["TABLE"])
    assert [
        rows[photo, "Fir"]["area_m2"] for photo in ("All", "a_classes.tif", "b_classes.tif")
    ] == [5, 3, 2]
    assert rows["All", "Fir"]["count"] == 3


def test_the_estimator_gives_the_worked_example_of_olofsson_et_al():
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    found = adjusted(counts, 0.09 * np.array([200_000, 150_000, 3_200_000, 6_450_000]))
    assert found["adjusted_m2"] == pytest.approx([21_158, 11_686, 285_770, 581_386], abs=1)
    assert 1.96 * found["adjusted_se"] == pytest.approx([6158, 3756, 15_510, 16_282], abs=1)
    assert found["producers_accuracy"].round(2).tolist() == [0.75, 0.85, 0.93, 0.96]
    assert (1.96 * found["users_se"]).round(2).tolist() == [0.07, 0.1, 0.04, 0.02]
    assert np.round(np.multiply(overall_accuracy(found), (1, 1.96)), 2).tolist() == [0.95, 0.02]


def test_a_drawn_and_labelled_sample_corrects_the_areas(tmp_path):
    cols = np.tile(np.arange(100), (60, 1))
    source = write_raster(
        tmp_path / "map.tif", (1 + (cols < 10)).astype("u1"), names={1: "Sand", 2: "Coral"}
    )
    inputs = {"input": source, "output_folder": tmp_path / "out"}
    path = habitrace.cover(**inputs, sample_size=400)["SAMPLE"]
    sample = read_layer(path)
    east = shapely.get_x(sample.geometries) - WEST
    assert len(set(sample.geometries)) == 400
    assert ((east < 10) == (sample.fields["mapped_as"] == "Coral")).all()
    with pytest.raises(UserError, match=r"class_name of sample\.gpkg is empty"):
        habitrace.cover(**inputs, reference=path)
    labels = np.where(east < 30, "coral", "SAND").astype(object)
    labels[350:] = None
    path.unlink()
    write_features(path, replace(sample, fields=sample.fields | {"class_name": labels}))
    found = read_columns(habitrace.cover(**inputs, reference=path)["ADJUSTED"])
    assert 1200 < float(found["low_95_m2"][1]) < 1800 < float(found["high_95_m2"][1]) < 2400
    with pytest.raises(UserError, match="has been labelled"):
        habitrace.cover(**inputs, sample_size=400)
    write_raster(source, (1 + (cols < 20)).astype("u1"), names={1: "Sand", 2: "Coral"})
    with pytest.raises(UserError, match="drawn from another map"):
        habitrace.cover(**inputs, reference=path)


def test_bad_inputs_are_named(reef, tmp_path):
    def points(east):
        where = shapely.points(WEST + east + np.arange(3), NORTH - 9)
        return write_layer(tmp_path / f"{east}.gpkg", where, label=["=Sand"] * 3)

    for cause, inputs in {
        r"unlike <i>Cucumber</i> \(0\)": {"reference": points(1)},
        "No point of 500.gpkg": {"reference": points(500)},
        "ZONES do not overlap": {"zones": write_layer(tmp_path / "z.gpkg", [box(90, 0, 99, 9)])},
        "smaller than one of the map's pixels": {"cell_size_m": 0.1},
    }.items():
        with pytest.raises(UserError, match=cause):
            habitrace.cover(input=reef, output_folder=tmp_path / "out", **inputs)


def test_a_rare_class_with_no_point_widens_the_intervals(tmp_path, log):
    ids = np.repeat(np.array([1, 2], "u1"), 50)[None].repeat(100, axis=0)
    ids[:4, :5] = 3
    source = write_raster(tmp_path / "map.tif", ids, names={1: "Sand", 2: "Coral", 3: "Sponge"})
    points = shapely.points(WEST + np.arange(100) + 0.5, NORTH - 50.5)
    reference = write_layer(tmp_path / "p.gpkg", points, label=["Sand"] * 50 + ["Coral"] * 50)
    results = habitrace.cover(
        input=source, reference=reference, output_folder=tmp_path / "out", listener=log
    )
    columns = read_columns(results["ADJUSTED"])
    assert columns["low_95_m2"].astype(float) == pytest.approx([4980, 5000, 0])
    assert columns["adjusted_m2"].astype(float) == pytest.approx([4980, 5000, 20])
    assert columns["high_95_m2"].astype(float) == pytest.approx([5000, 5020, 20])
    assert results["ACCURACY"] == 1
    assert "Sponge (0), with 0.2% of the map" in log

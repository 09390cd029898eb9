import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rasterio.features import rasterize
from scipy import ndimage
from scipy.spatial.distance import pdist

import habitrace
from habitrace import UserError
from habitrace.core.geo import crs
from habitrace.core.geo.grid import Grid
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.dataset import RasterFile
from habitrace.core.results.measures import measure
from habitrace.core.results.patches import Patches, PatchSettings
from habitrace.progress import Progress
from support import corner, read_layer, read_raster, write_raster

maps = arrays(
    np.uint8,
    st.tuples(st.integers(1, 14), st.integers(1, 14)),
    elements=st.integers(0, 3),
    fill=st.nothing(),
)


@pytest.fixture
def polygonize(tmp_path, log):
    def polygonize(ids, raster=None, **options):
        source = write_raster(tmp_path / "classes.tif", ids, **raster or {})
        habitrace.polygonize(
            input=source, output=tmp_path / "patches.gpkg", listener=log, **options
        )
        return read_layer(tmp_path / "patches.gpkg")

    return polygonize


@given(maps)
def test_patches_are_valid_and_exact(polygonize, tmp_path, monkeypatch, ids):
    monkeypatch.setattr("habitrace.core.results.runs._STRIP_PX", 30)
    values = np.random.default_rng(0).random(ids.shape, np.float32)
    patches = polygonize(ids, confidence=write_raster(tmp_path / "confidence.tif", values))
    expected = []
    for class_id in (1, 2, 3):
        regions, count = ndimage.label(ids == class_id)
        expected += [
            (class_id, (regions == n).sum(), values[regions == n].mean())
            for n in range(1, count + 1)
        ]
    found = zip(*(patches.fields[n] for n in ("class_id", "area_m2", "confidence")), strict=True)
    assert np.array(sorted(found)) == pytest.approx(np.array(sorted(expected)), abs=1e-5)
    assert shapely.is_valid(patches.geometries).all()
    if len(patches):
        shapes = zip(patches.geometries, patches.fields["class_id"], strict=True)
        assert (rasterize(shapes, ids.shape, transform=corner(1)) == ids).all()


@settings(max_examples=30)
@given(maps, st.integers(1, 30), st.integers(0, 20))
def test_batches_and_cuts_lose_no_ground_and_no_patch(
    polygonize, tmp_path, monkeypatch, ids, batch_runs, open_runs
):
    def figures():
        with ClassRaster(tmp_path / "classes.tif") as classes, RasterFile(confidence) as values:
            patches = Patches(classes, values, PatchSettings(0, 0), Progress())
            list(patches)
            columns = list(patches.whole().values())[:4]
        return np.array(sorted(np.transpose(columns).round(4).tolist()))

    confidence = write_raster(
        tmp_path / "c.tif", np.random.default_rng(0).random(ids.shape, np.float32)
    )
    assert not polygonize(ids).fields["is_piece"].any()
    expected = figures()
    with monkeypatch.context() as patch:
        patch.setattr("habitrace.core.results.runs._STRIP_PX", 1)
        patch.setattr("habitrace.core.results.patches._GROUP_RUNS", 5)
        patch.setattr("habitrace.core.results.batches.BATCH_RUNS", batch_runs)
        patch.setattr("habitrace.core.results.batches.MOST_OPEN_RUNS", open_runs)
        assert figures() == pytest.approx(expected, abs=2e-4)
        found = polygonize(ids)
    assert (
        shapely.is_valid(found.geometries).all()
        and found.fields["area_m2"].sum() == (ids > 0).sum()
    )
    assert len(found) == len(expected) or found.fields["is_piece"].any()


@given(maps, st.integers(2, 12))
def test_no_small_patch_or_hole_is_left(polygonize, ids, min_area_m2):
    patches = polygonize(ids, min_area_m2=min_area_m2).geometries
    rings = shapely.polygons(shapely.get_rings(patches)) if len(patches) else patches
    assert (shapely.area(patches) >= min_area_m2).all()
    assert (shapely.area(rings) >= min_area_m2).all()


@settings(max_examples=30)
@given(maps, st.integers(2, 12), st.integers(1, 40))
def test_sieving_does_not_depend_on_the_strips(polygonize, monkeypatch, ids, min_area_m2, strip_px):
    whole = polygonize(ids, min_area_m2=min_area_m2)
    with monkeypatch.context() as patch:
        patch.setattr("habitrace.core.results.runs._STRIP_PX", strip_px)
        in_strips = polygonize(ids, min_area_m2=min_area_m2)
    assert whole.fields["class_id"].tolist() == in_strips.fields["class_id"].tolist()
    assert shapely.equals(whole.geometries, in_strips.geometries).all()


@settings(max_examples=40)
@given(maps, st.floats(0.5, 6), st.integers(1, 60))
def test_simplified_patches_are_whole_across_strips(
    polygonize, tmp_path, monkeypatch, ids, tolerance_m, strip_px
):
    values = write_raster(tmp_path / "c.tif", np.random.default_rng(0).random(ids.shape, "f4"))
    exact = polygonize(ids, confidence=values)
    with monkeypatch.context() as patch:
        patch.setattr("habitrace.core.results.runs._STRIP_PX", strip_px)
        simple = polygonize(ids, confidence=values, simplify_m=tolerance_m)
    found, expected = (
        np.sort(own.fields["class_id"] + own.fields["confidence"]) for own in (simple, exact)
    )
    assert found == pytest.approx(expected, abs=1e-5)
    assert shapely.is_valid(simple.geometries).all()


@given(maps, st.floats(0.5, 6), st.integers(0, 20), st.integers(1, 1000))
def test_tidying_opens_no_gaps(polygonize, monkeypatch, ids, tolerance_m, min_area_m2, strip_px):
    monkeypatch.setattr("habitrace.core.results.runs._STRIP_PX", strip_px)
    ids = np.pad(ids + 1, 1, constant_values=5).repeat(2, 0).repeat(2, 1)
    patches = polygonize(ids, simplify_m=tolerance_m, min_area_m2=min_area_m2).geometries
    union = shapely.union_all(patches)
    assert shapely.is_valid(patches).all()
    assert shapely.area(patches).sum() == pytest.approx(union.area)
    assert union.area == pytest.approx(ids.size)


def test_simplifying_drops_vertices(polygonize, site):
    ids = read_raster(site.truth)
    exact, simple = (polygonize(ids, simplify_m=metres).geometries for metres in (0, 3))
    assert shapely.get_num_coordinates(simple).sum() < shapely.get_num_coordinates(exact).sum() / 3
    assert shapely.coverage_is_valid(simple)


def test_a_patch_across_blocks_is_one_polygon_with_its_sizes(polygonize):
    ids = np.zeros((70, 4500), np.uint8)
    ids[10:50, 100:4300] = 7
    patches = polygonize(ids, {"transform": corner(0.5), "names": {7: "Seagrass"}})
    assert patches.fields["class_name"].tolist() == ["Seagrass"]
    sizes = [patches.fields[name].item() for name in ("area_m2", "perim_m", "length_m")]
    assert sizes == pytest.approx([42_000, 4240, np.hypot(2100, 20)])


@given(st.lists(st.tuples(st.integers(3, 200), st.floats(0, 1), st.floats(0.01, 1)), max_size=6))
def test_the_longest_axis_joins_the_two_farthest_corners(shapes):
    rng, polygons = np.random.default_rng(0), [shapely.Polygon()]
    for count, roughness, flatness in shapes:
        ring = (1 + roughness * rng.random(count)) * np.exp(2j * np.pi * np.sort(rng.random(count)))
        turned = (ring.real + 1j * flatness * ring.imag) * np.exp(7j * rng.random()) + 40_000
        polygons.append(shapely.Polygon(np.column_stack([turned.real, turned.imag])))
    expected = [pdist(shapely.get_coordinates(own)).max(initial=0) for own in polygons]
    found = measure(np.array(polygons), Grid(None, Affine.identity(), 1, 1))["length_m"]
    assert found == pytest.approx(expected, rel=1e-9)


def test_small_patches_and_holes_go(polygonize):
    ids = np.zeros((40, 60), np.uint8)
    ids[:, :40] = 1
    ids[5:7, 5:7], ids[5:7, 15:17], ids[5:7, 50:52] = 2, 0, 2
    ids[20:24, 5:9], ids[20:30, 20:30] = 2, 0
    patches = polygonize(ids, {"transform": corner(0.5)}, min_area_m2=4)
    areas = dict(zip(patches.fields["class_id"], patches.fields["area_m2"], strict=True))
    assert (len(patches), areas) == (2, {1: 400 - 4 - 25, 2: 4})


@pytest.mark.parametrize(
    ("code", "width", "height"),
    [("EPSG:4326", 0.1 / 55_800, 0.1 / 111_412), ("EPSG:3857", 0.1995, 0.1998)],
)
def test_a_10_m_circle_at_60_north(polygonize, code, width, height):
    x, y = crs.transform(crs.WGS84, code, np.array([5.0, 60.0]))
    disc = np.uint8(np.hypot(*np.indices((220, 220)) - 109.5) < 100)
    patches = polygonize(disc, {"crs": code, "transform": Affine(width, 0, x, 0, -height, y)})
    assert patches.fields["area_m2"].item() == pytest.approx(314.16, rel=0.003)
    assert patches.fields["length_m"].item() == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize(
    ("dtype", "value", "nodata"),
    [("u1", 255, None), ("f4", 1, np.nan), ("i2", 300, -9), ("u1", 1, 255)],
)
def test_any_raster_with_one_unnamed_class(polygonize, dtype, value, nodata):
    ids = np.zeros((8, 8), dtype)
    ids[:3], ids[7] = value, nodata or 0
    patches = polygonize(ids, {"nodata": nodata})
    areas = dict(zip(patches.fields["class_name"], patches.fields["area_m2"], strict=True))
    # 0 is a class where another value is the declared nodata.
    assert areas == {f"Class {value}": 24} | ({} if nodata is None else {"Class 0": 32})


def test_no_crs_means_pixels(polygonize, log):
    assert polygonize(np.ones((4, 5), np.uint8), {"crs": None}).fields["area_m2"].tolist() == [20]
    assert "in pixels" in log


@pytest.mark.parametrize("suffix", ["shp", "geojson", "fgb"])
def test_other_formats(site, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("habitrace.core.results.runs._STRIP_PX", 2**17)
    monkeypatch.setattr("habitrace.core.results.batches.BATCH_RUNS", 5000)
    output = tmp_path / f"patches.{suffix}"
    count = habitrace.polygonize(input=site.truth, output=output)["PATCH_COUNT"]
    patches = read_layer(output)
    assert len(patches) == count
    assert patches.fields["area_m2"] == pytest.approx(shapely.area(patches.geometries))


@pytest.mark.parametrize("class_id", [0, 1])
def test_a_staged_format_takes_an_empty_map_and_no_crs(tmp_path, class_id):
    source = write_raster(tmp_path / "map.tif", np.full((4, 5), class_id, np.uint8), crs=None)
    habitrace.polygonize(input=source, output=tmp_path / "out/patches.fgb")
    patches = read_layer(tmp_path / "out/patches.fgb")
    assert (patches.crs, patches.fields["area_m2"].tolist()) == (None, [20] * class_id)
    assert sorted(own.suffix for own in (tmp_path / "out").iterdir()) == [".fgb", ".qml"]


def test_not_a_class_raster_error(polygonize):
    with pytest.raises(UserError, match="3 bands"):
        polygonize(np.random.default_rng(0).integers(0, 256, (3, 32, 32), np.uint8))
    with pytest.raises(UserError, match="2 bands"):
        polygonize(np.ones((2, 4, 4), np.uint8))
    with pytest.raises(UserError, match="whole numbers"):
        polygonize(np.full((4, 4), 0.5, np.float32))

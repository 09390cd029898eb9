"""One scene gives one map, however it is stored, placed or named."""

import os
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from networks import SOFTMAX, brightest, write_network

import habitrace
from habitrace import UserError
from habitrace.core.geo import crs
from support import (
    NORTH,
    UTM,
    WEST,
    box,
    corner,
    read_layer,
    read_raster,
    write_layer,
    write_raster,
)

FOOT_M = 1200 / 3937
SITE_GRID = 'LOCAL_CS["Local Coordinates (m)",UNIT["metre",1]]'
PLACES = {
    "feet": ("EPSG:2236", Affine(0.02 / FOOT_M, 0, 700_000, 0, -0.02 / FOOT_M, 600_000)),
    "degrees": ("EPSG:4326", Affine(0.02 / 55_800, 0, 5, 0, -0.02 / 111_412, 60)),
    "rotated": (UTM, corner(0.02) @ Affine.rotation(31)),
    "a site's own grid": (SITE_GRID, Affine(0.02, 0, 10, 0, -0.02, 30)),
}


@pytest.fixture(scope="module")
def usual(site, model, tmp_path_factory):
    folder, pixels = tmp_path_factory.mktemp("usual"), read_raster(site.ortho, [1, 2, 3])
    ortho = write_raster(folder / "o.tif", pixels := pixels[:, 200:500, 200:600], corner(0.02))
    return pixels, read_raster(
        habitrace.segment(ortho=ortho, model=model, output=folder / "m.tif")["OUTPUT"]
    )


@pytest.mark.parametrize("place", PLACES)
def test_any_grid_gives_the_same_map_and_areas(usual, model, tmp_path, place):
    (pixels, expected), (system, transform) = usual, PLACES[place]
    ortho, mapped = write_raster(tmp_path / "o.tif", pixels, transform, system), tmp_path / "m.tif"
    habitrace.segment(ortho=ortho, model=model, output=mapped)
    assert (read_raster(mapped) == expected).all()
    patches = habitrace.polygonize(input=mapped, output=tmp_path / "p.gpkg")["OUTPUT"]
    assert read_layer(patches).fields["area_m2"].sum() == pytest.approx(expected.size * 4e-4, 2e-3)
    scores = habitrace.evaluate(input=mapped, truth=patches, output=tmp_path / "r.html")
    assert scores["ACCURACY"] == 1


@pytest.mark.parametrize(
    "name", ["RGB.byte", "RGB2.byte", "RGBA.uint16", "cogeo", "rotated", "world.rgb"]
)
def test_rasterios_files_are_mapped_where_they_have_data(data, tmp_path, name):
    source, output = data / "rasters" / f"{name}.tif", tmp_path / "map.tif"
    stated = {"model_type": "Segmentor"}
    model = write_network(tmp_path / "m.onnx", brightest(), SOFTMAX, deepness=stated)
    with rasterio.open(source) as raster:
        bands = [1, 2, 3] if raster.count > 2 else [1, 1, 1]
        pixels, has_data, place = raster.read(bands), raster.dataset_mask() > 0, raster.transform
    habitrace.segment(ortho=source, model=model, output=output, bands=bands)
    with rasterio.open(output) as result:
        mapped = result.read(1)
        assert result.transform == place
    assert ((mapped > 0) == has_data).all()
    is_clear = has_data & (np.diff(np.sort(pixels, axis=0)[1:], axis=0)[0] > 0)
    assert (mapped == pixels.argmax(axis=0) + 1)[is_clear].all()


def test_accents_and_spaces_survive_an_ascii_locale(tmp_path):
    (folder := tmp_path / "Récif 礁 n°1").mkdir()
    source = write_raster(
        folder / "carte été.tif", np.ones((4, 4), np.uint8), names={1: "Récif 礁"}
    )
    command = [sys.executable, "-m", "habitrace", "cover", "--input", source]
    variables = os.environ | {"LC_ALL": "C", "LANG": "C"}
    subprocess.run([*command, "--output-folder", folder], env=variables, check=True)
    assert read_layer(folder / "individuals.gpkg").fields["class_name"].tolist() == ["Récif 礁"]
    assert "Récif 礁" in (folder / "cover.html").read_text(encoding="utf-8")


def test_invalid_polygons_count_for_the_ground_that_they_enclose(tmp_path):
    mapped = write_raster(tmp_path / "map.tif", np.ones((40, 40), np.uint8))
    bow_tie = shapely.Polygon(np.add([(0, 0), (20, -20), (20, 0), (0, -20)], (WEST, NORTH)))
    overlapping = shapely.MultiPolygon([box(0, 25, 10, 35), box(5, 25, 15, 35)])
    zones = write_layer(tmp_path / "zones.gpkg", [bow_tie, overlapping, None, box(1, 1, 1, 1)])
    habitrace.cover(input=mapped, zones=zones, output_folder=tmp_path / "out")
    areas = read_layer(tmp_path / "out/zones.gpkg").fields["mapped_m2"]
    assert areas == pytest.approx([200, 150], rel=0.06)


def test_labels_in_another_zone_land_on_the_image_and_far_ones_are_named(tmp_path):
    mapped = write_raster(tmp_path / "map.tif", np.ones((40, 40), np.uint8))
    moved = shapely.transform(box(5, 5, 15, 15), lambda xy: crs.transform(UTM, "EPSG:32739", xy))
    inputs = {"input": mapped, "output": tmp_path / "r.html"}
    truth = write_layer(tmp_path / "a.gpkg", [moved], "EPSG:32739", habitat=[1])
    assert habitrace.evaluate(truth=truth, **inputs)["ACCURACY"] == 1
    with pytest.raises(UserError, match=r"b\.gpkg does not overlap"):
        habitrace.evaluate(truth=write_layer(tmp_path / "b.gpkg", [moved], habitat=[1]), **inputs)

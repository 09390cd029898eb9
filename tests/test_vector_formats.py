"""Field names, CRSs and paths survive every vector format."""

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import habitrace
from habitrace import UserError
from habitrace.core.geo.vector import Features
from habitrace.core.geo.vector_writing import write_features
from support import NORTH, UTM, WEST, box, read_layer, write_raster

CUSTOM_CRS = f"+proj=tmerc +lat_0=-21 +lon_0=55 +x_0={WEST} +y_0={NORTH} +ellps=WGS84"
NAMES = ["No_acropore_massive", "No_acropore_encrusting", "No_acropor", "No_acrop_1", "Sand"]
NAMES += ["Récif frangeant", "珊瑚礁の斜面", "Dead coral 1", "Hard rock 1", "a:b"]


def create_features(fields, crs=UTM):
    return Features("layer", crs, np.array([box(0, 0, 2, 2)]), fields)


@given(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
def test_shapefile_field_names_round_trip(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("shapefile") / "scores.shp"
    fields = {name: np.array([float(index)]) for index, name in enumerate(names)}
    write_features(path, create_features(fields))
    assert read_layer(path).fields == fields


def test_shapefile_text_too_long_error(tmp_path):
    with pytest.raises(UserError, match="photo_path has text of over 254 bytes"):
        write_features(tmp_path / "a.shp", create_features({"photo_path": np.array(["é" * 128])}))


@pytest.mark.parametrize("suffix", ["geojson", "shp", "fgb", "gpkg"])
@pytest.mark.parametrize("crs", [CUSTOM_CRS, "ESRI:54009", "EPSG:32740+5773", UTM])
def test_patches_keep_their_location(tmp_path, suffix, crs):
    source = write_raster(tmp_path / "map.tif", np.ones((4, 5), np.uint8), crs=crs)
    habitrace.polygonize(input=source, output=(output := tmp_path / f"patches.{suffix}"))
    bounds = shapely.bounds(read_layer(output).geometries_in(crs)[0])
    assert bounds == pytest.approx(box(0, 0, 5, 4).bounds, abs=0.001)
    assert crs != UTM or pyogrio.read_info(output, 0)["crs"] == UTM


def test_geojson_in_a_local_crs_error(tmp_path):
    features = create_features({}, 'LOCAL_CS["Site grid",UNIT["metre",1]]')
    with pytest.raises(UserError, match="cannot store the local CRS Site grid"):
        write_features(tmp_path / "a.geojson", features)


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb"])
@pytest.mark.parametrize("name", ["!Projects/a", "a.zip!b/c!d", "a #1?/b;c %20"])
def test_uri_characters_in_paths(tmp_path, suffix, name):
    (tmp_path / name).parent.mkdir()
    source = write_raster(tmp_path / f"{name}.tif", np.ones((4, 5), np.uint8))
    for _ in range(2):
        habitrace.polygonize(input=source, output=tmp_path / f"{name}.{suffix}")
    assert read_layer(tmp_path / f"{name}.{suffix}").fields["area_m2"].tolist() == [20]

"""The workflows that train a student run end to end, and map only their AREA."""

import pytest
import shapely

import habitrace
from habitrace.core import demo, demo_evidence
from habitrace.core.geo.vector import Features
from habitrace.core.geo.vector_writing import write_features
from habitrace.core.raster.dataset import open_dataset
from support import read_raster

CAMERA = {"fov_along": demo.FOV_ALONG, "fov_across": demo.FOV_ACROSS}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("workflows")
    site = demo.write_demo(directory, width=600, height=500, seed=1)
    labels, area = directory / "labels.gpkg", directory / "area.gpkg"
    demo_evidence.write_labels(site, labels)
    photos = demo_evidence.cut_photos(site, directory / "photos", count=6)
    with open_dataset(site.ortho) as ortho:
        left, bottom, right, top = ortho.bounds
        western_half = shapely.box([left], bottom, (left + right) / 2, top)
        write_features(area, Features("area", ortho.crs.to_wkt(), western_half, {}))
    specific = {
        "mapfromsurvey": {"survey": site.survey, **CAMERA},
        "mapfromlabels": {"labels": labels},
        "mapfromphotos": {"photos": photos, "augmented_copies": 0},
        "retrain": {"input": site.truth, "annotations": labels},
    }
    return {name: {"ortho": site.ortho, "area": area} | values for name, values in specific.items()}


@pytest.mark.parametrize("name", ["mapfromsurvey", "mapfromlabels", "mapfromphotos", "retrain"])
def test_a_workflow_maps_only_its_area(inputs, name, tmp_path):
    results = getattr(habitrace, name)(**inputs[name], steps=1, output_folder=tmp_path)
    mapped = read_raster(results["MAP"])
    assert mapped[200:300, 200:300].all() and not mapped[:, 300:].any()
    assert ("APPLICABILITY" in results) == (name == "mapfromlabels")

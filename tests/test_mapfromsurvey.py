"""The whole workflow, through the real qgis_process."""

import re

import numpy as np
import pytest

from habitrace.core import demo
from support import (
    class_names,
    qgis_process,
    read_columns,
    read_layer,
    read_raster,
    results_of,
    write_table,
)

CAMERA = {"FOV_ALONG": demo.FOV_ALONG, "FOV_ACROSS": demo.FOV_ACROSS}


@pytest.fixture(scope="module")
def folder(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "récif 礁"
    inputs = {"ORTHO": site.ortho, "SURVEY": site.survey, **CAMERA}
    results_of(qgis_process("mapfromsurvey", **inputs, OUTPUT_FOLDER=folder, STEPS=100))
    return folder


def test_the_folder_holds_the_products_and_nothing_else(folder):
    assert {path.name for path in folder.parent.rglob("*")} == {
        *(folder.name, ".habitrace.json"),
        *("classes.tif", "classes.tif.aux.xml", "classes.qml", "confidence.tif", "confidence.qml"),
        *("patches.gpkg", "model.onnx", "model.safetensors", "report.html"),
    }


def test_the_map_is_right_beyond_the_survey(folder, site):
    assert class_names(folder / "classes.tif") == dict(enumerate(demo.LEGEND.names, 1))
    mapped, truth = (read_raster(path)[:, 700:] for path in (folder / "classes.tif", site.truth))
    assert np.mean(mapped[truth > 0] == truth[truth > 0]) > 0.8


def test_segment_repeats_the_map(folder, site, tmp_path):
    again = tmp_path / "again.tif"
    results_of(qgis_process("segment", ORTHO=site.ortho, MODEL=folder / "model.onnx", OUTPUT=again))
    assert (read_raster(again) == read_raster(folder / "classes.tif")).all()


def test_patches_add_up_to_the_map(folder):
    fields = read_layer(folder / "patches.gpkg").fields
    pixels = np.bincount(read_raster(folder / "classes.tif").ravel())[1:]
    assert np.bincount(fields["class_id"], fields["area_m2"])[1:] == pytest.approx(pixels * 0.02**2)
    assert np.average(fields["confidence"], weights=fields["area_m2"]) == pytest.approx(
        np.nanmean(read_raster(folder / "confidence.tif")), abs=1e-4
    )


def test_the_report_is_offline_and_claims_no_accuracy(folder):
    page = (folder / "report.html").read_text()
    assert [link[:11] for link in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:image/"] * 2
    text = re.sub(r'src="[^"]*"', "", page)
    for expected in ("never really detected: Soft coral", "marked unusable", "Agreement", "<svg"):
        assert expected in text
    assert "accura" not in text.lower()
    assert str(folder.parent) not in text


def without(*names):
    return lambda columns: {name: values for name, values in columns.items() if name not in names}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: c | {"GPSLatitude": c["GPSLatitude"].astype(float) + 0.1}, "does not overlap"),
        (
            lambda c: c | {"GPSLatitude": c["GPSLongitude"], "GPSLongitude": c["GPSLatitude"]},
            "swapped",
        ),
        (without("GPSLongitude"), "no longitude column"),
        (without(*demo.LEGEND.names[1:]), "a single class, Sand"),
    ],
)
def test_bad_survey_error(site, tmp_path, spoil, message):
    survey = write_table(tmp_path / "survey.csv", spoil(read_columns(site.survey)))
    inputs = {"ORTHO": site.ortho, "SURVEY": survey, **CAMERA}
    done = qgis_process("mapfromsurvey", **inputs, OUTPUT_FOLDER=tmp_path / "out")
    assert done.returncode != 0
    assert message in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert list(tmp_path.iterdir()) == [survey]


def test_a_missing_file_and_a_wrong_choice_are_named(site, tmp_path):
    inputs = {"ORTHO": site.ortho, "SURVEY": site.survey, "OUTPUT_FOLDER": tmp_path, **CAMERA}
    for change, message in (
        ({"ORTHO": "nowhere.tif"}, "nowhere.tif"),
        ({"QUALITY": "x"}, "fast, best"),
    ):
        done = qgis_process("mapfromsurvey", **inputs | change)
        assert done.returncode != 0
        assert message in done.stderr


def test_several_surveys_on_the_command_line(site, tmp_path):
    columns = read_columns(site.survey)
    halves = [
        write_table(tmp_path / f"{n}.csv", {name: values[part] for name, values in columns.items()})
        for n, part in enumerate((slice(500), slice(500, None)))
    ]
    sizes = []
    for surveys in (halves[:1], halves):
        results_of(qgis_process("interpolate", INPUT=surveys, OUTPUT=tmp_path / "scores.tif"))
        sizes.append(np.isfinite(read_raster(tmp_path / "scores.tif")).sum())
    assert sizes[1] > 1.5 * sizes[0]

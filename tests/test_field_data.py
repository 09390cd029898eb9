"""Maps from points, lines and quadrats, on simulated imagery with a known answer."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from affine import Affine
from scipy import ndimage

import habitrace
from habitrace import UserError
from habitrace.core.raster.dataset import open_dataset
from habitrace.models.feature_classifier import extractor
from habitrace.models.inference.model import Model
from habitrace.steps.catalogue import STEPS
from habitrace.worker.jobs import field_training
from support import (
    NORTH,
    UTM,
    WEST,
    Log,
    box,
    class_names,
    corner,
    positions,
    qgis_process,
    read_columns,
    read_layer,
    read_raster,
    results_of,
    write_layer,
    write_raster,
    write_table,
)

PIXEL_M, HEIGHT, WIDTH = 0.05, 300, 560
NAMES = np.array(["", "Coral", "Sand", "Seagrass"])
COLOURS = np.array([[0, 0, 0], [170, 110, 90], [200, 190, 150], [60, 120, 80]])


def create_truth(seed, shape=(HEIGHT, WIDTH), patch_px=16):
    noise = np.random.default_rng(seed).normal(size=shape)
    field = ndimage.gaussian_filter(noise, patch_px)
    return (1 + np.digitize(field, np.quantile(field, [0.15, 0.65]))).astype(np.uint8)


def render(truth):
    noise = np.random.default_rng(0).normal(0, 8, (3, *truth.shape))
    return (COLOURS[truth].transpose(2, 0, 1) + noise).clip(1, 255).astype(np.uint8)


def sample_pixels(truth, count, seed=0):
    """Return the rows and columns of `count` random pixels per class."""
    rng = np.random.default_rng(seed)
    return np.vstack([rng.choice(np.argwhere(truth == i), count) for i in (1, 2, 3)]).T


def get_coordinates(rows, cols, pixel_m=PIXEL_M):
    return {"x": WEST + (cols + 0.5) * pixel_m, "y": NORTH - (rows + 0.5) * pixel_m}


def write_points(path, truth, rows, cols, pixel_m=PIXEL_M):
    columns = get_coordinates(rows, cols, pixel_m) | {"class": NAMES[truth[rows, cols]]}
    return write_table(path, columns)


def compute_accuracy(path, truth):
    return np.mean(read_raster(path) == truth)


@pytest.fixture(scope="module")
def truth():
    return create_truth(1)


@pytest.fixture(scope="module")
def ortho(truth, tmp_path_factory):
    path = tmp_path_factory.mktemp("field") / "ortho.tif"
    return write_raster(path, render(truth), corner(PIXEL_M))


@pytest.fixture(scope="module")
def points(truth, ortho):
    return write_points(ortho.with_name("points.csv"), truth, *sample_pixels(truth, 15))


@pytest.fixture(scope="module")
def results(ortho, points):
    output = ortho.with_name("map")
    done = qgis_process("mapfromlabels", ORTHO=ortho, LABELS=points, OUTPUT_FOLDER=output)
    return results_of(done)


def test_a_table_of_points_gives_a_map_with_its_accuracy(results, truth):
    assert class_names(results["MAP"]) == {1: "Coral", 2: "Sand", 3: "Seagrass"}
    assert compute_accuracy(results["MAP"], truth) > 0.9
    record = read_layer(results["TRAINING_POINTS"]).fields
    assert record["data_row"].tolist() == list(range(1, 46))
    assert results["CV_ACCURACY"] == pytest.approx(
        np.mean(record["observed"] == record["predicted"])
    )
    report = Path(results["REPORT"]).read_text()
    assert f"{results['CV_ACCURACY']:.1%} (" in report
    for text in ("not a probability sample", "nearest training sample", "Producer's accuracy"):
        assert text in report
    assert np.mean(read_raster(results["APPLICABILITY"]) == 1) > 0.95


def test_the_model_reproduces_the_map_and_maps_another_flight(results, ortho, tmp_path):
    habitrace.segment(ortho=ortho, model=results["MODEL"], output=tmp_path / "same.tif")
    assert compute_accuracy(tmp_path / "same.tif", read_raster(results["MAP"])) > 0.999
    other = create_truth(2, (140, 150), patch_px=8)
    coarser = write_raster(tmp_path / "other.tif", render(other), corner(2 * PIXEL_M))
    habitrace.segment(ortho=coarser, model=results["MODEL"], output=tmp_path / "map.tif")
    assert compute_accuracy(tmp_path / "map.tif", other) > 0.85


def test_evaluate_leaves_out_training_points(results, ortho, points, truth, tmp_path):
    rows, cols = np.hstack([sample_pixels(truth, 15), sample_pixels(truth, 10, seed=5)])
    columns = positions((cols + 0.5) * PIXEL_M, (rows + 0.5) * PIXEL_M)
    mixed = write_table(tmp_path / "mixed.csv", columns | {"class": NAMES[truth[rows, cols]]})
    mapped = habitrace.segment(ortho=ortho, model=results["MODEL"], output=tmp_path / "m.tif")
    outputs = {"output": tmp_path / "report.html", "table": tmp_path / "table.csv"}
    scores = habitrace.evaluate(input=mapped["OUTPUT"], truth=mixed, **outputs)
    assert scores["EXCLUDED_POINTS"] == 45
    table = read_columns(outputs["table"])
    assert table["points"][0] == "30"
    assert scores["ACCURACY_LOW"] < scores["ACCURACY"] <= scores["ACCURACY_HIGH"]
    assert float(table["accuracy_low_95"][0]) == pytest.approx(scores["ACCURACY_LOW"])
    with pytest.raises(UserError, match=r"All 45 points of points\.csv trained"):
        habitrace.evaluate(input=results["MAP"], truth=points, **outputs)


def test_a_shared_model_holds_no_coordinates(results, tmp_path, monkeypatch, points, ortho, log):
    assert not re.search(r"318\d\d\d|766\d\d\d\d", Model(results["MODEL"]).card.to_json())
    monkeypatch.setenv("HABITRACE_HOME", str(tmp_path / "another-computer"))
    mapped = habitrace.segment(ortho=ortho, model=results["MODEL"], output=tmp_path / "m.tif")
    inputs = {"truth": points, "output": tmp_path / "report.html", "listener": log}
    assert habitrace.evaluate(input=mapped["OUTPUT"], **inputs)["EXCLUDED_POINTS"] == 0
    assert "are not on this computer" in log
    with pytest.raises(UserError, match="All 45 points"):  # The record lies beside this map.
        habitrace.evaluate(input=results["MAP"], **inputs)


def test_a_second_run_needs_neither_torch_nor_the_backbones(
    results, ortho, points, tmp_path, monkeypatch
):
    script = "import sys, habitrace; sys.modules['torch'] = None; "
    script += "habitrace.train(ortho=sys.argv[1], labels=sys.argv[2], output=sys.argv[3])"
    subprocess.run([sys.executable, "-c", script, ortho, points, tmp_path / "m.onnx"], check=True)
    monkeypatch.delattr(extractor.FeatureExtractor, "_graph")
    again = habitrace.mapfromlabels(ortho=ortho, labels=points, output_folder=tmp_path / "out")
    assert compute_accuracy(again["MAP"], read_raster(results["MAP"])) == 1


def test_points_lines_and_polygons_mix_within_an_area(tmp_path):
    truth = np.full((200, 300), 2, np.uint8)
    truth[:, :100], truth[:, 200:] = 1, 3
    ortho = write_raster(tmp_path / "ortho.tif", render(truth), corner(PIXEL_M))
    line = shapely.linestrings([[WEST + 7.5, NORTH - 1], [WEST + 7.5, NORTH - 9]])
    mixed = write_layer(
        tmp_path / "mixed.gpkg", [line, box(11, 2, 14, 5)], habitat=["Sand", "Seagrass"]
    )
    single = write_points(tmp_path / "one.csv", truth, np.array([100]), np.array([50]))
    area = write_layer(tmp_path / "area.gpkg", [box(0, 0, 15, 8)])
    results = habitrace.mapfromlabels(
        ortho=ortho, labels=[mixed, single], area=area, output_folder=tmp_path / "out"
    )
    mapped, names = read_raster(results["MAP"]), class_names(results["MAP"])
    assert [names[i] for i in mapped[80, [50, 150, 250]]] == ["Coral", "Sand", "Seagrass"]
    assert mapped[:160].all() and not mapped[160:].any()
    assert not read_raster(results["APPLICABILITY"])[160:].any()


def test_a_transect_does_not_outweigh_scattered_stations(tmp_path):
    """The transect calls sand Seagrass along one metre, and ten stations call it Sand."""
    truth = np.full((300, 300), 2, np.uint8)
    truth[:, :100] = 3
    ortho = write_raster(tmp_path / "ortho.tif", render(truth), corner(PIXEL_M))
    rows = np.concatenate([np.arange(15, 300, 30)] * 2 + [np.linspace(20, 40, 1000)])
    cols = np.repeat([50, 250, 150], [10, 10, 1000])
    names = np.repeat(["Seagrass", "Sand", "Seagrass"], [10, 10, 1000])
    table = write_table(tmp_path / "points.csv", get_coordinates(rows, cols) | {"class": names})
    results = habitrace.mapfromlabels(ortho=ortho, labels=table, output_folder=tmp_path / "out")
    assert class_names(results["MAP"])[1] == "Sand"
    assert np.mean(read_raster(results["MAP"])[:, 110:] == 1) > 0.9
    assert results["CV_ACCURACY"] > 0.8


def test_position_error_finds_small_objects_beside_their_points(tmp_path):
    """Six in seven of the Coral points miss their colony."""
    truth = np.full((300, 300), 2, np.uint8)
    rows, cols = np.mgrid[30:300:60, 30:300:60].reshape(2, -1)
    for row, col in zip(rows, cols, strict=True):
        truth[row - 8 : row + 8, col - 8 : col + 8] = 1
    ortho = write_raster(tmp_path / "ortho.tif", render(truth), corner(PIXEL_M))
    rng = np.random.default_rng(0)
    sand_rows, sand_cols = rng.choice(np.argwhere(truth == 2), 50).T
    errors = 24 * np.sqrt(rng.random(75)) * np.exp(2j * np.pi * rng.random(75))
    columns = get_coordinates(
        np.r_[rows, sand_rows] + errors.imag, np.r_[cols, sand_cols] + errors.real
    )
    table = write_table(
        tmp_path / "p.csv", columns | {"class": np.repeat(["Coral", "Sand"], [25, 50])}
    )
    ious = []
    for error_m in (0, 1.2):
        results = habitrace.mapfromlabels(
            ortho=ortho, labels=table, position_error_m=error_m, output_folder=tmp_path / "out"
        )
        is_coral = read_raster(results["MAP"]) == 1
        ious.append(np.sum(is_coral & (truth == 1)) / np.sum(is_coral | (truth == 1)))
    assert ious[1] > max(ious[0] + 0.1, 0.5)


def test_coarse_multispectral_pixels_are_classified_singly(tmp_path):
    """Only the fifth band separates two classes, and a thermal band has another unit."""
    truth = create_truth(3, (120, 120), patch_px=6)
    rows, cols = sample_pixels(
        ndimage.minimum_filter(truth, 3) * (truth == ndimage.maximum_filter(truth, 3)), 15
    )
    table = write_points(tmp_path / "points.csv", truth, rows, cols, pixel_m=10)
    is_speck = np.zeros(truth.shape, bool)
    is_speck[5::10, 5::10] = True
    is_speck[rows, cols] = False
    truth[is_speck] = truth[is_speck] % 3 + 1
    spectra = np.array([[0] * 6, [4, 5, 4, 9, 30, 0], [9, 12, 14, 20, 22, 0], [4, 5, 4, 9, 12, 0]])
    bands = spectra[truth].transpose(2, 0, 1) + np.random.default_rng(0).normal(
        0, 0.4, (6, 120, 120)
    )
    bands = (100 * bands + np.array([0, 0, 0, 0, 0, 30_000])[:, None, None]).astype(np.uint16)
    ortho = write_raster(tmp_path / "satellite.tif", bands, corner(10))
    results = habitrace.mapfromlabels(ortho=ortho, labels=table, output_folder=tmp_path / "out")
    is_correct = read_raster(results["MAP"]) == truth
    assert is_correct.mean() > 0.97 and is_correct[is_speck].mean() > 0.9
    clip = write_raster(tmp_path / "clip.tif", bands[:, :30, :30], corner(10))
    habitrace.segment(ortho=clip, model=results["MODEL"], output=tmp_path / "clip_map.tif")
    assert compute_accuracy(tmp_path / "clip_map.tif", truth[:30, :30]) > 0.97


def test_sonar_in_decibels_with_an_extra_band(tmp_path):
    truth, rng = create_truth(4, (200, 200)), np.random.default_rng(0)
    echo = np.take([0, -12, -30, -30], truth) + rng.normal(0, 2, truth.shape)
    echo[:10] = np.nan
    sonar = write_raster(tmp_path / "sonar.tif", echo.astype(np.float32), corner(0.5))
    slope = ((truth == 3) * 4 + rng.normal(0, 0.3, truth.shape))[::2, ::2].astype(np.float32)
    results = habitrace.mapfromlabels(
        ortho=sonar,
        labels=write_points(tmp_path / "p.csv", truth, *sample_pixels(truth, 20), pixel_m=0.5),
        extra_bands=write_raster(tmp_path / "slope.tif", slope, corner(1)),
        output_folder=tmp_path / "out",
    )
    mapped = read_raster(results["MAP"])
    assert not mapped[:10].any() and np.mean(mapped[10:] == truth[10:]) > 0.85


def test_land_beside_a_seabed_survey_is_outside_the_area_of_applicability(tmp_path):
    truth = create_truth(5, (200, 300))
    pixels = render(truth)
    pixels[:, :, 200:] = np.array([40, 40, 220], np.uint8)[:, None, None]
    results = habitrace.mapfromlabels(
        ortho=write_raster(tmp_path / "ortho.tif", pixels, corner(PIXEL_M)),
        labels=write_points(tmp_path / "p.csv", truth, *sample_pixels(truth[:, :185], 15)),
        output_folder=tmp_path / "out",
    )
    is_outside = read_raster(results["APPLICABILITY"]) == 2
    assert is_outside[:, 210:].all() and is_outside[:, :190].mean() < 0.05
    area = re.search(r"area of applicability</td><td>([\d.]+)", results["REPORT"].read_text())
    assert float(area[1]) == pytest.approx(is_outside.sum() * PIXEL_M**2, abs=0.06)


def test_proximity_separates_classes_that_look_alike(tmp_path, log):
    ortho = write_raster(tmp_path / "o.tif", render(np.full((600, 280), 2)), corner(PIXEL_M))
    rows, cols = np.random.default_rng(0).integers(0, (600, 280), (120, 2)).T
    names = np.where(rows % 400 < 200, "North", "South")
    table = write_table(tmp_path / "p.csv", get_coordinates(rows, cols) | {"class": names})
    results = habitrace.mapfromlabels(
        ortho=ortho, labels=table, output_folder=tmp_path / "out", listener=log
    )
    assert "proximity to the samples" in log
    assert compute_accuracy(results["MAP"], 1 + (np.arange(600)[:, None] % 400 >= 200)) > 0.85


def test_a_large_raster_is_distilled_into_the_student(ortho, points, truth, tmp_path, monkeypatch):
    monkeypatch.setattr(field_training, "MAX_DIRECT_PIXELS", 100_000)
    results = habitrace.mapfromlabels(ortho=ortho, labels=points, steps=30, output_folder=tmp_path)
    assert results["WEIGHTS"].is_file() and results["CV_ACCURACY"] > 0.8
    assert compute_accuracy(results["MAP"], truth) > 0.85
    assert "taught the network" in results["REPORT"].read_text()
    with pytest.raises(UserError, match="All 45 points"):
        habitrace.evaluate(input=results["MAP"], truth=points, output=tmp_path / "e.html")


def test_a_feature_classifier_serves_as_start_model(results, ortho, points, tmp_path):
    output = tmp_path / "student.onnx"
    habitrace.train(
        ortho=ortho, labels=points, start_model=results["MODEL"], steps=1, output=output
    )
    assert Model(output).card.classes == Model(results["MODEL"]).card.classes
    assert output.with_suffix(".safetensors").is_file()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            {"x": [WEST - 50, WEST - 60], "y": NORTH, "class": ["A", "B"]},
            r"data rows 1, 2: .* outside",
        ),
        ({"x": WEST + 1, "y": NORTH - 1, "taxon code": "A"}, "CLASS_FIELD.*taxon code"),
        ({"x": WEST + 1, "y": NORTH - 1, "class": "A"}, r"1 class \(A\)"),
        ({"class": ["A", "B"], "note": "none"}, "no longitude column"),
    ],
)
def test_bad_points_are_refused_before_features_are_extracted(ortho, tmp_path, columns, message):
    table, log = write_table(tmp_path / "bad.csv", columns), Log()
    with pytest.raises(UserError, match=message):
        habitrace.mapfromlabels(
            ortho=ortho, labels=table, output_folder=tmp_path / "o", listener=log
        )
    assert "Extracting features" not in log


def test_rows_off_the_raster_are_named(ortho, points, tmp_path, log):
    table = tmp_path / "points.csv"
    table.write_text(f"{points.read_text()}{WEST - 9},{NORTH},Sand\n{WEST + 1},{NORTH - 1},\n")
    habitrace.train(ortho=ortho, labels=table, output=tmp_path / "m.onnx", listener=log)
    assert "points.csv, data row 46: the position is outside ortho.tif" in log
    assert "points.csv, data row 47: left out for having no class" in log


def sample_quadrats(truth, count=80):
    """Return the centres of 1 m quadrats, and their (count, 3) percent cover."""
    rows, cols = np.random.default_rng(0).integers(10, np.array(truth.shape) - 10, (count, 2)).T
    cover = [ndimage.uniform_filter((truth == i) * 100.0, 20)[rows, cols] for i in (1, 2, 3)]
    return rows, cols, np.column_stack(cover).round(2).clip(min=0)


def test_quadrats_give_a_map_and_unbiased_cover_fractions(ortho, truth, tmp_path):
    rows, cols, cover = sample_quadrats(truth)
    columns = get_coordinates(rows, cols) | dict(zip(NAMES[1:], cover.T, strict=True))
    table = write_table(tmp_path / "quadrats.csv", columns | {"Depth": 12.5})
    results = results_of(
        qgis_process("mapfromquadrats", ORTHO=ortho, QUADRATS=table, OUTPUT_FOLDER=tmp_path / "o")
    )
    assert compute_accuracy(results["MAP"], truth) > 0.9 and results["CV_ACCURACY"] > 0.8
    with open_dataset(results["FRACTIONS"]) as dataset:
        assert dataset.descriptions == tuple(NAMES[1:])
        assert dataset.read().mean(axis=(1, 2)) == pytest.approx([0.15, 0.5, 0.35], abs=0.03)
    assert (tmp_path / "o/report.html").read_text().count("<circle") == 3 * 80


@pytest.mark.parametrize("camera", [{}, {"fov_along": 53, "fov_across": 53, "range_m": 1}])
def test_a_survey_of_cover_is_not_taken_for_presence(ortho, truth, tmp_path, camera, log):
    rows, cols, cover = sample_quadrats(truth)
    columns = positions(cols * PIXEL_M, rows * PIXEL_M) | {"GPSTrack": 0}
    table = write_table(tmp_path / "s.csv", columns | dict(zip(NAMES[1:], cover.T, strict=True)))
    results = habitrace.mapfromsurvey(
        ortho=ortho, survey=table, output_folder=tmp_path / "out", listener=log, **camera
    )
    assert "s.csv is read as cover" in log and results["SURVEY_OFFSET_M"] == 0
    assert np.mean(read_raster(results["MAP"]) == 1) == pytest.approx(0.15, abs=0.04)


def test_cover_that_the_imagery_cannot_resolve_is_not_inflated(tmp_path):
    ortho = write_raster(tmp_path / "o.tif", render(np.full((300, 300), 2)), corner(PIXEL_M))
    rng = np.random.default_rng(0)
    columns = get_coordinates(*rng.integers(10, 290, (2, 60)))
    table = write_table(tmp_path / "q.csv", columns | {"coral_cover": rng.integers(0, 21, 60)})
    results = habitrace.mapfromquadrats(ortho=ortho, quadrats=table, output_folder=tmp_path / "o")
    assert class_names(results["MAP"]) == {1: "coral", 2: "Other"}
    assert read_raster(results["FRACTIONS"]).mean() == pytest.approx(0.1, abs=0.02)
    assert np.mean(read_raster(results["MAP"]) == 1) < 0.16


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("mapfromsurvey", {"survey": "missing.csv", "score_type": "presence"}),
        ("mapfromquadrats", {"quadrats": "missing.csv"}),
        ("retrain", {"input": "missing.tif"}),
    ],
)
def test_an_area_off_the_imagery_is_refused_first(ortho, tmp_path, name, inputs):
    area = write_layer(tmp_path / "area.gpkg", [box(500, 500, 510, 510)])
    with pytest.raises(UserError, match=r"AREA: .* does not overlap ortho\.tif"):
        getattr(habitrace, name)(ortho=ortho, area=area, output_folder=tmp_path / "out", **inputs)


def test_every_workflow_takes_an_area():
    workflows = [step for step in STEPS.values() if step.group == "Workflows"]
    assert len(workflows) == 5 and all("AREA" in step.parameters() for step in workflows)


def test_a_coralnet_export_is_joined_to_positions(tmp_path):
    truth = np.repeat([1, 2], 100).astype(np.uint8)[None].repeat(100, axis=0)
    ortho = write_raster(tmp_path / "ortho.tif", render(truth), corner(PIXEL_M))
    cols, photos = np.arange(10, 200, 20), np.array([f"Q{index}.JPG" for index in range(10)])
    labels = np.where(cols.repeat(4) < 100, np.tile(["ACR", "POR"], 20), "SND")
    annotations = {"Name": photos.repeat(4), "Row": np.arange(40), "Column": 7, "Label": labels}
    located = {"Name": photos} | positions(cols * PIXEL_M, np.full(10, 2.5))
    done = qgis_process(
        "mapfromquadrats",
        ORTHO=ortho,
        QUADRATS=write_table(tmp_path / "annotations.csv", annotations),
        POSITIONS=write_table(tmp_path / "metadata.csv", located),
        CLASSES="Coral = ACR + POR, Sand = SND",
        OUTPUT_FOLDER=tmp_path / "out",
    )
    mapped = results_of(done)["MAP"]
    assert class_names(mapped) == {1: "Coral", 2: "Sand"}
    assert compute_accuracy(mapped, truth) > 0.95


@pytest.mark.parametrize("crs", [None, UTM])
def test_two_points_map_their_site_and_another(tmp_path, crs):
    truth = np.repeat([1, 2], 50).astype(np.uint8)[None].repeat(60, axis=0)
    transform = corner(PIXEL_M) if crs else None
    inputs = {"ortho": write_raster(tmp_path / "a.tif", render(truth), transform, crs)}
    columns = {"x": [20, 80], "y": [30, 30]}
    if crs:
        columns = get_coordinates(np.array([30, 30]), np.array([20, 80]))
        elsewhere = Affine.translation(500, 0) @ transform
        inputs["other_sites"] = write_raster(tmp_path / "b.tif", render(3 - truth), elsewhere)
    table = write_table(tmp_path / "points.csv", columns | {"class": ["Coral", "Sand"]})
    results = habitrace.mapfromlabels(**inputs, labels=table, output_folder=tmp_path / "out")
    assert compute_accuracy(results["MAP"], truth) > 0.9
    if crs:
        assert compute_accuracy(tmp_path / "out/b/classes.tif", 3 - truth) > 0.9

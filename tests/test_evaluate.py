import numpy as np
import pytest
import shapely

import habitrace
from habitrace import UserError
from habitrace.core.geo import crs
from habitrace.core.results.metrics import Confusion
from support import (
    UTM,
    box,
    corner,
    positions,
    read_columns,
    write_layer,
    write_raster,
    write_table,
)

NAMES = {1: "Sand", 2: "Coral"}
# Sand west of 60 m. The truth has it west of 50 m.
MAPPED = np.where(np.indices((100, 100))[1] < 60, 1, 2).astype(np.uint8)
TRUTH = np.where(np.indices((100, 100))[1] < 50, 1, 2).astype(np.uint8)
MEAN_IOU = (50 / 60 + 40 / 50) / 2


@pytest.fixture
def evaluate(tmp_path, log):
    def evaluate(truth, mapped=MAPPED, names=NAMES, **options):
        source = write_raster(tmp_path / "map.tif", mapped, names=names)
        files = {"output": tmp_path / "report.html", "table": tmp_path / "table.csv"}
        return habitrace.evaluate(input=source, truth=truth, listener=log, **files, **options)

    return evaluate


def test_the_semi_mangrove_papers_tables():
    confusion = Confusion(np.array([[17_819_527, 120_370, 0], [72_674, 404_706, 0]]))
    overall = {"accuracy": 0.990, "mean_iou": 0.833, "balanced_accuracy": 0.921, "kappa": 0.802}
    assert {key: round(confusion.overall()[key], 3) for key in overall} == overall
    assert round(confusion.per_class()["iou"][0], 3) == 0.989
    assert {key: values[1] for key, values in confusion.per_class().items()} == pytest.approx(
        {
            "precision": 0.771,
            "recall": 0.848,
            "specificity": 0.993,
            "f1": 0.807,
            "iou": 0.677,
            "prevalence": 0.0259,
            "false_positive_rate": 0.007,
            "false_negative_rate": 0.152,
            "negative_predictive_value": 0.996,
            "balanced_accuracy": 0.921,
            "predicted_fraction": 0.0285,
        },
        abs=0.0005,
    )


def test_a_raster_on_another_grid_with_other_ids(evaluate, tmp_path):
    finer = (3 - TRUTH).repeat(4, 0).repeat(4, 1)
    finer[200:] = 0
    truth = write_raster(tmp_path / "t.tif", finer, corner(0.25), names={1: "coral", 2: "SAND"})
    assert evaluate(truth)["MEAN_IOU"] == pytest.approx(MEAN_IOU)
    assert read_columns(tmp_path / "table.csv")["pixels"].tolist() == ["5000", "2500", "2500"]


def test_an_unnamed_raster_matches_by_number(evaluate, tmp_path):
    assert evaluate(write_raster(tmp_path / "t.tif", TRUTH))["ACCURACY"] == pytest.approx(0.9)


def test_polygons_in_another_crs(evaluate, tmp_path):
    shapes = shapely.transform(
        [box(0, 0, 50, 100), box(50, 0, 100, 100)], lambda xy: crs.transform(UTM, crs.WGS84, xy)
    )
    truth = write_layer(tmp_path / "t.gpkg", shapes, crs.WGS84, kind=["Sand", "Coral"])
    assert evaluate(truth, class_field="kind")["MEAN_IOU"] == pytest.approx(MEAN_IOU)


def test_each_point_counts_once(evaluate, tmp_path, log):
    points = [box(x, 5, x + 1, 6).centroid for x in (5, 5, 55, 80, 500)]
    truth = write_layer(tmp_path / "t.gpkg", points, label=["Sand"] * 2 + ["Coral"] * 3)
    assert evaluate(truth)["ACCURACY"] == pytest.approx(0.75)
    assert "1 truth points lie off the map" in log


def test_a_class_that_scores_zero_stays_in_the_mean(evaluate, tmp_path):
    ids = MAPPED.copy()
    ids[:, 90:] = 3
    truth = write_raster(tmp_path / "t.tif", ids, names=NAMES | {3: "Kelp", 4: "Unused"})
    assert evaluate(truth)["MEAN_IOU"] == pytest.approx((1 + 0.75 + 0) / 3)


def test_unmapped_truth_is_a_miss(evaluate, tmp_path):
    mapped = TRUTH.copy()
    mapped[:20] = 0
    assert evaluate(write_raster(tmp_path / "t.tif", TRUTH), mapped)["MEAN_IOU"] == pytest.approx(
        0.8
    )


def test_zones_are_scored_alone_and_pooled_without_double_counting(evaluate, tmp_path):
    shapes = [box(0, 0, 40, 10), box(30, 0, 70, 10), box(900, 0, 910, 10)]
    zones = write_layer(tmp_path / "z.gpkg", shapes, site=["West", "Middle", "Away"])
    evaluate(write_raster(tmp_path / "t.tif", TRUTH), zones=zones, zone_field="site")
    table = read_columns(tmp_path / "table.csv")
    summary = table["class"] == ""
    assert table["zone"][summary].tolist() == ["Pooled", "West", "Middle", "Away"]
    assert table["pixels"][summary].tolist() == ["700", "400", "400", "0"]
    assert table["accuracy"][summary][:3].astype(float) == pytest.approx([6 / 7, 1, 0.75])


def test_names_stay_text_in_the_page_and_the_table(evaluate, tmp_path):
    evaluate(write_raster(tmp_path / "t.tif", TRUTH), names={1: "<b>Sand</b>", 2: "=1+1"})
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;Sand" in page
    assert "<b>Sand" not in page
    assert "'=1+1" in read_columns(tmp_path / "table.csv")["class"]


@pytest.mark.parametrize(
    ("shape", "fields", "message"),
    [
        (box(500, 0, 510, 10), {"label": ["Sand"]}, "does not overlap"),
        (box(0, 0, 10, 10), {"label": ["Sable"]}, "No class of the truth"),
        (box(0, 0, 10, 10), {"kind": ["Sand"]}, "CLASS_FIELD. It has: kind"),
        (box(0, 0, 10, 10).boundary, {"label": ["Sand"]}, "polygons or points"),
    ],
)
def test_truth_error(evaluate, tmp_path, shape, fields, message):
    with pytest.raises(UserError, match=message):
        evaluate(write_layer(tmp_path / "t.gpkg", [shape], **fields))


def test_a_table_of_positions_is_truth(tmp_path):
    ids = np.tile(np.uint8([1, 1, 2, 2]), (4, 1))
    mapped = write_raster(tmp_path / "map.tif", ids, names={1: "Sand", 2: "Coral"})
    columns = positions([0.5, 1.5, 2.5, 3.5], [1.5] * 4) | {"Habitat": ["sand", *["CORAL"] * 3]}
    truth = write_table(tmp_path / "dives.csv", columns)
    found = habitrace.evaluate(input=mapped, truth=truth, output=tmp_path / "r.html")
    assert found["ACCURACY"] == 0.75

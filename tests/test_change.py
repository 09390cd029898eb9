import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

import habitrace
from habitrace.core.change.dates import Date, Status, TwoDates
from habitrace.core.raster.classmap import ClassRaster
from habitrace.errors import UserError
from support import box, corner, read_columns, read_layer, read_raster, write_raster

NAMES = {1: "=Sand", 2: "<b>Coral</b>"}


def compare(folder, before, after, **settings):
    before = write_raster(folder / "before.tif", before, names=NAMES)
    if isinstance(after, np.ndarray):
        after = write_raster(folder / "after.tif", after, names=NAMES)
    return habitrace.change(before=before, after=after, output_folder=folder / "out", **settings)


def coral(results):
    columns = read_columns(results["TABLE"])
    row = columns.pop("class_name").tolist().index(NAMES[2])
    return {name: float(values[row]) for name, values in columns.items()}


def test_each_event_and_its_areas(tmp_path, monkeypatch):
    monkeypatch.setattr("habitrace.core.change.transitions.TILE_PX", 8)
    monkeypatch.setattr("habitrace.core.change.transitions._STRIP_PX", 1)
    before, after = np.ones((2, 60, 100), np.uint8)
    after[5:15, 5:15] = before[5:13, 30:38] = 2
    before[30:40, 5:35] = after[30:40, 5:15] = after[30:40, 25:35] = 2
    after[30:36, 55:85] = before[30:36, 55:65] = before[30:36, 75:85] = 2
    before[50, 50] = after[50, 51] = 2
    results = compare(tmp_path, before, after, tolerance_m=1)
    found, events = coral(results), read_layer(results["EVENTS"])
    by_event = dict(zip(events.fields["event"], events.geometries, strict=True))
    assert len(events) == 4
    assert by_event["new"].equals(box(5, 5, 15, 15)) and by_event["lost"].equals(box(30, 5, 38, 13))
    assert by_event["split"].equals(box(5, 30, 35, 40)) and by_event["merged"].equals(
        box(55, 30, 85, 36)
    )
    # The four corners of a gap lie within a pixel of both dates' borders.
    assert (found["gain_m2"], found["sliver_gain_m2"]) == (100 + 60 - 4, 4 + 1)
    assert (found["loss_m2"], found["persistent_m2"], found["net_m2"]) == (64 + 100 - 4, 320, -4)
    assert found["before_m2"] == (before == 2).sum()
    assert (read_raster(results["GAINS"]) == 2).sum() == found["gain_m2"]
    assert (read_raster(results["LOSSES"]) == 2).sum() == found["loss_m2"]
    transitions = read_columns(results["TRANSITIONS"])
    assert (transitions["from_class"][1], transitions["area_m2"][1]) == ("'=Sand", "156")
    assert "<b>Coral" not in results["REPORT"].read_text()


@given(st.integers(-3, 3), st.integers(-3, 3), st.integers(2, 20))
def test_a_shift_within_the_tolerance_is_never_change(tmp_path, east, south, classes):
    ids = (
        np.random.default_rng(0)
        .integers(1, classes + 1, (8, 9), np.uint8)
        .repeat(3, 0)
        .repeat(2, 1)
    )
    moved = corner(1) @ Affine.translation(east, south)
    with (
        ClassRaster(write_raster(tmp_path / "a.tif", ids)) as before,
        ClassRaster(write_raster(tmp_path / "b.tif", ids, moved)) as after,
    ):
        dates = TwoDates(Date(before), Date(after), np.hypot(east, south), 0)
        old, new, status = dates.decode(dates.read(dates.grid.whole))
    assert status.shape == (24 - abs(south), 18 - abs(east))
    assert (status == np.where(old == new, Status.PERSISTENT, Status.SLIVER)).all()


def test_a_sliver_across_a_patch_does_not_split_it(tmp_path):
    before = np.ones((20, 60), np.uint8)
    before[10, 5:55] = 2
    after = before.copy()
    after[10, 20] = after[10, 45:] = 1
    found = coral(compare(tmp_path, before, after))
    assert (found["loss_m2"], found["patches_after"], found["patches_split"]) == (8, 2, 0)


def test_other_ids_another_grid_and_only_common_ground(tmp_path):
    before, after = np.ones((40, 40), np.uint8), np.full((80, 80), 7, np.uint8)
    before[:, :20], before[:10] = 2, 0
    after[:, :40] = 3
    shifted = corner(0.5) @ Affine.translation(20, 0)
    later = write_raster(tmp_path / "after.tif", after, shifted, names={3: NAMES[2], 7: "=SAND"})
    results = compare(tmp_path, before, later, tolerance_m=0)
    assert results["COMPARED_M2"] == 30 * 30
    assert [coral(results)[key] for key in ("before_m2", "gain_m2", "loss_m2")] == [300, 300, 0]


def test_doubtful_differences_are_set_apart(tmp_path):
    before, after = np.ones((2, 30, 60), np.uint8)
    after[10:20, 10:20] = after[10:20, 40:50] = 2
    write_raster(
        tmp_path / "confidence.tif", np.tile(np.repeat(np.float32([0.9, 0.5]), 30), (30, 1))
    )
    found = coral(
        compare(tmp_path, before, write_raster(tmp_path / "classes.tif", after, names=NAMES))
    )
    assert (found["gain_m2"], found["doubtful_gain_m2"], found["patches_new"]) == (100, 100, 1)


def test_a_confidence_left_over_from_another_run_is_not_used(site, model, tmp_path):
    def is_used(**settings):
        habitrace.segment(
            ortho=site.ortho, model=model, output=tmp_path / "classes.tif", **settings
        )
        maps = {"before": site.truth, "after": tmp_path / "classes.tif"}
        return habitrace.change(**maps, output_folder=tmp_path / "out")["DOUBTFUL_SHARE"] > 0

    assert is_used(confidence=tmp_path / "confidence.tif")
    assert not is_used(bands="3, 2, 1")


def test_equal_maps_and_maps_that_cannot_be_compared(tmp_path):
    ids = np.ones((10, 10), np.uint8)
    assert compare(tmp_path, ids, ids)["CHANGED_SHARE"] == 0
    far = corner(1) @ Affine.translation(900, 0)
    for cause, after in {
        "do not overlap": write_raster(tmp_path / "far.tif", ids, far, names=NAMES),
        "No ground is mapped on both": write_raster(tmp_path / "blank.tif", 0 * ids, names=NAMES),
        "No class of before.tif": write_raster(tmp_path / "oak.tif", ids, names={1: "Oak"}),
    }.items():
        with pytest.raises(UserError, match=cause):
            compare(tmp_path, ids, after)

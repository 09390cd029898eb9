"""MIN_AREA_M2 gives a workflow's raster the same areas as its patches."""

import numpy as np
import pytest
import shapely

import habitrace
from habitrace.core.classes import Legend
from habitrace.core.raster.dataset import RasterFile
from habitrace.core.raster.writing import RUN_TAG, TRAINING_ID_TAG, class_writer, probability_writer
from habitrace.progress import Progress
from habitrace.steps.options import PatchOptions
from habitrace.worker.jobs.map_report import sieve_maps
from support import NORTH, WEST, read_columns, read_layer, read_raster, write_layer, write_raster


@pytest.mark.parametrize("is_photo_directory", [False, True])
def test_the_raster_and_its_confidence_follow_the_patches(tmp_path, is_photo_directory):
    ids = np.ones((20, 20), np.uint8)
    ids[:, 10:], ids[:, 16:] = 2, 0
    expected = ids.copy()
    ids[3, 3], ids[6, 6], ids[9, 18] = 2, 0, 1  # A speck, a hole and an island.
    with RasterFile(write_raster(tmp_path / "grid.tif", ids)) as raster:
        grid = raster.grid
    map_path, confidence_path = tmp_path / "a_classes.tif", tmp_path / "a_confidence.tif"
    with (
        class_writer(map_path, grid, Legend.of({1: "Sand", 2: "Coral"})) as map_writer,
        probability_writer(confidence_path, grid) as confidence_writer,
    ):
        map_writer.write(grid.whole, ids)
        confidence_writer.write(grid.whole, np.where(ids > 0, 0.75, np.nan).astype("float32"))
        map_writer.set_training_id("abc")
        for writer in (map_writer, confidence_writer):
            writer.mark("run")
    patches = habitrace.polygonize(input=map_path, min_area_m2=2, output=tmp_path / "p.gpkg")

    files = {"MAP": map_path, "CONFIDENCE": confidence_path}
    files = dict.fromkeys(files, tmp_path) if is_photo_directory else files
    sieve_maps(PatchOptions.bind({"min_area_m2": 2}), files, Progress())

    assert np.array_equal(read_raster(map_path), expected)
    cover = habitrace.cover(input=map_path, output_folder=tmp_path / "cover")
    assert cover["PATCH_COUNT"] == patches["PATCH_COUNT"] == 2
    confidence = read_raster(confidence_path)
    assert np.array_equal(np.isnan(confidence), expected == 0)
    assert confidence.diagonal()[[0, 3, 6]].tolist() == [0.75, 0.25, 0]
    with RasterFile(map_path) as first, RasterFile(confidence_path) as second:
        assert first.dataset.tags()[RUN_TAG] == second.dataset.tags()[RUN_TAG] == "run"
        assert first.dataset.tags()[TRAINING_ID_TAG] == "abc"


def test_a_workflow_and_cover_agree(tmp_path):
    pixels = np.full((3, 64, 64), 60, np.uint8)
    pixels[0, :, 40:] = pixels[0, 20:32, 10:22] = 220
    columns = np.tile([2.5, 30.5, 48.5, 60.5], 8)
    points = shapely.points(WEST + columns, NORTH - np.arange(4, 64, 8).repeat(4))
    results = habitrace.mapfromlabels(
        ortho=write_raster(tmp_path / "ortho.tif", pixels),
        labels=write_layer(tmp_path / "p.gpkg", points, label=(1 + (columns > 40)).tolist()),
        min_area_m2=400,
        output_folder=tmp_path / "out",
    )
    cover = habitrace.cover(input=results["MAP"], output_folder=tmp_path / "cover")
    patches = read_layer(results["PATCHES"]).fields
    expected = np.bincount(patches["class_id"], patches["area_m2"])[1:]
    assert read_columns(cover["TABLE"])["area_m2"].astype(float) == pytest.approx(expected)
    assert cover["PATCH_COUNT"] == 2

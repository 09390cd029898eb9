"""Window votes and patch scores: their geometry, and what they make of the simulated reef."""

from types import SimpleNamespace

import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import habitrace
from habitrace import UserError
from habitrace.core.classification.patches import PatchScores
from habitrace.core.classification.votes import Votes, Voting
from habitrace.core.geo.grid import Grid
from habitrace.core.raster.imagery import Picture
from support import class_names, corner, qgis_process, read_raster, results_of, write_raster

SIDES = st.integers(1, 90)


def grid_of(width, height):
    return Grid(None, Affine.identity(), width, height)


def by_tile(tally, grid, side_px):
    labels, confidence = np.zeros(grid.shape, int), np.zeros(grid.shape)
    for tile in grid.whole.tiles(side_px):
        labels[tile.slices], confidence[tile.slices] = tally.labels(tile)
    return labels, confidence


def test_the_published_settings_give_the_published_stride_and_votes():
    voting = Voting.of(256, 0.85, "whole")
    first, after = voting.voters(0, 1024)
    assert voting.stride_px == 38 and set(after - first) == {6, 7}
    assert np.mean(after - first) ** 2 == pytest.approx(45.4, abs=0.2)
    assert Voting.of(256, 0.85, "centre") == Voting(256, 128, 19)


@given(SIDES, SIDES, st.integers(14, 40), st.floats(0, 0.85), st.sampled_from(["whole", "centre"]))
def test_votes_equal_a_count_by_hand_and_reach_every_pixel(width, height, window, overlap, where):
    voting, grid = Voting.of(window, overlap, where), grid_of(width, height)
    tally, rng = Votes(grid, voting, window, [2, 5, 9]), np.random.default_rng(0)
    (lattice,), counts = tally.lattices, np.zeros((3, height, width))
    inset, side = (window - voting.voting_px) // 2, voting.voting_px
    for row, top in enumerate(lattice.rows + inset):
        for col, left in enumerate(lattice.cols + inset):
            scores = rng.random(3)
            tally.add(0, row, col, tally.opinion(np.ones(1, bool), [scores]))
            counts[scores.argmax(), max(top, 0) : top + side, max(left, 0) : left + side] += 1
    labels, confidence = by_tile(tally, grid, 37)
    assert counts.sum(axis=0).min() >= (side // voting.stride_px) ** 2
    assert (labels == np.array([2, 5, 9])[counts.argmax(axis=0)]).all()
    assert confidence == pytest.approx(counts.max(axis=0) / counts.sum(axis=0))


@given(st.integers(60, 200), st.integers(1, 200), st.sampled_from([(28, 28), (75, 70), (84, 42)]))
def test_patch_scores_land_on_their_own_ground_with_no_seams(width, height, sizes):
    grid = grid_of(width, height)

    def read(resized, window):
        """Ground whose value is its share of the way across."""
        cols, rows = np.meshgrid(*(np.arange(window[n], window[n] + window[n + 2]) for n in (0, 1)))
        valid = (cols >= 0) & (cols < resized.width) & (rows >= 0) & (rows < resized.height)
        return Picture(((cols + 0.5) / resized.width).clip(0, 1)[None], valid)

    tally = PatchScores(grid, *sizes, [1, 2])
    for index, lattice in enumerate(tally.lattices):
        for row in range(len(lattice.rows)):
            for col, valid, pixels in lattice.squares(SimpleNamespace(read=read), row):
                east = pixels.reshape(sizes[1] // 14, 14, -1, 14).mean(axis=(1, 3)).ravel()
                scores = np.column_stack([1 - east, east])
                tally.add(index, row, col, tally.opinion(valid, [None, scores]))
    labels, confidence = by_tile(tally, grid, 1000)
    assert np.abs((labels == 1).sum(axis=1) - width / 2).max() <= 3
    assert (np.diff(labels, axis=1) >= 0).all() and labels.min() == 1
    assert by_tile(tally, grid, 33)[1] == pytest.approx(confidence, abs=1e-4)


@pytest.fixture(scope="module")
def east(site, tmp_path_factory):
    """Ground that no example photo shows, with a corner that has no data."""
    folder, part = tmp_path_factory.mktemp("east"), np.s_[..., 200:531, 600:957]
    pixels, truth = read_raster(site.ortho, [1, 2, 3])[part], read_raster(site.truth)[part]
    pixels[:, :90, :70] = truth[:90, :70] = 0
    write_raster(folder / "ortho.tif", pixels, corner(0.02), nodata=0)
    write_raster(folder / "truth.tif", truth, corner(0.02), names=class_names(site.truth))
    return folder


@pytest.mark.parametrize(
    "options", [{}, {"METHOD": "windows", "OVERLAP": 0.6, "ASSIGNMENT": "centre"}]
)
def test_every_pixel_with_data_gets_a_label_that_is_mostly_right(
    east, classifier, tmp_path, options
):
    outputs = {"OUTPUT": tmp_path / "p.tif", "CONFIDENCE": tmp_path / "c.tif"}
    done = qgis_process(
        "pseudolabel", INPUT=east / "ortho.tif", MODEL=classifier, **outputs, **options
    )
    assert results_of(done)["LABELLED_SHARE"] == 1
    assert ("patches of 56 px" if not options else "Voting with 56 px") in done.stdout
    has_data, confidence = read_raster(east / "truth.tif") > 0, read_raster(outputs["CONFIDENCE"])
    assert ((read_raster(outputs["OUTPUT"]) > 0) == has_data).all()
    assert ((confidence >= 0.2) & (confidence <= 1) == has_data).all()
    scored = habitrace.evaluate(
        input=outputs["OUTPUT"], truth=east / "truth.tif", output=tmp_path / "e.html"
    )
    assert scored["ACCURACY"] > 0.7


def test_doubtful_pixels_can_be_left_unlabelled(east, classifier, tmp_path):
    given = {"input": east / "ortho.tif", "model": classifier, "output": tmp_path / "p.tif"}
    share = habitrace.pseudolabel(**given, confidence=tmp_path / "c.tif", min_confidence=0.8)
    labelled, confidence = read_raster(given["output"]) > 0, read_raster(tmp_path / "c.tif")
    assert 0.2 < share["LABELLED_SHARE"] < 0.95
    assert confidence[labelled].min() >= 0.799 and np.nanmax(confidence[~labelled]) <= 0.801
    with pytest.raises(UserError, match="would not move"):
        habitrace.pseudolabel(**given, method="windows", overlap=0.99)


def test_a_folder_of_photos_gets_the_labels_of_the_raster(east, classifier, tmp_path, log):
    photo = Image.fromarray(read_raster(east / "ortho.tif", [1, 2, 3]).transpose(1, 2, 0))
    photo = photo.crop((80, 0, 357, 331))
    (photos := tmp_path / "photos").mkdir()
    (exif := Image.Exif())[0x0112] = 6
    photo.rotate(90, expand=True).save(photos / "turned.PNG", exif=exif)
    photo.convert("L").resize((9, 5)).save(photos / "tiny.jpg")
    (photos / "bad.jpg").write_text("not a photo")
    raster = write_raster(tmp_path / "r.tif", np.asarray(photo).transpose(2, 0, 1))
    habitrace.pseudolabel(input=raster, model=classifier, output=tmp_path / "r_labels.tif")
    habitrace.pseudolabel(input=photos, model=classifier, output=tmp_path / "labels", listener=log)
    expected = read_raster(tmp_path / "r_labels.tif")
    assert (read_raster(tmp_path / "labels/turned_classes.tif") == expected).all()
    assert read_raster(tmp_path / "labels/tiny_classes.tif").all() and "Skipped bad.jpg" in log

import numpy as np
import pytest
import rasterio

import habitrace
from habitrace import UserError
from habitrace.core.survey.normalisation import Normalisation
from support import (
    class_names,
    corner,
    positions,
    read_raster,
    transects,
    write_raster,
    write_table,
)

EAST, SOUTH = transects(40, 20)
RNG = np.random.default_rng(0)


def noise(top):
    return RNG.random(len(EAST)) * top


# The classifier is sure of sand everywhere, and shy of the coral east of 20 m.
SURVEY = positions(EAST, SOUTH) | {
    "Sand": np.where(EAST < 20, 0.95, 0.6) - noise(0.03),
    "Coral": np.where(EAST < 20, 0.02, 0.45) + noise(0.03),
}


@pytest.fixture
def ortho(tmp_path):
    pixels = np.full((3, 250, 500), 120, np.uint8)
    pixels[:, :20] = 0
    return write_raster(tmp_path / "ortho.tif", pixels, corner(0.1), nodata=0)


@pytest.fixture
def label(tmp_path, ortho, log):
    def label(*tables, **options):
        sources = [write_table(tmp_path / f"{n}.csv", table) for n, table in enumerate(tables)]
        output = tmp_path / "labels.tif"
        habitrace.coarselabels(ortho=ortho, survey=sources, output=output, listener=log, **options)
        return read_raster(output), class_names(output)

    return label


def test_a_shy_class_wins_its_ground_on_the_orthomosaics_grid(label, ortho, tmp_path):
    labels, names = label(SURVEY)
    assert names == {1: "Sand", 2: "Coral"}
    assert (labels[25:185, 10:190] == 1).all()
    assert (labels[25:185, 210:380] == 2).all()
    assert not labels[:20].any(), "nodata"
    assert not labels[:, 410:].any(), "not surveyed"
    with rasterio.open(ortho) as image, rasterio.open(tmp_path / "labels.tif") as result:
        assert (result.crs, result.transform, result.shape) == (
            image.crs,
            image.transform,
            image.shape,
        )


def test_percentiles_are_the_papers():
    scores = np.random.default_rng(1).beta(0.5, 0.8, (5000, 3))
    low, high = np.percentile(scores, [1, 99], axis=0)
    expected = np.clip((scores - low) / (high - low + 1e-6), 0, 1)
    assert Normalisation.fit(scores, np.full(3, 0.3)).apply(scores) == pytest.approx(
        expected, abs=1e-5
    )


def test_percentiles_are_pooled_over_surveys(label):
    elsewhere = positions(EAST + 5000, SOUTH) | {"Sand": noise(1), "Coral": noise(1)}
    labels, _ = label(SURVEY, elsewhere)
    assert (labels[25:185, 210:380] == 1).all(), "0.45 is no longer a high score for coral"


def test_phantoms_and_non_habitats_are_left_out_with_gaps_in_the_ids(label, log):
    spikes = np.where(RNG.random(len(EAST)) < 0.01, 0.7, noise(0.1))
    extra = {"Kelp": noise(0.08), "Sponge": noise(0.2), "Algae": spikes, "Fish": noise(1)}
    labels, names = label(extra | SURVEY)
    assert names == {5: "Sand", 6: "Coral"}
    assert set(np.unique(labels)) == {0, 5, 6}
    assert "never really detected: Kelp, Sponge, Algae" in log
    assert "not habitats: Fish" in log
    assert len(label(extra | SURVEY, keep_all_classes=True)[1]) == 6
    assert label(extra | SURVEY, classes="Fish, Sand")[1] == {4: "Fish", 5: "Sand"}


def test_shy_classes_are_kept_when_noisy_or_everywhere(label):
    noisy = 0.15 * (np.sin(EAST) > 0) + noise(0.35)
    _, names = label(SURVEY | {"Noisy": noisy, "Everywhere": 0.4 + noise(0.1), "Noise": noise(0.5)})
    assert list(names.values()) == ["Sand", "Coral", "Noisy", "Everywhere"]


def test_a_rare_class_keeps_its_patch_and_gains_no_other_ground(label):
    patch = np.hypot(EAST - 30, SOUTH - 10) < 1.1
    assert patch.mean() < 0.01
    labels, names = label({"Rare": np.where(patch, 0.9, noise(0.05))} | SURVEY)
    rows, cols = np.nonzero(labels == 1)
    assert names[1] == "Rare"
    assert len(rows) > 50
    assert np.hypot(cols / 10 - 30, rows / 10 - 10).max() < 2


@pytest.mark.parametrize(
    ("column", "good", "bad", "reason"),
    [
        ("Useless", 0.01, 0.9, "marked unusable, 0"),
        ("GPSfix", 1.0, 5.0, "0 marked unusable"),
        ("GPSsdn", 0.01, 2.5, "0 marked unusable"),
    ],
)
def test_bad_frames_are_dropped(label, log, column, good, bad, reason):
    spoilt = np.hypot(EAST - 10, SOUTH - 10) < 0.7
    survey = SURVEY | {column: np.where(spoilt, bad, good)}
    survey |= {"Sand": SURVEY["Sand"] * ~spoilt, "Coral": SURVEY["Coral"] + spoilt * 0.9}
    assert label(survey)[0][100, 100] == 1
    assert f"dropped {spoilt.sum()} of" in log
    assert reason in log
    assert label(survey, keep_all_frames=True)[0][100, 100] == 2


def test_interpolated_scores_give_the_same_labels(label, tmp_path):
    direct, names = label(SURVEY | {"Kelp": noise(0.08)})
    habitrace.interpolate(input=tmp_path / "0.csv", output=tmp_path / "scores.tif")
    chained, chained_names = label(probabilities=tmp_path / "scores.tif")
    assert chained_names == names
    assert np.mean(chained == direct) > 0.998


def test_only_poor_fixes_error(label):
    with pytest.raises(UserError, match="KEEP_ALL_FRAMES"):
        label(SURVEY | {"GPSfix": 5})

"""The workflows that start from photos."""

import numpy as np
import pytest
from PIL import Image

import habitrace
from habitrace import UserError
from habitrace.core import demo
from habitrace.models.inference.model import Model
from support import (
    box,
    class_names,
    positions,
    qgis_process,
    read_layer,
    read_raster,
    results_of,
    write_layer,
    write_raster,
    write_table,
)

# As the classifier fixture was trained, so that its features are cached.
QUICK = {"augmented_copies": 1, "folds": 2}


@pytest.mark.slow
def test_example_photos_become_a_map(site, examples, tmp_path):
    options = {name.upper(): value for name, value in QUICK.items()}
    inputs = {"ORTHO": site.ortho, "PHOTOS": examples, "OUTPUT_FOLDER": tmp_path}
    results = results_of(qgis_process("mapfromphotos", **inputs, **options, STEPS=60))
    scored = habitrace.evaluate(input=results["MAP"], truth=site.truth, output=tmp_path / "e.html")
    assert scored["ACCURACY"] > 0.8
    assert set(read_layer(results["PATCHES"]).fields["class_name"]) == set(demo.LEGEND.names)
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in ("Pseudo-labels", "Cover", "Classifier", "Training"))


@pytest.fixture
def flight(site, tmp_path):
    """Two plain photos. The first has labels, numbered as the truth is and not by sorted name."""
    (folder := tmp_path / "flight").mkdir()
    for name, part in (("a", np.s_[..., :300, :400]), ("b", np.s_[..., 300:600, 600:900])):
        pixels = read_raster(site.ortho, [1, 2, 3])[part].transpose(1, 2, 0)
        Image.fromarray(pixels).save(folder / f"{name}.jpg", quality=95)
    return folder, read_raster(site.truth)[:300, :400]


@pytest.mark.slow
def test_a_folder_of_photos_is_mapped_and_fine_tuned(flight, examples, tmp_path):
    folder, truth = flight
    names = dict(zip(demo.LEGEND.ids, demo.LEGEND.names, strict=True))
    write_raster(folder / "a_labels.tif", truth, crs=None, names=names)
    output = tmp_path / "out"
    results = habitrace.mapfromphotos(
        ortho=folder, photos=examples, labels=folder, steps=8, output_folder=output, **QUICK
    )
    assert read_raster(results["MAP"] / "b_classes.tif").shape == (300, 300)
    assert read_raster(output / "pseudolabels/b_classes.tif").all()
    assert Model(results["MODEL"]).card.origin["started_from"]["steps"] == 8
    assert not list(output.glob("tmp*")) and "Pseudo-labels" in results["REPORT"].read_text()


def test_labels_that_do_not_match_the_examples_are_refused(flight, site, examples, tmp_path):
    folder, truth = flight
    given = {"photos": examples, "output_folder": tmp_path / "out", **QUICK}
    write_raster(folder / "a_labels.tif", truth, crs=None)
    with pytest.raises(UserError, match=r"another order: 1 looks like Sand"):
        habitrace.mapfromphotos(ortho=folder, labels=folder, **given)
    polygons = [box(0, 0, 1, 1), box(2, 2, 3, 3)]
    labels = write_layer(tmp_path / "l.gpkg", polygons, kind=["sand", "Sea grasses"])
    ortho = write_raster(tmp_path / "o.tif", read_raster(site.ortho, [1, 2, 3])[:, :99, :99])
    with pytest.raises(UserError, match="examples lack: Sea grasses"):
        habitrace.mapfromphotos(ortho=ortho, labels=labels, class_field="kind", **given)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_survey_of_photos_needs_no_scores(site, classifier, tmp_path, log):
    (frames := tmp_path / "frames").mkdir()
    pixels = read_raster(site.ortho, [1, 2, 3]).transpose(1, 2, 0)
    rows, cols = np.mgrid[28:870:40, 28:640:40].reshape(2, -1)
    for number, (row, col) in enumerate(zip(rows, cols, strict=True)):
        Image.fromarray(pixels[row - 28 : row + 28, col - 28 : col + 28]).save(
            frames / f"{number}.png"
        )
    columns = {"FileName": [f"{n}.png" for n in range(len(rows))], "depth": 1.2, "heading": 0}
    columns |= positions(cols * demo.PIXEL_M, rows * demo.PIXEL_M) | {"Old_class": 0.9}
    given = {"ortho": site.ortho, "survey": write_table(tmp_path / "s.csv", columns), "steps": 60}
    given |= {"photos": frames, "output_folder": tmp_path / "out", "listener": log}
    with pytest.raises(UserError, match="need a CLASSIFIER"):
        habitrace.mapfromsurvey(**given)
    with pytest.raises(UserError, match="FOV_ALONG"):
        habitrace.mapfromsurvey(**given, classifier=classifier)
    assert "Running" not in log, "that is found before any photo is classified"
    results = habitrace.mapfromsurvey(**given, classifier=classifier, fov_along=50, fov_across=50)
    assert set(class_names(results["MAP"]).values()) <= set(demo.LEGEND.names)
    scored = habitrace.evaluate(input=results["MAP"], truth=site.truth, output=tmp_path / "e.html")
    assert scored["ACCURACY"] > 0.75

"""Training a classifier on the real DINOv2, from folders, tables and tiles."""

import json
import shutil

import numpy as np
import onnx
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

import habitrace
from habitrace import UserError
from habitrace.core import demo
from habitrace.models.classifier.training import count_augmented_copies
from habitrace.models.inference.model import ModelFile
from support import qgis_process, read_layer, read_raster, results_of, write_table

QUICK = {"augmentation": "none", "folds": 2}


@pytest.fixture
def train(tmp_path, log):
    def run(photos, **options):
        settings = QUICK | {"output": tmp_path / "model.onnx", "listener": log} | options
        return habitrace.trainclassifier(photos=photos, **settings)

    return run


@pytest.fixture
def two_classes(examples, tmp_path):
    for name in ("Sand", "Seagrass"):
        shutil.copytree(examples / name, tmp_path / "photos" / name)
    return tmp_path / "photos"


def listed(examples):
    photos = sorted(examples.rglob("*.png"))
    return [photo.name for photo in photos], np.array([photo.parent.name for photo in photos])


def scores_of(model, source, tmp_path, **options):
    habitrace.classifyphotos(input=source, model=model, output=tmp_path / "s.gpkg", **options)
    return read_layer(tmp_path / "s.gpkg").fields


def test_class_folders_give_a_classifier_a_report_and_thresholds(two_classes, tmp_path):
    (two_classes / "Sand").rename(two_classes / "<b>Sand")
    outputs = {"OUTPUT": tmp_path / "m.onnx", "REPORT": tmp_path / "r.html"}
    done = qgis_process("trainclassifier", PHOTOS=two_classes, AUGMENTATION="none", **outputs)
    assert results_of(done)["F1"] > 0.9 and results_of(done)["AUC"] > 0.95
    card = ModelFile(outputs["OUTPUT"]).card
    assert (card.task, card.classes.names) == ("single-label", ["<b>Sand", "Seagrass"])
    assert json.loads((tmp_path / "m.thresholds.json").read_text()) == card.thresholds
    page = outputs["REPORT"].read_text()
    assert "cross-validation, 5 folds" in page and "&lt;b&gt;Sand" in page and "<b>Sand" not in page


@pytest.mark.slow
def test_labels_that_mean_nothing_get_no_credit(train, examples, tmp_path):
    names, _ = listed(examples)
    coin = np.random.default_rng(0).choice(["heads", "tails"], len(names))
    table = write_table(tmp_path / "t.csv", {"file": names, "class": coin})
    assert train(table, images=examples, augmentation="basic", augmented_copies=2)["AUC"] < 0.7


def test_features_are_reused_after_resorting_but_not_after_an_edit(train, two_classes, log):
    train(two_classes)
    (two_classes / "Sand").rename(two_classes / "Sand flat")
    log.clear()
    train(two_classes)
    assert "Running" not in log
    Image.new("RGB", (56, 56), "red").save(two_classes / "Seagrass/Seag_0.png")
    train(two_classes)
    assert "Running" in log


def test_awkward_photos_work_and_a_corrupt_one_is_named(train, two_classes, log):
    sand = two_classes / "Sand"
    with Image.open(sand / "Sand_0.png") as photo:
        photo.convert("L").save(sand / "GREY.JPG")
        photo.convert("RGBA").save(sand / "clear.PNG")
        photo.convert("P").save(sand / "palette.gif")
    (sand / "broken.jpg").write_bytes((sand / "GREY.JPG").read_bytes()[:400])
    (sand / "._GREY.JPG").write_bytes(b"a Mac's note")
    train(two_classes)
    assert "Skipped broken.jpg" in log and "35 single-label examples" in log
    assert "._GREY" not in log


def test_an_empty_or_unreadable_class_is_refused(train, two_classes, tmp_path):
    (two_classes / "Kelp").mkdir()
    with pytest.raises(UserError, match="Kelp holds no photos"):
        train(two_classes)
    (two_classes / "Kelp/a.jpg").write_text("not a photo")
    with pytest.raises(UserError, match="no readable training photo of Kelp"):
        train(two_classes)
    with pytest.raises(UserError, match="subfolder of photos for each class"):
        train(two_classes / "Sand")
    assert not (tmp_path / "model.onnx").exists()


def test_split_folders_are_honoured_and_must_match(train, examples, tmp_path, log):
    for split, numbers in (("Train", range(10)), ("val", range(10, 13)), ("test", range(13, 16))):
        for name in ("Sand", "Seagrass"):
            (folder := tmp_path / "photos" / split / name).mkdir(parents=True)
            for number in numbers:
                shutil.copy(examples / name / f"{name[:4]}_{number}.png", folder)
    train(tmp_path / "photos")
    assert "26 single-label examples to learn from, and 6 to test on" in log and "Test," in log
    (tmp_path / "photos/val/Sand").rename(tmp_path / "photos/val/Sands")
    with pytest.raises(UserError, match="no readable training photo of Sands"):
        train(tmp_path / "photos")


def test_a_spreadsheet_gives_the_classifier_of_the_folders(train, two_classes, tmp_path):
    names, classes = listed(two_classes)
    rows = [
        f"{n.upper()};{c.lower() if '7' in n else c}" for n, c in zip(names, classes, strict=True)
    ]
    table = two_classes / "labels.csv"
    table.write_text("\n".join(["My photos;", "", "Photo name;Class", *rows, "gone.png;Sand"]))
    assert train(table) == train(two_classes) | {"OUTPUT": tmp_path / "model.onnx"}


@pytest.mark.parametrize("head", ["linear", pytest.param("dinovdeau", marks=pytest.mark.slow)])
def test_several_labels_a_photo_get_a_threshold_each(train, examples, tmp_path, head):
    names, classes = listed(examples)
    labels = [f"{name}; Coral" if "coral" in name else name for name in classes]
    table = write_table(tmp_path / "t.csv", {"FileName": names, "label": labels})
    assert train(table, images=examples, head=head)["AUC"] > 0.9
    card = ModelFile(tmp_path / "model.onnx").card
    assert card.task == "multi-label" and len(set(card.thresholds.values())) == 6
    predicted = scores_of(tmp_path / "model.onnx", table, tmp_path, photos=examples)["predicted"]
    assert np.mean(predicted[classes == "Massive coral"] == "Coral; Massive coral") > 0.7


def test_soft_labels_are_learnt_and_blanks_ignored(train, examples, tmp_path):
    names, classes = listed(examples)
    sand = np.where(classes == "Sand", 0.8, 0.2)
    always = np.where(np.arange(len(names)) % 2, "0.9", "")
    table = write_table(tmp_path / "t.csv", {"image": names, "Sand": sand, "Always": always})
    results = train(table, images=examples)
    assert "F1" not in results
    assert results["MAE"] < results["RMSE"] < sand.std() / 2 and 0 < results["KL"] < 0.03
    scores = scores_of(tmp_path / "model.onnx", table, tmp_path, photos=examples)
    assert scores["Always"] == pytest.approx(0.9, abs=0.02)


def test_tables_whose_classes_differ_are_refused(train, tmp_path):
    write_table(tmp_path / "train.csv", {"FileName": ["a.png"], "Sand": 0.2, "Rock": 0.4})
    write_table(tmp_path / "val.csv", {"FileName": ["b.png"], "Sand": 0.2, "Rocks": 0.4})
    with pytest.raises(UserError, match="Only one of them has: Rock, Rocks"):
        train(tmp_path)


@pytest.mark.slow
def test_balancing_lifts_a_rare_class(train, examples, tmp_path):
    names, _ = listed(examples)
    labels = np.where(np.arange(len(names)) % 10, "common", "rare")
    table = write_table(tmp_path / "t.csv", {"file": names, "class": labels})
    means = []
    for balance in (False, True):
        train(table, images=examples, balance=balance)
        means.append(
            scores_of(tmp_path / "model.onnx", table, tmp_path, photos=examples)["rare"].mean()
        )
    assert means[0] == pytest.approx(0.1, abs=0.02) and means[1] > means[0] + 0.05


@pytest.mark.slow
def test_fine_tuning_changes_the_backbone_that_is_saved(train, two_classes, tmp_path, log):
    def weights():
        tensors = onnx.load(tmp_path / "model.onnx").graph.initializer
        return next(t.raw_data for t in tensors if t.name.endswith("cls_token"))

    train(two_classes)
    frozen = weights()
    results = train(two_classes, fine_tune=True, epochs=2, folds=1, test_share=0.2)
    assert results["F1"] > 0.8 and "No epoch" not in log
    assert weights() != frozen
    assert list(scores_of(tmp_path / "model.onnx", two_classes, tmp_path)["predicted"]) == list(
        listed(two_classes)[1]
    )


@pytest.mark.slow
def test_a_tile_student_maps_the_unsurveyed_part(train, site, tmp_path, log):
    camera = {"fov_along": demo.FOV_ALONG, "fov_across": demo.FOV_ACROSS}
    tiles = tmp_path / "tiles.gpkg"
    habitrace.labeltiles(ortho=site.ortho, survey=site.survey, tile_size=1, output=tiles, **camera)
    with pytest.raises(UserError, match="If its rows are tiles, give ORTHO"):
        train(tiles)
    assert train(tiles, ortho=site.ortho)["RMSE"] < 0.25
    model, output = tmp_path / "model.onnx", tmp_path / "p.tif"
    done = qgis_process("classifytiles", ORTHO=site.ortho, MODEL=model, OUTPUT=output)
    names = ModelFile(model).card.classes.names
    assert not {"coverage", "n_frames", "tile_id"} & set(names)
    seagrass = read_raster(output, names.index("Seagrass") + 1)
    assert seagrass.shape == (18, 22) and results_of(done)["TILES"] == np.isfinite(seagrass).sum()
    present = (read_raster(site.truth) == 2).reshape(18, 50, 22, 50).any(axis=(1, 3))
    unseen = np.isfinite(seagrass) & (np.arange(22) > 14)
    assert roc_auc_score(present[unseen], seagrass[unseen]) > 0.85


def test_the_reef_tiles_are_read_as_they_are(train, data, tmp_path, log):
    results = train(data / "reef")
    assert "20 soft-label examples to learn from, and 10 to test on" in log
    assert len(ModelFile(tmp_path / "model.onnx").card.classes) == 13
    assert results["RMSE"] < 0.4


def test_augmentation_never_stops_for_the_number_of_examples():
    counts = [count_augmented_copies("full", None, n) for n in (100, 750, 3000, 500_000)]
    assert counts == [4, 2, 1, 1]
    assert count_augmented_copies("none", None, 100) == count_augmented_copies("full", 0, 100) == 0

"""Training, mapping and scoring on folders of plain photos."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import habitrace
from habitrace import UserError
from habitrace.core.geo.grid import Grid
from habitrace.core.labels import from_photos
from habitrace.core.photos.imagery import open_imagery
from habitrace.core.photos.store import RasterStore
from habitrace.core.raster.dataset import open_dataset
from habitrace.models.inference import selection
from habitrace.progress import Progress
from support import (
    box,
    class_names,
    corner,
    read_columns,
    read_raster,
    write_layer,
    write_raster,
)

COLOURS = np.array([(0, 0, 0), (40, 70, 170), (210, 190, 140), (40, 140, 50)])
OPEN_FILES = Path("/dev/fd")
NAMES = {1: "Water", 2: "Sediment", 3: "Vegetation"}


def bands(*ids, height=96, width=144):
    """Upright stripes of classes."""
    return np.tile(np.repeat(np.uint8(ids), width // len(ids)), (height, 1))


def picture(ids):
    noise = np.random.default_rng(0).integers(-12, 12, (*ids.shape, 3))
    return Image.fromarray((COLOURS[ids] + noise).clip(0, 255).astype(np.uint8))


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def photo(path, ids, **options):
    picture(ids).save(made(path), **options)
    return path


def labels(path, ids, names=None):
    if path.suffix.lower() != ".png":
        return write_raster(made(path), ids, crs=None, names=names)
    image = Image.fromarray(ids)
    image.putpalette(COLOURS.astype(np.uint8).tobytes())
    image.save(made(path))
    return path


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def files_in(folder):
    return {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def river(tmp_path_factory):
    """A model, from photos whose labels lie beside them under all kinds of names."""
    folder = tmp_path_factory.mktemp("river")
    photo(folder / "a.JPG", bands(1, 2, 3))
    labels(folder / "A_Labels.tif", bands(1, 2, 3))
    labels(folder / "a_classes.tif", bands(3, 1, 2))
    photo(folder / "day2/a.png", bands(3, 1))
    labels(folder / "day2/a_classes.tif", bands(3, 1), NAMES)
    picture(bands(2, 3)).rotate(90, expand=True).save(folder / "b.jpg", exif=turned(6))
    labels(folder / "b_mask.png", bands(2, 3))
    model = tmp_path_factory.mktemp("model") / "river.onnx"
    habitrace.train(ortho=folder, labels=folder, output=model, steps=37)
    assert files_in(model.parent) == {"river.onnx", "river.safetensors"}
    return model


def test_every_kind_of_photo_is_mapped(river, tmp_path, log):
    photos, maps, ids = tmp_path / "photos", tmp_path / "maps", bands(2, 1, 3)
    photo(photos / "a.JPEG", ids)
    photo(photos / "a.png", ids[:, ::-1])
    photo(photos / "day 2/v1.2.webp", ids)
    picture(ids).convert("CMYK").save(photos / "cmyk.jpg")
    picture(ids).quantize(64).save(photos / "palette.tif")
    picture(ids).convert("L").save(photos / "grey.tif")
    picture(ids).rotate(-90, expand=True).save(photos / "turned.jpg", exif=turned(8))
    holed = picture(ids)
    holed.putalpha(Image.fromarray(bands(255, 255, 0)))
    holed.save(photos / "holed.png")
    write_raster(photos / "placed.tif", np.moveaxis(np.array(picture(ids)), -1, 0))
    Image.new("RGBA", (64, 64)).save(photos / "clear.png")
    Image.new("RGB", (64, 64)).save(photos / "black.jpg")
    (photos / "cut.jpg").write_bytes((photos / "a.JPEG").read_bytes()[:900])
    (photos / "torn.tif").write_bytes((photos / "placed.tif").read_bytes()[:20_000])
    habitrace.segment(ortho=photos, model=river, output=maps, confidence=maps, listener=log)

    expected = dict.fromkeys(["a.JPEG", "day 2/v1.2", "cmyk", "palette", "turned", "placed"], ids)
    expected |= {"a.png": ids[:, ::-1], "holed": bands(2, 1, 0)}
    for stem, truth in expected.items():
        assert np.mean(read_raster(maps / f"{stem}_classes.tif") == truth) > 0.9, stem
    endings = ("classes.tif", "classes.tif.aux.xml", "classes.qml", "confidence.tif")
    assert files_in(maps) == {f"{stem}_{end}" for stem in [*expected, "grey"] for end in endings}
    assert class_names(maps / "grey_classes.tif") == NAMES
    with open_dataset(maps / "placed_classes.tif") as placed:
        assert placed.crs and placed.transform == corner(1)
    assert all(f"Skipped {name}" in log for name in ("clear", "black", "cut", "torn"))
    assert sum("runs on the pixels" in message for message in log) == 2  # With a CRS, and without.

    habitrace.segment(ortho=photos / "turned.jpg", model=river, output=tmp_path / "one.tif")
    assert (tmp_path / "one.tif").read_bytes() == (maps / "turned_classes.tif").read_bytes()


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_turned_photo_lies_on_its_stored_pixels(tmp_path, orientation, suffix):
    stored, path = np.arange(1, 16, dtype=np.uint8).reshape(3, 5), tmp_path / f"a.{suffix}"
    Image.fromarray(stored).save(path, exif=turned(orientation))
    with open_imagery(path) as image:
        grid = image.grid
        upright = image.read(grid, grid.whole).pixels[0]
    x, y = grid.to_world(np.dstack(np.meshgrid(range(grid.width), range(grid.height))) + 0.5).T
    assert upright.tolist() != stored.tolist()
    assert (x > 0).all() and (y < 0).all()
    assert np.array_equal(stored[(-y).astype(int), x.astype(int)].T, upright)


def test_maps_may_lie_among_their_photos(river, tmp_path):
    photo(tmp_path / "a.png", bands(1, 2))
    labels(tmp_path / "a_labels.tif", bands(1, 1))
    photo(tmp_path / "b.png", bands(1, 2))
    for _ in range(2):
        habitrace.segment(ortho=tmp_path, model=river, output=tmp_path)
    assert len(list(tmp_path.glob("*_classes.tif"))) == 2
    results = habitrace.evaluate(input=tmp_path, truth=tmp_path, output=tmp_path / "r.html")
    assert results["ACCURACY"] == pytest.approx(0.5, abs=0.05)


def test_the_whole_folder_decides_the_runtime_once(river, tmp_path, log, monkeypatch):
    ids = bands(1, 2, height=256, width=256)
    monkeypatch.setattr(selection, "MIN_PX_FOR_REDUCED", 3 * ids.size)
    checks = []
    monkeypatch.setattr(selection, "_sample", lambda scene, *_: checks.append(scene) or [])
    for name, expected in (("a", 0), ("b", 0), ("c", 3)):
        photo(tmp_path / f"{name}.jpg", ids)
        habitrace.segment(ortho=tmp_path, model=river, output=tmp_path / "maps", listener=log)
        assert len(checks) == expected


def test_a_folder_with_nothing_to_map_error(river, tmp_path):
    values = {"ortho": tmp_path, "model": river, "output": tmp_path / "maps"}
    with pytest.raises(UserError, match="holds no photos"):
        habitrace.segment(**values)
    (tmp_path / "a.jpg").write_text("not a photo")
    with pytest.raises(UserError, match="None of the photos"):
        habitrace.segment(**values)
    with pytest.raises(UserError, match=r"Cannot open a\.jpg"):
        habitrace.segment(ortho=tmp_path / "a.jpg", model=river, output=tmp_path / "a.tif")
    assert files_in(tmp_path) == {"a.jpg"}


@pytest.mark.slow
def test_further_training_keeps_the_classes_that_the_labels_lack(river, tmp_path, log):
    photos, model = tmp_path / "photos", tmp_path / "tuned.onnx"
    photo(photos / "a.jpg", bands(2, 2))
    photo(photos / "b.jpg", bands(1, 3))
    labels(tmp_path / "few/a.png", bands(2, 0))
    habitrace.train(
        ortho=photos,
        labels=tmp_path / "few",
        start_model=river,
        output=model,
        steps=20,
        listener=log,
    )
    habitrace.segment(
        ortho=photo(tmp_path / "c.png", bands(3, 2, 1)), model=model, output=tmp_path / "c.tif"
    )
    assert class_names(tmp_path / "c.tif") == NAMES
    assert np.mean(read_raster(tmp_path / "c.tif") == bands(3, 2, 1)) > 0.9
    assert "without labels, left out: 1 (b.jpg)" in log


@pytest.mark.skipif(not OPEN_FILES.is_dir(), reason="Open files cannot be counted here")
def test_many_photos_stay_within_the_limits(tmp_path, log, monkeypatch):
    monkeypatch.setattr(from_photos, "MAX_PHOTOS", 100)
    monkeypatch.setattr(from_photos, "MAX_KEPT_PX", 100 * 16 * 16)
    ids = np.ones((32, 32), np.uint8)
    first = photo(tmp_path / "p/0.png", ids), labels(tmp_path / "p/0_classes.tif", ids)
    for number in range(1, 400):
        for path in first:
            shutil.copy(path, path.with_name(path.name.replace("0", str(number))))
    speck = np.pad(np.full((4, 4), 2, np.uint8), [(24, 4), (24, 4)])
    photo(tmp_path / "p/real.png", speck.clip(1))
    labels(tmp_path / "p/real_labels.png", speck)
    folder, before = [str(tmp_path / "p")], len([*OPEN_FILES.iterdir()])
    with RasterStore(tmp_path) as store:
        photos = from_photos.PhotoSet(folder, folder, 0, Progress())
        images, sources = photos.labelled(None, store, Progress(log))
        pixels = [image.read(image.grid, image.grid.whole).pixels for image in images]
        marks = [r.sample(image.grid) for r, image in zip(sources.layers, images, strict=True)]
        assert len([*OPEN_FILES.iterdir()]) - before <= 64
    assert np.shape(pixels) == (100, 3, 16, 16)
    assert (marks[0] == 2).sum() == 16
    assert ((pixels[0][0] > 128) == (marks[0] == 2)).all()
    assert "used: 100 of 401" in log and "25% of each" in log


@given(st.integers(1, 500), st.integers(1, 500), *[st.floats(0.001, 0.999)] * 3)
def test_a_kept_part_lies_in_its_photo_and_holds_its_centre(width, height, across, down, share):
    grid, col, row = Grid(None, corner(1), width, height), across * width, down * height
    part = from_photos._part_around(col, row, share, grid)
    assert part.clipped(grid.whole) == part
    assert part.col <= col < part.col + part.width and part.row <= row < part.row + part.height
    assert (part.width - 1) * (part.height - 1) <= share * grid.whole.area <= part.area + 1e-6


@pytest.mark.parametrize(
    ("name", "ids", "message"),
    [
        ("other_labels.tif", bands(1, 2), "No class raster in LABELS"),
        ("day1/a_labels.tif", bands(1, 2, height=50), r"144 × 50 pixels, but a\.jpg is 144 × 96"),
        ("day1/a_labels.tif", bands(1, 2).T, "the way up that a viewer shows it"),
        ("a_labels.tif", bands(1, 2), r"any of day1/a\.jpg, day2/a\.jpg"),
    ],
)
def test_labels_that_fit_no_photo_error(tmp_path, name, ids, message):
    for day in ("day1", "day2"):
        photo(tmp_path / f"photos/{day}/a.jpg", bands(1, 2))
    labels(tmp_path / "labels" / name, ids)
    with pytest.raises(UserError, match=message):
        habitrace.train(
            ortho=tmp_path / "photos", labels=tmp_path / "labels", output=tmp_path / "m.onnx"
        )


def test_polygons_with_a_folder_error(river, tmp_path):
    photo(tmp_path / "a.jpg", bands(1, 2))
    layer = write_layer(tmp_path / "shapes.gpkg", [box(0, 0, 9, 9)], label=["Water"])
    with pytest.raises(UserError, match=r"shapes\.gpkg cannot be used"):
        habitrace.train(ortho=tmp_path, labels=layer, output=tmp_path / "m.onnx")
    with pytest.raises(UserError, match="AREA applies to one raster"):
        habitrace.segment(ortho=tmp_path, model=river, area=layer, output=tmp_path / "maps")
    with pytest.raises(UserError, match="folder of class rasters"):
        habitrace.evaluate(input=tmp_path, truth=layer, output=tmp_path / "r.html")


@pytest.fixture
def evaluate(tmp_path, log):
    def run(**values):
        folders = {"input": tmp_path / "maps", "truth": tmp_path / "truth"}
        files = {"output": tmp_path / "report.html", "table": tmp_path / "table.csv"}
        return habitrace.evaluate(**folders | files | values, listener=log)

    return run


def test_photos_are_scored_alone_and_pooled(evaluate, tmp_path, log):
    maps, truth = tmp_path / "maps", tmp_path / "truth"
    labels(maps / "a_classes.tif", bands(1, 2), NAMES)
    labels(truth / "A_LABELS.PNG", bands(1, 2))
    labels(truth / "a_classes.tif", bands(3, 3))
    labels(maps / "b&c_classes.tif", bands(1, 2, 2, 2), {1: "Sediment", 2: "Water"})
    labels(truth / "masks/b&c_mask.tif", bands(2, 2, 1, 0), NAMES)
    labels(maps / "spare_classes.tif", bands(1, 2), NAMES)
    write_raster(maps / "a_confidence.tif", bands(1, 1) / 2, crs=None)
    assert evaluate()["ACCURACY"] == pytest.approx(6 / 7)
    assert "Maps without truth, left out: 1" in log

    labels(truth / "lost.png", bands(3, 3))
    assert evaluate()["ACCURACY"] == pytest.approx(6 / 11)
    assert "counts as missed: 1 (lost.png)" in log
    table = read_columns(tmp_path / "table.csv")
    rows = table["class"] == ""
    assert list(table["photo"][rows]) == [
        "Pooled",
        "lost.png",
        "masks/b&c_mask.tif",
        "A_LABELS.PNG",
    ]
    assert table["accuracy"][rows].astype(float) == pytest.approx([6 / 11, 0, 2 / 3, 1])
    report = (tmp_path / "report.html").read_text()
    assert "b&amp;c_mask.tif" in report and report.count("<table>") == 5
    assert evaluate(input=maps / "a_classes.tif")["ACCURACY"] == 1


def test_the_map_of_a_turned_photo_is_scored_upright(river, evaluate, tmp_path):
    picture(bands(1, 3)).rotate(180).save(made(tmp_path / "truth/a.jpg"), exif=turned(3))
    truth = labels(tmp_path / "truth/a_labels.tif", bands(1, 3))
    habitrace.segment(ortho=tmp_path / "truth", model=river, output=tmp_path / "maps")
    assert evaluate()["ACCURACY"] > 0.9
    assert evaluate(input=tmp_path / "maps/a_classes.tif", truth=truth)["ACCURACY"] > 0.9


def test_truth_that_fits_no_map_error(evaluate, tmp_path):
    labels(tmp_path / "maps/a_classes.tif", bands(1, 2))
    labels(tmp_path / "truth/b_labels.tif", bands(1, 2))
    for truth in ("truth", "maps"):
        with pytest.raises(UserError, match="No map in INPUT"):
            evaluate(truth=tmp_path / truth)
    labels(tmp_path / "truth/a_labels.tif", bands(1, 2, height=50))
    with pytest.raises(UserError, match="144 × 50 pixels"):
        evaluate()

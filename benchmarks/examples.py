"""Example photos, cut from labelled imagery to stand in for a user's own."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import CASES, Bench, qgis_process
from PIL import Image
from scipy.ndimage import uniform_filter

import habitrace
from habitrace.core.arrays import Array
from habitrace.core.raster.dataset import open_dataset

RIVER_CLASSES = {"1": "Water", "2": "Sediment", "3": "Vegetation"}
SURVEY_PHOTO_PX, RIVER_PHOTO_PX = 70, 256
_PER_CLASS, _CANDIDATES = 80, 3000
# Roads are narrower than a photo, so the purest photos that there are have to do.
_PURE_SHARE, _LEAST_SHARE = 0.7, 0.3


class Case(NamedTuple):
    """Example photos, imagery of so many pixels to map, and truth that no example shows."""

    name: str
    examples: Path
    imagery: Path
    pixels: int
    truth: Path

    def score(self, mapped: str) -> float:
        """Return the mean IoU of a map, or of a folder of them."""
        report = self.examples.with_suffix(".html")
        return habitrace.evaluate(input=mapped, truth=self.truth, output=report)["MEAN_IOU"]


def photo_cases(bench: Bench) -> Iterator[Case]:
    """Yield the five survey images, then the river's test photos."""
    for name in CASES:
        yield survey_case(bench, name)
    river, folder = bench.data / "river", bench.work / "examples/river"
    if not folder.exists():
        photos = sorted(river.glob("train/*.jpg"))
        scenes = [(read(p), read(p.with_name(f"{p.stem}_labels.tif"))) for p in photos]
        cut_examples(scenes, RIVER_CLASSES, RIVER_PHOTO_PX, folder)
    pixels = sum(read(photo)[0].size for photo in river.glob("test/*.jpg"))
    yield Case("river", folder, river / "test", pixels, river / "test")


def survey_case(bench: Bench, name: str) -> Case:
    """Cut examples from west of a survey image's test truth."""
    source, folder = bench.data / "surveys" / name, bench.work / "examples" / name
    ortho, test = source / "ortho.tif", source / "truth_test.tif"
    is_tested = read(test)[0] > 0
    if not folder.exists():
        west = np.s_[..., : is_tested.any(axis=0).argmax()]
        names = json.loads((source / "case.json").read_text())["classes"]
        scene = read(ortho)[west], read(source / "truth.tif")[west]
        cut_examples([scene], names, SURVEY_PHOTO_PX, folder)
    return Case(name, folder, ortho, is_tested.size, test)


def trained(examples: Path, **parameters: object) -> Path:
    """Train a classifier on example photos."""
    path = examples.with_suffix(".onnx")
    qgis_process("trainclassifier", PHOTOS=examples, OUTPUT=path, **parameters)
    return path


def read(path: Path) -> Array:
    """Return a raster's (bands, rows, cols) values."""
    with open_dataset(path) as dataset:
        return dataset.read()


def cut_examples(
    scenes: Iterable[tuple[Array, Array]],
    names: dict[str, str],
    side_px: int,
    folder: Path,
    per_class: int = _PER_CLASS,
) -> Path:
    """Fill a folder per class from pairs of imagery and labels. Its name keeps the class's id."""
    rng, scenes = np.random.default_rng(0), list(scenes)
    for class_id, name in names.items():
        found = []
        for pixels, labels in scenes:
            share = uniform_filter((labels[0] == int(class_id)).astype(np.float32), side_px)
            for row, col in rng.integers(0, np.array(share.shape) - side_px, (_CANDIDATES, 2)):
                if (own := share[row + side_px // 2, col + side_px // 2]) > _LEAST_SHARE:
                    photo = pixels[:3, row : row + side_px, col : col + side_px]
                    found.append((min(own, _PURE_SHARE) + rng.random() / 1000, photo))
        own_folder = folder / f"{class_id}_{name}"
        own_folder.mkdir(parents=True, exist_ok=True)
        for number, (_, photo) in enumerate(sorted(found, key=lambda f: -f[0])[:per_class]):
            Image.fromarray(photo.transpose(1, 2, 0)).save(own_folder / f"{number}.png")
    return folder

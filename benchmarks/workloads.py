"""An input for every algorithm, at three sizes. No speed was tuned on this imagery."""

import math
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
import shapely
import sonar
from examples import cut_examples, read
from harness import Bench
from labeltiles import write_survey
from PIL import ExifTags, Image
from segment import write_mosaic

import habitrace
from habitrace.core.geo.vector import Features
from habitrace.core.geo.vector_writing import write_features

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import inaturalist_mock

CASE = "dubai-2"
_LAYERS, _CLASSES = ("ortho", "truth"), ("Building", "Land", "Road", "Vegetation", "Water")
# As a multiple of the usual input's pixels, frames, photos or points.
SIZES = {"small": 0.01, "usual": 1, "ten times": 10}
# Training's length follows its own schedule, so a short one shows what surrounds it.
_BRIEFLY = {"STEPS": 10}
_CAMERA = {"FOV_ALONG": 40, "FOV_ACROSS": 60}


class Workloads:
    """Makes each input when it is first needed, and keeps it."""

    def __init__(self, bench: Bench, size: str) -> None:
        self._bench, self._times = bench, SIZES[size]
        self.folder = bench.work / f"scaling-{size.replace(' ', '-')}"
        self.folder.mkdir(exist_ok=True)

    def of(self, step: str) -> dict[str, object]:
        """Return a step's parameters."""
        out = self.folder / "out" / step
        ortho, truth = (lambda px=6000, name=name: self.mosaic(name, px) for name in _LAYERS)
        folder = {"OUTPUT_FOLDER": out}
        raster, layer, page, model = (
            {"OUTPUT": out.with_suffix(end)} for end in (".tif", ".gpkg", ".html", ".onnx")
        )
        return {
            "setup": dict,
            "diagnose": lambda: {"OUTPUT": out.with_suffix(".txt")},
            "demo": lambda: {"WIDTH_PX": max(self._side(1200), 500)} | folder,
            "exportmodel": lambda: {"MODEL": self._bench.model(CASE)} | model,
            "exporttiles": lambda: {"ORTHO": ortho(3000), "LABELS": truth(3000)} | folder,
            "mapfromsurvey": lambda: (
                {"ORTHO": ortho(2000), "SURVEY": self.survey(2000)} | _CAMERA | _BRIEFLY | folder
            ),
            "mapfromlabels": lambda: (
                {"ORTHO": ortho(2000), "LABELS": self.outlines(2000)} | _BRIEFLY | folder
            ),
            "mapfromquadrats": lambda: (
                {"ORTHO": ortho(2000), "QUADRATS": self.quadrats(2000)} | folder
            ),
            "mapfromphotos": lambda: (
                {"ORTHO": ortho(1000), "PHOTOS": self.examples(2)} | _BRIEFLY | folder
            ),
            "retrain": lambda: (
                {"ORTHO": ortho(2000), "INPUT": truth(2000), "ANNOTATIONS": self.outlines(2000)}
                | _BRIEFLY
                | folder
            ),
            "importphotos": lambda: {"PHOTOS": self.photos(500)} | layer,
            "fetchphotos": lambda: (
                {"TAXA": "Abies", "PHOTOS_PER_CLASS": self._count(100), "API_URL": self._service}
                | folder
            ),
            "trainclassifier": lambda: {"PHOTOS": self.examples(4)} | model,
            "classifyphotos": lambda: {"INPUT": self.photos(30), "MODEL": self._classifier} | layer,
            "pseudolabel": lambda: {"INPUT": ortho(1200), "MODEL": self._classifier} | raster,
            "footprints": lambda: {"INPUT": self.survey()} | _CAMERA | layer,
            "interpolate": lambda: {"INPUT": self.survey()} | raster,
            "coarselabels": lambda: {"ORTHO": ortho(), "SURVEY": self.survey()} | raster,
            "labeltiles": lambda: {"ORTHO": ortho(), "SURVEY": self.survey()} | _CAMERA | layer,
            "outline": lambda: {"ORTHO": ortho(), "PROMPTS": self._points} | layer,
            "refinelabels": lambda: {"ORTHO": ortho(750), "INPUT": truth(750)} | raster,
            "train": lambda: {"ORTHO": ortho(), "LABELS": truth()} | _BRIEFLY | model,
            "segment": lambda: {"ORTHO": ortho(), "MODEL": self._bench.model(CASE)} | self._maps,
            "classifytiles": lambda: (
                {"ORTHO": ortho(1500), "MODEL": self._classifier, "TILE_SIZE": 5} | raster
            ),
            "reviewtiers": lambda: self.mapped("INPUT", "PROBABILITIES") | layer,
            "mergelabels": lambda: (
                {"ORTHO": ortho(), "ANNOTATIONS": self.outlines()}
                | self.mapped("LABELS", "CONFIDENCE")
                | raster
            ),
            "polygonize": lambda: self.mapped("INPUT", "CONFIDENCE") | layer,
            "evaluate": lambda: self.mapped("INPUT") | {"TRUTH": truth()} | page,
            "cover": lambda: (
                self.mapped("INPUT") | {"CELL_SIZE_M": 10, "SAMPLE_SIZE": 500} | folder
            ),
            "change": lambda: self.mapped("AFTER") | {"BEFORE": truth()} | folder,
            "sensortransfer": lambda: self._sensors | {"CLASS_FIELD": "class"} | folder,
            "rasterfeatures": lambda: {"INPUT": self._backscatter} | raster,
        }[step]()

    def mosaic(self, name: str, usual_px: int = 6000) -> Path:
        """Return the case's imagery or truth, mirrored over a square."""
        side_px = self._side(usual_px)
        path = self._bench.work / f"{CASE}-{side_px}" / f"{name}.tif"
        path.parent.mkdir(exist_ok=True)
        return write_mosaic(self._bench.case(CASE) / f"{name}.tif", path, side_px)

    def mapped(self, *names: str) -> dict[str, Path]:
        """Return the mosaic's map and its confidence, under these names."""
        if not self._maps["OUTPUT"].exists():
            habitrace.segment(**self.of("segment"))
        return dict(zip(names, self._maps.values(), strict=False))

    def survey(self, usual_px: int = 6000) -> Path:
        """Simulate 5,700 frames of 31 classes, in a corner of a mosaic."""
        with rasterio.open(self.mosaic("ortho", usual_px)) as image:
            corner = image.crs.to_wkt(), image.bounds.left, image.bounds.top
            side_m = min(image.bounds.right - image.bounds.left, math.sqrt(self._times) * 35)
        return self._kept(
            f"survey-{usual_px}.csv",
            lambda path: write_survey(path, corner, side_m, *self._sides(57, 100)),
        )

    def outlines(self, usual_px: int = 6000) -> Path:
        """Simulate 100 round annotations."""
        points, ids, crs = self._scattered(100, usual_px)
        names = np.array(_CLASSES, object)[ids - 1]
        layer = Features("", crs, shapely.buffer(points, 0.5), {"class_name": names})
        return self._kept(f"outlines-{usual_px}.gpkg", lambda path: write_features(path, layer))

    def quadrats(self, usual_px: int) -> Path:
        """Simulate 100 quadrats, each of one class."""
        points, ids, crs = self._scattered(100, usual_px)
        cover = {name: 100.0 * (ids == number) for number, name in enumerate(_CLASSES, 1)}
        layer = Features("", crs, points, cover)
        return self._kept(f"quadrats-{usual_px}.gpkg", lambda path: write_features(path, layer))

    def photos(self, usual: int) -> Path:
        """Cut geotagged JPEGs of 1920 × 1080 from the imagery."""

        def write(folder: Path) -> None:
            folder.mkdir()
            with Image.open(self._bench.case(CASE) / "ortho.tif") as image:
                whole = image.convert("RGB").resize((2400, 1400))
            for number in range(self._count(usual)):
                exif = Image.Exif()
                exif.get_ifd(ExifTags.IFD.GPSInfo).update(
                    {1: "S", 2: (21, 6, number / 1000), 3: "E", 4: (55, 15, 0)}
                )
                top, left = divmod(number, 400)
                photo = whole.crop((left, top, left + 1920, top + 1080))
                photo.save(folder / f"{number}.jpg", exif=exif, quality=60)

        return self._kept(f"photos-{usual}", write)

    def examples(self, usual: int) -> Path:
        """Cut so many example photos of each class."""
        scene = [read(self._bench.case(CASE) / f"{name}.tif") for name in _LAYERS]
        names, count = {str(n): own for n, own in enumerate(_CLASSES, 1)}, self._count(usual)
        return self._kept(
            f"examples-{usual}", lambda path: cut_examples([scene], names, 70, path, count)
        )

    @property
    def _maps(self) -> dict[str, Path]:
        return {"OUTPUT": self.folder / "classes.tif", "CONFIDENCE": self.folder / "sureness.tif"}

    @property
    def _classifier(self) -> Path:
        if not (path := self._bench.work / f"{CASE}-classifier.onnx").exists():
            habitrace.trainclassifier(photos=self.examples(4), output=path, augmented_copies=0)
        return path

    @property
    def _points(self) -> Path:
        points, _, crs = self._scattered(4, 6000)
        layer = Features("", crs, points, {})
        return self._kept("points.gpkg", lambda path: write_features(path, layer))

    @cached_property
    def _service(self) -> str:
        server = inaturalist_mock.MockINaturalist().__enter__()
        server.observe(inaturalist_mock.FIR, self._count(100))
        return server.url

    @property
    def _sensors(self) -> dict[str, Path]:
        case = self.mosaic("ortho", 2000).parent
        for name in ("truth", "truth_test"):
            self.mosaic(name, 2000)
        return sonar.write_case(case, self.folder / "sonar", 8, 0)

    @property
    def _backscatter(self) -> Path:
        source = self._bench.data / "multibeam" / "bb2017.tif"
        return write_mosaic(source, self.folder / "backscatter.tif", self._side(2000))

    def _scattered(self, usual: int, usual_px: int) -> tuple[np.ndarray, np.ndarray, str]:
        rng, count = np.random.default_rng(0), self._count(usual)
        with rasterio.open(self.mosaic("truth", usual_px)) as truth:
            places = rng.uniform(truth.bounds[:2], truth.bounds[2:], (count, 2))
            return shapely.points(places), 1 + np.arange(count) % 5, truth.crs.to_wkt()

    def _count(self, usual: int) -> int:
        return max(round(usual * self._times), 2)

    def _side(self, usual_px: int) -> int:
        return max(round(usual_px * math.sqrt(self._times)), 300)

    def _sides(self, *usual: int) -> list[int]:
        return [round(own * math.sqrt(self._times)) for own in usual]

    def _kept(self, name: str, write: Callable[[Path], object]) -> Path:
        if not (path := self.folder / name).exists():
            write(path)
        return path

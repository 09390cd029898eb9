"""Steps that train a classifier of whole pictures, and apply it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from .classifier_options import LearningOptions, PseudoLabelOptions, RunningOptions
from .options import (
    CLASSIFIER_HELP,
    AreaOptions,
    BandOptions,
    ClusterOptions,
    PatchOptions,
    class_field,
    orthomosaic,
)
from .schema import Kind, Product, advanced, param, required
from .training import TrainingOptions

_EXAMPLES_HELP = (
    "A folder with a subfolder of photos per class. Or a table with a column of file names, and "
    "a class column or a column from 0 to 1 per class. Or a folder of such tables."
)


def _classifier() -> Any:
    return required(Kind.FILE, "Classifier", CLASSIFIER_HELP)


@dataclass(eq=False, repr=False)
class TrainClassifier(LearningOptions):
    """Train a classifier from example photos, or from labelled tiles.

    A photo may have one class, several, or a probability for each. The classifier
    is cross-validated, and gets a threshold for each class. Features are cached, so
    training again after you add or re-sort photos takes seconds.
    """

    name = "trainclassifier"
    title = "Train a photo classifier"
    group = "Photos"
    figures: ClassVar[dict[str, str]] = {
        "F1": "Mean F1 of the classes, on test or else validation photos",
        "AUC": "Mean AUC of the classes",
        "RMSE": "Root mean square error, for soft labels",
        "MAE": "Mean absolute error, for soft labels",
        "KL": "KL divergence, for soft labels",
    }

    photos: str = required(Kind.TABLE, "Examples", _EXAMPLES_HELP, or_folder=True)
    ortho: str | None = param(
        Kind.RASTER, "Orthomosaic", "If the examples are tiles from labeltiles: their imagery."
    )
    output: Path = required(
        Kind.NEW_FILE,
        "Classifier",
        "Its thresholds are also written beside it, as .thresholds.json.",
        suffixes=("onnx",),
        companions=("thresholds.json",),
    )
    report: Path | None = param(
        Kind.NEW_FILE, "Report", "The figures of each class.", suffixes=("html",)
    )


@dataclass(eq=False, repr=False)
class ClassifyPhotos(ClusterOptions, RunningOptions):
    """Add a classifier's score for each class to a survey's photos.

    The result keeps the survey's fields and positions, so it goes straight into
    mapfromsurvey or labeltiles. A photo that is missing or damaged gets no scores.
    """

    name = "classifyphotos"
    title = "Classify photos"
    group = "Photos"
    figures: ClassVar[dict[str, str]] = {
        "CLASSIFIED": "Photos classified",
        "SKIPPED": "Photos missing or damaged",
    }

    input: str = required(
        Kind.TABLE,
        "Survey",
        "A layer from importphotos, a table with a column of file names, or a folder of photos.",
        or_folder=True,
    )
    model: str = _classifier()
    photos: str | None = param(
        Kind.FOLDER, "Folder of the survey's photos", "If they are not where the survey says."
    )
    output: Path = required(
        Kind.NEW_VECTOR,
        "Scored survey",
        "Not a shapefile, which would cut the classes' names short.",
        any_geometry=True,
        suffixes=("gpkg", "geojson", "csv"),
    )


@dataclass(eq=False, repr=False)
class ClassifyTiles(ClusterOptions, RunningOptions, BandOptions):
    """Map an orthomosaic tile by tile, into a probability band for each class.

    Each cell of the result is one tile. Tiles that are partly nodata, black or white
    stay empty.
    """

    name = "classifytiles"
    title = "Classify tiles"
    group = "Models"
    figures: ClassVar[dict[str, str]] = {"TILES": "Tiles classified"}

    ortho: str = orthomosaic()
    model: str = _classifier()
    tile_size: float | None = param(
        Kind.NUMBER,
        "Tile size (m)",
        "If empty, that of the tiles that the classifier was trained on, or else 1.5.",
        limits=(0.01, 10_000),
    )
    max_blank: float = advanced(
        Kind.NUMBER,
        "Most blank (0 to 1)",
        "The share of a tile that may be nodata or black, or white.",
        limits=(0, 0.99),
        default=0.05,
    )
    output: Path = required(Kind.NEW_RASTER, "Probabilities", "A named band for each class.")


@dataclass(eq=False, repr=False)
class PseudoLabel(ClusterOptions, PseudoLabelOptions):
    """Label every pixel of an orthomosaic, or of drone photos, with a photo classifier.

    The labels are coarse, but a model that is trained on them is sharper and far quicker.
    """

    name = "pseudolabel"
    title = "Pseudo-labels from a classifier"
    group = "Photos"
    figures: ClassVar[dict[str, str]] = {"LABELLED_SHARE": "Share of the imagery with a label"}

    input: str = orthomosaic(or_folder=True)
    model: str = _classifier()
    output: Path = required(Kind.NEW_RASTER, "Pseudo-labels", "On the imagery's grid.")
    confidence: Path | None = param(
        Kind.NEW_RASTER, "Confidence", "The winning class's score, or its share of the votes."
    )


@dataclass(eq=False, repr=False)
class MapFromPhotos(
    PatchOptions, AreaOptions, TrainingOptions, PseudoLabelOptions, LearningOptions
):
    """Turn example photos of each habitat into a map of an orthomosaic, or of drone photos.

    A classifier learns from the examples and labels the imagery. A network then learns
    from those labels, and maps it. A few real labels, if you have them, correct that
    network at the end.
    """

    name = "mapfromphotos"
    title = "Map habitats from example photos"
    group = "Workflows"
    products: ClassVar[dict[str, Product]] = {
        "MAP": Product("classes.tif", Kind.NEW_RASTER, "Habitat map"),
        "CONFIDENCE": Product("confidence.tif", Kind.NEW_RASTER, "Confidence"),
        "PSEUDOLABELS": Product("pseudolabels.tif", Kind.NEW_RASTER, "Pseudo-labels"),
        "PATCHES": Product("patches.gpkg", Kind.NEW_VECTOR, "Patches"),
        "CLASSIFIER": Product("classifier.onnx", Kind.NEW_FILE, "Classifier"),
        "MODEL": Product("model.onnx", Kind.NEW_FILE, "Model"),
        "WEIGHTS": Product("model.safetensors", Kind.NEW_FILE, "Weights for further training"),
        "REPORT": Product("report.html", Kind.NEW_FILE, "Report"),
    }

    ortho: str = orthomosaic(or_folder=True)
    photos: str = required(Kind.TABLE, "Examples", _EXAMPLES_HELP, or_folder=True)
    labels: tuple[str, ...] = param(
        Kind.LAYER,
        "Real labels",
        "A few class rasters or polygons, of the examples' classes.",
        many=True,
        or_folder=True,
    )
    class_field: str | None = class_field("LABELS")
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")

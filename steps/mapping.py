"""Steps that train a model and map with it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import (
    SURVEY_HELP,
    AreaOptions,
    CameraOptions,
    ClusterOptions,
    InferenceOptions,
    PatchOptions,
    PositionOptions,
    ScreeningOptions,
    class_field,
    orthomosaic,
    position_error,
)
from .schema import Kind, Product, Step, advanced, param, required
from .training import CV_FIGURE, SAMPLE_PRODUCTS, TrainingOptions

_LABELS_HELP = (
    "Points, tables of positions, lines, polygons or class rasters, in any mix. "
    "Later polygons and rasters lie over earlier ones. "
    "Give one layer per orthomosaic, in the same order, if they have no CRS. "
    "For photos, a folder of class rasters that are named after them."
)
_FIGURES = {
    "AGREEMENT": "Mean IoU with the training labels of held-out ground; not an accuracy",
    **CV_FIGURE,
}


@dataclass(eq=False, repr=False)
class LabelOptions(TrainingOptions):
    """How the user's labels are read."""

    class_field: str | None = class_field("LABELS")
    position_error_m: float = position_error(
        "For points and lines: the class lies somewhere within this radius."
    )
    complete_zones: str | None = param(
        Kind.POLYGONS,
        "Zones where labelling is complete",
        "Unlabelled ground inside them is learnt as the class Background. Elsewhere it is ignored.",
    )
    weight_field: str | None = advanced(
        Kind.FIELD,
        "Weight field",
        "How much each feature counts; 1 if empty. A negative weight means: not this class.",
        parent="LABELS",
    )
    rough_labels: bool = advanced(
        Kind.BOOLEAN,
        "The labels are rough",
        "For coarse labels or a model's own map. The default recipe then learns by Dice alone.",
        default=False,
    )


@dataclass(eq=False, repr=False)
class MapFromLabels(PatchOptions, AreaOptions, InferenceOptions, LabelOptions, PositionOptions):
    """Turn GPS points, transects or a few polygons, on one site or several, into a habitat map.

    With points or lines, the map takes seconds, and the report gives its accuracy by
    spatial cross-validation.

    For one rare class, outline it and draw zones in which you have outlined all of it.
    For many classes, outline a few examples of each. To add a class to an earlier
    model, outline only that class and give the model as START_MODEL.
    """

    name = "mapfromlabels"
    title = "Map habitats from labels"
    group = "Workflows"
    figures: ClassVar[dict[str, str]] = _FIGURES
    products: ClassVar[dict[str, Product]] = SAMPLE_PRODUCTS

    ortho: str = orthomosaic(or_folder=True)
    labels: tuple[str, ...] = required(
        Kind.LAYER, "Labels", _LABELS_HELP, many=True, or_folder=True
    )
    other_sites: tuple[str, ...] = param(
        Kind.RASTER,
        "Other sites",
        "More imagery to learn from, where it has labels. Each is mapped too, into a subfolder.",
        many=True,
        or_folder=True,
    )
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")


@dataclass(eq=False, repr=False)
class Train(LabelOptions, ScreeningOptions, CameraOptions):
    """Train a segmentation model from labels, a survey, or both.

    Labels are points, lines, polygons or class rasters. Unlabelled ground is ignored, and rare
    classes are sampled more often. A survey adds its coarse labels underneath yours,
    and its scores over each frame's footprint. Orthomosaics may come from several
    sites, at different resolutions.

    In a folder of photos, each photo learns from the class raster that has its name,
    such as x_labels.tif for x.jpg.
    """

    name = "train"
    title = "Train a model"
    group = "Models"
    figures: ClassVar[dict[str, str]] = _FIGURES

    ortho: tuple[str, ...] = orthomosaic(many=True, or_folder=True)
    labels: tuple[str, ...] = param(Kind.LAYER, "Labels", _LABELS_HELP, many=True, or_folder=True)
    survey: tuple[str, ...] = param(Kind.TABLE, "Surveys", SURVEY_HELP, many=True)
    output: Path = required(
        Kind.NEW_FILE,
        "Model",
        "A network's weights for further training are written beside it, as .safetensors.",
        suffixes=("onnx",),
        companions=("safetensors",),
    )
    report: Path | None = param(
        Kind.NEW_FILE, "Report", "Training curves and settings.", suffixes=("html",)
    )


@dataclass(eq=False, repr=False)
class ForeignOptions(Step):
    """What another tool's model does not say about itself. Ours ignore these."""

    class_names: str | None = advanced(
        Kind.TEXT,
        "Other tools' models: class names",
        "In the order of its outputs, such as Sand, Coral. Needed if its metadata has none.",
    )
    model_resolution_m: float | None = advanced(
        Kind.NUMBER,
        "Other tools' models: ground resolution (m)",
        "Of its training imagery. If empty, its metadata's, or else the orthomosaic's.",
        limits=(0.0001, 10_000),
    )
    model_tile_px: int | None = advanced(
        Kind.INTEGER,
        "Other tools' models: side of a tile (pixels)",
        "For one that takes any size. If empty, its metadata's, or else 512.",
        limits=(16, 4096),
    )
    input_mean: str | None = advanced(
        Kind.TEXT,
        "Other tools' models: mean of each band",
        "Taken from values that run from 0 to 1, such as 0.485, 0.456, 0.406.",
    )
    input_std: str | None = advanced(
        Kind.TEXT,
        "Other tools' models: standard deviation of each band",
        "Divides them next, such as 0.229, 0.224, 0.225. For 0 to 255, give 0.0039216.",
    )
    model_output: str = advanced(
        Kind.CHOICE,
        "Other tools' models: kind of output",
        "auto takes values outside 0 to 1 for logits.",
        choices=("auto", "probabilities", "logits"),
        default="auto",
    )


@dataclass(eq=False, repr=False)
class Segment(ForeignOptions, ClusterOptions, AreaOptions, InferenceOptions):
    """Map an orthomosaic, or a folder of photos, with a trained model.

    The imagery is streamed, so it can be of any size. It is resampled to the ground
    resolution that the model was trained at, and the map has no tile seams.
    """

    name = "segment"
    title = "Map with a model"
    group = "Models"

    ortho: str = orthomosaic(or_folder=True)
    model: str = required(
        Kind.FILE,
        "Model",
        "From train, sensortransfer or a workflow; or a Deepness or other ONNX segmentation model.",
        suffixes=("onnx",),
    )
    output: Path = required(
        Kind.NEW_RASTER,
        "Habitat map",
        "On the orthomosaic's grid. For photos, a folder with x_classes.tif for each x.jpg.",
    )
    confidence: Path | None = param(
        Kind.NEW_RASTER, "Confidence", "The winning class's probability, from 0 to 1."
    )
    probabilities: Path | None = param(
        Kind.NEW_RASTER, "Probabilities", "A named band for each class, from 0 to 1."
    )
    unfamiliar: Path | None = advanced(
        Kind.NEW_RASTER,
        "Unfamiliar ground",
        "For a model from sensortransfer: where the data is unlike what it has seen.",
    )

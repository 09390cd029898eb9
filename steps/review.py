"""Steps that turn a look at the map into better labels, and a better map."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import AreaOptions, InferenceOptions, class_field, orthomosaic
from .schema import Kind, Product, Step, advanced, param, required
from .training import TrainingOptions


@dataclass(eq=False, repr=False)
class NoteOptions(Step):
    """The labels that there were, and what the user has added in the dock."""

    labels: tuple[str, ...] = param(
        Kind.LAYER,
        "Existing labels",
        "Class rasters or polygon layers; later ones lie over earlier ones.",
        many=True,
    )
    annotations: str | None = param(
        Kind.POLYGONS, "Annotations", "Outlines with a class: the dock's, or any polygon layer."
    )
    decisions: str | None = param(Kind.POLYGONS, "Review decisions", "The dock's decisions layer.")
    class_field: str | None = class_field("LABELS")


@dataclass(eq=False, repr=False)
class ReviewTiers(NoteOptions):
    """Cut a map into patches to review, in high, moderate and low confidence tiers.

    The patches are ranked, the most informative first. With existing labels, a
    high-tier patch that they do not have is flagged as a candidate. Ground that has
    been annotated or decided is left out, so a new map does not ask again.
    """

    name = "reviewtiers"
    title = "Patches to review"
    group = "Review"
    figures: ClassVar[dict[str, str]] = {
        "HIGH_COUNT": "Patches in the high tier",
        "MODERATE_COUNT": "Patches in the moderate tier",
        "LOW_COUNT": "Patches in the low tier",
        "CANDIDATE_COUNT": "Confident patches outside the labels",
    }

    input: str = required(Kind.RASTER, "Habitat map", "A class raster.")
    probabilities: str = required(
        Kind.RASTER,
        "Probabilities or confidence",
        "A band for each class, or one of confidence, from 0 to 1 on the map's grid.",
    )
    area: str | None = param(Kind.POLYGONS, "Area of interest", "Only this ground is reviewed.")
    high: float = param(
        Kind.NUMBER,
        "High tier from (0 to 1)",
        "A patch's mean confidence.",
        limits=(0, 1),
        default=0.9,
    )
    moderate: float = param(
        Kind.NUMBER,
        "Moderate tier from (0 to 1)",
        "Below this is the low tier.",
        limits=(0, 1),
        default=0.7,
    )
    min_area_m2: float | None = advanced(
        Kind.NUMBER, "Smallest patch (m²)", "If empty, 64 pixels.", limits=(0, 1e12)
    )
    patch_size_m: float | None = advanced(
        Kind.NUMBER,
        "Size of the squares that wide patches are cut into (m)",
        "If empty, 128 pixels.",
        limits=(0.001, 1e6),
    )
    output: Path = required(Kind.NEW_VECTOR, "Review queue", "In the map's CRS, in rank order.")


@dataclass(eq=False, repr=False)
class MergeLabels(NoteOptions):
    """Lay annotations and review decisions over existing labels, for train.

    New classes are appended. A confirmed or changed patch becomes a label, and a
    rejected one becomes evidence against its class. Existing labels count for less
    than what you checked, and may be a model's own map.
    """

    name = "mergelabels"
    title = "Merge labels"
    group = "Review"

    ortho: str = required(Kind.RASTER, "Orthomosaic", "Its grid is the result's.")
    confidence: str | None = param(
        Kind.RASTER,
        "Confidence",
        "If the first of the labels is a model's map: its doubtful ground is left unlabelled.",
    )
    min_confidence: float = advanced(
        Kind.NUMBER,
        "Least confidence (0 to 1)",
        "Used with CONFIDENCE.",
        limits=(0, 1),
        default=0.9,
    )
    label_weight: float = advanced(
        Kind.NUMBER,
        "Weight of the existing labels (0 to 1)",
        "Annotations and decisions have 1.",
        limits=(0.01, 1),
        default=0.2,
    )
    output: Path = required(
        Kind.NEW_RASTER, "Merged labels", "Bands: the class, a class that it is not, the weight."
    )


@dataclass(eq=False, repr=False)
class Retrain(AreaOptions, InferenceOptions, TrainingOptions, NoteOptions):
    """Improve a map with annotations and review decisions, and show what changed.

    This runs mergelabels, train and segment, as the dock's Retrain button does.
    The map's own confident ground serves as labels wherever there are no others.
    """

    name = "retrain"
    title = "Retrain after review"
    group = "Workflows"
    figures: ClassVar[dict[str, str]] = {"CHANGED_SHARE": "Share of the map that changed class"}
    products: ClassVar[dict[str, Product]] = {
        "CHANGES": Product("changes.tif", Kind.NEW_RASTER, "Changed ground"),
        "MAP": Product("classes.tif", Kind.NEW_RASTER, "Habitat map"),
        "NEW_CONFIDENCE": Product("confidence.tif", Kind.NEW_RASTER, "Confidence"),
        "AREAS": Product("changes.csv", Kind.NEW_FILE, "Areas before and after"),
        "MERGED_LABELS": Product("labels.tif", Kind.NEW_FILE, "Merged labels"),
        "MODEL": Product("model.onnx", Kind.NEW_FILE, "Model"),
        "WEIGHTS": Product("model.safetensors", Kind.NEW_FILE, "Weights for further training"),
    }

    ortho: str = orthomosaic()
    input: str = required(Kind.RASTER, "Habitat map", "The map that was reviewed.")
    confidence: str | None = param(Kind.RASTER, "Confidence", "The map's, or its probabilities.")
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")

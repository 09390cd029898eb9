"""Steps that measure a finished map."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import PatchOptions, PositionOptions, class_field, zone_field
from .schema import Kind, param, required


@dataclass(eq=False, repr=False)
class Polygonize(PatchOptions):
    """Turn a class raster into patches with their sizes.

    Each patch has its class, area, perimeter and longest axis in true metres, and
    its mean confidence if you give a confidence raster. Nodata is no class.
    """

    name = "polygonize"
    title = "Patches from a map"
    group = "Results"
    figures: ClassVar[dict[str, str]] = {"PATCH_COUNT": "Patches written"}

    input: str = required(Kind.RASTER, "Class raster", "One band of whole numbers.")
    confidence: str | None = param(Kind.RASTER, "Confidence", "On the class raster's grid.")
    output: Path = required(Kind.NEW_VECTOR, "Patches", "In the class raster's CRS.")


@dataclass(eq=False, repr=False)
class Evaluate(PositionOptions):
    """Score a map against ground truth, per zone and pooled.

    Classes are matched by name, or by number where either side has no names. The
    means cover every class in the truth, also one that the map never finds. Truth
    that the map leaves empty counts as a miss. Points get 95% intervals, and those
    that trained the map are left out.

    A folder of maps is scored against the truth of the same names, per photo and pooled.
    """

    name = "evaluate"
    title = "Evaluate a map"
    group = "Results"
    figures: ClassVar[dict[str, str]] = {
        "MEAN_IOU": "Mean IoU",
        "ACCURACY": "Overall accuracy",
        "MEAN_F1": "Mean F1",
        "BALANCED_ACCURACY": "Balanced accuracy",
        "KAPPA": "Cohen's kappa",
        "ACCURACY_LOW": "Lower 95% bound of the overall accuracy, for points",
        "ACCURACY_HIGH": "Upper 95% bound of the overall accuracy, for points",
        "EXCLUDED_POINTS": "Truth points left out because they trained the map",
    }

    input: str = required(
        Kind.RASTER, "Habitat map", "A class raster, or a folder of photos' maps.", or_folder=True
    )
    truth: str = required(
        Kind.LAYER,
        "Ground truth",
        "A class raster, polygons, points, a table of positions, or a folder of class rasters. "
        "In a raster with no nodata value, an unnamed 0 is unlabelled.",
        or_folder=True,
    )
    class_field: str | None = class_field("TRUTH")
    zones: str | None = param(
        Kind.POLYGONS, "Zones", "Each is scored alone, then pooled. Other ground is left out."
    )
    zone_field: str | None = zone_field()
    output: Path = required(
        Kind.NEW_FILE, "Report", "Every figure, with the confusion matrix.", suffixes=("html",)
    )
    table: Path | None = param(
        Kind.NEW_FILE,
        "Table",
        "The same figures, a row per zone or photo and class.",
        suffixes=("csv",),
    )

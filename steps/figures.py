"""Steps that turn maps into the figures that get published."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from .options import PositionOptions, class_field, zone_field
from .schema import Kind, Product, Step, advanced, param, required


def _smallest_patch() -> Any:
    help = "Smaller ones are not counted as patches. Their ground still counts for their class."
    return param(Kind.NUMBER, "Smallest patch (m²)", help, limits=(0, 1e12), default=0.0)


def _confidence(date: str) -> Any:
    help = "Or its probabilities. If empty, the one that was written with the map."
    return advanced(Kind.RASTER, f"Confidence of the {date} map", help)


@dataclass(eq=False, repr=False)
class Cover(PositionOptions):
    """Measure each class's area, individuals and edges, overall and per zone, cell or photo.

    Each patch counts as one individual, with its longest axis as its length.

    To correct the areas for the map's errors, draw a sample with SAMPLE_SIZE, label it
    in the dock's Sample tab, and run this again with it as REFERENCE.
    """

    name = "cover"
    title = "Cover and counts"
    group = "Results"
    figures: ClassVar[dict[str, str]] = {
        "MAPPED_M2": "Mapped area (m²)",
        "PATCH_COUNT": "Patches counted",
        "ACCURACY": "Overall accuracy, from the reference points",
    }
    products: ClassVar[dict[str, Product]] = {
        "SAMPLE": Product("sample.gpkg", Kind.NEW_VECTOR, "Sample to label", "SAMPLE_SIZE"),
        "ZONE_COVER": Product("zones.gpkg", Kind.NEW_VECTOR, "Cover by zone"),
        "PATCHES": Product("individuals.gpkg", Kind.NEW_VECTOR, "Patches counted"),
        "TABLE": Product("cover.csv", Kind.NEW_FILE, "Cover"),
        "SIZES": Product("sizes.csv", Kind.NEW_FILE, "Patch sizes"),
        "ADJUSTED": Product("adjusted.csv", Kind.NEW_FILE, "Error-adjusted areas"),
        "REPORT": Product("cover.html", Kind.NEW_FILE, "Report"),
    }

    input: str = required(
        Kind.RASTER, "Habitat map", "A class raster, or a folder of photos' maps.", or_folder=True
    )
    zones: str | None = param(
        Kind.POLYGONS, "Zones", "Each gets its own figures. They may overlap."
    )
    zone_field: str | None = zone_field()
    cell_size_m: float | None = param(
        Kind.NUMBER, "Side of square cells (m)", "In place of zones.", limits=(0.001, 1e6)
    )
    min_area_m2: float = _smallest_patch()
    sample_size: int | None = param(
        Kind.INTEGER,
        "Points to draw for labelling",
        "A random sample, stratified by class. 500 suits most maps.",
        limits=(2, 100_000),
    )
    reference: str | None = param(
        Kind.TABLE,
        "Labelled reference points",
        "A random sample of the whole map, simple or stratified by its classes. "
        "Points chosen by hand, or along a dive, would give wrong areas.",
    )
    class_field: str | None = class_field("REFERENCE")
    seed: int = advanced(
        Kind.INTEGER,
        "Random seed",
        "The same seed and map give the same sample.",
        limits=(0, 2**31 - 1),
        default=0,
    )
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")


@dataclass(eq=False, repr=False)
class Change(Step):
    """Compare two maps: each class's gain, loss and persistence, and what became of its patches.

    Classes match by name, and the grids may differ. Only ground that is mapped on both
    dates is compared. Slivers that a shift within the tolerance could explain, and
    pixels of low confidence, are reported apart from real change.
    """

    name = "change"
    title = "Change between two maps"
    group = "Results"
    figures: ClassVar[dict[str, str]] = {
        "COMPARED_M2": "Ground mapped on both dates (m²)",
        "CHANGED_SHARE": "Share that really changed",
        "SLIVER_SHARE": "Share in slivers",
        "DOUBTFUL_SHARE": "Share that differs with low confidence",
    }
    products: ClassVar[dict[str, Product]] = {
        "EVENTS": Product("events.gpkg", Kind.NEW_VECTOR, "New, lost, split and merged patches"),
        "STATUS": Product("change.tif", Kind.NEW_RASTER, "Change"),
        "GAINS": Product("gains.tif", Kind.NEW_RASTER, "Gains"),
        "LOSSES": Product("losses.tif", Kind.NEW_RASTER, "Losses"),
        "TABLE": Product("change.csv", Kind.NEW_FILE, "Change by class"),
        "TRANSITIONS": Product("transitions.csv", Kind.NEW_FILE, "Transitions"),
        "REPORT": Product("change.html", Kind.NEW_FILE, "Report"),
    }

    before: str = required(Kind.RASTER, "Earlier map", "A class raster.")
    after: str = required(Kind.RASTER, "Later map", "A class raster.")
    tolerance_m: float | None = param(
        Kind.NUMBER,
        "Registration tolerance (m)",
        "How far the two maps may lie apart. If empty, two pixels of the coarser one.",
        limits=(0, 10_000),
    )
    min_area_m2: float = _smallest_patch()
    before_confidence: str | None = _confidence("earlier")
    after_confidence: str | None = _confidence("later")
    min_confidence: float = advanced(
        Kind.NUMBER,
        "Least confidence (0 to 1)",
        "A difference is doubtful if either map is less sure than this.",
        limits=(0, 1),
        default=0.7,
    )
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")

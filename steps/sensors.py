"""Steps that teach one sensor with the map of another."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import BandOptions, PositionOptions, SeedOptions, class_field
from .schema import Kind, Product, Step, advanced, param, required


@dataclass(eq=False, repr=False)
class RadiusOptions(Step):
    """How far around a pixel its texture is measured."""

    radii_m: str = advanced(
        Kind.TEXT,
        "Radii (m)",
        "Of the discs in which the mean, variance, minimum and maximum are taken.",
        default="2, 5, 10, 20",
    )


@dataclass(eq=False, repr=False)
class RasterFeatures(RadiusOptions, BandOptions):
    """Work out the texture of a raster, such as sonar backscatter.

    Each band gives its value, gradient per metre and roughness, then its mean,
    variance, minimum and maximum within each radius. Radii are true metres in any
    CRS. Nodata stays where it is, and plays no part in its neighbours' figures.
    """

    name = "rasterfeatures"
    title = "Texture features of a raster"
    group = "Other sensors"

    input: str = required(Kind.RASTER, "Raster", "Measurements in any unit.")
    output: Path = required(Kind.NEW_RASTER, "Features", "Named bands, on the raster's grid.")


@dataclass(eq=False, repr=False)
class SensorTransfer(RadiusOptions, SeedOptions, PositionOptions):
    """Teach sonar, or any other sensor, with what a drone sees.

    Ground-truth points train a teacher on the optical image, or a habitat map is the
    teacher. Its map trains a student on the other sensor, which then maps its whole
    raster. The saved student maps new surveys with no optical data, in segment.

    For comparison, the other sensor is also mapped from the points alone, and by clustering.
    """

    name = "sensortransfer"
    title = "Teach another sensor"
    group = "Other sensors"
    figures: ClassVar[dict[str, str]] = {
        "AGREEMENT": "The student's agreement with the teacher, on blocks held out",
        "STUDENT_ACCURACY": "The student's accuracy at the points",
        "DIRECT_ACCURACY": "The direct model's accuracy at the points, on blocks held out",
        "UNFAMILIAR_SHARE": "Share of the raster unlike what the student has seen",
    }
    products: ClassVar[dict[str, Product]] = {
        "STUDENT": Product("student.tif", Kind.NEW_RASTER, "Student's map"),
        "TEACHER": Product("teacher.tif", Kind.NEW_RASTER, "Teacher's map"),
        "DIRECT": Product("direct.tif", Kind.NEW_RASTER, "Direct model's map"),
        "CLUSTERS": Product("clusters.tif", Kind.NEW_RASTER, "Clusters"),
        "UNFAMILIAR": Product("unfamiliar.tif", Kind.NEW_RASTER, "Unfamiliar ground"),
        "CONFIDENCE": Product("confidence.tif", Kind.NEW_RASTER, "Student's confidence"),
        "MODEL": Product("student.onnx", Kind.NEW_FILE, "Student"),
        "TEACHER_MODEL": Product("teacher.onnx", Kind.NEW_FILE, "Teacher"),
        "DIRECT_MODEL": Product("direct.onnx", Kind.NEW_FILE, "Direct model"),
        "AREAS": Product("areas.csv", Kind.NEW_FILE, "Areas by model"),
        "SCORES": Product("scores.csv", Kind.NEW_FILE, "Scores"),
        "CURVE": Product("learning_curve.csv", Kind.NEW_FILE, "Learning curve"),
        "REPORT": Product("report.html", Kind.NEW_FILE, "Report"),
    }

    teacher_raster: str = required(
        Kind.RASTER, "Optical image or habitat map", "It may cover only part of the other raster."
    )
    student_raster: str = required(
        Kind.RASTER, "Other sensor", "Such as backscatter, in any CRS and on any grid."
    )
    points: str | None = param(
        Kind.TABLE,
        "Ground-truth points",
        "A layer, or a table with positions. Needed unless the teacher is a map.",
    )
    class_field: str | None = class_field("POINTS")
    teacher_confidence: str | None = advanced(
        Kind.RASTER,
        "Confidence of the habitat map",
        "It weights the map's labels. If empty, the one that was written with the map.",
    )
    depth: str | None = advanced(
        Kind.RASTER,
        "Depth",
        "On any grid. A student that learns from depth holds only at the depths that the teacher "
        "saw, and needs it in segment's EXTRA_BANDS.",
    )
    student_bands: str | None = advanced(
        Kind.TEXT,
        "Bands of the other sensor",
        "Such as 1, 2. If empty, all but alpha and those named as depth.",
    )
    method: str = advanced(
        Kind.CHOICE,
        "Method",
        "paper has a teacher of single pixels, every radius, no weights, and random splits.",
        choices=("default", "paper"),
        default="default",
    )
    search: str = advanced(
        Kind.CHOICE,
        "Search for the forests' settings",
        "full is the paper's grid of 112, on every cell. It takes hours.",
        choices=("quick", "full"),
        default="quick",
    )
    clearance_m: float = advanced(
        Kind.NUMBER,
        "Clearance around the points (m)",
        "The student learns from no cell this close to a point.",
        limits=(0, 10_000),
        default=1.0,
    )
    block_size_m: float | None = advanced(
        Kind.NUMBER,
        "Side of the blocks held out (m)",
        "If empty, twice the largest radius. Either shrinks until there are 15 blocks.",
        limits=(0.001, 1e6),
    )
    resolution_m: float | None = advanced(
        Kind.NUMBER,
        "Ground resolution of the student (m)",
        "If empty, its raster's, but no finer than 1/256 of the largest radius.",
        limits=(0.0001, 10_000),
    )
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")

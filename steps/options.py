"""Groups of parameters that several steps share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

from .schema import THE_SURVEY, Kind, Step, advanced, param

DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"
DEFAULT_BACKBONE = "facebook/dinov2-small"
DEFAULT_CNN = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
CLASSIFIER_HELP = (
    "A file from trainclassifier; or a Hugging Face or DinoVdeau classifier, as a folder or as a "
    "name, which is downloaded."
)
SURVEY_HELP = (
    "One row per frame, with a position and a score from 0 to 1 for each class: "
    "a CSV file, a point layer, or the polygons that footprints gives."
)


def _column(what: str, help: str) -> Any:
    return advanced(
        Kind.FIELD, f"{what} column", f"{help} Found by name if empty.", parent=THE_SURVEY
    )


def _field_of_view(direction: str) -> Any:
    """Declare one of the camera's two angles. No default is safe for an unknown camera."""
    return param(
        Kind.NUMBER,
        f"Field of view {direction} track (degrees)",
        f"The camera's full angle {direction} the direction of travel. "
        "Needed unless the survey records it, or holds footprints.",
        limits=(1, 179),
    )


def orthomosaic(**options: Any) -> Any:
    """Declare the imagery."""
    help = "The imagery. Alpha, masks, nodata and a black or white collar are left unmapped."
    if options.get("or_folder"):
        help += " With a folder of photos, each output raster is a folder too."
    return param(Kind.RASTER, "Orthomosaic", help, required=True, **options)


def class_field(parent: str) -> Any:
    """Declare the attribute that holds a feature's class."""
    help = "For vector layers. If empty, a field called class_name, class, habitat or label."
    return param(Kind.FIELD, "Class field", help, parent=parent)


def position_error(help: str) -> Any:
    """Declare how far field positions may be from the truth."""
    return param(Kind.NUMBER, "Position error (m)", help, limits=(0, 10_000), default=0.0)


def quadrat_size(declare: Callable[..., Any]) -> Any:
    """Declare the side of a quadrat, with `param` or `advanced`."""
    help = "For cover at a point. A polygon or a camera footprint has its own size."
    return declare(Kind.NUMBER, "Quadrat side (m)", help, limits=(0.001, 10_000), default=1.0)


def zone_field() -> Any:
    """Declare the attribute that names a zone."""
    help = "Polygons with one name form one zone."
    return advanced(Kind.FIELD, "Zone name field", help, parent="ZONES")


def precision(auto: str) -> Any:
    """Declare whether a network may run in reduced precision."""
    help = f"{auto} float32 never reduces precision."
    return advanced(Kind.CHOICE, "Precision", help, choices=("auto", "float32"), default="auto")


@dataclass(eq=False, repr=False)
class PositionOptions(Step):
    """Where a survey table keeps its positions."""

    x_field: str | None = _column("Longitude or easting", "For tables without geometry.")
    y_field: str | None = _column("Latitude or northing", "For tables without geometry.")
    survey_crs: str | None = advanced(
        Kind.CRS,
        "CRS of the table's coordinates",
        "For a table of eastings and northings, or a layer with no CRS. Otherwise WGS 84.",
    )


@dataclass(eq=False, repr=False)
class CameraOptions(PositionOptions):
    """How frames are projected onto the seabed."""

    fov_along: float | None = _field_of_view("along")
    fov_across: float | None = _field_of_view("across")
    range_field: str | None = _column(
        "Range", "Metres from camera to seabed. An altitude column counts only where negative."
    )
    range_m: float | None = advanced(
        Kind.NUMBER,
        "Fixed range (m)",
        "One distance from camera to seabed for every frame, in place of a column.",
        limits=(0.01, 10_000),
    )
    roll_field: str | None = _column("Roll", "Degrees, starboard down positive.")
    pitch_field: str | None = _column("Pitch", "Degrees, bow up positive.")
    yaw_field: str | None = _column("Heading", "Degrees clockwise from north.")
    heading: str = advanced(
        Kind.CHOICE,
        "Heading is measured from",
        "true or grid north; or track, to take the direction of travel in place of a column.",
        choices=("true", "grid", "track"),
        default="true",
    )
    refraction: bool = advanced(
        Kind.BOOLEAN,
        "Correct for a flat port",
        "Narrows a field of view that is quoted in air to what the camera sees under water.",
        default=False,
    )
    lever_arm: str | None = advanced(
        Kind.TEXT,
        "Lever arm: forward, right, down (m)",
        "From the GNSS antenna to the camera, such as 0.15, 0, 0.45.",
    )


@dataclass(eq=False, repr=False)
class ClassOptions(PositionOptions):
    """Which of a survey's scores are used."""

    classes: str | None = param(
        Kind.TEXT,
        "Classes",
        "Choose, rename and merge score columns, such as "
        "Sand, Coral = Acropore_branched + Acropore_tabular. Chosen for you if empty.",
    )


@dataclass(eq=False, repr=False)
class ScoreOptions(ClassOptions):
    """How far scores are interpolated."""

    max_gap_m: float | None = advanced(
        Kind.NUMBER,
        "Widest gap to fill (m)",
        "Wider gaps between frames stay empty. If empty, three times the transect spacing.",
        limits=(0.001, 100_000),
    )


@dataclass(eq=False, repr=False)
class FrameOptions(Step):
    """Which frames of a survey are trusted."""

    keep_all_frames: bool = advanced(
        Kind.BOOLEAN,
        "Keep unusable frames and poor fixes",
        "Needed for a survey made without RTK or PPK positions.",
        default=False,
    )
    max_position_error_m: float = advanced(
        Kind.NUMBER,
        "Largest position error (m)",
        "Frames whose recorded standard deviation is larger count as poor fixes.",
        limits=(0, 1000),
        default=0.5,
    )


@dataclass(eq=False, repr=False)
class ScreeningOptions(FrameOptions, ScoreOptions):
    """Overrides for what is left out of a survey before it becomes labels."""

    keep_all_classes: bool = advanced(
        Kind.BOOLEAN,
        "Keep undetected and non-habitat classes",
        "Classes listed in CLASSES are always kept.",
        default=False,
    )


@dataclass(eq=False, repr=False)
class BandOptions(Step):
    """Which bands of the imagery the network sees."""

    bands: str | None = advanced(
        Kind.TEXT, "Bands", "Band numbers in order, such as 1, 2, 3. If empty, all but alpha."
    )


@dataclass(eq=False, repr=False)
class SeedOptions(Step):
    """What makes training repeatable."""

    seed: int = advanced(
        Kind.INTEGER,
        "Random seed",
        "The same seed and inputs give the same model on one CPU.",
        limits=(0, 2**31 - 1),
        default=0,
    )


@dataclass(eq=False, repr=False)
class ExtraBandOptions(BandOptions):
    """Which other rasters the network sees beside the imagery."""

    extra_bands: tuple[str, ...] = advanced(
        Kind.RASTER,
        "Extra bands",
        "Rasters on any grid, such as near infrared or a surface model. "
        "A model needs the same kinds, in the same order, wherever it maps.",
        many=True,
    )


@dataclass(eq=False, repr=False)
class InferenceOptions(ExtraBandOptions):
    """How a model is run."""

    precision: str = precision(
        "auto takes the fastest whose map agrees with float32 on a sample of this raster."
    )


@dataclass(eq=False, repr=False)
class AreaOptions(Step):
    """Which part of the imagery is mapped."""

    area: str | None = param(
        Kind.POLYGONS, "Area of interest", "Only ground inside these polygons is mapped."
    )


@dataclass(eq=False, repr=False)
class ClusterOptions(Step):
    """Where a long job's blocks are run."""

    scheduler: str | None = advanced(
        Kind.TEXT,
        "Dask scheduler",
        "Such as tcp://10.0.0.5:8786. Its workers need HabiTrace, and the inputs at the same "
        "paths. If empty, this computer does the work.",
    )


@dataclass(eq=False, repr=False)
class SamOptions(Step):
    """Which Segment Anything model draws outlines."""

    sam_model: str = advanced(
        Kind.TEXT,
        "Outlining model",
        "SAM, SAM 2 or SAM 2.1: a Hugging Face name, which is downloaded, a folder in that "
        "layout, or an original SAM .pth file.",
        default=DEFAULT_SAM,
    )


@dataclass(eq=False, repr=False)
class PatchOptions(Step):
    """How a class raster is tidied into patches."""

    min_area_m2: float = advanced(
        Kind.NUMBER,
        "Smallest patch or hole (m²)",
        "Smaller patches join their largest neighbour, and smaller holes are filled. "
        "A workflow changes its raster too.",
        limits=(0, 1e12),
        default=0.0,
    )
    simplify_m: float = advanced(
        Kind.NUMBER,
        "Simplification tolerance (m)",
        "Shared borders are simplified together, so no gaps open. 0 keeps pixel edges.",
        limits=(0, 1e6),
        default=0.0,
    )

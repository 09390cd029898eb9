"""Steps that draw outlines with Segment Anything."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import BandOptions, PositionOptions, SamOptions, orthomosaic, precision
from .schema import Kind, advanced, param, required

_CLASSES_TO_REFINE = ("Classes to refine", "Names or ids, such as Sand, Rubble. If empty, all.")


@dataclass(eq=False, repr=False)
class Outline(SamOptions, BandOptions, PositionOptions):
    """Outline the object at each point, or in each box, with Segment Anything.

    Each outline keeps its prompt's fields, and gains its area, perimeter and longest
    axis. The scale is chosen from the size of the objects, and none is cut off at the
    edge of what the model saw.
    """

    name = "outline"
    title = "Outline objects from points or boxes"
    group = "Labels"
    figures: ClassVar[dict[str, str]] = {
        "OUTLINES": "Outlines written",
        "SKIPPED": "Prompts with no position, or no imagery under them",
    }

    ortho: str = orthomosaic()
    prompts: str = required(
        Kind.TABLE,
        "Points or boxes",
        "A layer, GPX waypoints, or a CSV file of positions. A polygon counts as its box, "
        "and the vertices of a line or multipoint as clicks on one object.",
    )
    precision: str = precision("auto takes bfloat16 where the processor has it.")
    output: Path = required(Kind.NEW_VECTOR, "Outlines", "In the orthomosaic's CRS.")


@dataclass(eq=False, repr=False)
class RefinerOptions(SamOptions, BandOptions):
    """How SAMRefiner redraws labels."""

    refine_classes: str | None = advanced(Kind.TEXT, *_CLASSES_TO_REFINE)
    tile_px: int = advanced(
        Kind.INTEGER,
        "Side of a tile to refine (pixels)",
        "Smaller tiles give finer borders, and take longer.",
        limits=(128, 4096),
        default=512,
    )
    iterations: int = advanced(
        Kind.INTEGER,
        "Refinements of each object",
        "Fewer are made once its outline has settled.",
        limits=(1, 20),
        default=5,
    )
    box_margin: float = advanced(
        Kind.NUMBER,
        "Elastic box margin (0 to 1)",
        "An object's box grows where over this share of the ground beside it is alike. "
        "With 0 it never grows.",
        limits=(0, 1),
        default=0.0,
    )
    min_iou: float = advanced(
        Kind.NUMBER,
        "Least overlap with the rough object (0 to 1)",
        "An outline with a lower IoU is taken for another object, and dropped.",
        limits=(0, 1),
        default=0.5,
    )


@dataclass(eq=False, repr=False)
class RefineLabels(RefinerOptions):
    """Snap rough labels, or a map, to the borders in the imagery with Segment Anything.

    Each patch prompts SAM with a point, a box and its own shape, as SAMRefiner does.
    This helps classes with clear edges, and can harm those that fade into each other.
    Unlabelled ground stays unlabelled.
    """

    name = "refinelabels"
    title = "Refine labels with SAM"
    group = "Labels"
    figures: ClassVar[dict[str, str]] = {"CHANGED_SHARE": "Share of the labels that changed class"}

    ortho: str = orthomosaic()
    input: str = required(Kind.RASTER, "Rough labels", "A class raster.")
    refine_classes: str | None = param(Kind.TEXT, *_CLASSES_TO_REFINE)
    precision: str = precision("auto takes bfloat16 where the processor has it.")
    output: Path = required(Kind.NEW_RASTER, "Refined labels", "On the orthomosaic's grid.")

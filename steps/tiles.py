"""Steps that work on square tiles of ground."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from .options import SURVEY_HELP, CameraOptions, ClassOptions, FrameOptions, orthomosaic
from .schema import Kind, advanced, param, required


def _share(label: str, help: str, default: float) -> Any:
    return advanced(Kind.NUMBER, label, help, limits=(0, 1), default=default)


@dataclass(eq=False, repr=False)
class LabelTiles(FrameOptions, ClassOptions, CameraOptions):
    """Label square tiles of an orthomosaic with the chance that each class is there.

    Each frame speaks for the tiles under its footprint, in proportion to the share of
    the footprint that falls in each. Every class gets a field from 0 to 1, on which a
    tile classifier can be trained.

    Tiles that are black, white or not covered by footprints are dropped, and the log
    counts them.
    """

    name = "labeltiles"
    title = "Label tiles from a survey"
    group = "Survey"
    figures: ClassVar[dict[str, str]] = {
        "TILES": "Tiles written",
        "TEST_TILES": "Tiles held out for testing",
    }

    ortho: str = orthomosaic()
    survey: tuple[str, ...] = required(Kind.TABLE, "Surveys", SURVEY_HELP, many=True)
    tile_size: float = param(
        Kind.NUMBER, "Tile size (m)", "A side, on the ground.", limits=(0.01, 10_000), default=1.5
    )
    test_zone: str | None = param(
        Kind.POLYGONS, "Test zone", "Tiles that reach into these polygons are kept for testing."
    )
    boundary: str | None = advanced(
        Kind.POLYGONS, "Boundary", "Only tiles with their centre in these polygons are kept."
    )
    rule: str = advanced(
        Kind.CHOICE,
        "Rule",
        "any gives 1 if a frame detects the class. hard weights detections by overlap, "
        "and soft weights the scores themselves.",
        choices=("any", "hard", "soft"),
        default="soft",
    )
    membership: str = advanced(
        Kind.CHOICE,
        "A frame counts for",
        "position: the one tile in which it was taken. overlap: every tile under its footprint.",
        choices=("position", "overlap"),
        default="overlap",
    )
    thresholds: str | None = advanced(
        Kind.FILE,
        "Thresholds",
        "The classifier's threshold.json, for any and hard. Otherwise Seatizen's threshold "
        "for that name, or 0.5.",
        suffixes=("json",),
    )
    min_tiles: int = advanced(
        Kind.INTEGER,
        "Fewest tiles per class",
        "A class whose label is above 0.5 in fewer tiles is left out.",
        limits=(0, 1_000_000),
        default=0,
    )
    min_coverage: float = _share(
        "Least coverage (0 to 1)", "The share of a tile that its frames must see between them.", 1.0
    )
    max_black: float = _share(
        "Most black (0 to 1)", "The share of a tile that may be black or nodata.", 0.05
    )
    max_white: float = _share(
        "Most white (0 to 1)", "The share of a tile that may be pure white.", 0.05
    )
    keep_all_frames: bool = advanced(
        Kind.BOOLEAN,
        "Keep unusable frames and poor fixes",
        "Turn it off to drop them, as mapfromsurvey does.",
        default=True,
    )
    keep_test_neighbours: bool = advanced(
        Kind.BOOLEAN,
        "Keep tiles whose frames see into the test zone",
        "Their labels tell of the test tiles, so training on them flatters the test.",
        default=False,
    )
    output: Path = required(
        Kind.NEW_VECTOR,
        "Labelled tiles",
        "In the orthomosaic's CRS. Not a shapefile, which would cut the classes' names short.",
        suffixes=("gpkg", "geojson", "fgb"),
    )

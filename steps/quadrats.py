"""The workflow that starts from percent-cover quadrats."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import (
    AreaOptions,
    InferenceOptions,
    PatchOptions,
    PositionOptions,
    orthomosaic,
    position_error,
    quadrat_size,
)
from .schema import Kind, Product, advanced, param, required
from .training import COVER_PRODUCTS, CV_FIGURE, ModelOptions


@dataclass(eq=False, repr=False)
class MapFromQuadrats(PatchOptions, AreaOptions, InferenceOptions, ModelOptions, PositionOptions):
    """Turn an orthomosaic and percent-cover quadrats into a habitat map and cover fractions.

    Give a wide or long table of percentages, fractions or point counts, or an export of
    CoralNet, CPCe, Squidle+ or BIIGLE. Mapped cover is fitted to the observed cover, and
    the report gives its accuracy by spatial cross-validation.
    """

    name = "mapfromquadrats"
    title = "Map habitats from quadrats"
    group = "Workflows"
    figures: ClassVar[dict[str, str]] = CV_FIGURE
    products: ClassVar[dict[str, Product]] = COVER_PRODUCTS

    ortho: str = orthomosaic()
    quadrats: tuple[str, ...] = required(
        Kind.TABLE,
        "Quadrats",
        "Tables or layers of cover, exports of annotation tools, or a folder of CPCe files.",
        many=True,
        or_folder=True,
    )
    positions: str | None = param(
        Kind.TABLE,
        "Positions of the photos",
        "For quadrats that have only a photo name: a table of names and positions, "
        "CoralNet's metadata, or the output of importphotos.",
    )
    quadrat_size_m: float = quadrat_size(param)
    classes: str | None = param(
        Kind.TEXT,
        "Classes",
        "Choose, rename and merge labels, such as Sand, Coral = Acropora + Porites. "
        "Their cover is summed, and the rest becomes Other. All labels if empty.",
    )
    position_error_m: float = position_error("Each quadrat lies somewhere within this radius.")
    class_field: str | None = advanced(
        Kind.FIELD,
        "Label column",
        "For a table with a row per label or annotated point. Found by name if empty.",
        parent="QUADRATS",
    )
    output_folder: Path = required(Kind.NEW_FOLDER, "Output folder", "Created if missing.")

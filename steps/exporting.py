"""Steps that hand models and training data to other tools."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .options import BandOptions, class_field, orthomosaic
from .schema import Kind, Product, Step, advanced, param, required


@dataclass(eq=False, repr=False)
class ExportModel(Step):
    """Write a segmentation model for the Deepness plugin.

    The copy takes tiles of one size, gives a probability for every pixel, and carries
    its classes, resolution and overlap. In Deepness, press Load default parameters.
    """

    name = "exportmodel"
    title = "Export a model for Deepness"
    group = "Export"

    model: str = required(Kind.FILE, "Model", "From train or a workflow.", suffixes=("onnx",))
    tile_px: int = advanced(
        Kind.INTEGER,
        "Side of a tile (pixels)",
        "A multiple of 32. A model that was trained on windows keeps their side.",
        limits=(64, 4096),
        default=512,
    )
    output: Path = required(Kind.NEW_FILE, "Deepness model", "One ONNX file.", suffixes=("onnx",))


@dataclass(eq=False, repr=False)
class ExportTiles(BandOptions):
    """Cut labelled imagery into image and mask tiles, and list them in COCO's format.

    A mask holds class ids, with 0 where there is no label or no data. Tiles with no
    label at all are left out.
    """

    name = "exporttiles"
    title = "Export training tiles"
    group = "Export"
    figures: ClassVar[dict[str, str]] = {"TILES": "Tiles written"}
    products: ClassVar[dict[str, Product]] = {
        "COCO": Product("coco.json", Kind.NEW_FILE, "COCO annotations"),
        "CLASSES": Product("classes.csv", Kind.NEW_FILE, "Classes"),
        "INDEX": Product("tiles.gpkg", Kind.NEW_VECTOR, "Tiles"),
    }

    ortho: str = orthomosaic()
    labels: tuple[str, ...] = required(
        Kind.LAYER,
        "Labels",
        "Class rasters or polygon layers; later ones lie over earlier ones.",
        many=True,
    )
    class_field: str | None = class_field("LABELS")
    tile_px: int = param(
        Kind.INTEGER,
        "Side of a tile (pixels)",
        "Tiles at the image's edge are filled out with unlabelled grey.",
        limits=(16, 4096),
        default=512,
    )
    complete_zones: str | None = advanced(
        Kind.POLYGONS,
        "Zones where labelling is complete",
        "Unlabelled ground inside them becomes the class Background.",
    )
    resolution_m: float | None = advanced(
        Kind.NUMBER,
        "Ground resolution of the tiles (m)",
        "If empty, the orthomosaic's.",
        limits=(0.0001, 10_000),
    )
    output_folder: Path = required(
        Kind.NEW_FOLDER, "Output folder", "The tiles go into its subfolders images and masks."
    )

"""What the steps that train a segmentation model share."""

from __future__ import annotations

from dataclasses import dataclass

from .options import ExtraBandOptions, SeedOptions
from .schema import Kind, Product, Step, advanced, param

MAP_PRODUCTS = {
    "MAP": Product("classes.tif", Kind.NEW_RASTER, "Habitat map"),
    "CONFIDENCE": Product("confidence.tif", Kind.NEW_RASTER, "Confidence"),
    "PATCHES": Product("patches.gpkg", Kind.NEW_VECTOR, "Patches"),
    "MODEL": Product("model.onnx", Kind.NEW_FILE, "Model"),
    "WEIGHTS": Product("model.safetensors", Kind.NEW_FILE, "Weights for further training"),
    "REPORT": Product("report.html", Kind.NEW_FILE, "Report"),
}
SAMPLE_PRODUCTS = {
    **MAP_PRODUCTS,
    "APPLICABILITY": Product("applicability.tif", Kind.NEW_RASTER, "Area of applicability"),
    "TRAINING_POINTS": Product("training_points.gpkg", Kind.NEW_FILE, "Training points"),
}
COVER_PRODUCTS = {
    **SAMPLE_PRODUCTS,
    "FRACTIONS": Product("fractions.tif", Kind.NEW_RASTER, "Cover fractions"),
}
CV_FIGURE = {"CV_ACCURACY": "Overall accuracy by spatial cross-validation, for field data"}
_OR_THE_PAPERS = "If empty, the paper's."


@dataclass(eq=False, repr=False)
class PaperOptions(Step):
    """Changes to the settings of a paper's recipe. The default recipe takes none of them."""

    pretrained: str | None = advanced(
        Kind.TEXT,
        "Papers' recipes: pretrained weights",
        "A Hugging Face name, which is downloaded, or a folder. segformer has none unless you "
        "name some, such as nvidia/mit-b0. mask2former downloads Swin-tiny.",
    )
    max_epochs: int | None = advanced(
        Kind.INTEGER, "Papers' recipes: most epochs", _OR_THE_PAPERS, limits=(1, 10_000)
    )
    learning_rate: float | None = advanced(
        Kind.NUMBER, "Papers' recipes: learning rate", _OR_THE_PAPERS, limits=(1e-8, 1e6)
    )
    batch_size: int | None = advanced(
        Kind.INTEGER, "Papers' recipes: tiles in a batch", _OR_THE_PAPERS, limits=(1, 1024)
    )
    window_px: int | None = advanced(
        Kind.INTEGER,
        "Papers' recipes: side of a tile (pixels)",
        f"A multiple of 64. {_OR_THE_PAPERS}",
        limits=(64, 2048),
    )
    validation_sites: str | None = advanced(
        Kind.TEXT,
        "Papers' recipes: sites to validate on",
        "Names of images. If empty, one in eight of three or more, and otherwise blocks.",
    )
    negatives: str | None = advanced(
        Kind.TEXT,
        "Papers' recipes: negative tiles for each positive",
        "A number for each stage. The U-Nets have 5, 1; the others take every tile.",
    )
    fixed_scaling: bool = advanced(
        Kind.BOOLEAN,
        "U-Nets: scale all tiles alike",
        "In place of min-max scaling of each tile. Mapping is then several times faster.",
        default=False,
    )
    class_weights: str | None = advanced(
        Kind.TEXT,
        "SegFormer: weights of classes in Dice",
        "Such as Sea cucumber = 7. Others have 1.",
    )


@dataclass(eq=False, repr=False)
class ModelOptions(SeedOptions, ExtraBandOptions):
    """The bands, the scale and the seed of any model."""

    resolution_m: float | None = advanced(
        Kind.NUMBER,
        "Ground resolution of the model (m)",
        "If empty, the coarsest orthomosaic's, or coarser where footprints span many pixels or "
        "where field data cross-validates better.",
        limits=(0.0001, 10_000),
    )


@dataclass(eq=False, repr=False)
class TrainingOptions(PaperOptions, ModelOptions):
    """Which student is trained, and for how long."""

    quality: str = param(
        Kind.CHOICE,
        "Quality",
        "best takes about four times as long: three students of the default recipe teach a fourth.",
        choices=("fast", "best"),
        default="fast",
    )
    recipe: str = advanced(
        Kind.CHOICE,
        "Recipe",
        "The default is the quickest by far. The others follow their papers, and take hours "
        "without a GPU. An earlier model keeps its own.",
        choices=("default", "tiny-unet", "unet", "segformer", "mask2former"),
        default="default",
    )
    start_model: str | None = advanced(
        Kind.FILE,
        "Model to start from",
        "An earlier model, with its .safetensors file beside it. Training is then shorter.",
        suffixes=("onnx",),
    )
    steps: int | None = advanced(
        Kind.INTEGER,
        "Training steps",
        "For each student. If empty, it follows the labelled area, or a paper's epochs.",
        limits=(1, 1_000_000),
    )

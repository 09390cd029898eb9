"""Groups of parameters that the steps on photo classifiers share."""

from __future__ import annotations

from dataclasses import dataclass

from .options import (
    DEFAULT_BACKBONE,
    BandOptions,
    SeedOptions,
    precision,
)
from .schema import Kind, Step, advanced, param


@dataclass(eq=False, repr=False)
class RunningOptions(Step):
    """How a classifier is run."""

    precision: str = precision("auto takes bfloat16 where that is faster and agrees with float32.")


@dataclass(eq=False, repr=False)
class LearningOptions(RunningOptions, SeedOptions, BandOptions):
    """Where a table keeps its labels, and how a classifier learns them."""

    images: str | None = advanced(
        Kind.FOLDER, "Folder of the table's photos", "If empty, the table's own, with subfolders."
    )
    class_field: str | None = advanced(
        Kind.FIELD,
        "Class field",
        "Several classes are separated by semicolons. If empty, a field called class_name, class, "
        "habitat or label, or else the columns of scores.",
        parent="PHOTOS",
    )
    classes: str | None = advanced(
        Kind.TEXT, "Classes", "Choose, rename and merge score columns, such as Sand, Coral = A + B."
    )
    group_field: str | None = advanced(
        Kind.FIELD,
        "Keep together by",
        "Such as the site: rows with one value are never on both sides of a split.",
        parent="PHOTOS",
    )
    stratify_field: str | None = advanced(
        Kind.FIELD,
        "Split within each",
        "Such as the year: every side of a split gets its share of each value.",
        parent="PHOTOS",
    )
    backbone: str = advanced(
        Kind.TEXT,
        "Backbone",
        "A DINOv2: a Hugging Face name, which is downloaded, or a folder in that layout.",
        default=DEFAULT_BACKBONE,
    )
    head: str = advanced(
        Kind.CHOICE,
        "Head",
        "dinovdeau adds two hidden layers, which can pay with thousands of photos.",
        choices=("linear", "dinovdeau"),
        default="linear",
    )
    fine_tune: bool = advanced(
        Kind.BOOLEAN, "Fine-tune the backbone", "Slow without a GPU.", default=False
    )
    epochs: int = advanced(
        Kind.INTEGER, "Epochs of fine-tuning", "The best one is kept.", limits=(1, 1000), default=5
    )
    input_size: int | None = advanced(
        Kind.INTEGER,
        "Input size (px)",
        "Rounded to a multiple of 14. If empty, the photos' own size, up to 252.",
        limits=(28, 1036),
    )
    augmentation: str = advanced(
        Kind.CHOICE,
        "Augmentation",
        "Each level adds to the one before.",
        choices=("none", "basic", "rotation", "perspective", "distortion", "full"),
        default="full",
    )
    augmented_copies: int | None = advanced(
        Kind.INTEGER,
        "Augmented copies of each photo",
        "For the frozen backbone. If empty, four, and fewer the more photos there are.",
        limits=(0, 100),
    )
    balance: bool = advanced(
        Kind.BOOLEAN, "Balance the classes", "Photos of rare classes count more.", default=True
    )
    folds: int | None = advanced(
        Kind.INTEGER,
        "Cross-validation folds",
        "1 validates once, on a fifth. If empty, 5, or 1 when fine-tuning.",
        limits=(1, 20),
    )
    test_share: float = advanced(
        Kind.NUMBER,
        "Share held out for testing (0 to 1)",
        "Unless the examples already have a test split.",
        limits=(0, 0.5),
        default=0.0,
    )


@dataclass(eq=False, repr=False)
class PseudoLabelOptions(RunningOptions, BandOptions):
    """How imagery is shown to a classifier."""

    window: int | None = param(
        Kind.INTEGER,
        "Window (px)",
        "As much ground as an example photo shows. If empty, 256, or the examples' own size "
        "if they were smaller or were tiles.",
        limits=(14, 4096),
    )
    method: str = advanced(
        Kind.CHOICE,
        "Method",
        "windows is a majority vote of sliding windows. shared classifies the patches of a few "
        "windows, which is far quicker. auto takes shared wherever the classifier allows it.",
        choices=("auto", "shared", "windows"),
        default="auto",
    )
    overlap: float = advanced(
        Kind.NUMBER, "Overlap (0 to 1)", "Of voting windows.", limits=(0, 0.99), default=0.85
    )
    assignment: str = advanced(
        Kind.CHOICE,
        "A window votes on",
        "Its whole area, or a centre of half its width.",
        choices=("whole", "centre"),
        default="whole",
    )
    min_confidence: float = advanced(
        Kind.NUMBER,
        "Least confidence (0 to 1)",
        "More doubtful pixels are left unlabelled.",
        limits=(0, 1),
        default=0.0,
    )

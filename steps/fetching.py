"""The `fetchphotos` step."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from .classifier_options import RunningOptions
from .schema import Kind, Product, advanced, param, required


@dataclass(eq=False, repr=False)
class FetchPhotos(RunningOptions):
    """Download research-grade iNaturalist photos into a folder per class.

    The folder is ready for trainclassifier, and credits.csv names each photo's author
    and licence. Run it again on the same folder to resume, or to add classes or photos.
    Photos that you deleted or moved are not fetched again.

    iNaturalist's terms forbid training models on its data for commercial purposes,
    whatever a photo's licence.
    """

    name = "fetchphotos"
    title = "Fetch iNaturalist photos"
    group = "Photos"
    products: ClassVar[dict[str, Product]] = {
        "CREDITS": Product("credits.csv", Kind.NEW_FILE, "Credits"),
    }
    figures: ClassVar[dict[str, str]] = {
        "FETCHED": "Photos fetched by this run",
        "SKIPPED": "Downloads skipped",
        "SET_ASIDE": "Photos that the filter moved",
    }

    taxa: str = required(
        Kind.TEXT,
        "Taxa",
        "Scientific names or iNaturalist ids, which you can rename and merge, such as "
        "Abies, Moss = Hypnales + Sphagnum.",
    )
    place: str | None = param(
        Kind.TEXT, "Place", "A name or id. Join several with +. The whole world if empty."
    )
    photos_per_class: int = param(
        Kind.INTEGER,
        "Photos per class",
        "At most this many, counting those of earlier runs.",
        default=500,
        limits=(1, 50_000),
    )
    filter: str | None = param(
        Kind.FILE,
        "Filter",
        "A classifier trained on a few photos that you sorted, into folders such as suitable, "
        "too far and too close. The photos that it rejects are moved to _unsuitable.",
    )
    keep: str = advanced(
        Kind.TEXT,
        "Classes of the filter to keep",
        "Separate several with commas.",
        default="suitable",
    )
    project: str | None = advanced(
        Kind.TEXT, "Project", "The title or id of an iNaturalist project to keep to."
    )
    licences: str = advanced(
        Kind.TEXT,
        "Licences",
        "Any of CC0, CC-BY, CC-BY-SA, CC-BY-NC, CC-BY-NC-SA, CC-BY-ND and CC-BY-NC-ND. "
        "The default ones ask for nothing but credit.",
        default="CC0, CC-BY",
    )
    photos_per_observation: int = advanced(
        Kind.INTEGER,
        "Photos per observation",
        "At most this many of one plant or animal. Fewer give a more varied class.",
        default=3,
        limits=(1, 100),
    )
    photo_size: str = advanced(
        Kind.CHOICE,
        "Photo size",
        "The longer side is at most 500, 1024 or 2048 px.",
        default="medium",
        choices=("medium", "large", "original"),
    )
    api_url: str = advanced(
        Kind.TEXT,
        "API address",
        "A server that speaks version 1 of iNaturalist's API.",
        default="https://api.inaturalist.org/v1",
    )
    output_folder: Path = required(
        Kind.NEW_FOLDER, "Output folder", "Created if missing, and added to if not.", resumable=True
    )

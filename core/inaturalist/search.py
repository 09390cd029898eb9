"""Which photos belong to a class, in an order that is the same on every run."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from pyinaturalist.constants import CC_LICENSES, PER_PAGE_RESULTS

from ...errors import UserError
from ...progress import Progress
from ..photos.files import PHOTO_SUFFIXES
from .classes import PhotoClass, choose_classes
from .names import PLACES, PROJECTS, look_up, plain
from .service import Api, Record

# The API gives the address of a thumbnail, in which the size can be swapped.
_THUMBNAIL = re.compile(r"(?<=/)square(?=(\.\w*)?(\?|$))")
_IDS_PER_REQUEST = 100


@dataclass(frozen=True)
class SearchSettings:
    """What the user asked for."""

    taxa: str
    place: str | None
    project: str | None
    licences: str
    photos_per_observation: int
    photo_size: str


class Photo(NamedTuple):
    """A photo that may be downloaded."""

    observation: Record
    record: Record
    url: str
    file_name: str


class Search:
    """The user's classes and filters, with every name looked up."""

    def __init__(self, api: Api, settings: SearchSettings, progress: Progress) -> None:
        self._api = api
        self._settings = settings
        self._licences = _licences(settings.licences)
        self.classes = choose_classes(api, settings.taxa, progress)
        places = filter(str.strip, (settings.place or "").split("+"))
        projects = filter(str.strip, [settings.project or ""])
        self._filters = {
            "quality_grade": "research",
            "photo_license": self._licences,
            "place_id": [look_up(api, PLACES, text, progress)["id"] for text in places],
            "project_id": [look_up(api, PROJECTS, text, progress)["id"] for text in projects],
        }

    def photos(self, photo_class: PhotoClass) -> Iterator[Photo]:
        """Yield from a class's taxa in turn, so that a common one does not crowd out the rest."""
        streams = [
            chain.from_iterable(map(self._usable_photos, self._observations_of(taxon["id"])))
            for taxon in photo_class.taxa
        ]
        return filter(None, chain.from_iterable(zip_longest(*streams)))

    def observations_by_id(self, ids: Collection[int]) -> Iterator[Record]:
        """Yield those of these observations that still exist, whatever the filters."""
        ordered = sorted(ids)
        for start in range(0, len(ordered), _IDS_PER_REQUEST):
            some = ordered[start : start + _IDS_PER_REQUEST]
            yield from self._api.results("observations", id=some, per_page=len(some))

    def _observations_of(self, taxon_id: int) -> Iterator[Record]:
        """Yield the oldest first. Page numbers end at 10,000 results, but ids go on."""
        query = {"taxon_id": taxon_id, "without_taxon_id": self._listed_within(taxon_id)}
        query |= {"order_by": "id", "order": "asc", "per_page": PER_PAGE_RESULTS, **self._filters}
        last_id = 0
        while page := self._api.results("observations", id_above=last_id, **query):
            yield from page
            last_id = page[-1]["id"]

    def _listed_within(self, taxon_id: int) -> list[int]:
        """Return the user's other taxa that are part of this one, and keep their own photos."""
        return [
            other["id"]
            for photo_class in self.classes
            for other in photo_class.taxa
            if other["id"] != taxon_id and taxon_id in other.get("ancestor_ids", ())
        ]

    def _usable_photos(self, observation: Record) -> list[Photo]:
        photos = []
        for record in observation.get("photos") or ():
            thumbnail = _THUMBNAIL.search(record.get("url") or "")
            # An observation matches the licences if any one of its photos does.
            if thumbnail and licence_of(record) in self._licences and not record.get("hidden"):
                suffix = (thumbnail[1] or "").lower()
                suffix = suffix if suffix in PHOTO_SUFFIXES else ".jpg"
                url = _THUMBNAIL.sub(self._settings.photo_size, record["url"])
                file_name = f"{observation['id']:d}_{record['id']:d}{suffix}"
                photos.append(Photo(observation, record, url, file_name))
        return photos[: self._settings.photos_per_observation]


def licence_of(photo: Record) -> str:
    """Return a photo's own licence, which need not be its observation's."""
    return (photo.get("license_code") or "all rights reserved").upper()


def _licences(text: str) -> list[str]:
    known = {plain(code): code for code in CC_LICENSES}
    given = [part.strip() for part in re.split(r"[,;+]", text) if part.strip()] or [text]
    for part in given:
        if plain(part) not in known:
            raise UserError(f"LICENCES: '{part}' is not one of {', '.join(sorted(CC_LICENSES))}.")
    return [known[plain(part)] for part in given]

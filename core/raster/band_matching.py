"""Band names, and matching an image's bands to a model's by name."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import UserError

RGB = ("red", "green", "blue")
_ALIASES = {
    "red": "r|red|rouge|rojo|rot",
    "green": "g|green|vert|verde|grün",
    "blue": "b|blue|bleu|azul|blau",
    "nir": "n|nir|nearir|nearinfrared",
    "rededge": "re|rededge",
    "coastal": "coastal|coastalblue|coastalaerosol",
    "thermal": "lwir|tir|thermal|thermalinfrared",
    "pan": "pan|panchromatic|panchro",
}
_PLACEHOLDER = re.compile(r"|gr[ae]y|undefined|alpha|palette|(band|layer|channel)\d*")
_SENSOR_CODE = re.compile(r"b\d+a?")


class BandLabel(NamedTuple):
    """A band's description and its GDAL colour interpretation."""

    description: str
    role: str

    @property
    def name(self) -> str:
        """The description if it names the band, else the role."""
        key = normalise_name(self.description)
        return key if key in RGB else self.description if key else self.role


def normalise_name(name: str) -> str:
    """Return the key by which `name` is compared, or "" for a placeholder such as "Band 1"."""
    key = re.sub(r"[\W_]+", "", name.casefold())
    if _PLACEHOLDER.fullmatch(key):
        return ""
    stem = re.sub(r"^band\d*|band$|\d{3,4}nm$", "", key)
    known = (alias for alias, pattern in _ALIASES.items() if re.fullmatch(pattern, stem))
    return next(known, re.sub(r"^b0+(?=\d)", "b", key))


def is_spectral_name(name: str) -> bool:
    """Tell whether `name` is a part of the spectrum, such as "NIR", or a code such as "B8"."""
    key = normalise_name(name)
    return key in _ALIASES or bool(_SENSOR_CODE.fullmatch(key))


def move_rgb_first(names: dict[int, str]) -> list[int]:
    """Return the band numbers of `names`, starting with red, green and blue if all are named."""
    keys = [normalise_name(name) for name in names.values()]
    bands = list(names)
    first = [bands[keys.index(colour)] for colour in RGB] if set(RGB) <= set(keys) else []
    return first + [band for band in bands if band not in first]


def match_bands(
    expected: Sequence[str], labels: dict[int, BandLabel], file_name: str
) -> list[int] | None:
    """Return a band number of `labels` for each `expected` name, or None if the counts differ.

    Names that both sides have are matched. The remaining bands are paired in order.
    """
    keys = [normalise_name(name) for name in expected]
    available = {band: _choose_key(label, keys) for band, label in labels.items()}
    matches: dict[int, int] = {}
    for index, key in enumerate(keys):
        bands = [band for band, other in available.items() if other == key]
        if key and bands:
            matches[index] = bands[0]
            del available[bands[0]]
    unmatched = [index for index in range(len(keys)) if index not in matches]
    if len(available) > len(unmatched):
        available = {band: key for band, key in available.items() if labels[band].role != "alpha"}
    if unmatched and len(unmatched) != len(available):
        return None
    for index, (band, key) in zip(unmatched, available.items(), strict=False):
        if _are_in_conflict(keys[index], key, bool(normalise_name(labels[band].description))):
            raise UserError(
                f"The model needs the bands {', '.join(expected)}, but {file_name} has "
                f"{', '.join(label.name for label in labels.values())}, and none is named "
                f"{expected[index]}. If they are the same bands, list them in the model's "
                "order as BANDS."
            )
        matches[index] = band
    return [matches[index] for index in range(len(keys))]


def _choose_key(label: BandLabel, expected_keys: Sequence[str]) -> str:
    """Prefer the description, unless only the role is comparable with `expected_keys`."""
    description, role = normalise_name(label.description), normalise_name(label.role)
    is_comparable = description and (description in _ALIASES or description in expected_keys)
    return role if not is_comparable and (role in expected_keys or not description) else description


def _are_in_conflict(expected_key: str, key: str, is_described: bool) -> bool:
    """Tell whether two different keys both name a part of the spectrum."""
    keys = expected_key, key
    if not is_described:  # GDAL assigns colour roles by default, so they contradict only aliases.
        return all(item in _ALIASES for item in keys)
    return all(map(is_spectral_name, keys))

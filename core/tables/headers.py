"""Split column names into words, and recognise the units and identifiers that they state."""

import math
import re
from collections.abc import Iterable

from ..classes import name_key

# Factors to metres or degrees.
UNIT_FACTORS = {
    **dict.fromkeys(("ft", "feet", "foot"), 0.3048),
    **dict.fromkeys(("in", "inch", "inches"), 0.0254),
    **dict.fromkeys(("fathom", "fathoms", "ftm"), 1.8288),
    **dict.fromkeys(("rad", "radian", "radians"), 180 / math.pi),
    "cm": 0.01,
    "mm": 0.001,
}
_CODE_WORDS = {
    "class", "habitat", "label", "code", "category", "type", "species", "taxon", "name", "id",
    "site", "station", "transect", "quadrat", "plot", "sample", "zone", "photo", "image",
}  # fmt: skip


def split_words(name: str) -> list[str]:
    """Return the lower-case words of a name in snake case, camel case or plain text."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def get_unit(name: str) -> str | None:
    """Return the key of `UNIT_FACTORS` that ends a column name such as `Depth (ft)`."""
    words = split_words(name)
    return words[-1] if len(words) > 1 and words[-1] in UNIT_FACTORS else None


def get_unit_factor(name: str) -> float:
    """Return the factor from the unit in a column name to metres or degrees."""
    return UNIT_FACTORS.get(get_unit(name) or "", 1)


def is_code_column(name: str, chosen: Iterable[str | None] = ()) -> bool:
    """Tell whether a column is among the user's `chosen`, or named like a class or identifier."""
    is_chosen = name_key(name) in map(name_key, filter(None, chosen))
    return is_chosen or not _CODE_WORDS.isdisjoint(split_words(name)[-1:])

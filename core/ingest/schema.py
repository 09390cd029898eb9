"""Recognise the columns of a cover table from their names."""

import re
from dataclasses import replace
from enum import StrEnum

import numpy as np

from ..arrays import Array
from ..geo.vector import Features
from ..labels.layers import as_label
from ..survey import columns
from ..tables.headers import split_words
from ..tables.numbers import try_numbers


class Quantity(StrEnum):
    """What a column's name says about its values. The value is its description in messages."""

    COVER = "cover"
    COUNT = "point counts"
    PRESENCE = "presence flags"
    UNSTATED = "no stated unit"


# Patterns of whole names without case or punctuation, in order of preference.
_PHOTO_NAMES = (
    "(photo|image|img)?file(name)?|(photo|image|img|picture|media)(name)?|pointmediakey",
    "name",
    "(photo|image|file)path|pointmediapathbest",
)
_NUMBER_SUFFIX = "(id|name|no|nr|num|number|code)?"
_SAMPLE_NAMES = (
    "(photo|image|pointmedia)(id|no|number)",
    *(word + _NUMBER_SUFFIX for word in ("quad(rat)?", "(sub)?plot", "sample", "drop")),
    *(word + _NUMBER_SUFFIX for word in ("(waypoint|wpt)", "station", "transect", "site")),
)
_ANNOTATION_LABEL_NAMES = ("labelname", "label(code)?", "shortcode")
_LABEL_NAMES = (
    *_ANNOTATION_LABEL_NAMES,
    "class(name)?",
    "(cover|benthic)(type|class|category|group|code|attribute)|(major)?category|functionalgroup",
    "species(name|code)?|taxon|taxa|scientificname",
    "code|substrate|habitat(type)?|classid|group|type|variable",
)
_PATTERNS = {
    "photo": _PHOTO_NAMES,
    "identifier": (*_PHOTO_NAMES, *_SAMPLE_NAMES),
    "visit": ("(survey)?date|year|season",),
    "label": _LABEL_NAMES,
    "annotation_label": _ANNOTATION_LABEL_NAMES,
    "lineage": ("labelhierarchy|labellineagenames",),
    "point_id": ("annotationid|pointid",),
    "shape": ("shapename",),
    "point_total": (
        "(n|no|num|number|total)(of)?(points|pts|labels?|annotations|dots)(scored)?",
        "(points?|count|n)total|total(count|n|hits)|pointsscored",
    ),
    # These are the total of a wide table, but the value column of a long one.
    "point_count": ("points|pts|n|pointcount",),
    "row_total": ("(grand|row)?(total|sum)(cover|percent|pct)*",),
    "coralnet_prefix": ("annotationstatus|annotationarea|points",),
    "bookkeeping": (
        r"(point|rep|replicate|pass|dive|visit|block|zone|observer|diver)(no|num|number)?",
        r"col|column|point[xy]|pointpose.*|machine(confidence|suggestion)\d*|aux\d",
        "nr|number|serial|record|fold|type|group",
    ),
}
_POSITION_ROLES = (("longitude", "latitude"), ("x", "y"))
_POSITION_ALIASES = {
    "longitude": "imagelongitude|pointposelon|poselon",
    "latitude": "imagelatitude|pointposelat|poselat",
}
_ESTIMATE = re.compile(r"[<>≤≥~]\s*[\d.,]+\s*%?|trace", re.IGNORECASE)
_PERCENT = "%|percent(?:age)?|perc|pct"
_FRACTION = "fraction|frac|proportion|prop"
_AFFIXES = {
    Quantity.COVER: f"{_PERCENT}|{_FRACTION}|cover(?:age)?|cov",
    Quantity.COUNT: "counts?|points|pts|hits|num|n(?![.-] ?[a-z])",  # Not as in "N. lutkeana".
    Quantity.PRESENCE: "pa|presence|present",
}


def find_columns(table: Features, role: str) -> list[str]:
    """Return the columns whose name matches a `role` of `_PATTERNS`, best first."""
    keys = {name: "".join(split_words(name)) for name in table.fields}
    matches = (n for p in _PATTERNS[role] for n, key in keys.items() if re.fullmatch(p, key))
    return list(dict.fromkeys(matches))


def find_identifiers(table: Features) -> list[str]:
    """Return the non-empty columns that name a photo, quadrat or station, best first."""
    return [name for name in find_columns(table, "identifier") if has_values(table, name)]


def find_non_classes(table: Features) -> set[str]:
    """Return the columns whose name marks an identifier, position, total or covariate."""
    roles = ("identifier", "point_total", "point_count", "bookkeeping")
    return {
        *columns.metadata(table),
        *filter(columns.is_covariate, table.fields),
        *(name for role in roles for name in find_columns(table, role)),
    }


def may_be_class(name: str) -> bool:
    """Tell whether a column that is not a class by default has a name that a class could have."""
    is_covariate = columns.is_covariate(name) and not columns.has_role(name)
    return is_covariate or name.lower() in ("frame", "track")


def find_position_columns(table: Features) -> list[str]:
    """Return the pairs of coordinate columns that `columns.find` recognises."""
    pairs = ([columns.find(table, role) for role in roles] for roles in _POSITION_ROLES)
    return [name for pair in pairs if all(pair) for name in pair if name]


def find_numeric_columns(table: Features, names: list[str]) -> dict[str, Array]:
    """Return the values of those `names` in which at least half the filled cells are numbers."""
    numeric = {}
    for name in names:
        values, unreadable = try_numbers(table, name)
        # An estimate such as <5 marks a cover column, whose reader then reports the cell.
        has_estimates = any(map(_ESTIMATE.fullmatch, map(str, table.fields[name][unreadable])))
        if has_estimates or np.isfinite(values).sum() >= max(unreadable.sum(), 1):
            numeric[name] = values
    return numeric


def has_values(table: Features, column: str) -> bool:
    """Tell whether a column has a cell that is not blank."""
    cells = table.fields[column]
    return bool(np.isfinite(cells).any() if cells.dtype.kind == "f" else any(map(as_label, cells)))


def get_texts(table: Features, column: str) -> Array:
    """Return a column as stripped text, which is empty for a blank."""
    cells = table.fields[column]
    keys = (cells.astype(str) if cells.dtype.kind == "f" else cells).tolist()  # NaN != NaN.
    texts = {key: as_label(cell) for key, cell in dict(zip(keys, cells, strict=True)).items()}
    return np.array([texts[key] for key in keys], object)


def rename_position_columns(table: Features) -> Features:
    """Give the position columns of Squidle+ and BIIGLE the names that `columns.find` knows."""
    renamed = {
        name: role
        for role, pattern in _POSITION_ALIASES.items()
        for name in table.fields
        if re.fullmatch(pattern, "".join(split_words(name))) and not columns.find(table, role)
    }
    return replace(table, fields={renamed.get(n, n): cells for n, cells in table.fields.items()})


def parse_header(name: str) -> tuple[Quantity, str]:
    """Split a name such as `coral_cover` or `n_coral` into its quantity and its class name."""
    spaced = re.sub(r"(?<=[a-z])(?=Cover|Count|Pct|Percent)|(?<=Percent)(?=[A-Z])", " ", name)
    for quantity, affix in _AFFIXES.items():
        word = rf"(?:%|(?<![^\W_])(?:{affix})(?![^\W_]))" if "%" in affix else rf"(?:{affix})"
        prefix = rf"^(?:[(\[]?{word}(?:[\s_.:)\]]+|$|(?<=%)))+(?:of )?"
        suffix = rf"(?:(?:[\s_.(\[]+|(?=%)){word}[)\]]?)+$"
        class_name = re.sub(f"{prefix}|{suffix}", "", spaced, flags=re.IGNORECASE)
        if class_name != spaced:
            return quantity, class_name
    return Quantity.UNSTATED, name


def get_stated_whole(names: list[str]) -> int | None:
    """Return 100 if a column name says percent, 1 if one says fraction, or else None."""
    words = [word for name in names for word in (*split_words(name), *re.findall("%", name))]
    for whole, pattern in ((100, _PERCENT), (1, _FRACTION)):
        if any(re.fullmatch(pattern, word) for word in words):
            return whole
    return None


def find_fallback_identifier(table: Features, label_column: str | None = None) -> list[str]:
    """Return a column called id, or else the first text column, as a list of at most one."""
    ids = [name for name in table.fields if split_words(name)[-1:] == ["id"]]
    texts = [name for name, cells in table.fields.items() if cells.dtype == object]
    return [name for name in (*ids, *texts) if name != label_column][:1]

"""Recognise what a survey's columns hold, from their names."""

import re

from ..geo.vector import Features
from ..tables.headers import get_unit, split_words

# In order of preference, without case, punctuation, units or a GPS prefix.
_NAMES = {
    "longitude": ("longitude", "lon", "long", "lng", "decimallongitude"),
    "latitude": ("latitude", "lat", "decimallatitude"),
    "x": ("x", "easting", "east", "xcoord", "utmx", "utme"),
    "y": ("y", "northing", "north", "ycoord", "utmy", "utmn"),
    "roll": ("roll",),
    "pitch": ("pitch",),
    "heading": ("yaw", "heading", "track", "hdg", "azimuth", "bearing", "course"),
    "range": ("range", "seabedrange", "distancetoseabed", "depth", "waterdepth"),
    "altitude": ("altitude", "alt"),
    "fov_along": ("fovalong",),
    "fov_across": ("fovacross",),
    "time": (
        *("subsecdatetimeoriginal", "datetime", "datetimeutc", "utcdatetime", "timestamp"),
        *("timestamputc", "datetimeoriginal", "time", "timeutc", "utctime", "utc", "localtime"),
        *("timelocal", "unixtime", "times", "timems", "timestampms", "epoch", "t"),
    ),
    "date": ("date", "dateutc", "utcdate", "datestamp"),
    "fix": ("fix",),
    "sd_north": ("sdn",),
    "sd_east": ("sde",),
    "position_error": ("hacc", "horizontalaccuracy", "hpositioningerror"),
    "unusable": ("useless", "unusable"),
    "usable": ("usable",),
}
_DECORATIONS = {
    "gps", "gnss", "deg", "degree", "degrees", "dd", "in", "m", "metres", "meters", "wgs84",
    "camera",
}  # fmt: skip
_REFERENCE_SUFFIXES = ("ref", "hemisphere", "hemi", "hem", "dir", "direction", "ns", "ew")
_HEMISPHERE_NAMES = {"latitude": ("ns", "northsouth"), "longitude": ("ew", "eastwest")}
# A column with one of these words anywhere in its name describes the frame, not the ground.
_METADATA_WORDS = re.compile(
    "id|fid|uid|uuid|objectid|idx|unnamed|timestamp|datetime|gps|gnss|rtk|[hvp]?dop|sd[neu]{0,2}|"
    "std|stdev|sigma|accuracy|error|err|satellites|n?sats?"
)
# These also occur in habitat names, such as Date palm, so they count only among qualifiers.
_AMBIGUOUS_WORDS = re.compile("time|date|seconds|fix|quality|speed|velocity|focal|exposure")
_QUALIFIERS = re.compile(
    r"\d+|.|ms|us|sec|mps|kn|kts?|knots|kmh|mm|utc|local|unix|start|end|elapsed|original|of|in|"
    "over|day|zone|video|frame|image|photo|camera|shutter|boat|vessel|vehicle|rov|ground|water|"
    "wind|current|sound|signal|data|position|sample|survey|north|east|down|up|horizontal|vertical|"
    "mean|avg|min|max|length|bias|compensation|mode|program|type|status|value|score|flag|index|"
    "code|stamp|offset|delta|diff|step|age|gap"
)
# Environmental variables and telemetry. Slope can also be a habitat, so callers check the values.
_COVARIATE_WORDS = re.compile(
    "depth|altitude|elevation|height|distance|temperature|temp|salinity|turbidity|visibility|"
    "rugosity|aspect|humidity|pressure|ph|oxygen|conductivity|chlorophyll|battery|voltage|"
    "density|biomass|richness|diversity|length|width|size|m2"
)
_GRADE_WORDS = {"low", "medium", "mid", "moderate", "high", "shallow", "deep"}
_COVARIATE_NAMES = re.compile(
    "slope(angle|pct|percent)?|wind|current|swell|tide|relief|light|par|vis|"
    "(quadrat|plot|photo|image)?area"
)
# These could be part of a habitat's name, so they count only as the whole name.
_METADATA_NAMES = re.compile(
    "(frame|image|photo|transect|session|site|station|survey|line|row)(no|number|index)?|index|"
    "year|month|day|hour|minute|sec|ms|elapsed|t|distance|dist|height|elevation|z|heave|"
    "temperature|temp|salinity|turbidity|battery|iso|aperture|shutter|zoom|fov|gain|flag|valid|"
    "confidence|score|weight|total|sum|q|ns|age|ratio|n|no|nframes|coverage|split"
)


def find(table: Features, role: str) -> str | None:
    """Return the column that plays a role, such as "latitude"."""
    # GPSTrack is the heading even where a class is called Track.
    by_priority = sorted(table.fields, key=lambda name: not name.lower().startswith("gps"))
    keys = {_key(name): name for name in reversed(by_priority)}
    return next((keys[key] for key in _NAMES[role] if key in keys), None)


def choose(table: Features, role: str, chosen: str | None, parameter: str) -> str | None:
    """Return the column that the user chose for a role, or else the one that `find` gives."""
    if not chosen:
        return find(table, role)
    # A row of units turns `depth` into `depth (ft)`.
    with_unit = (name for name in table.fields if name == f"{chosen} ({get_unit(name)})")
    return next(with_unit, None) or table.field_named(chosen, parameter)


def has_role(name: str) -> bool:
    """Tell whether a column name is one that `find` recognises."""
    return any(_key(name) in keys for keys in _NAMES.values())


def find_reference(table: Features, column: str) -> str | None:
    """Return the column that holds the sign of `column`, such as GPSLatitudeRef."""
    role = next((role for role, keys in _NAMES.items() if _key(column) in keys), "")
    stems = _NAMES.get(role, (_key(column),))
    keys = {stem + suffix for stem in stems for suffix in _REFERENCE_SUFFIXES}
    keys.update(_HEMISPHERE_NAMES.get(role, ()))
    return next((name for name in table.fields if _key(name) in keys), None)


def metadata(table: Features) -> set[str]:
    """Return the columns that are ids, times, positions or the like, whatever their values."""
    # Useless is also one of the classifier's scores, and Track could be a habitat.
    role_keys = {key for role, keys in _NAMES.items() if role != "unusable" for key in keys}
    heading = find(table, "heading")
    return {
        name
        for name in table.fields
        if (_key(name) in role_keys and (_key(name) != "track" or name == heading))
        or name.lower().startswith(("gps", "gnss", "subsec"))
        or _METADATA_NAMES.fullmatch(_key(name))
        or _has_metadata_words(split_words(name))
    }


def is_covariate(name: str) -> bool:
    """Tell whether a column name is that of an environmental variable or of telemetry."""
    words = split_words(name)
    if not _GRADE_WORDS.isdisjoint(words):  # "Low density seagrass" is a habitat.
        return False
    is_whole_name = bool(_COVARIATE_NAMES.fullmatch(_key(name)))
    return is_whole_name or any(map(_COVARIATE_WORDS.fullmatch, words))


def _has_metadata_words(words: list[str]) -> bool:
    if any(map(_METADATA_WORDS.fullmatch, words)):
        return True
    other_words = [word for word in words if not _AMBIGUOUS_WORDS.fullmatch(word)]
    return other_words != words and all(map(_QUALIFIERS.fullmatch, other_words))


def _key(name: str) -> str:
    words = split_words(name)[: -1 if get_unit(name) else None]
    kept = [word for word in words if word not in _DECORATIONS]
    return "".join(kept).removeprefix("gps").removeprefix("gnss")

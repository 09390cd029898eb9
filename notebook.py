"""The names in a notebook: the GeoPackage in which the dock keeps a user's work.

QGIS writes it and the worker reads it, so this uses the standard library only.
"""

import enum
import re
import unicodedata

from .errors import UserError

FORMAT_VERSION = 1
ANNOTATIONS, DECISIONS, CLASSES, ABOUT = "annotations", "decisions", "classes", "habitrace"
# The fields of the sample that `cover` draws and the dock labels: its true and its mapped class.
SAMPLE_CLASS, SAMPLE_STRATUM = "class_name", "mapped_as"


class Verdict(str, enum.Enum):
    """What a reviewer said of a patch that was mapped as `class_name`."""

    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    CHANGED = "changed"  # It is `new_class`.
    REDRAWN = "redrawn"  # An annotation has the right outline, and the rest is rejected.
    FIELD_VISIT = "field visit"


def name_key(name: str) -> str:
    """Return the form in which names are compared: no case, spaces or final full stop.

    macOS spells the accents in a folder's name with other code points than a keyboard does.
    """
    return re.sub(r"[\s_\0]+|(?<=\w)\.$", "", unicodedata.normalize("NFKC", name)).casefold()


def require_known_version(version: int, file_name: str) -> None:
    """Refuse a notebook that this release could misread or damage."""
    if version > FORMAT_VERSION:
        raise UserError(f"{file_name} is from a newer HabiTrace. Upgrade to open it.")

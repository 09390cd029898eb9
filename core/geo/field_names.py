"""Full names for a Shapefile's fields, which the format limits to ten bytes.

They are stored in `<name>.shp.fields.json`.
"""

import json
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from ...errors import UserError

_MAX_NAME_BYTES = 10


def shorten_field_names(shapefile: Path, names: Sequence[str]) -> list[str]:
    """Return names that dBASE keeps distinct, and store the full ones beside `shapefile`."""
    # A shortened name must not take one that another field has in full.
    reserved = {name.lower() for name in names}
    full_names: dict[str, str] = {}
    for name in names:
        used = {short_name.lower() for short_name in full_names}
        candidates = (_truncate(name, f"_{index}" if index else "") for index in count())
        short_name = next(
            candidate
            for candidate in candidates
            if candidate.lower() not in used
            and (candidate == name or candidate.lower() not in reserved)
        )
        full_names[short_name] = name
    if renamed := {short: full for short, full in full_names.items() if short != full}:
        text = json.dumps({"field_names": renamed}, indent=1)
        _get_sidecar_path(shapefile).write_text(text, encoding="ascii")
    return list(full_names)


def restore_field_names(path: Path, names: Sequence[str]) -> list[str]:
    """Return the `names` of a layer's fields, with those that were shortened in full again."""
    sidecar = _get_sidecar_path(path)
    if not sidecar.is_file():
        return list(names)
    try:
        full_names = json.loads(sidecar.read_bytes()).get("field_names", {})
        return [str(full_names.get(name, name)) for name in names]
    except (ValueError, AttributeError) as error:
        raise UserError(
            f"{sidecar.name}, which holds the field names of {path.name}, is damaged: {error}"
        ) from error


def _truncate(name: str, suffix: str) -> str:
    prefix = name.encode()[: _MAX_NAME_BYTES - len(suffix)].decode(errors="ignore")
    # GDAL would make these two replacements itself.
    return prefix.replace(":", "_").strip() + suffix


def _get_sidecar_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.fields.json")

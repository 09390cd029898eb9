"""Recognise HabiTrace's outputs by their content, where no manifest lists them.

That applies to directories filled before manifests existed, and to files beside a named output.
"""

import codecs
import os
import re
import sqlite3
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from ..core.styles import STYLE_NAME, STYLE_TABLE
from ..notebook import SAMPLE_CLASS
from ..steps.setup import Demo
from .geopackage import open_geopackage, select_rows

DEMO_MARKER = "SIMULATED.txt"
_PROBE_BYTES = 4096
_TIMESTAMP_TOLERANCE_S = 2
_STYLE_START = b'<qgis version="3.40" styleCategories="Symbology">'
_VIDEO_FRAME = re.compile(r".*_frames/.*_\d{6,}\.jpg")
# Columns that distinguish each output from a user's file of the same name.
_REQUIRED_COLUMNS = {
    "adjusted.csv": {"class_name", "mapped_m2"},
    "areas.csv": {"model", "class_name", "whole_raster_m2"},
    "change.csv": {"class_name", "persistent_m2", "net_m2"},
    "changes.csv": {"class_name", "before_m2", "after_m2"},
    "classes.csv": {"id", "name", "colour"},
    "cover.csv": {"class_name", "area_m2", "density_per_m2"},
    "learning_curve.csv": {"points", "mean", "deviation"},
    "scores.csv": {"model", "against", "mean_iou"},
    "sizes.csv": {"class_name", "from_m2", "under_m2"},
    "transitions.csv": {"from_class", "to_class", "area_m2"},
    "events.gpkg": {"event", "class_id", "parts"},
    "individuals.gpkg": {"class_id", "area_m2", "perim_m"},
    "patches.gpkg": {"class_id", "area_m2", "perim_m"},
    "sample.gpkg": {"point", SAMPLE_CLASS},
    "zones.gpkg": {"class_id", "mapped_m2"},
}


def has_signature(path: Path) -> bool:
    """Tell whether an existing file's content shows that HabiTrace wrote it."""
    if _is_demo_file(path) or _VIDEO_FRAME.fullmatch(path.as_posix()):
        return True
    check = _CHECKS.get(path.suffix.lower())
    try:
        return check is not None and check(path)
    except OSError, ValueError, sqlite3.Error:
        return False


def _is_demo_file(path: Path) -> bool:
    if path.match("photos/*/*.png"):
        return (path.parents[2] / DEMO_MARKER).is_file()
    names = {DEMO_MARKER, *(product.file_name for product in Demo.products.values())}
    return path.name in names and path.with_name(DEMO_MARKER).is_file()


def _check_raster(path: Path) -> bool:
    from ..core.raster.dataset import open_dataset

    with open_dataset(path) as dataset:
        return "HABITRACE_FORMAT" in dataset.tags()


def _check_model(path: Path) -> bool:
    import onnx
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

    from ..models.card import METADATA_KEY

    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        return False
    return any(item.key == METADATA_KEY for item in model.metadata_props)


def _check_weights(path: Path) -> bool:
    with path.open("rb") as file:
        header_bytes = min(int.from_bytes(file.read(8), "little"), path.stat().st_size)
        return b'"habitrace"' in file.read(header_bytes)


def _check_json(path: Path) -> bool:
    if path.name.endswith(".thresholds.json"):
        return has_signature(path.with_suffix("").with_suffix(".onnx"))
    return b'"description": "Exported by HabiTrace"' in _read_tail(path)


def _check_table(path: Path) -> bool:
    head = _read_head(path)
    columns = head.decode("utf-8-sig", "replace").partition("\r\n")[0].split(",")
    required = _REQUIRED_COLUMNS.get(path.name)
    if required is None or not head.startswith(codecs.BOM_UTF8):
        return False
    return required <= {*columns} or head.strip() == codecs.BOM_UTF8  # No rows means no header.


def _check_geopackage(path: Path) -> bool:
    with open_geopackage(path) as connection:
        rows = select_rows(connection, path.stem)
        columns = [column[0] for column in rows.description]
        if path.name == "tiles.gpkg":  # It has no style.
            return columns == ["fid", "geom", "file_name"]
        if not _REQUIRED_COLUMNS.get(path.name, set()) <= {*columns}:
            return False
        if path.name == "sample.gpkg" and any(row[columns.index(SAMPLE_CLASS)] for row in rows):
            return False
        query = (
            f"SELECT update_time, last_change FROM {STYLE_TABLE}, gpkg_contents "  # nosec B608
            "WHERE styleName = ? AND table_name = ?"
        )
        timestamps = connection.execute(query, (STYLE_NAME, path.stem)).fetchone()
    if timestamps is None:
        return False
    # A run writes its style with the first rows and its report last. Later changes are edits.
    styled_s, changed_s = (
        datetime.fromisoformat(str(text)).replace(tzinfo=UTC).timestamp() for text in timestamps
    )
    reported_s = [page.stat().st_mtime for page in path.parent.glob("*.html") if _check_page(page)]
    return not reported_s or changed_s <= max(styled_s, *reported_s) + _TIMESTAMP_TOLERANCE_S


def _check_page(path: Path) -> bool:
    return b"<footer>Made with HabiTrace " in _read_tail(path)


def _check_style(path: Path) -> bool:
    return _read_head(path).startswith(_STYLE_START)  # QGIS starts its own with a DOCTYPE.


def _read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_PROBE_BYTES)


def _read_tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(-min(_PROBE_BYTES, path.stat().st_size), os.SEEK_END)
        return file.read()


_CHECKS: dict[str, Callable[[Path], bool]] = {
    ".csv": _check_table,
    ".gpkg": _check_geopackage,
    ".html": _check_page,
    ".json": _check_json,
    ".onnx": _check_model,
    ".qml": _check_style,
    ".safetensors": _check_weights,
    ".tif": _check_raster,
}

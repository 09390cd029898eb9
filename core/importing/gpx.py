"""A GPX file's track points as a table."""

import codecs
import io
from pathlib import Path

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from ...errors import UserError
from ..geo.vector import Features

# Depth is an extension of chart plotters. Elevation is left out: it is no range.
_ELEMENTS = ("time", "depth", "heading", "course", "roll", "pitch")


def read_gpx(path: Path) -> Features:
    """Read the points of every track, or the waypoints of a file that has no track."""
    # Strava writes spaces before the XML declaration, which XML forbids.
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
    points: dict[str, list[dict[str, str]]] = {"trkpt": [], "wpt": []}
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(content)):
            if (kind := _local(element.tag)) in points:
                cells = {_local(part.tag): (part.text or "").strip() for part in element.iter()}
                if cells.get("fix") != "none":
                    points[kind].append(cells | element.attrib)
                element.clear()
    except (ElementTree.ParseError, DefusedXmlException) as error:
        raise UserError(
            f"{path.name} is not a valid GPX file: {error}. Export it again."
        ) from error
    rows = [row for row in points["trkpt"] or points["wpt"] if row.get("time")]
    if not rows:
        raise UserError(f"{path.name} has no track points with a time. Export it with its times.")
    fields = {
        name: np.array([row.get(name, "") for row in rows], object)
        for name in ("lat", "lon", *_ELEMENTS)
        if any(name in row for row in rows)
    }
    return Features(path.name, None, np.full(len(rows), None), fields)


def _local(tag: str) -> str:
    return tag.rpartition("}")[2].lower()

"""Patches that await a field visit, as waypoints for a GPS receiver."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring  # nosec B405  # Only writes.

from qgis.core import QgsCoordinateReferenceSystem, QgsFeature
from qgis.PyQt.QtCore import QIODevice, QSaveFile

from .. import notebook
from ..errors import UserError
from ..translation import tr
from .classes import of_class
from .geometry import reprojected
from .store import Store


def field_visits(store: Store) -> list[QgsFeature]:
    """Return the patches to visit."""
    rows = store.rows(notebook.DECISIONS, of_class(notebook.Verdict.FIELD_VISIT.value, "verdict"))
    if not rows:
        raise UserError(
            tr("No patch is marked for a field visit yet. Press V on one while reviewing.")
        )
    if not store.crs.isValid():
        raise UserError(tr("The image has no CRS, so its patches have no position on Earth."))
    return [row for row in rows if row.hasGeometry()]


def write_gpx(store: Store, path: Path) -> None:
    """Write a waypoint inside each patch."""
    gpx = Element(
        "gpx", version="1.1", creator="HabiTrace", xmlns="http://www.topografix.com/GPX/1/1"
    )
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    for row in field_visits(store):
        point = reprojected(row.geometry().pointOnSurface(), store.crs, degrees).asPoint()
        waypoint = SubElement(gpx, "wpt", lat=f"{point.y():.8f}", lon=f"{point.x():.8f}")
        SubElement(waypoint, "name").text = f"V{row.id()} {row['class_name']}"
        SubElement(waypoint, "desc").text = tr("Mapped as {}").format(row["class_name"])
    file = QSaveFile(str(path))
    file.open(QIODevice.OpenModeFlag.WriteOnly)
    file.write(tostring(gpx, encoding="utf-8", xml_declaration=True))
    if not file.commit():
        raise UserError(
            tr("Cannot write {}: {}. Choose another folder.").format(path, file.errorString())
        )

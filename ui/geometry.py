"""Moving geometries between CRSs, and to and from the worker."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsProject,
)

from ..errors import UserError
from ..translation import tr


def reprojected(
    geometry: QgsGeometry,
    source: QgsCoordinateReferenceSystem,
    target: QgsCoordinateReferenceSystem,
) -> QgsGeometry:
    """Return a copy in another CRS. Where either has none, coordinates carry over."""
    copy = QgsGeometry(geometry)
    try:
        copy.transform(QgsCoordinateTransform(source, target, QgsProject.instance()))
    except QgsCsException as error:
        raise UserError(tr("That is too far from the image. Zoom to it first.")) from error
    return copy


def from_hex(wkb: str | None) -> QgsGeometry:
    """Read what the worker sends; None is an empty geometry."""
    geometry = QgsGeometry()
    if wkb:
        geometry.fromWkb(bytes.fromhex(wkb))
    return geometry


def to_hex(geometry: QgsGeometry) -> str:
    """Write a geometry for the worker, which knows no curves."""
    straight = QgsGeometry(geometry)
    straight.convertToStraightSegment()
    return bytes(straight.asWkb()).hex()

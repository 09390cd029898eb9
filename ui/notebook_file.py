"""Where a notebook goes, and how an empty one is made."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

from osgeo import gdal, ogr, osr
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QStandardPaths

from .. import notebook
from ..errors import UserError
from ..translation import tr

_TEXT, _TIME, _WHOLE = ogr.OFTString, ogr.OFTDateTime, ogr.OFTInteger
_LAYERS = {
    notebook.ANNOTATIONS: {"class_name": _TEXT, "method": _TEXT, "created": _TIME},
    notebook.DECISIONS: {
        "class_name": _TEXT,
        "verdict": _TEXT,
        "new_class": _TEXT,
        "created": _TIME,
    },
}
_TABLES = {
    notebook.CLASSES: {"name": _TEXT, "colour": _TEXT},
    notebook.ABOUT: {"format_version": _WHOLE},
}


def usual_path(image: QgsRasterLayer) -> Path:
    """Return a path beside the image or, failing that, the project, or else in Documents."""
    source = Path(image.source())
    is_file = os.path.isfile(source)
    stem = source.stem if is_file else re.sub(r"\W+", "_", image.name())[:60]
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    # Processing's temporary results are deleted with their folder when QGIS closes.
    lasts = is_file and not source.is_relative_to(QgsProcessingUtils.tempFolder())
    folders = [str(source.parent) * lasts, QgsProject.instance().homePath(), documents]
    folder = next((f for f in folders if f and os.access(f, os.W_OK)), Path.home())
    return Path(folder, f"{stem}_annotations.gpkg")


def create_notebook(path: Path, crs: QgsCoordinateReferenceSystem) -> None:
    """Write an empty notebook, whole or not at all."""
    reference = (
        osr.SpatialReference(crs.toWkt(Qgis.CrsWktVariant.Preferred)) if crs.isValid() else None
    )
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".habitrace-") as scratch:
            draft = Path(scratch, path.name)
            file = ogr.GetDriverByName("GPKG").CreateDataSource(str(draft), ["VERSION=1.3"])
            if file is None:
                raise OSError(gdal.GetLastErrorMsg())
            file.StartTransaction()
            for name, fields in (_LAYERS | _TABLES).items():
                shape = (reference, ogr.wkbMultiPolygon) if name in _LAYERS else (None, ogr.wkbNone)
                layer = file.CreateLayer(name, *shape)
                layer.CreateFields([ogr.FieldDefn(*field) for field in fields.items()])
            about = file.GetLayerByName(notebook.ABOUT)
            row = ogr.Feature(about.GetLayerDefn())
            row["format_version"] = notebook.FORMAT_VERSION
            about.CreateFeature(row)
            file.CommitTransaction()
            del row, about, layer, file  # Closes the file.
            draft.rename(path)
    except (OSError, RuntimeError) as error:
        raise UserError(tr("Cannot create {}: {}.").format(path, error)) from error

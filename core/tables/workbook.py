"""The cells of a spreadsheet's sheet, as text."""

import zipfile

import pyogrio.raw
from pyogrio.errors import DataLayerError, DataSourceError

from ...errors import UserError
from ..geo.vector import split_source

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")
# Unpacked. About 250,000 frames of 40 columns.
MAX_WORKBOOK_BYTES = 400 * 2**20
# As options of one reading, GDAL would apply these to some sheets only.
pyogrio.set_gdal_config_options(
    {f"OGR_{kind}_HEADERS": "DISABLE" for kind in ("XLSX", "ODS")}
    | {f"OGR_{kind}_FIELD_TYPES": "STRING" for kind in ("XLSX", "ODS")}
)


def sheet_rows(source: str) -> list[list[str]]:
    """Return the rows that are not empty, of the sheet that is named or else the only table."""
    path, sheet = split_source(source)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise UserError(f"{path.name} is too large a workbook. Save its table as CSV.")
        sheets = {}
        for name in [sheet] if sheet else pyogrio.list_layers(path)[:, 0]:
            columns = pyogrio.raw.read(path, layer=name)[3]
            rows = (
                [" ".join((cell or "").splitlines()) for cell in row]
                for row in zip(*columns, strict=True)
            )
            sheets[name] = list(filter(any, rows))
    except (zipfile.BadZipFile, DataSourceError, DataLayerError) as error:
        raise UserError(f"Cannot read {path.name} as a workbook: {error}") from error
    tables = [name for name, rows in sheets.items() if _wide_rows(rows) > 1]
    if len(tables) > 1:
        raise UserError(
            f"{path.name} holds several tables ({', '.join(tables)}). "
            f"Name one, as in {path.name}|layername={tables[0]}"
        )
    return sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])


def _wide_rows(rows: list[list[str]]) -> int:
    """A sheet of notes has one cell to a row."""
    return sum(sum(map(bool, row)) > 1 for row in rows[:100])

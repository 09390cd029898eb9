"""Inspect an existing GeoPackage through SQLite, which sees tables that GDAL does not list."""

import hashlib
import marshal
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..core.styles import STYLE_TABLE

_LOCK_TIMEOUT_S = 2
_BATCH_ROW_COUNT = 4096
# Later versions encode reference counts, so equal values would not give equal bytes.
_MARSHAL_VERSION = 2
_SYSTEM_TABLE_PREFIXES = ("gpkg_", "rtree_", "sqlite_")


@contextmanager
def open_geopackage(path: Path) -> Iterator[sqlite3.Connection]:
    """Connect to an existing file. Raises `sqlite3.Error` if it is not a database."""
    with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_S)) as connection:
        connection.text_factory = lambda value: value.decode(errors="replace")
        yield connection


def list_other_content(path: Path) -> list[str]:
    """Return the tables, rasters and projects other than the vector layer named `path.stem`.

    Raises `sqlite3.Error` if another connection has a write transaction open.
    """
    with open_geopackage(path) as connection:
        connection.execute("BEGIN IMMEDIATE")
        query = "SELECT table_name FROM gpkg_contents WHERE data_type IN ('features', 'attributes')"
        replaced = {path.stem} & {name for (name,) in connection.execute(query)}
        return [name for name in _list_tables(connection) if name not in replaced]


def hash_geopackage(path: Path) -> str:
    """Return a digest of all rows. Styles, indexes and the journal mode do not affect it."""
    digest = hashlib.sha256()
    with open_geopackage(path) as connection:
        for name in _list_tables(connection):
            cursor = select_rows(connection, name)
            digest.update(repr((name, cursor.description)).encode())
            while rows := cursor.fetchmany(_BATCH_ROW_COUNT):
                digest.update(marshal.dumps(rows, _MARSHAL_VERSION))
    return digest.hexdigest()


def select_rows(connection: sqlite3.Connection, table_name: str) -> sqlite3.Cursor:
    """Return a cursor over all rows of a table."""
    quoted = table_name.replace('"', '""')
    return connection.execute(f'SELECT * FROM "{quoted}"')  # nosec B608  # A quoted identifier.


def _list_tables(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name"
    return [
        name
        for (name,) in connection.execute(query)
        if name != STYLE_TABLE and not name.startswith(_SYSTEM_TABLE_PREFIXES)
    ]

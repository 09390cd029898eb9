"""How much memory GDAL may keep decoded blocks in.

Its default is a share of the computer's, which any large raster would fill. Work that goes down
a raster needs only the last few rows of blocks, so each open raster reserves that much.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import rasterio

MOST_CACHE_BYTES = 384 * 2**20
_FOR_WRITING_BYTES = 48 * 2**20
_reserved: WeakKeyDictionary[object, int] = WeakKeyDictionary()
_resizing = threading.Lock()


def reserve(owner: object, size_bytes: int) -> None:
    """Set an owner's share. 0 gives it up."""
    with _resizing:
        _reserved[owner] = size_bytes
        if not size_bytes:
            del _reserved[owner]
        total = min(_FOR_WRITING_BYTES + sum(_reserved.values()), MOST_CACHE_BYTES)
        rasterio.env.set_gdal_config("GDAL_CACHEMAX", total)


@contextmanager
def random_access() -> Iterator[None]:
    """Allow the most, for work that jumps about."""
    reserve(random_access, MOST_CACHE_BYTES)
    try:
        yield
    finally:
        reserve(random_access, 0)

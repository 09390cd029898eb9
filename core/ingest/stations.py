"""Join photos to their positions, and average those that share one into a station."""

from collections.abc import Sequence

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..geo.vector import Features
from ..survey.frames import PositionSettings
from .positions import PositionIndex, describe_photo, locate_photos, read_own_positions
from .records import CoverRecords, factorize

_MAX_LISTED_PHOTOS = 3


def locate_sources(
    sources: Sequence[CoverRecords],
    indices: Sequence[PositionIndex],
    settings: PositionSettings,
    raster_crs: str | None,
) -> Features:
    """Return a layer with a row per photo of all `sources`, and None for an unknown position."""
    located = [locate_photos(source, indices, settings, raster_crs) for source in sources]
    for source, parts in zip(sources, located, strict=True):
        if not parts and not indices and read_own_positions(source.table, settings) is None:
            raise UserError(
                f"{source.table.name} has no positions. Give a table of photo names and positions "
                "as POSITIONS, or name its coordinate columns with X_FIELD and Y_FIELD. "
                f"Its columns are: {', '.join(source.table.fields)}."
            )
        # A CPCe file is one photo, so one without a position is only counted in a warning.
        if not parts and (len(source.rows) > 1 or not any(located)):
            targets = " or in ".join(index.describe_names() for index in indices)
            raise UserError(
                f"{describe_photo(source, 0)}: neither this photo nor any other has a position"
                + (f", as no name occurs in {targets}. Check POSITIONS." if indices else ".")
            )
    crs_values = {layer.crs for parts in located for _, layer in parts}
    crs = crs_values.pop() if len(crs_values) == 1 else raster_crs
    blocks = [np.full(len(source.rows), None) for source in sources]
    for block, parts in zip(blocks, located, strict=True):
        for photos, layer in parts:
            block[photos] = layer.geometries_in(crs)
    geometries = np.concatenate(blocks)
    is_polygon = shapely.area(geometries) > 0
    is_other = ~is_polygon & (shapely.get_type_id(geometries) != shapely.GeometryType.POINT)
    geometries[is_other] = shapely.centroid(geometries[is_other])
    file_names = np.array([source.table.name for source in sources], object)
    fields = {
        "data_row": np.concatenate([source.rows for source in sources]) + 1,
        "source": file_names.repeat([len(source.rows) for source in sources]),
    }
    name = file_names[0] + (f" and {len(sources) - 1:,} more" if len(sources) > 1 else "")
    return Features(name, crs, geometries, fields)


def average_stations(
    sources: Sequence[CoverRecords], photos: Features, cover: Array, progress: Progress
) -> tuple[Features, Array]:
    """Return a row per distinct geometry of `photos`, and the mean `cover` of its photos."""
    is_located = ~shapely.is_missing(photos.geometries)
    is_scored = np.isfinite(cover).all(axis=1)
    _warn_skipped(sources, ~is_located, "no position", progress)
    _warn_skipped(sources, is_located & ~is_scored, "no scorable cover", progress)
    is_used = is_located & is_scored
    if not is_used.any():
        raise UserError(f"No quadrat of {photos.name} has both a position and scorable cover.")
    photos, cover = photos.take(is_used), cover[is_used]
    station_indices, first_photos = factorize(shapely.to_wkb(photos.geometries))
    photo_counts = np.bincount(station_indices)
    sums = np.zeros((len(first_photos), cover.shape[1]))
    np.add.at(sums, station_indices, cover)
    stations = photos.take(first_photos)
    stations.fields["photo_count"] = photo_counts
    if len(stations) < len(photos):
        progress.info(
            f"{len(photos):,} photos share {len(stations):,} positions, "
            "so the photos at each position are averaged into one station."
        )
    return stations, sums / photo_counts[:, None]


def _warn_skipped(
    sources: Sequence[CoverRecords], is_skipped: Array, cause: str, progress: Progress
) -> None:
    if not is_skipped.any():
        return
    starts = np.cumsum([0, *(len(source.rows) for source in sources)])
    examples = []
    for photo in np.flatnonzero(is_skipped)[:_MAX_LISTED_PHOTOS]:
        index = np.searchsorted(starts, photo, "right") - 1
        examples.append(describe_photo(sources[index], photo - starts[index]))
    progress.warn(
        f"{is_skipped.sum():,} of {len(is_skipped):,} photos have {cause}, and are left out: "
        f"{'; '.join(examples)}{'; …' if is_skipped.sum() > len(examples) else '.'}"
    )

"""Read quadrat cover tables and annotation exports as one list of stations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend, name_key
from ..classification.scored import PREDICTED
from ..geo.vector import Features
from ..survey.frames import PositionSettings, read_point_table
from . import schema
from . import sources as source_tools
from .detection import has_cover_pattern
from .merging import OTHER, get_selected_keys, merge_labels
from .positions import PositionIndex, read_own_positions
from .records import CoverRecords
from .scaling import convert_amounts, infer_scale
from .schema import Quantity, parse_header
from .stations import average_stations, locate_sources
from .wide import find_candidates, read_wide

_SAMPLED_ROW_COUNT = 2000


@dataclass(frozen=True)
class QuadratConfig:
    """The step parameters of the same names. None selects automatic detection."""

    classes: str | None
    positions: str | None
    class_field: str | None
    x_field: str | None
    y_field: str | None
    survey_crs: str | None


@dataclass(frozen=True)
class Quadrats:
    """A row per station, with (stations, classes) `cover` fractions that sum to 1.

    `features` has a point or polygon per station, and the fields `data_row` and `source` of its
    first record, and `photo_count`. The ids of `legend` run from 1 in the order of the columns.
    """

    features: Features
    legend: Legend
    cover: Array


def read_quadrats(
    sources: Sequence[str], config: QuadratConfig, raster_crs: str | None, progress: Progress
) -> Quadrats:
    """Read and pool cover `sources`. With `raster_crs` None, coordinate columns are pixels."""
    settings = PositionSettings(config.x_field, config.y_field, config.survey_crs)
    records, position_tables = _read_sources(sources, config, settings, progress)
    names, cover = merge_labels(records, config.classes, progress)
    indices = [PositionIndex(table, settings, raster_crs) for table in position_tables]
    photos = locate_sources(records, indices, settings, raster_crs)
    stations, cover = average_stations(records, photos, cover, progress)

    is_present = cover.any(axis=0)
    class_names = np.array(names, object)
    if absent := [name for name in class_names[~is_present] if name != OTHER]:
        progress.info(f"Left out for having no cover in any quadrat: {', '.join(absent)}.")
    legend = Legend.of(dict(enumerate(class_names[is_present], 1)))
    legend.require_byte_ids()
    progress.info(f"{len(stations):,} stations. Classes: {', '.join(legend.names)}.")
    return Quadrats(stations, legend, cover[:, is_present])


def is_cover_table(table: Features, classes: str | None, excluded_columns: Sequence[str]) -> bool:
    """Tell whether a survey's columns hold cover or point counts, not a classifier's scores.

    `classes` is CLASSES, and `excluded_columns` are those to which the user gave another role.
    """
    excluded_keys = set(map(name_key, excluded_columns))
    table = source_tools.drop_columns(
        table, {n for n in table.fields if name_key(n) in excluded_keys}
    )
    if PREDICTED in table.fields:  # classifyphotos wrote the scores.
        return False
    table = table.take(np.arange(0, len(table), len(table) // _SAMPLED_ROW_COUNT or 1))
    selected_keys, progress = get_selected_keys(classes), Progress()
    candidates = list(find_candidates(table, selected_keys))
    names = [name for name in candidates if name_key(name) in selected_keys] or candidates
    # A single class called "Ground cover" among other scores says nothing about the table.
    stated_count = sum(parse_header(n)[0] in (Quantity.COVER, Quantity.COUNT) for n in names)
    if 2 * stated_count > len(names):
        return True
    try:
        if (amounts := read_wide(table, selected_keys, progress)) is None:
            return False
        convert_amounts(amounts, selected_keys, progress)
        scale = infer_scale(amounts, progress)
    except UserError:  # Rows exceed 100%, or the columns are of several kinds.
        return False
    if scale.is_count:
        return bool((amounts.values > 1).any())
    whole = 100 if amounts.has_percent_sign.any() else scale.wholes[0]
    values = np.where(amounts.has_percent_sign, 100, 1) * amounts.values
    return has_cover_pattern(values, whole)


def _read_sources(
    sources: Sequence[str], config: QuadratConfig, settings: PositionSettings, progress: Progress
) -> tuple[list[CoverRecords], list[Features]]:
    """Return the cover records in the order of `sources`, and the tables of positions."""
    contents = [source_tools.read_source(s, config.class_field) for s in progress.track(sources)]
    tables = [content for content in contents if isinstance(content, Features)]
    position_tables = []
    if config.positions:
        position_tables.append(schema.rename_position_columns(read_point_table(config.positions)))
    source_tools.require_column(tables, config.class_field, "CLASS_FIELD")
    source_tools.require_column([*position_tables, *tables], config.x_field, "X_FIELD")
    source_tools.require_column([*position_tables, *tables], config.y_field, "Y_FIELD")
    selected_keys = get_selected_keys(config.classes)
    records: list[CoverRecords] = []
    for content in contents:
        if not isinstance(content, Features):
            records += content
            continue
        table = source_tools.drop_pixel_columns(content, settings)
        cover = source_tools.read_cover(
            table, config.class_field, selected_keys, settings, progress
        )
        if cover is not None:
            records.append(cover)
        elif len(sources) > 1 and read_own_positions(content, settings) is not None:
            progress.info(f"{content.name} has no cover, so it is read as POSITIONS.")
            position_tables.append(content)
        else:
            raise _create_no_cover_error(content)
    if not records:
        raise _create_no_cover_error(tables[0]) if tables else UserError("QUADRATS is empty.")
    return records, position_tables


def _create_no_cover_error(table: Features) -> UserError:
    return UserError(
        f"{table.name} has no cover columns. Name them with CLASSES, or name the label column of "
        f"a long table with CLASS_FIELD. Its columns are: {', '.join(table.fields)}."
    )

"""The embeddings of the samples' supports and of unlabelled cells, at one scale."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from ...core.arrays import Array
from ...core.datasets.samples import Samples, Scene, to_plane
from ...core.geo.grid import Window
from ...core.labels.sources import SUPPORT_SIZE
from ...core.parallel import in_order
from ...core.raster.imagery import Picture, as_unit
from ...progress import Progress
from ..export.graph_builder import GraphBuilder
from ..inference.sessions import Graph
from .extractor import FeatureExtractor
from .layers import (
    BACKBONE_LEVELS,
    WINDOW_LAYOUT,
    WINDOW_PX,
    Level,
    Projection,
    add_embedding,
    add_filters,
    get_filter_levels,
)
from .projection import fit_projections

# Offsets in cells. Their mean stands in for smoothing while the head is fitted.
_CONTEXT_OFFSETS = 3 * np.array([(x, y) for x in (0, -1, 1) for y in (0, -1, 1)])
_UNLABELLED_CELL_COUNT = 4000
_MAX_SUPPORT_CELLS = 24_000
_PROJECTION_CELL_COUNT = 5000
_COMPONENT_COUNTS = {1: 16, 4: 96}  # By cell size. Single pixels are 16 times as many.

# A scene index, and the column and row of a window on that scene's lattice.
type WindowKey = tuple[int, int, int]


class Scale(NamedTuple):
    """The size of a model pixel, None without a CRS, and the side of an output cell in those."""

    resolution_m: float | None
    cell_px: int


class WindowReader:
    """Reads scenes at one scale, on the lattice of windows that mapping uses."""

    def __init__(self, scenes: Sequence[Scene], scale: Scale, extractor: FeatureExtractor) -> None:
        self.scenes, self.scale, self.extractor = scenes, scale, extractor
        self.grids = [scene.imagery.grid.at_resolution(scale.resolution_m) for scene in scenes]
        self.band_count = len(scenes[0].imagery.band_names)
        self.sizes = np.array([grid.whole[2:] for grid in self.grids])
        # Model pixels per image pixel, as (scenes, 2).
        self.ratios = self.sizes / [scene.imagery.grid.whole[2:] for scene in scenes]

    def group_by_window(self, scene_indices: Array, positions_px: Array) -> dict[WindowKey, Array]:
        """Return the indices of the (n, 2) model pixel positions in the core of each window."""
        side, step, rim, _ = WINDOW_LAYOUT
        last = np.ceil((self.sizes + 2 * rim - side) / step).clip(min=0)[scene_indices]
        lattice = ((positions_px + rim - (side - step) / 2) // step).clip(0, last)
        keys = np.column_stack([scene_indices, lattice]).astype(int)
        keys, inverse = np.unique(keys, axis=0, return_inverse=True)
        groups = np.split(np.argsort(inverse, kind="stable"), np.bincount(inverse).cumsum()[:-1])
        return dict(zip(map(tuple, keys.tolist()), groups, strict=False))

    def map_windows[T](
        self,
        function: Callable[[WindowKey, Picture], T],
        keys: Sequence[WindowKey],
        progress: Progress,
    ) -> Iterator[T]:
        """Yield `function`'s result for each window, in order. Reading stays on this thread."""
        images = (
            (key, self.scenes[key[0]].imagery.read(self.grids[key[0]], get_window(key)))
            for key in progress.track(keys)
        )
        return in_order(lambda item: function(*item), images, threads=2)

    def get_cell_indices(self, key: WindowKey, positions_px: Array) -> Array:
        """Convert (n, 2) model pixel positions to flat indices of a window's cells."""
        side = WINDOW_PX // self.scale.cell_px
        cols, rows = (
            ((positions_px - get_window(key)[:2]) // self.scale.cell_px).clip(0, side - 1).T
        )
        return (rows * side + cols).astype(int)


@dataclass(frozen=True)
class CellSet:
    """Groups of cells, the first of each at its centre.

    `positions_px` is (groups, cells, 2) in model pixels, `embeddings` (groups, cells, components),
    and `is_valid` (groups, cells). `coordinates` are the (groups, 2) centres in the samples' plane.
    """

    positions_px: Array
    embeddings: Array
    is_valid: Array
    coordinates: Array

    def take(self, indices: Array | slice) -> CellSet:
        """Return some groups."""
        return CellSet(*(values[indices] for values in vars(self).values()))


@dataclass(frozen=True)
class FeatureDataset:
    """`labelled` has a group per sample. An exact point's group is its context."""

    reader: WindowReader
    projections: dict[str, Projection]
    channel_counts: dict[Level, int]
    band_scales: Array
    labelled: CellSet
    unlabelled: CellSet
    window_keys: Sequence[WindowKey]


def get_window(key: WindowKey) -> Window:
    """Return a window of the lattice, in model pixels."""
    side, step, rim, _ = WINDOW_LAYOUT
    return Window(key[1] * step - rim, key[2] * step - rim, side, side)


def add_feature_inputs(
    graph: GraphBuilder, reader: WindowReader, channel_counts: dict[Level, int] | None
) -> dict[Level, str]:
    """Declare a window's pixels and, given `channel_counts`, its backbone maps as inputs."""
    pixels = graph.add_input("pixels", [1, reader.band_count, WINDOW_PX, WINDOW_PX])
    cell_px = reader.scale.cell_px
    maps = dict(zip(get_filter_levels(cell_px), add_filters(graph, pixels, cell_px), strict=True))
    for index, level in enumerate(BACKBONE_LEVELS if channel_counts else ()):
        shape = [*[WINDOW_PX // level.stride_px] * 2, (channel_counts or {})[level]]
        maps[level] = graph.add_input(f"level_{index}", shape, TensorProto.FLOAT16)
    return maps


def open_graph(content: bytes) -> Graph:
    """Load a graph that was built in memory."""
    return Graph(Path("The feature classifier"), content)


def build_dataset(
    reader: WindowReader,
    samples: Samples,
    map_pixels: Sequence[Array],
    max_unlabelled_windows: int,
    rng: np.random.Generator,
    progress: Progress,
) -> FeatureDataset:
    """Embed `samples`, and random cells near `map_pixels`, which has (n, 2) positions per scene."""
    cell_px = reader.scale.cell_px
    ratios = reader.ratios[samples.scene_indices, None]
    context = np.resize(_CONTEXT_OFFSETS * cell_px, (SUPPORT_SIZE, 2))
    is_exact = samples.is_exact
    offsets = np.where(is_exact[:, None, None], context, samples.offsets * ratios)
    support_size = 0 if is_exact.all() else _MAX_SUPPORT_CELLS // len(samples)
    supports = (
        samples.centres[:, None] * ratios + offsets[:, : max(support_size, len(_CONTEXT_OFFSETS))]
    )
    pool_scenes, pool_centres = _sample_unlabelled(reader, map_pixels, max_unlabelled_windows, rng)
    pool = pool_centres[:, None] + _CONTEXT_OFFSETS * cell_px
    parts = (samples.scene_indices, supports), (pool_scenes, pool)
    positions = np.vstack([part.reshape(-1, 2) for _, part in parts])
    scene_indices = np.concatenate([scenes.repeat(part.shape[1]) for scenes, part in parts])
    windows = reader.group_by_window(scene_indices, positions)

    # The samples count as much as the image, so that differences among them are not compressed.
    labelled_count = supports[..., 0].size
    is_projected = np.zeros(len(positions), bool)
    is_projected[rng.integers(labelled_count, size=_PROJECTION_CELL_COUNT // 2)] = True
    is_projected[labelled_count :: len(_CONTEXT_OFFSETS)] = True
    features, band_scales = _read_features(
        reader, windows, positions, is_projected, progress.stage(0, 0.9)
    )
    projections = fit_projections(features, _COMPONENT_COUNTS[cell_px])
    channel_counts = {level: values.shape[1] for level, values in features.items()}
    embeddings, is_valid = _read_embeddings(
        reader, windows, positions, projections, channel_counts, progress.stage(0.9, 1)
    )
    pool_coordinates = np.empty_like(pool_centres)
    for index, ratio in enumerate(reader.ratios):
        is_in_scene = pool_scenes == index
        pool_coordinates[is_in_scene] = to_plane(
            reader.scenes, index, pool_centres[is_in_scene] / ratio
        )

    def create_cell_set(rows: slice, part: Array, coordinates: Array) -> CellSet:
        shape = part.shape[:2]
        values = embeddings[rows].reshape(*shape, embeddings.shape[1])
        return CellSet(part, values, is_valid[rows].reshape(shape), coordinates)

    labelled = create_cell_set(slice(labelled_count), supports, samples.coordinates)
    labelled.is_valid[:, 0] = True  # The centre has data at the image's own resolution.
    unlabelled = create_cell_set(slice(labelled_count, None), pool, pool_coordinates)
    unlabelled = unlabelled.take(unlabelled.is_valid[:, 0])
    return FeatureDataset(
        reader, projections, channel_counts, band_scales, labelled, unlabelled, list(windows)
    )


def _sample_unlabelled(
    reader: WindowReader,
    map_pixels: Sequence[Array],
    max_window_count: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Return the scenes and model pixel positions of random cells in a bounded set of windows."""
    scene_indices = np.arange(len(map_pixels)).repeat(list(map(len, map_pixels)))
    windows = reader.group_by_window(
        scene_indices, np.vstack(map_pixels) * reader.ratios[scene_indices]
    )
    side, step, _, _ = WINDOW_LAYOUT
    inset = (side - step) // 2 + int(_CONTEXT_OFFSETS.max()) * reader.scale.cell_px
    keys = [tuple(key) for key in rng.permutation(list(windows))[:max_window_count].tolist()]
    total = sum(len(windows[key]) for key in keys)
    scenes, centres = [np.empty(0, int)], [np.empty((0, 2))]
    for key in keys:
        grid, area = reader.grids[key[0]], reader.scenes[key[0]].area
        core = get_window(key).grown(-inset).clipped(grid.whole)
        count = math.ceil(_UNLABELLED_CELL_COUNT * len(windows[key]) / total) * (core.area > 0)
        points = core[:2] + rng.random((count, 2)) * core[2:]
        centres.append(points[area.contain(grid.to_world(points))] if area else points)
        scenes.append(np.full(len(centres[-1]), key[0]))
    return np.concatenate(scenes), np.vstack(centres)


def _read_features(
    reader: WindowReader,
    windows: dict[WindowKey, Array],
    positions: Array,
    is_selected: Array,
    progress: Progress,
) -> tuple[dict[Level, Array], Array]:
    """Return each level's (n, channels) values at the selected positions, and the band scales."""
    graph = GraphBuilder()
    filter_maps = add_feature_inputs(graph, reader, None)
    filters = open_graph(
        graph.serialize({level.block: name for level, name in filter_maps.items()})
    )
    levels = (*filter_maps, *BACKBONE_LEVELS)

    def read(key: WindowKey, image: Picture) -> list[Array]:
        local = positions[windows[key][is_selected[windows[key]]]] - get_window(key)[:2]
        local = local[_is_on_data(image, local)]
        maps = [*filters([as_unit(image.pixels)[None]]), *reader.extractor.extract(image.pixels)]
        cells = [np.rint(level.locate(local)).astype(int)[:, ::-1].T for level in levels]
        values = [plane[*indices] for plane, indices in zip(maps, cells, strict=True)]
        neighbours = np.abs(cells[0] - 1)
        return [*values, values[0] - maps[0][*neighbours]]

    *columns, differences = map(
        np.vstack, zip(*reader.map_windows(read, list(windows), progress), strict=True)
    )
    deviations = columns[0].std(axis=0) + 1e-4
    # Smoothing crosses a typical difference between neighbours, and stops at a much larger one.
    typical = math.sqrt(np.square(differences / deviations).sum(axis=1).mean()) + 1e-3
    return dict(zip(levels, columns, strict=True)), 1 / (deviations * typical)


def _read_embeddings(
    reader: WindowReader,
    windows: dict[WindowKey, Array],
    positions: Array,
    projections: dict[str, Projection],
    channel_counts: dict[Level, int],
    progress: Progress,
) -> tuple[Array, Array]:
    """Return the (n, components) embedding of each position, and whether it has data."""
    graph = GraphBuilder()
    maps = add_feature_inputs(graph, reader, channel_counts)
    output = add_embedding(graph, maps, list(projections.values()), reader.scale.cell_px)
    embed = open_graph(graph.serialize({"embedding": output}))
    component_count = sum(len(projection.bias) for projection in projections.values())
    embeddings = np.empty((len(positions), component_count), np.float32)
    is_valid = np.empty(len(positions), bool)

    def read(key: WindowKey, image: Picture) -> None:
        indices = windows[key]
        values = embed([as_unit(image.pixels)[None], *reader.extractor.extract(image.pixels)])[0]
        embeddings[indices] = values[reader.get_cell_indices(key, positions[indices])]
        is_valid[indices] = _is_on_data(image, positions[indices] - get_window(key)[:2])

    list(reader.map_windows(read, list(windows), progress))
    return embeddings, is_valid


def _is_on_data(image: Picture, positions_px: Array) -> Array:
    cols, rows = positions_px.clip(0, WINDOW_PX - 1).astype(int).T
    return image.valid[rows, cols]

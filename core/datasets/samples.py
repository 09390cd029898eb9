"""Place label sources on the scenes, and weight their targets so that clusters do not dominate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from ...errors import UserError
from ...progress import Progress
from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Window
from ..geo.points import are_on, values_at
from ..geo.shapes import Shapes
from ..labels.sources import LabelSource, TargetKind, Targets
from ..labels.vector_labels import format_rows
from ..raster.imagery import Imagery
from .splits import group_samples, index_rows

# The side of a classified cell. From COARSE_PIXEL_M on, one pixel can be a patch, and is a cell.
CELL_PX, COARSE_PIXEL_M = 4, 0.9
_MAP_POINT_COUNT = 600
_MAX_DRAW_COUNT = 8
# Scenes lie this many diagonals apart in the shared plane.
_SCENE_SPACING = 2


class Scene(NamedTuple):
    """An image, the area of it to map if not all, and the label sources that apply only to it."""

    imagery: Imagery
    area: Shapes | None = None
    sources: Sequence[LabelSource] = ()

    def sample_map_pixels(self, rng: np.random.Generator) -> Array:
        """Return (n, 2) random positions of pixels that will be mapped."""
        grid, window = self.imagery.grid, self.imagery.grid.whole
        if self.area is not None:
            vertices = grid.to_pixels(shapely.get_coordinates(self.area.geometries), None)
            window = Window.around(vertices).clipped(window)
        selected = np.empty((0, 2))
        for _ in range(_MAX_DRAW_COUNT):
            pixels = window[:2] + rng.random((_MAP_POINT_COUNT, 2)) * window[2:]
            if self.area is not None:
                pixels = pixels[self.area.contain(grid.to_world(pixels))]
            selected = np.vstack([selected, pixels[self.has_data(pixels)]])
            if 2 * len(selected) > _MAP_POINT_COUNT:
                break
        return selected

    def count_pixels(self, resolution_m: float | None) -> float:
        """Return about how many pixels of this size are mapped, nodata included."""
        grid = self.imagery.grid.at_resolution(resolution_m)
        if self.area is None:
            return grid.whole.area
        return min(
            grid.whole.area,
            shapely.area(self.area.geometries).sum() / abs(grid.transform.determinant),
        )

    def has_data(self, pixels: Array) -> Array:
        """Tell which of (n, 2) pixel positions lie on the image and are not nodata."""
        return values_at(self.imagery.valid, self.imagery.grid, pixels) > 0


@dataclass(frozen=True)
class Samples(Targets):
    """Targets on several scenes.

    `coordinates` are (n, 2) metres in one plane, or pixels without a CRS. `groups` index the
    independent stations. `weights` give each class of a group a total of 1 in training, and
    `assessment_weights` give each group a total of 1, or 0 for an ABSENCE.
    """

    sample_ids: Array
    scene_indices: Array
    coordinates: Array
    groups: Array
    assessment_weights: Array

    def thin(self, max_count: int, rng: np.random.Generator) -> Samples:
        """Keep `max_count` samples, taken from each class of each group in turn."""
        if len(self) <= max_count:
            return self
        strata = _get_strata(self, self.groups)
        order = np.lexsort((rng.random(len(self)), strata))
        ranks = np.empty(len(self))
        ranks[order] = np.arange(len(self)) - np.searchsorted(strata[order], strata[order])
        # Among equal ranks, rare classes are more likely to stay.
        classes = self.fractions.argmax(axis=1)
        rarity = np.minimum(np.bincount(classes)[classes] * classes.max() / max_count, 1)
        indices = np.sort(np.argsort(ranks + rng.random(len(self)) * rarity)[:max_count])
        thinned = self.take(indices)
        expansion = (
            np.bincount(strata)[strata[indices]] / np.bincount(strata[indices])[strata[indices]]
        )
        thinned.weights[:] *= expansion
        thinned.assessment_weights[:] *= expansion
        return thinned


def collect_samples(
    scenes: Sequence[Scene], sources: Sequence[LabelSource], legend: Legend, progress: Progress
) -> Samples:
    """Return the targets that lie on data, from `sources` and from each scene's own."""
    placed = [
        part for source in sources for part in _place_source(source, scenes, legend, progress)
    ]
    for index, scene in enumerate(scenes):
        for source in scene.sources:
            targets = source.read_targets(scene.imagery.grid, legend)
            placed.append((index, targets.take(scene.has_data(targets.centres))))
    targets = Targets.concatenate([targets for _, targets in placed])
    coordinates = np.vstack([to_plane(scenes, index, part.centres) for index, part in placed])
    groups = group_samples(coordinates)
    strata = _get_strata(targets, groups)
    is_assessed = targets.kinds != TargetKind.ABSENCE
    return Samples(
        targets.kinds,
        targets.centres,
        targets.offsets,
        targets.fractions.astype(np.float32),
        targets.weights / np.bincount(strata)[strata],
        targets.rows,
        np.arange(len(targets)),
        np.concatenate([np.full(len(part), index) for index, part in placed]),
        coordinates,
        groups,
        is_assessed / np.bincount(groups, is_assessed)[groups].clip(min=1),
    )


def keep_observed_classes(
    samples: Samples, legend: Legend, progress: Progress
) -> tuple[Samples, Legend]:
    """Drop the classes of `legend` that no sample holds, and require two that remain."""
    is_observed = samples.fractions[samples.kinds != TargetKind.ABSENCE].any(axis=0)
    observed = legend.only(np.array(legend.ids)[is_observed].tolist())
    if missing := [name for name in legend.names if name not in observed.names]:
        progress.warn(f"No sample on the imagery has these classes: {', '.join(missing)}.")
    if len(observed) < 2:
        raise UserError(
            f"The samples on the imagery hold {len(observed)} class ({', '.join(observed.names)}), "
            "but a map needs at least 2. Add samples of the surrounding ground, or give "
            "COMPLETE_ZONES, whose unlabelled ground is background."
        )
    samples = replace(samples, fractions=samples.fractions[:, is_observed])
    return samples.take(samples.fractions.any(axis=1)), observed


def to_plane(scenes: Sequence[Scene], scene_index: int, pixels: Array) -> Array:
    """Convert (..., 2) pixel positions of a scene to a plane in which scenes lie side by side."""
    grids = [scene.imagery.grid for scene in scenes]
    diagonal = max(np.linalg.norm(grid.central_metres() @ grid.whole[2:]) for grid in grids)
    origin = np.array([_SCENE_SPACING * diagonal * scene_index, 0])
    return origin + pixels @ grids[scene_index].central_metres().T


def _get_strata(targets: Targets, groups: Array) -> Array:
    classes = np.where(targets.kinds == TargetKind.COVER, -1, targets.fractions.argmax(axis=1))
    return index_rows(np.column_stack([groups, targets.kinds, classes]))


def _place_source(
    source: LabelSource, scenes: Sequence[Scene], legend: Legend, progress: Progress
) -> list[tuple[int, Targets]]:
    """Return the targets on each scene, and report the data rows that are on none."""
    candidates = [source.read_targets(scene.imagery.grid, legend) for scene in scenes]
    placed, rows_inside = [], []
    for index, (scene, targets) in enumerate(zip(scenes, candidates, strict=True)):
        rows_inside.append(targets.rows[are_on(targets.centres, scene.imagery.grid)])
        placed.append((index, targets.take(scene.has_data(targets.centres))))
    used_rows = np.concatenate([targets.rows for _, targets in placed])
    inside = np.concatenate(rows_inside)
    image_names = ", ".join(scene.imagery.name for scene in scenes)
    problems = [
        f"{source.name}, {format_rows(rows)}: the position is {cause} {image_names}."
        for cause, rows in (
            ("outside", np.setdiff1d(candidates[0].rows, inside)),
            ("on nodata of", np.setdiff1d(inside, used_rows)),
        )
        if len(rows)
    ]
    if not len(used_rows):
        raise UserError(
            f"No row of {source.name} overlaps the imagery. {' '.join(problems)} Check the CRS "
            "(SURVEY_CRS for a table), and that X_FIELD and Y_FIELD are not swapped."
        )
    for problem in problems:
        progress.warn(f"{problem} Left out.")
    return placed

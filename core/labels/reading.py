"""Read any window of a site as a training example."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from affine import Affine
from scipy.spatial import KDTree

from ..arrays import Array
from ..classes import Legend
from ..geo.grid import Grid, Window
from ..raster.imagery import as_unit
from ..survey.geometry import blend_weights
from .crop import Crop, with_one_side_blanked
from .hints import Hints
from .sites import Site

_MAX_AREAS_PER_CROP = 128
_POINTS_PER_SIDE = 10
_MIN_AREA_SEEN = 0.85


class CropReader:
    """Reads square crops of sites, each on its grid at the model's resolution.

    `held` lists the site, column and row of each crop-sized block that validates.
    `offsets_px` say how far each site's survey must move, in columns and rows.
    """

    def __init__(
        self,
        sites: Sequence[Site],
        grids: Sequence[Grid],
        legends: tuple[Legend, Legend],
        side_px: int,
        stride: int,
        rng: np.random.Generator,
    ) -> None:
        """`legends` are that of the scores' columns, and that of the classes to train."""
        self.sites, self.grids, self.side_px, self.stride = sites, grids, side_px, stride
        self.rng, self.legend = rng, legends[1]
        self.bands = len(sites[0].imagery.band_names)
        self.held: Array = np.empty((0, 3), int)
        self.hints: Hints | None = None
        self.offsets_px = np.zeros((len(sites), 2))
        self._score_columns = np.flatnonzero(np.isin(legends[0].ids, self.legend.ids))
        self._channel_of = np.full(256, -1, np.int64)
        self._channel_of[self.legend.ids] = range(len(self.legend))
        self.footprints: dict[int, tuple[Array, KDTree]] = {}
        for index, (site, grid) in enumerate(zip(sites, grids, strict=True)):
            if site.evidence.areas is not None:
                corners = grid.to_pixels(site.evidence.areas.corners, grid.crs)
                self.footprints[index] = corners, KDTree(corners.mean(axis=1))

    def read(self, site: int, window: Window, hold_out: bool = False, blank: bool = False) -> Crop:
        """With `hold_out`, the crop has no evidence from validation blocks."""
        (imagery, evidence), stride = self.sites[site], self.stride
        picture = imagery.read(self.grids[site], window)
        if blank:
            picture = with_one_side_blanked(picture, self.rng)
        cells = self.grids[site].part(window).coarsened(stride)
        valid = picture.valid[stride // 2 :: stride, stride // 2 :: stride]
        usable = valid & ~self._held_cells(site, window) if hold_out else valid
        marks = evidence.pixels(cells)
        labels, rejected = self._channel_of[marks.ids], self._channel_of[marks.rejected_ids]
        prior = np.zeros((*cells.shape, len(self.legend)), np.float32)
        points = np.empty((0, _POINTS_PER_SIDE**2, 2), np.float32)
        scores = np.empty((0, len(self.legend)), np.float32)
        if evidence.areas is not None:
            back = Affine.translation(*-self.offsets_px[site] / stride)
            surveyed = evidence.areas.surface.on(replace(cells, transform=cells.transform @ back))
            # The floor marks a cell as surveyed even where every score is 0.
            prior = np.nan_to_num(self._per_channel(surveyed) + 1e-4)
            rows, points = self._area_points(site, window, usable)
            scores = self._per_channel(evidence.areas.scores[rows])
        hints = self.hints.over(site, window) if self.hints else np.zeros_like(prior)
        for opinion in (prior, hints):
            opinion[~usable | (labels >= 0)] = 0
            opinion[rejected >= 0, rejected[rejected >= 0]] = 0
        return Crop(
            as_unit(picture.pixels),
            valid,
            labels,
            marks.weights * (usable & (labels >= 0)),
            rejected,
            marks.rejected_weights * (usable & (rejected >= 0)),
            np.moveaxis(prior, -1, 0),
            np.moveaxis(hints, -1, 0),
            points,
            scores,
        )

    def _per_channel(self, scores: Array) -> Array:
        """Keep the trained classes' columns. Classes from labels alone have no score."""
        columns = self._score_columns[self._score_columns < scores.shape[-1]]
        result = np.full((*scores.shape[:-1], len(self.legend)), np.nan, np.float32)
        result[..., : len(columns)] = scores[..., columns]
        return result

    def _held_cells(self, site: int, window: Window) -> Array:
        centres = np.arange(self.stride // 2, self.side_px, self.stride)
        cols, rows = ((start + centres) // self.side_px for start in window[:2])
        _, held_cols, held_rows = self.held[self.held[:, 0] == site].T
        return np.asarray((rows[:, None] == held_rows) @ (cols == held_cols[:, None]))

    def _area_points(self, site: int, window: Window, usable: Array) -> tuple[Array, Array]:
        """Return the scored areas that lie nearly whole on usable cells, and points across each."""
        corners, tree = self.footprints[site]
        half = self.side_px / 2
        centre = np.array(window[:2]) + half - self.offsets_px[site]
        rows = self.rng.permutation(tree.query_ball_point(centre, half, p=np.inf)).astype(int)
        rows = rows[: 4 * _MAX_AREAS_PER_CROP]
        steps = [(np.arange(_POINTS_PER_SIDE) + self.rng.random()) / _POINTS_PER_SIDE for _ in "uv"]
        points = (blend_weights(*steps) @ (corners[rows] - centre) / half).astype(np.float32)
        cells = np.floor((points + 1) / 2 * len(usable)).astype(int).clip(-1, len(usable)) + 1
        seen = np.pad(usable, 1)[cells[..., 1], cells[..., 0]].mean(axis=1)
        kept = np.flatnonzero(seen >= _MIN_AREA_SEEN)[:_MAX_AREAS_PER_CROP]
        return rows[kept], points[kept]

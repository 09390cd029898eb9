"""Search an area for objects that resemble a few examples. Positions are in pixels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from ...errors import UserError
from ..arrays import Array
from .appearance import Describer, Looks
from .chips import CHIP_PX, MASK_PX, SMALLEST_SIDE_PX, Chip, row_stretch, span_px
from .encodings import Encoding, Encodings
from .outliner import CELL_PX, Outline, Prompt, outlines, whole

MAX_CHIPS = 1000
# At this share of a chip's side an object spans a few of SAM's cells: enough to be found.
_OBJECT_SHARE = 1 / 14
_OVERLAP = 0.12
_PROMPTS_PER_CHIP = 48
# How far a candidate's area may lie outside the examples'.
_AREA_FACTOR = 10
_LEAST_LIKENESS, _WORTH_WIDENING = 0.2, 0.5
_SHRINKAGE = 0.5
_SURE_SCORE = 0.8
_LIKENESS_WEIGHT, _SCORE_WEIGHT = 0.6, 0.3


class Candidate(NamedTuple):
    """An outline that may be another instance. Its promise is about 0 if it is as an example."""

    polygon: shapely.Geometry
    looks: Looks
    promise: float


class Search:
    """Looks for cells like the examples', and has SAM outline what lies there."""

    def __init__(
        self, encodings: Encodings, examples: Sequence[shapely.Geometry], area: shapely.Geometry
    ) -> None:
        self._encodings, self._image = encodings, encodings.image.grid
        self._examples, self._area = examples, area
        spans = [span_px(self._image, shapely.get_coordinates(shape)) for shape in examples]
        self._side_px = max(float(np.median(spans)) / _OBJECT_SHARE, SMALLEST_SIDE_PX)
        areas = shapely.area(examples)
        self._area_range = areas.min() / _AREA_FACTOR, areas.max() * _AREA_FACTOR
        self.chips = self._cover()
        self.example_looks: list[Looks] = []
        self._templates, self._background = np.empty(0), np.empty(0)

    def study(self) -> None:
        """Learn what sets the examples apart from the ground around them."""
        means, cells = [], {}
        for example in self._examples:
            encoding = self._encoding_of(example)
            describer = Describer(encoding)
            if not (mask := describer.mask_of(example)).any():
                continue
            self.example_looks.append(describer.looks(mask, example))
            traits = describer.cells()
            step = MASK_PX // traits.shape[-1]
            weights = mask.reshape(-1, step, traits.shape[-1], step).mean(axis=(1, 3)) ** 2
            means.append(np.einsum("cij,ij->c", traits, weights) / weights.sum())
            cells[encoding.chip] = traits[:, _valid_cells(encoding, traits)]
        ground = np.hstack([np.empty((len(means[0]) if means else 1, 0)), *cells.values()])
        if ground.shape[1] < 2:
            raise UserError("The examples do not lie on this image. Outline a few on it first.")
        self._background, spread = ground.mean(axis=1), ground.std(axis=1) + 1e-6
        standard = (ground - self._background[:, None]) / spread[:, None]
        covariance = standard @ standard.T / standard.shape[1] + _SHRINKAGE * np.eye(len(spread))
        offsets = (np.array([*means, np.mean(means, axis=0)]) - self._background) / spread
        templates = np.linalg.solve(covariance, offsets.T).T
        # Each example then scores 1, and ordinary ground 0.
        self._templates = templates / (templates * offsets).sum(axis=1, keepdims=True) / spread

    def candidates(self, chip: Chip) -> Iterator[Candidate]:
        """Yield the outlines on one of `chips` that could be instances."""
        encoding = self._encodings.get(chip)
        describer = Describer(encoding)
        traits = describer.cells()
        likeness = np.tensordot(self._templates, traits - self._background[:, None, None], 1)
        likeness = (likeness[:-1].max(axis=0) + likeness[-1]) / 2 * _valid_cells(encoding, traits)
        outlined, prompts = np.zeros((MASK_PX, MASK_PX), bool), 0
        for at, height in _peaks(likeness):
            prompt = Prompt(chip.to_image(at)[None])
            if outlined[*(at[::-1] // CELL_PX).astype(int)] or not self._belongs(prompt, chip):
                continue
            for rank, seen in enumerate(outlines(self._encodings.sam, encoding, prompt)):
                if not self._has_usual_size(seen):
                    continue
                is_sure = rank == 0 and seen.score > _SURE_SCORE
                if is_sure:
                    outlined |= seen.mask
                # Seeing the rest takes another encoding, which only a good candidate is worth.
                if seen.is_cut and not (is_sure and height > _WORTH_WIDENING):
                    continue
                outline = whole(self._encodings, prompt, seen)
                promise = _LIKENESS_WEIGHT * (height - 1)
                promise += _SCORE_WEIGHT * (outline.score * outline.crispness - _SURE_SCORE)
                if not outline.is_cut:
                    yield Candidate(
                        outline.polygon, describer.looks(seen.mask, outline.polygon), promise
                    )
            if (prompts := prompts + 1) == _PROMPTS_PER_CHIP:
                return

    def _has_usual_size(self, outline: Outline) -> bool:
        area = np.count_nonzero(outline.mask) * CELL_PX**2 / outline.chip.scale.prod()
        return bool(self._area_range[0] <= area <= self._area_range[1])

    def _belongs(self, prompt: Prompt, chip: Chip) -> bool:
        inside = shapely.contains_xy(self._area, prompt.included).all()
        return inside and chip.holds(prompt.included, _OVERLAP / 2)

    def _encoding_of(self, example: shapely.Geometry) -> Encoding:
        corners = shapely.bounds(example).reshape(2, 2)
        chip = next((chip for chip in self.chips if chip.holds(corners)), None)
        side_px = max(self._side_px, 1.2 * span_px(self._image, corners))
        return self._encodings.get(chip or Chip.around(self._image, corners.mean(axis=0), side_px))

    def _cover(self) -> list[Chip]:
        """Return overlapping chips over the area."""
        on_image = self._area & shapely.box(0, 0, self._image.width, self._image.height)
        if on_image.is_empty:
            raise UserError("The area to search does not lie on the image.")
        corners = shapely.bounds(on_image).reshape(2, 2)
        stride = np.array([1, 1 / row_stretch(self._image, corners.mean(axis=0))])
        stride *= self._side_px * (1 - _OVERLAP)
        if on_image.area / stride.prod() > MAX_CHIPS:
            raise UserError(
                f"The area is over {MAX_CHIPS:,} views at these objects' size. Search a part of it."
            )
        counts = np.ceil(np.ptp(corners, axis=0) / stride).astype(int)
        cols, rows = map(np.linspace, corners[0], corners[1], counts + 1, strict=True)
        cells = shapely.box(cols[:-1], rows[:-1, None], cols[1:], rows[1:, None]).ravel()
        centres = shapely.get_coordinates(
            shapely.centroid(cells[shapely.intersects(on_image, cells)])
        )
        return list(dict.fromkeys(Chip.around(self._image, at, self._side_px) for at in centres))


def _peaks(likeness: Array) -> Iterator[tuple[Array, float]]:
    """Yield the position on the chip and the height of each peak, the highest first."""
    smooth = ndimage.gaussian_filter(likeness, 0.6)
    is_peak = (smooth == ndimage.maximum_filter(smooth, 3)) & (smooth > _LEAST_LIKENESS)
    for row, col in np.argwhere(is_peak)[np.argsort(-smooth[is_peak])]:
        yield (np.array([col, row]) + 0.5) * CHIP_PX / len(smooth), float(smooth[row, col])


def _valid_cells(encoding: Encoding, traits: Array) -> Array:
    step = CHIP_PX // traits.shape[-1]
    return encoding.picture.valid[step // 2 :: step, step // 2 :: step]

"""Choose the fastest runtime whose map can be trusted on this raster.

The choice rests on the hardware and the imagery, never on a stopwatch, so that the
same inputs always give the same map.
"""

import importlib.util
import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.geo.grid import Window
from ...core.raster.imagery import Picture
from ...progress import Progress
from .model import Model, Runtime
from .tiling import Scene

MIN_AGREEMENT = 0.995
MAX_AREA_SHIFT = 0.02
# Under this, checking a faster runtime takes longer than it saves. Windows see a pixel 4 times.
MIN_PX_FOR_REDUCED = 16_000_000
_SAMPLE_SIDE_PX = 256
_SAMPLE_SHARE = 0.01
_FEWEST_SAMPLE_PX, _MOST_SAMPLE_PX = 40 * _SAMPLE_SIDE_PX**2, 512 * _SAMPLE_SIDE_PX**2
# A class with a few dozen cells in the sample moves by this many through chance alone.
_SLACK_CELLS = 3
_PLASTIC = 1.324717957


class Agreement(NamedTuple):
    """How closely one map follows another."""

    share: float
    largest_area_shift: float

    @classmethod
    def between(cls, reference: Array, other: Array, slack: int = 0) -> Agreement:
        """Compare two arrays of classes. A class's area may move by `slack` entries for free."""
        size = int(max(reference.max(), other.max())) + 1
        before, after = (np.bincount(a.ravel(), minlength=size) for a in (reference, other))
        shift = (np.abs(after - before) - slack) / np.maximum(before, 1)
        return cls(float(np.mean(reference == other)), max(float(shift.max()), 0.0))

    @property
    def is_enough(self) -> bool:
        """Whether the other map can stand in for the reference."""
        return self.share >= MIN_AGREEMENT and self.largest_area_shift <= MAX_AREA_SHIFT


def choose_runtime(model: Model, scene: Scene, precision: str, progress: Progress) -> Runtime:
    """Return a reduced-precision runtime that agrees with float32 here, or else float32."""
    if model.card.features:
        return named_runtime(model, "")
    return choose_runtime_for_all(model, [scene], 1, scene.model_px, precision, progress)


def named_runtime(model: Model, description: str) -> Runtime:
    """Return the runtime that was chosen on another computer, or float32 if this one lacks it."""
    if model.card.features:
        from ..forest.runtime import PixelRuntime  # It loads SciPy, which networks need not.

        return PixelRuntime.of_forest(model)
    if not description.startswith("OpenVINO") or importlib.util.find_spec("openvino") is None:
        return model
    from .reduced import reduced_runtimes

    return next((own for own in reduced_runtimes(model) if own.description == description), model)


def choose_runtime_for_all(
    model: Model,
    scenes: Iterable[Scene],
    count: int,
    total_px: int,
    precision: str,
    progress: Progress,
) -> Runtime:
    """Choose one runtime for a job of `total_px`, on a sample of `count` of its scenes."""
    card = model.card
    sample_px = min(max(total_px * _SAMPLE_SHARE, _FEWEST_SAMPLE_PX), _MOST_SAMPLE_PX)
    each = math.ceil(sample_px / (card.window_px or _SAMPLE_SIDE_PX) ** 2 / count)
    if (
        precision == "float32"
        or model.on_gpu
        or card.window_overlap  # The feature classifier's kernel distances need float32.
        or total_px * (4 if card.window_px else 1) < MIN_PX_FOR_REDUCED
        or importlib.util.find_spec("openvino") is None
        or not (sample := [p for n, s in enumerate(scenes) for p in _sample(s, each, n * each)])
    ):
        return model
    stride = card.output_stride
    with ThreadPoolExecutor(1) as background:
        # Loading and compiling use one core, so the reference runs meanwhile.
        expected = background.submit(_classes, model, sample, stride)
        from .reduced import reduced_runtimes

        for runtime in reduced_runtimes(model):
            found = _classes(runtime, sample, stride)
            agreement = Agreement.between(expected.result(), found, slack=_SLACK_CELLS)
            progress.info(
                f"{runtime.description} agrees with float32 on {agreement.share:.2%} of a sample, "
                f"and moves no class's area by more than {agreement.largest_area_shift:.1%}."
            )
            if agreement.is_enough:
                return runtime
    return model


def _sample(scene: Scene, wanted: int, skipped: int) -> list[Picture]:
    """Read small windows spread evenly over the ground, from part way along their sequence."""
    side, extent = scene.card.window_px or _SAMPLE_SIDE_PX, scene.model_extent
    pictures = []
    for number in range(skipped + 1, skipped + 20 * wanted):
        # This sequence fills a rectangle evenly, wherever it is cut off.
        across, down = number / _PLASTIC % 1, number / _PLASTIC**2 % 1
        col = extent.col + int(across * extent.width)
        row = extent.row + int(down * extent.height)
        # On the lattice of most files' blocks, a window costs one block and not four.
        picture = scene.read_wanted(Window(col - col % side, row - row % side, side, side))
        if picture.valid.mean() > 0.25:
            pictures.append(picture)
        if len(pictures) == wanted:
            break
    return pictures


def _classes(runtime: Runtime, sample: Sequence[Picture], stride: int) -> Array:
    def classify(picture: Picture) -> Array:
        valid = picture.valid[stride // 2 :: stride, stride // 2 :: stride]
        return np.asarray(runtime(picture.pixels).argmax(axis=0)[valid])

    with ThreadPoolExecutor(2) as pool:
        return np.concatenate(list(pool.map(classify, sample)))

"""A saved classifier, and its scores for whole pictures."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.classification.examples import SINGLE_LABEL
from ...core.classification.pictures import Source
from ...core.classification.thresholds import USUAL_THRESHOLD, decisions
from ...core.classification.view import View, whole_patches_px
from ...core.photos.files import UnreadablePhotoError
from ...errors import UserError
from ...progress import Progress
from ..inference.model import ModelFile
from .runtime import Job, Network


class Classifier:
    """A model that scores each class in a picture."""

    def __init__(self, path: Path, precision: str, cache: Path, told: Progress) -> None:
        file = ModelFile(path, told)
        if file.card.view is None:
            raise UserError(
                f"{path.name} is a segmentation model, for segment. "
                "Give a classifier, such as trainclassifier makes."
            )
        self.card, self.view = file.card, View(**file.card.view)
        self.network = Network(path, precision, cache, file.graph)
        self._file = file

    @property
    def identity(self) -> str:
        """Text that changes with the model and its precision."""
        return f"{self._file.identity} {self.network.is_reduced}"

    @property
    def has_patches(self) -> bool:
        """Whether it also scores each patch of its input, whose size is then free."""
        return bool(self.card.output_stride)

    def side_for(self, window_px: int) -> int:
        """Return the size at which to show it a window: never enlarged, where there is a choice."""
        if not self.has_patches:
            return self.view.width_px
        return whole_patches_px(min(window_px, self.view.width_px))

    def scores(self, sources: Sequence[Source], progress: Progress) -> Array:
        """Return (n, classes) scores, with NaN for pictures that cannot be read."""
        jobs = plain_jobs(sources, self.view, progress)
        vectors = self.network.vectors(list(jobs.values()), lambda _, s: s, "scores", progress)
        scores = np.full((len(sources), len(self.card.classes)), np.nan, np.float32)
        for position, row in enumerate(jobs):
            scores[row] = vectors.get(position, np.nan)
        return scores

    def class_names(self, scores: Array) -> Array:
        """Name the class of each row of scores, or all that pass their thresholds."""
        names = np.array(self.card.classes.names, object)
        limits = np.array([self.card.thresholds.get(name, USUAL_THRESHOLD) for name in names])
        called = decisions(scores, limits, self.card.task == SINGLE_LABEL) & ~np.isnan(scores)
        return np.array(["; ".join(names[row]) for row in called], object)


def plain_jobs(sources: Sequence[Source], view: View, progress: Progress) -> dict[int, Job]:
    """Return, by position, a job that shows each picture as it is."""

    def pixels(source: Source) -> Array:
        return view.of(source.open(view.least_px))

    jobs = {}
    for row, source in enumerate(sources):
        try:
            jobs[row] = Job(source.identity(), partial(pixels, source))
        except UnreadablePhotoError as error:
            progress.warn(str(error))
    return jobs

"""A frozen backbone's features of examples, which are cached."""

from functools import partial

import numpy as np

from ...core.arrays import Array
from ...core.classification.augmentation import augmented
from ...core.classification.collages import collages
from ...core.classification.examples import SINGLE_LABEL, Examples
from ...core.classification.pictures import Source, seeded
from ...core.classification.view import View
from ...errors import UserError
from ...progress import Progress
from .classifier import plain_jobs
from .runtime import Job, Network


def picture_features(
    backbone: Network, examples: Examples, view: View, level: str, copies: int, progress: Progress
) -> tuple[Array, Array]:
    """Return the readable examples, and their (n, 1 + copies, features), the plain one first."""
    keep_whole = examples.task != SINGLE_LABEL

    def varied(source: Source, identity: str) -> Array:
        return augmented(source, view, level, keep_whole, seeded(identity))

    plain, jobs = plain_jobs(examples.sources, view, progress), []
    for row, job in plain.items():
        names = (f"{job.identity} {level} {keep_whole} {copy}" for copy in range(copies))
        jobs += [job, *(Job(n, partial(varied, examples.sources[row], n)) for n in names)]
    vectors = backbone.vectors(jobs, _pooled, f"pictures {view}", progress)
    readable, features = np.zeros(len(examples), bool), []
    for place, row in enumerate(plain):
        own = range(place * (1 + copies), (place + 1) * (1 + copies))
        if all(position in vectors for position in own):
            readable[row] = True
            features.append([vectors.pop(position) for position in own])
    if not features:
        raise UserError("None of the photos can be read. The warnings say why.")
    return readable, np.array(features)


def token_features(
    backbone: Network, examples: Examples, view: View, level: str, progress: Progress
) -> tuple[Array, Array]:
    """Return (n, width) patch tokens from collages of the examples, and each one's class column."""
    planned = collages(examples, view.width_px)
    jobs = [Job(collage.identity, partial(collage.pixels, view, level)) for collage in planned]
    vectors = backbone.vectors(
        jobs,
        lambda row, tokens: tokens[1 + planned[row].tokens].astype(np.float16),
        f"collages {view} {level}",
        progress,
    )
    rows = sorted(vectors)
    tokens = np.concatenate([vectors[row] for row in rows], dtype=np.float32)
    return tokens, np.concatenate([planned[row].columns for row in rows])


def _pooled(row: int, tokens: Array) -> Array:
    """Do what `heads.pooled` does inside a saved model."""
    return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])

"""The `classifyphotos` step."""

from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.classification.pictures import PhotoFile
from ...core.classification.scored import with_scores, write_scored
from ...core.geo.vector import Features, split_source
from ...core.importing.folder import import_folder
from ...core.parallel import BlockWork
from ...core.photos.listed import listed_photos
from ...core.raster.dataset import file_identity
from ...core.tables.reading import read_table
from ...errors import UserError
from ...models.classifier.classifier import Classifier
from ...progress import Progress
from ...steps.classifiers import ClassifyPhotos
from ...steps.schema import is_folder
from ..blocks import Blocks, Remote
from .classifiers import open_classifier
from .spreading import messages_in, messages_of, remote

_BLOCK_PHOTOS = 128


def run(step: ClassifyPhotos, progress: Progress) -> dict[str, int]:
    """Write the survey with a field of scores for each class."""
    table, photos = photo_table(step.input, step.photos, progress.stage(0, 0.03))
    classifier = open_classifier(step.model, step.precision, progress.stage(0.03, 0.05))
    elsewhere = remote(step, _open_remotely, classifier.network.path.absolute())
    classifying = progress.stage(0.05, 1, "Classifying")
    scored, count = classified(table, photos, classifier, classifying, elsewhere)
    write_scored(step.output, scored)
    return {"CLASSIFIED": count, "SKIPPED": len(table) - count}


def photo_table(
    source: str, folder: str | None, progress: Progress
) -> tuple[Features, list[Path | None]]:
    """Read a survey, or import a folder as one, and find each row's photo."""
    if is_folder(source):
        table, where = import_folder(Path(source), None, progress), Path(source)
    else:
        table, where = read_table(source), split_source(source)[0].parent
    return table, listed_photos(table, Path(folder or where), "PHOTOS", progress)


def classified(
    table: Features,
    photos: list[Path | None],
    classifier: Classifier,
    progress: Progress,
    elsewhere: Remote | None = None,
) -> tuple[Features, int]:
    """Return a table with its photos' scores, and how many rows have them."""
    scores = np.full((len(table), len(classifier.card.classes)), np.nan, np.float32)
    rows = [row for row, photo in enumerate(photos) if photo]
    found = [PhotoFile(photo.absolute()) for photo in photos if photo]
    scores[rows] = (
        _scores_from(elsewhere, found, classifier, progress)
        if elsewhere
        else classifier.scores(found, progress)
    )
    if not (count := int((~np.isnan(scores[:, 0])).sum())):
        raise UserError(f"None of the photos of {table.name} can be read. The warnings say why.")
    names = classifier.class_names(scores)
    return with_scores(table, classifier.card.classes, scores, names, progress), count


def _scores_from(
    cluster: Remote, photos: list[PhotoFile], classifier: Classifier, progress: Progress
) -> Array:
    blocks = [
        photos[first : first + _BLOCK_PHOTOS] for first in range(0, len(photos), _BLOCK_PHOTOS)
    ]
    identity = f"{classifier.identity} {[file_identity(photo.path) for photo in photos]}"
    parts = [np.empty((0, len(classifier.card.classes)), np.float32)]
    with closing(
        Blocks(identity, progress, cluster)(partial(_score, classifier), blocks, 1)
    ) as results:
        for _, (scores, messages) in zip(progress.track(blocks), results, strict=True):
            parts.append(scores)
            for text in (text for kind, text in messages_in(messages) if kind == "warning"):
                progress.warn(text)
    return np.concatenate(parts)


def _score(classifier: Classifier, photos: list[PhotoFile]) -> list[Array]:
    said = Progress()
    return [classifier.scores(photos, said), messages_of(said)]


def _open_remotely(step: ClassifyPhotos, model: Path) -> BlockWork:
    return partial(_score, open_classifier(model, step.precision, Progress()))

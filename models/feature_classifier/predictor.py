"""Map a scene with a fitted feature classifier, or label part of it for a student."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.geo.grid import Window
from ...core.raster.imagery import Picture
from ...core.raster.upsampling import bilinear
from ...core.raster.writing import class_writer
from ...progress import Progress
from ..inference.segmentation import MapFiles, TileMapper
from ..inference.tiling import Piece, Scene
from .classifier import CachedRuntime
from .dataset import WindowKey, get_window
from .layers import WINDOW_LAYOUT
from .training import FeatureClassifier

# The spatial term varies slowly, so it is interpolated from a lattice of this many cells.
_SPATIAL_LATTICE_STEP = 4
_MAX_PSEUDO_LABEL_WINDOWS = 400


class ClassifierMapper(TileMapper):
    """Maps from cached features, and adds the spatial term that a saved model leaves out."""

    def __init__(self, classifier: FeatureClassifier, scene: Scene, files: MapFiles) -> None:
        self._classifier = classifier
        head = classifier.map_head
        runtime = CachedRuntime(classifier.network, head.coefficients, classifier.calibration)
        super().__init__(scene, runtime, files)

    def predict(self, piece: Piece) -> Array:
        probabilities = super().predict(piece)
        if (spatial_term := self._classifier.map_head.spatial_term) is None:
            return probabilities
        cols, rows = (np.arange(n) / _SPATIAL_LATTICE_STEP for n in probabilities.shape[:0:-1])
        lattice = np.stack(np.meshgrid(np.arange(cols[-1] + 2), np.arange(rows[-1] + 2)), axis=-1)
        pixels = piece.window[:2] + lattice * _SPATIAL_LATTICE_STEP * self.scene.card.output_stride
        coordinates = pixels.reshape(-1, 2) @ self.scene.model_grid.central_metres().T
        scores = spatial_term(coordinates).T.reshape(-1, *lattice.shape[:2])
        logits = self._classifier.calibration.scale * bilinear(scores, cols + 0.5, rows + 0.5)
        probabilities *= np.exp(logits - logits.max(axis=0))
        return probabilities / np.maximum(probabilities.sum(axis=0), np.finfo(np.float32).tiny)


def write_pseudo_labels(
    classifier: FeatureClassifier, paths: Sequence[Path], seed: int, progress: Progress
) -> None:
    """Write a sparse class raster per scene, over the windows that fitting has cached."""
    dataset, card = classifier.network.dataset, classifier.card
    reader, calibration = dataset.reader, classifier.calibration
    keys = list(dataset.window_keys)
    order = np.random.default_rng(seed).permutation(len(keys))[:_MAX_PSEUDO_LABEL_WINDOWS]
    runtime = CachedRuntime(classifier.network, classifier.portable_head.coefficients, calibration)
    cell_px, class_ids = card.output_stride, np.array(card.classes.ids, np.uint8)

    def classify(key: WindowKey, image: Picture) -> Array:
        scaled = runtime(image.pixels) / calibration.thresholds[:, None, None]
        is_valid = image.valid[cell_px // 2 :: cell_px, cell_px // 2 :: cell_px]
        return class_ids[scaled.argmax(axis=0)] * is_valid

    for index, (path, part) in enumerate(zip(paths, progress.shares(len(paths)), strict=True)):
        grid = reader.grids[index].coarsened(cell_px)
        scene_keys = sorted(keys[i] for i in order if keys[i][0] == index)
        with class_writer(path, grid, card.classes) as writer:
            for key, ids in zip(
                scene_keys, reader.map_windows(classify, scene_keys, part), strict=True
            ):
                cells = Window(*(n // cell_px for n in get_window(key)))
                core = cells.grown(-WINDOW_LAYOUT.rim_px // cell_px).clipped(grid.whole)
                writer.write(core, ids[core.within(cells).slices])

"""Fit a feature classifier to samples, and assess it by spatial cross-validation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...about import version
from ...core.analysis.cross_validation import CrossValidation
from ...core.arrays import Array
from ...core.classes import Legend
from ...core.datasets.samples import CELL_PX, COARSE_PIXEL_M, Samples, Scene, to_plane
from ...core.datasets.splits import create_spatial_folds
from ...core.labels.sources import TargetKind
from ...core.parallel import THREADS, in_order
from ...core.raster.imagery import Picture
from ...errors import UserError
from ...progress import Progress
from ..card import FEATURE_CLASSIFIER, ModelCard, describe_scaling
from ..export.graph_builder import GraphBuilder
from .calibration import Calibration, fit_calibration, limit_mapped_cover
from .classifier import ScoreNetwork
from .dataset import Scale, WindowKey, WindowReader, build_dataset, open_graph
from .extractor import FeatureExtractor
from .head import Head, HeadConfig, KernelFeatures, fit_head
from .layers import WINDOW_LAYOUT, WINDOW_PX
from .selection import select_candidate

_MAX_SAMPLE_COUNT = 2000
# Each window costs a pass through the backbones.
_MAX_WINDOW_COUNT = 800
_MAX_UNLABELLED_WINDOWS = (96, 24)  # At the finest scale, and at each of the others.
_SCALE_FACTOR, _MAX_SCALE_COUNT = 3, 3
_MAX_SUPPORT_RADIUS_PX = 96


@dataclass(frozen=True)
class TrainingConfig:
    """`resolution_m` fixes the scale. With `may_use_position`, the map may use a spatial term."""

    resolution_m: float | None
    seed: int
    may_use_position: bool


@dataclass(frozen=True)
class FeatureClassifier:
    """`map_head` is `portable_head` unless it has a spatial term, which holds only on its scene."""

    network: ScoreNetwork
    map_head: Head
    portable_head: Head
    calibration: Calibration
    card: ModelCard
    validation: CrossValidation


def list_scales(
    scenes: Sequence[Scene], samples: Samples, resolution_m: float | None
) -> list[Scale]:
    """Return the candidate scales, the finest first."""
    grids = [scene.imagery.grid for scene in scenes]
    if any(grid.crs is None for grid in grids):
        if resolution_m:
            raise UserError("RESOLUTION_M needs imagery with a CRS.")
        return [Scale(None, CELL_PX)]
    pixel_sizes_m = np.sqrt([grid.pixel_area_m2() for grid in grids])
    radii_m = np.abs(samples.offsets).max(axis=(1, 2)) * pixel_sizes_m[samples.scene_indices]
    native_m = float(pixel_sizes_m.max())
    if (resolution_m or native_m) >= COARSE_PIXEL_M:
        return [Scale(resolution_m or native_m, 1)]
    if resolution_m:
        return [Scale(resolution_m, CELL_PX)]
    finest_m = max(native_m, float(np.median(radii_m)) / _MAX_SUPPORT_RADIUS_PX)
    side_m = max(math.sqrt(grid.whole.area * grid.pixel_area_m2()) for grid in grids)
    resolutions_m = (finest_m * _SCALE_FACTOR**power for power in range(_MAX_SCALE_COUNT))
    return [Scale(m, CELL_PX) for m in resolutions_m if m == finest_m or side_m / m >= WINDOW_PX]


def train_classifier(
    scenes: Sequence[Scene],
    samples: Samples,
    legend: Legend,
    extractor: FeatureExtractor,
    config: TrainingConfig,
    progress: Progress,
) -> FeatureClassifier:
    """Extract features, choose the settings, cross-validate them and fit on all the samples."""
    rng = np.random.default_rng(config.seed)
    scales = list_scales(scenes, samples, config.resolution_m)
    readers = [WindowReader(scenes, scale, extractor) for scale in scales]
    samples = _limit_samples(samples, readers[0], rng, progress)
    map_pixels = [scene.sample_map_pixels(rng) for scene in scenes]
    map_coordinates = np.vstack([to_plane(scenes, *item) for item in enumerate(map_pixels)])
    targets = map_coordinates if len(map_coordinates) else samples.coordinates
    folds = create_spatial_folds(samples.coordinates, samples.assessment_weights, targets, rng)

    extracting = progress.stage(0, 0.75, "Extracting features")
    ends = np.cumsum([0, *(reader.sizes.prod() ** 0.7 for reader in readers)])
    datasets = [
        build_dataset(
            reader,
            samples,
            map_pixels,
            _MAX_UNLABELLED_WINDOWS[i > 0],
            rng,
            extracting.stage(*ends[i : i + 2] / ends[-1]),
        )
        for i, reader in enumerate(readers)
    ]
    selecting = progress.stage(0.75, 0.88, "Choosing settings by spatial cross-validation")
    index, head_config = select_candidate(
        datasets, samples, folds.indices, config.may_use_position, config.seed, selecting
    )
    features = KernelFeatures(datasets[index], samples, head_config, config.seed)
    del datasets
    network = ScoreNetwork(
        features.dataset, features.projections, features.landmarks, head_config.is_smoothed
    )

    def fit(kernel: KernelFeatures, is_training: Array) -> Head:
        return kernel.create_head(fit_head(kernel, head_config, is_training))

    assessing = progress.stage(0.88, 1, "Assessing accuracy")
    # The last mask holds out nothing.
    masks = [folds.indices != fold for fold in range(folds.indices.max() + 2)]
    *heads, map_head = in_order(partial(fit, features), masks, THREADS)
    scores, cell_weights = _predict_held_out(network, samples, folds.indices, heads, assessing)
    calibration = fit_calibration(samples, scores, cell_weights)
    if samples.has_cover:
        calibration = limit_mapped_cover(calibration, map_head.unlabelled_scores)
    validation = CrossValidation(
        samples, legend, folds, *calibration.predict_fractions(scores, cell_weights)
    )
    portable_head = map_head
    if map_head.spatial_term:
        imagery_only = HeadConfig(head_config.blend, head_config.gamma)
        features = KernelFeatures(features.dataset, samples, imagery_only, config.seed)
        portable_head = fit(features, masks[-1])
    card = _create_card(scenes, legend, scales[index], calibration, config.seed)
    progress.info(_describe_settings(scales[index], head_config))
    return FeatureClassifier(network, map_head, portable_head, calibration, card, validation)


def _limit_samples(
    samples: Samples, reader: WindowReader, rng: np.random.Generator, progress: Progress
) -> Samples:
    thinned = samples.thin(_MAX_SAMPLE_COUNT, rng)
    centres = thinned.centres * reader.ratios[thinned.scene_indices]
    if len(reader.group_by_window(thinned.scene_indices, centres)) > _MAX_WINDOW_COUNT:
        thinned = samples.thin(_MAX_WINDOW_COUNT, rng)
    if len(thinned) < len(samples):
        progress.info(
            f"{len(thinned):,} of the {len(samples):,} samples are used, "
            "taken evenly from each class and station."
        )
    return thinned


def _predict_held_out(
    network: ScoreNetwork, samples: Samples, folds: Array, heads: Sequence[Head], progress: Progress
) -> tuple[Array, Array]:
    """Map each sample with its fold's head, through the layers that make the map.

    Return (samples, cells, classes) scores, and the weight of each cell: a quadrat counts over its
    support, and a point at its recorded position.
    """
    reader, cells = network.dataset.reader, network.dataset.labelled
    cell_weights = cells.is_valid.astype(np.float32)
    cell_weights[samples.kinds != TargetKind.COVER, 1:] = 0
    sample_indices, cell_indices = np.nonzero(cell_weights)
    positions = cells.positions_px[sample_indices, cell_indices]
    windows = reader.group_by_window(samples.scene_indices[sample_indices], positions)
    graph = GraphBuilder()
    maps = network.add_inputs(graph)
    coefficients = graph.add_input("coefficients", [len(network.landmarks), "scores"])
    predict = open_graph(graph.serialize({"scores": network.add_scores(graph, maps, coefficients)}))
    class_count = samples.fractions.shape[1]
    scores = np.zeros((*cell_weights.shape, class_count), np.float32)

    def predict_window(key: WindowKey, image: Picture) -> None:
        indices = windows[key]
        present, slots = np.unique(folds[sample_indices[indices]], return_inverse=True)
        stacked = np.hstack([heads[fold].coefficients for fold in present])
        planes = predict([*network.read_inputs(image.pixels), stacked])[0]
        planes = planes.reshape(len(present), class_count, -1)
        values = planes[slots, :, reader.get_cell_indices(key, positions[indices])]
        scores[sample_indices[indices], cell_indices[indices]] = values

    list(reader.map_windows(predict_window, list(windows), progress))
    for fold, head in enumerate(heads):
        if head.spatial_term:
            scores[folds == fold] += head.spatial_term(samples.coordinates[folds == fold])[:, None]
    return scores, cell_weights / cell_weights.sum(axis=1, keepdims=True)


def _create_card(
    scenes: Sequence[Scene], legend: Legend, scale: Scale, calibration: Calibration, seed: int
) -> ModelCard:
    thresholds = dict(zip(legend.names, calibration.thresholds.tolist(), strict=True))
    return ModelCard(
        classes=legend,
        bands=scenes[0].imagery.band_names,
        scaling=describe_scaling(scenes[0].imagery),
        resolution_m=scale.resolution_m,
        margin_px=WINDOW_PX,
        output_stride=scale.cell_px,
        size_multiple=CELL_PX,
        thresholds=thresholds if min(thresholds.values()) < 1 else {},
        window_px=WINDOW_PX,
        window_overlap={"step_px": WINDOW_LAYOUT.step_px, "rim_px": WINDOW_LAYOUT.rim_px},
        origin={
            "habitrace": version(),
            "architecture": FEATURE_CLASSIFIER,
            "imagery": [scene.imagery.name for scene in scenes],
            "seed": seed,
        },
    )


def _describe_settings(scale: Scale, config: HeadConfig) -> str:
    pixel = (
        f"{100 * scale.resolution_m:.3g} cm pixels" if scale.resolution_m else "the image's pixels"
    )
    parts = [pixel, config.blend, f"kernel gamma {config.gamma:g}", f"ridge {config.ridge:g}"]
    parts.append("edge-aware smoothing" if config.is_smoothed else "no smoothing")
    parts += ["proximity to the samples"] * bool(config.spatial_range)
    return f"Chosen by cross-validation: {', '.join(parts)}."

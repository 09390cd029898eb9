"""A fitted feature classifier: its graph on cached features, and its stand-alone ONNX file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.arrays import Array
from ...core.raster.imagery import as_unit
from ..card import METADATA_KEY, ModelCard
from ..export.graph_builder import GraphBuilder, Operand
from .calibration import Calibration
from .dataset import FeatureDataset, add_feature_inputs, open_graph
from .layers import (
    BACKBONE_LEVELS,
    WINDOW_PX,
    Level,
    Projection,
    add_backbones,
    add_embedding,
    add_kernel_head,
    add_smoothing,
    add_softmax,
    get_filter_levels,
)

_SMOOTHING_PASS_COUNTS = {1: 2, 4: 8}  # By cell size.


@dataclass(frozen=True)
class ScoreNetwork:
    """The layers from a window's feature maps to smoothed class scores."""

    dataset: FeatureDataset
    projections: Sequence[Projection]
    landmarks: Array
    is_smoothed: bool

    @property
    def uses_backbones(self) -> bool:
        """Whether any block comes from a pretrained network."""
        return any(level in BACKBONE_LEVELS for p in self.projections for level in p.matrices)

    def add_inputs(self, graph: GraphBuilder) -> dict[Level, str]:
        """Declare the inputs that `read_inputs` gives."""
        channel_counts = self.dataset.channel_counts if self.uses_backbones else None
        return add_feature_inputs(graph, self.dataset.reader, channel_counts)

    def read_inputs(self, pixels: Array) -> list[Array]:
        """Return a (bands, rows, cols) window as a batch, followed by its cached feature maps."""
        maps = self.dataset.reader.extractor.extract(pixels) if self.uses_backbones else ()
        return [as_unit(pixels)[None], *maps]

    def add_scores(
        self, graph: GraphBuilder, maps: Mapping[Level, str], coefficients: Operand
    ) -> str:
        """Return (scores, 1, rows, cols) for (landmarks, scores) `coefficients`."""
        cell_px = self.dataset.reader.scale.cell_px
        embedding = add_embedding(graph, maps, self.projections, cell_px)
        scores = add_kernel_head(graph, embedding, self.landmarks, coefficients, cell_px)
        spectral_map = maps[get_filter_levels(cell_px)[0]]
        pass_count = _SMOOTHING_PASS_COUNTS[cell_px] * self.is_smoothed
        return add_smoothing(graph, scores, spectral_map, self.dataset.band_scales, pass_count)


class CachedRuntime:
    """A `Runtime` that takes its backbone features from the cache."""

    description = "the feature classifier"
    tile_px = 1536

    def __init__(
        self, network: ScoreNetwork, coefficients: Array, calibration: Calibration
    ) -> None:
        graph = GraphBuilder()
        scores = network.add_scores(graph, network.add_inputs(graph), coefficients)
        output = add_softmax(graph, scores, calibration.scale, calibration.bias)
        self._network, self._graph = network, open_graph(graph.serialize({"probabilities": output}))

    def __call__(self, pixels: Array) -> Array:
        return self._graph(self._network.read_inputs(pixels))[0][0]


def save_classifier(
    path: Path,
    network: ScoreNetwork,
    coefficients: Array,
    calibration: Calibration,
    card: ModelCard,
) -> None:
    """Write one ONNX file from pixels to probabilities, with any backbones inside it."""
    graph, reader = GraphBuilder(), network.dataset.reader
    maps = add_feature_inputs(graph, reader, None)
    if network.uses_backbones:
        outputs = add_backbones(graph, "pixels", reader.band_count, reader.extractor.paths)
        maps |= dict(zip(BACKBONE_LEVELS, outputs, strict=True))
    scores = network.add_scores(graph, maps, coefficients)
    output = add_softmax(graph, scores, calibration.scale, calibration.bias)
    shape = [1, len(card.classes), *[WINDOW_PX // card.output_stride] * 2]
    metadata = {METADATA_KEY: card.to_json()}
    path.write_bytes(graph.serialize({"probabilities": output}, shape, metadata=metadata))

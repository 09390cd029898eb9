"""The `classifytiles` step."""

from pathlib import Path

from ...core.classification.pictures import Colours
from ...core.raster.imagery import Imagery
from ...core.tiles.grid import tile_grid
from ...models.classifier.classifier import Classifier
from ...models.classifier.tiles import TileScorer, write_tile_scores
from ...progress import Progress
from ...steps.classifiers import ClassifyTiles
from ...steps.tiles import LabelTiles
from ..blocks import Blocks
from .classifiers import open_classifier
from .spreading import remote


def run(step: ClassifyTiles, progress: Progress) -> dict[str, int]:
    """Write each tile's scores."""
    with Imagery(step.ortho, step.bands) as imagery:
        colours = Colours(imagery)
        classifier = open_classifier(step.model, step.precision, progress.stage(0, 0.02))
        classifier.card.prepare_colours(imagery, progress)
        size_m = _size_m(step, classifier)
        tiles = tile_grid(imagery.grid, size_m)
        mapping = progress.stage(
            0.02, 1, f"Classifying {tiles.whole.area:,} tiles of {size_m:.3g} m"
        )
        blocks = Blocks(
            f"{imagery.identity} {classifier.identity} {size_m} {step.max_blank}",
            mapping,
            remote(step, _open_remotely, classifier.network.path.absolute()),
        )
        scorer = TileScorer(colours, tiles, classifier, step.max_blank, mapping)
        return {"TILES": write_tile_scores(step.output, scorer, blocks)}


def _size_m(step: ClassifyTiles, classifier: Classifier) -> float:
    trained_m = (classifier.card.resolution_m or 0) * classifier.view.width_px
    return step.tile_size or trained_m or LabelTiles.tile_size


def _open_remotely(step: ClassifyTiles, model: Path) -> TileScorer:
    colours, unheard = Colours(Imagery(step.ortho, step.bands)), Progress()
    classifier = open_classifier(model, step.precision, unheard)
    classifier.card.prepare_colours(colours.imagery, unheard)
    tiles = tile_grid(colours.grid, _size_m(step, classifier))
    return TileScorer(colours, tiles, classifier, step.max_blank, unheard)

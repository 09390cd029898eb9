"""`refinelabels` beside the same method on segment-anything's ViT-B, in float32 PyTorch."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import numpy as np
import rasterio
import torch
from harness import Bench, Result, class_ious, qgis_process
from peer_sam import normalised, write_vit_b_checkpoint
from rasterio.windows import Window

from habitrace.core.outlining.colours import FileColours
from habitrace.core.outlining.outliner import INCLUDED
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.imagery import Imagery
from habitrace.core.refining.mosaic import Opinions, write_refined
from habitrace.core.refining.refiner import RefinerSettings
from habitrace.models.sam.sources import load_original
from habitrace.progress import Progress
from habitrace.steps.annotation import RefineLabels
from habitrace.worker.jobs.settings import settings_of

# Nine tiles in the north-east of a case that played no part in choosing the settings.
CASE, SIDE_PX = "dubai-4", 1408


class VitB:
    """The original SAM, behind the two calls that refinement makes."""

    def __init__(self, checkpoint: Path) -> None:
        self._model = load_original(checkpoint).eval()

    @torch.no_grad()
    def encode(self, pixels: np.ndarray) -> Sequence[torch.Tensor]:
        """Return the embedding."""
        return [self._model.image_encoder(normalised(pixels))]

    @torch.no_grad()
    def redraw(
        self,
        features: Sequence[torch.Tensor],
        at: np.ndarray,
        kinds: np.ndarray,
        logits: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return three masks and their scores."""
        prompts, positions = self._model.prompt_encoder, torch.tensor(at[None] - 0.5).float()
        points = positions[:, :-2], torch.tensor(kinds[None, :-2] == INCLUDED).int()
        embedded = prompts(
            points, positions[:, -2:].flatten(1), torch.from_numpy(logits)[None, None]
        )
        masks, scores = self._model.mask_decoder(
            features[0], prompts.get_dense_pe(), *embedded, True
        )
        return masks[0].numpy(), scores[0].numpy()


def run(bench: Bench) -> Iterator[Result]:
    """Refine part of the default model's map. Only ours is timed with its start-up."""
    sources = (bench.case(CASE) / "ortho.tif", bench.model(CASE).with_name("classes.tif"))
    ortho, rough = (_corner(source, bench.work / f"part-{source.name}") for source in sources)
    ours, theirs = bench.work / "refined.tif", bench.work / "refined-vit-b.tif"
    seconds = qgis_process("refinelabels", ORTHO=ortho, INPUT=rough, OUTPUT=ours).seconds

    peer = VitB(write_vit_b_checkpoint(bench.work / "vit_b.pth"))
    start = time.perf_counter()
    with Imagery(ortho) as imagery, ClassRaster(rough) as labels:
        colours, settings = FileColours(imagery), settings_of(RefineLabels(), RefinerSettings)
        opinions = Opinions(peer, colours, labels, labels.legend.ids, settings)
        write_refined(theirs, labels, colours, opinions, Progress())
    peer_seconds = time.perf_counter() - start

    truth = bench.case(CASE) / "truth.tif"
    before, ours, theirs = (
        mean(class_ious(path, truth).values()) for path in (rough, ours, theirs)
    )
    yield Result("refinelabels: seconds", seconds)
    yield Result("refinelabels: times ViT-B", peer_seconds / seconds, at_least=5)
    yield Result("mIoU before refinement", before)
    yield Result("mIoU after refinelabels, against ViT-B's", ours, at_least=theirs)


def _corner(source: Path, path: Path) -> Path:
    with rasterio.open(source) as whole:
        window = Window(whole.width - SIDE_PX, 0, SIDE_PX, SIDE_PX)
        profile = {
            "crs": whole.crs,
            "transform": whole.window_transform(window),
            "count": whole.count,
        }
        with rasterio.open(
            path, "w", width=SIDE_PX, height=SIDE_PX, dtype="uint8", **profile
        ) as part:
            part.write(whole.read(window=window))
            part.update_tags(**whole.tags())
    return path

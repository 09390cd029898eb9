"""Tiny U-Net's training and mapping, each beside a plain loop. The target is dubai-4's water."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
import torch
from harness import Bench, Result, qgis_process
from objects import WATER
from segment import plain_loop, write_mosaic

from habitrace.core.classes import Legend
from habitrace.core.labels.crop import Crop
from habitrace.core.labels.sampling import CropSource
from habitrace.core.labels.sites import LabelSources, assemble_sites
from habitrace.core.labels.tiles import TileSet
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.imagery import Imagery
from habitrace.models.recipes.catalogue import TILE_RECIPES, TileRecipe
from habitrace.models.recipes.epochs import TileTrainer
from habitrace.models.recipes.objectives import composite_loss
from habitrace.models.recipes.unet import UNet
from habitrace.models.training.batch import Batch
from habitrace.models.training.hardware import Hardware
from habitrace.progress import Progress

CASE, RECIPE = "dubai-4", TILE_RECIPES["tiny-unet"]
# At the paper's 512 px, the plain loop would need hours to reach an IoU worth comparing.
SMALL_PX, SMALL_STEPS = 128, 60
WINDOWED_SIDE_PX, FIXED_SIDE_PX = 6144, 12_288
_TIMED_TILES = 60


class Plain(Hardware):
    """PyTorch as it comes: float32, in its usual layout."""

    def take(self, network: torch.nn.Module) -> None:
        """Leave the network as it is."""

    def batch(self, crops: Sequence[Crop]) -> Batch:
        """Stack crops, with the channels first."""
        batch = super().batch(crops)
        return batch._replace(pixels=batch.pixels.contiguous())


def run(bench: Bench) -> Iterator[Result]:
    """Time training, and then mapping with each kind of scaling."""
    ortho, labels = bench.case(CASE) / "ortho.tif", _western_water(bench)
    yield from _training(bench, ortho, labels)
    yield from _mapping(bench, ortho, labels)


def _training(bench: Bench, ortho: Path, labels: Path) -> Iterator[Result]:
    def train(hardware: Hardware, recipe: TileRecipe, steps: int) -> tuple[float, float]:
        with Imagery(ortho) as image, ClassRaster(labels) as raster:
            sites, legend = assemble_sites(
                [image], [None], Legend(), LabelSources([raster]), Progress()
            )
            crops = CropSource(sites, legend, None, (1, 8), 0, Progress(), side_px=recipe.window_px)
            tiles, state = TileSet(crops, True, None, Progress()), bench.work / "state.pt"
            state.unlink(missing_ok=True)
            torch.manual_seed(0)
            network = UNet("tiny-unet", 3, 2, True)

            def loss(batch: Batch) -> torch.Tensor:
                return composite_loss(hardware.logits(network, batch), batch, tiles.targets)

            start = time.perf_counter()
            history = TileTrainer(network, loss, tiles, recipe, hardware).fit(
                steps, 0, state, Progress()
            )
        return time.perf_counter() - start, history.agreement

    plain = Plain(torch.device("cpu"), bfloat16=False)
    one_stage = replace(RECIPE, negatives_per_positive=(5,))
    for recipe, steps in ((replace(RECIPE, window_px=SMALL_PX), SMALL_STEPS), (one_stage, 1)):
        our_s, our_iou = train(Hardware.best(), recipe, steps)
        plain_s, plain_iou = train(plain, replace(recipe, px_per_pass=2**31), steps)
        what = f"Training at {recipe.window_px} px, {steps} steps"
        yield Result(f"{what}: seconds", our_s)
        yield Result(f"{what}: times the plain loop", plain_s / our_s, at_least=3)
        if steps > 1:
            yield Result(f"{what}: validation mIoU of the plain loop", plain_iou)
            yield Result(f"{what}: validation mIoU", our_iou, at_least=plain_iou - 0.01)


def _mapping(bench: Bench, ortho: Path, labels: Path) -> Iterator[Result]:
    def trained(name: str, **settings: object) -> Path:
        if not (path := bench.work / f"{name}.onnx").exists():
            qgis_process(
                "train", ORTHO=ortho, LABELS=labels, RECIPE="tiny-unet", OUTPUT=path, **settings
            )
        return path

    small = {"WINDOW_PX": SMALL_PX, "STEPS": SMALL_STEPS}
    fixed = trained("tiny-fixed", FIXED_SCALING=True, **small)
    start = trained("tiny-small", **small)
    windowed = trained(
        "tiny-windowed", START_MODEL=start, WINDOW_PX=512, STEPS=2, LEARNING_RATE=1e-5
    )
    for name, model, side_px, overlap, target in (
        ("The paper's windows", windowed, WINDOWED_SIDE_PX, 0.5, 3),
        ("Fixed scaling", fixed, FIXED_SIDE_PX, 0.15, 4),
    ):
        mosaic = write_mosaic(ortho, bench.work / f"mosaic-{side_px}.tif", side_px)
        ours = qgis_process("segment", ORTHO=mosaic, MODEL=model, OUTPUT=bench.work / "water.tif")
        print(*ours.log, sep="\n")
        yield Result(f"{name}: Mpx/s", side_px**2 / 1e6 / ours.seconds)
        yield Result(f"{name}: peak GiB", ours.peak_gib, at_most=2)
        ratio = plain_loop(mosaic, model, overlap, _TIMED_TILES) / ours.seconds
        yield Result(f"{name}: times a loop with {overlap:.0%} overlap", ratio, at_least=target)


def _western_water(bench: Bench) -> Path:
    with rasterio.open(bench.case(CASE) / "truth.tif") as truth:
        ids, profile = truth.read(), truth.profile
    water = np.where(ids > 0, 1 + (ids == WATER), 0).astype(np.uint8)
    water[..., round(0.6 * ids.shape[-1]) :] = 0
    with rasterio.open(path := bench.work / "western-water.tif", "w", **profile) as labels:
        labels.write(water)
    return path

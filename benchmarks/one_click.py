"""IoU of the outline from one click, beside ViT-B on the same clicks."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely
import torch
from harness import Bench, Result, qgis_process
from objects import BUILDING, WATER, Thing, open_encodings, things
from peer_sam import normalised, vit_b_logits, write_vit_b_checkpoint

from habitrace.core.geo.vector import read_features
from habitrace.core.outlining.chips import Chip
from habitrace.core.outlining.contours import main_pieces
from habitrace.core.outlining.encodings import Encodings
from habitrace.core.outlining.outliner import CELL_PX, Outline, Prompt, iou, outlines, whole
from habitrace.models.sam.sources import load_original

# The rules that choose a mask were set on other cases.
OBJECTS = (("dubai-2", BUILDING), ("dubai-4", WATER))
VIEW_PX, MARGIN = 1024, 0.1


def run(bench: Bench) -> Iterator[Result]:
    """Click the deepest point of every object, in views at the imagery's own resolution."""
    vit_b = load_original(write_vit_b_checkpoint(bench.work / "vit_b.pth"))
    scores, seconds = [], 0.0
    for case, class_id in OBJECTS:
        folder = bench.data / "surveys" / case
        found, encodings = things(folder / "truth.tif", class_id), open_encodings(folder)
        batch, took_s = _through_outline(folder / "ortho.tif", found, encodings, bench.work)
        scores.append(np.column_stack([_in_views(encodings, vit_b, found), batch]))
        seconds += took_s
        means = ", ".join(f"{mean:.3f}" for mean in scores[-1].mean(axis=0))
        print(f"{case}, {len(found)} objects: ViT-B, the dock and outline give {means}")
    peer, dock, batch = np.concatenate(scores).mean(axis=0)
    yield Result("One click, ViT-B: mean IoU", peer)
    yield Result("One click, as in the dock: mean IoU", dock, at_least=round(peer, 3))
    yield Result(
        "One click, outline through qgis_process: mean IoU", batch, at_least=round(peer, 3)
    )
    yield Result("outline: seconds an object", seconds / sum(map(len, scores)))


def _in_views(encodings: Encodings, vit_b: torch.nn.Module, found: list[Thing]) -> np.ndarray:
    scores = np.full((len(found), 2), np.nan)
    for first, centre in enumerate(found):
        if not np.isnan(scores[first, 0]):
            continue
        chip = Chip.around(encodings.image.grid, centre.click, VIEW_PX)
        encoding = encodings.get(chip)
        with torch.no_grad():
            embedding = vit_b.image_encoder(normalised(encoding.picture.pixels))
        for row, (truth, click) in enumerate(found):
            if np.isnan(scores[row, 0]) and chip.holds(click[None], MARGIN):
                at, prompt = chip.from_image(click), Prompt(click[None])
                logits = vit_b_logits(vit_b, embedding, at)
                # The peer's mask gets our clean-up too, which only helps it.
                theirs = Outline(chip, logits, main_pieces(logits > 0, at[None] / CELL_PX), 0)
                ours = whole(encodings, prompt, outlines(encodings.sam, encoding, prompt)[0])
                scores[row] = iou(theirs.polygon, truth), iou(ours.polygon, truth)
    return scores


def _through_outline(
    ortho: Path, found: list[Thing], encodings: Encodings, work: Path
) -> tuple[np.ndarray, float]:
    grid, prompts, output = encodings.image.grid, work / "clicks.csv", work / "outlines.gpkg"
    rows = np.column_stack([range(len(found)), grid.to_world(np.array([t.click for t in found]))])
    np.savetxt(prompts, rows, "%.4f", ",", header="number,x,y", comments="")
    done = qgis_process("outline", ORTHO=ortho, PROMPTS=prompts, OUTPUT=output)
    outlined, scores = read_features(str(output)), np.zeros(len(found))
    polygons = shapely.transform(outlined.geometries, lambda xy: grid.to_pixels(xy, None))
    for number, polygon in zip(outlined.fields["number"].astype(int), polygons, strict=True):
        scores[number] = iou(polygon, found[number].polygon)
    return scores, done.seconds

"""A simulated user gathers 80% of a class's instances, with Find similar and without."""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from harness import Bench, Result
from objects import BUILDING, WATER, Thing, open_encodings, things

from habitrace.core import demo
from habitrace.core.outlining.batch import side_for
from habitrace.core.outlining.chips import Chip, span_px
from habitrace.core.outlining.encodings import Encodings
from habitrace.core.outlining.outliner import Prompt, iou, outlines
from habitrace.core.outlining.ranking import Ranking
from habitrace.core.outlining.search import Search

GOOD_IOU, WANTED_SHARE, EXAMPLES, SHEET = 0.5, 0.8, 5, 8
MOST_CLICKS = 4
# The user goes back to clicking after this many sheets in a row with under two good proposals.
PATIENCE = 2


def run(bench: Bench) -> Iterator[Result]:
    """Count clicks and key presses. Panning and looking, which favour the search, are free."""
    reef = demo.write_demo(bench.work / "reef", seed=3).ortho.parent
    cases = {
        "simulated reef, massive corals": (reef, demo.LEGEND.find("Massive coral").id),
        "dubai-4, ponds": (bench.data / "surveys/dubai-4", WATER),
        "dubai-2, buildings": (bench.data / "surveys/dubai-2", BUILDING),
    }
    for name, (folder, class_id) in cases.items():
        found, encodings = things(folder / "truth.tif", class_id), open_encodings(folder)
        costs = _costs_by_hand(encodings, found)
        order = np.random.default_rng(0).permutation(len(found)).tolist()
        wanted = math.ceil(WANTED_SHARE * len(found))
        actions, done = _with_proposals(encodings, found, order[:EXAMPLES], wanted)
        rest = [row for row in order if row not in done][: max(wanted - len(done), 0)]
        actions += costs[order[:EXAMPLES] + rest].sum()
        by_hand = costs.mean() * wanted
        print(f"{name}: {wanted} of {len(found)} take {actions} actions, or {by_hand:.0f} by hand")
        yield Result(f"{name}: share gathered before clicking again", len(done) / len(found))
        yield Result(f"{name}: actions against one by one", actions / by_hand, at_most=0.5)


def _costs_by_hand(encodings: Encodings, found: list[Thing]) -> np.ndarray:
    """Click, press Tab or click the largest error until the outline is good, then press Enter."""
    image, costs = encodings.image.grid, np.zeros(len(found), int)
    for row, (truth, click) in sorted(
        enumerate(found), key=lambda item: tuple(item[1].click // 256)
    ):
        corners = shapely.bounds(truth).reshape(2, 2)
        view = Chip.around(image, corners.mean(axis=0), side_for(2 * span_px(image, corners)))
        encoding = encodings.get(
            view, lambda chip, v=view, c=corners: chip.has_scale_of(v, 2.1) and chip.holds(c)
        )
        clicks = {True: [click], False: []}
        for count in range(1, MOST_CLICKS + 1):
            prompt = Prompt(*(np.reshape(clicks[kind], (-1, 2)) for kind in (True, False)))
            offered = [outline.polygon for outline in outlines(encodings.sam, encoding, prompt)]
            good = [tabs for tabs, shape in enumerate(offered) if iou(shape, truth) >= GOOD_IOU]
            costs[row] = count + (good[0] if good else 0) + 1
            if good or not offered:
                break
            missed, extra = truth - offered[0], offered[0] - truth
            error = max(missed, extra, key=shapely.area)
            deepest = shapely.get_coordinates(shapely.maximum_inscribed_circle(error))[0]
            clicks[error is missed].append(deepest)
    return costs


def _with_proposals(
    encodings: Encodings, found: list[Thing], examples: list[int], wanted: int
) -> tuple[int, set[int]]:
    """Press F, then on each sheet cross out the wrong ones, or the right ones and invert."""
    truths, image = np.array([thing.polygon for thing in found]), encodings.image.grid
    search = Search(encodings, truths[examples], shapely.box(0, 0, image.width, image.height))
    search.study()
    candidates = [candidate for chip in search.chips for candidate in search.candidates(chip)]
    ranking = Ranking(candidates, search.example_looks)
    actions, done, verdicts, poor_sheets = 1, set(examples), {}, 0
    while len(done) < wanted and poor_sheets < PATIENCE:
        sheet, before = ranking.best(verdicts, truths[examples], SHEET), len(done)
        for number in sheet:
            overlaps = iou(ranking.polygons[number], truths)
            verdicts[number] = overlaps.max() >= GOOD_IOU and overlaps.argmax() not in done
            if verdicts[number]:
                done.add(int(overlaps.argmax()))
        right = len(done) - before
        actions += min(len(sheet) - right, right + 1) + 1
        poor_sheets = poor_sheets + 1 if right < 2 else 0
    return actions, done

"""Speed of `labeltiles` beside the authors' program, and how true its labels are."""

import json
from collections.abc import Iterator
from functools import reduce
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import rasterio
from affine import Affine
from harness import CASES, Bench, Result, qgis_process
from tile_truth import Auc, auc, presence

import habitrace
from habitrace.core.geo import crs
from habitrace.core.geo.vector import read_features
from habitrace.core.tiles.fields import TILE_ID

UTM, WEST, NORTH = "EPSG:32740", 318_000, 7_665_000
SIDE_M, PIXEL_M = 105, 0.0125
LANES, FRAMES_PER_LANE, CLASSES = 175, 318, 31
AUTHORS_S = 173
MEMBERSHIPS = ("position", "overlap")
VARIANTS = list(product(MEMBERSHIPS, ("any", "hard", "soft")))


def run(bench: Bench) -> Iterator[Result]:
    """Time a simulated survey of the paper's size, then score each variant on the five cases."""
    yield from _speed(bench)
    counts, aucs = zip(*(_score_case(bench, case) for case in CASES), strict=True)
    for membership, count in zip((*MEMBERSHIPS, "both"), np.sum(counts, axis=0), strict=True):
        yield Result(f"labeltiles, five cases: tiles kept by {membership}", count)
    for variant, means in zip(VARIANTS, np.mean(aucs, axis=0), strict=True):
        for average, mean in zip(Auc._fields, means, strict=True):
            yield Result(f"labeltiles, {', '.join(variant)}: mean {average} AUC", mean)


def _speed(bench: Bench) -> Iterator[Result]:
    inputs = {
        "ORTHO": _write_ortho(bench.work / "site.tif", bench.data / "surveys/dubai-1/ortho.tif"),
        "SURVEY": write_survey(
            bench.work / "site.csv", (UTM, WEST, NORTH), SIDE_M, LANES, FRAMES_PER_LANE
        ),
        "FOV_ALONG": 122.6,
        "FOV_ACROSS": 94.4,
        "OUTPUT": bench.work / "site.gpkg",
    }
    for membership in MEMBERSHIPS:
        runs = [qgis_process("labeltiles", MEMBERSHIP=membership, **inputs) for _ in range(3)]
        seconds, what = median(run.seconds for run in runs), f"labeltiles, {membership}"
        tiles = runs[0].results["TILES"]
        yield Result(f"{what}, {LANES * FRAMES_PER_LANE:,} frames: tiles", tiles, at_least=4890)
        yield Result(f"{what}: seconds", seconds)
        yield Result(f"{what}: peak GiB", runs[0].peak_gib)
        ratio = AUTHORS_S / seconds
        yield Result(f"{what}: times the authors' recorded {AUTHORS_S} s", ratio, at_least=30)


def _score_case(bench: Bench, case: str) -> tuple[list[int], list[Auc]]:
    """Return the tiles that each membership and both keep, and each variant's AUC on the last."""
    folder, output = bench.data / "surveys" / case, bench.work / "tiles.gpkg"
    facts = json.loads((folder / "case.json").read_text())
    inputs = {"ortho": folder / "ortho.tif", "survey": folder / "survey.csv", "output": output}
    inputs |= {angle: facts[angle] for angle in ("fov_along", "fov_across")}
    layers = []
    for membership, rule in VARIANTS:
        habitrace.labeltiles(membership=membership, rule=rule, **inputs)
        layers.append(read_features(str(output)))
    shared = reduce(np.intersect1d, (layer.fields[TILE_ID] for layer in layers))
    counts = [len(layers[0]), len(layers[-1]), len(shared)]
    layers = [layer.take(np.isin(layer.fields[TILE_ID], shared)) for layer in layers]
    present = presence(layers[0].geometries, folder / "truth.tif", list(map(int, facts["classes"])))
    names = facts["classes"].values()
    return counts, [auc(present, np.column_stack([t.fields[n] for n in names])) for t in layers]


def write_survey(
    path: Path, corner: tuple[str, float, float], side_m: float, lanes: int, per_lane: int
) -> Path:
    """Simulate a boat that mows a square from its CRS, west and north, over 1 to 1.5 m of water."""
    rng, frames = np.random.default_rng(0), lanes * per_lane
    lane, frame = np.divmod(np.arange(frames), per_lane)
    along = np.where(lane % 2, per_lane - 1 - frame, frame)
    points = side_m * np.column_stack([(lane + 0.5) / lanes, -(along + 0.5) / per_lane])
    points += rng.normal(corner[1:], 0.05, points.shape)
    columns = {f"Habitat_{n}": rng.beta(0.6, 2, frames).round(3) for n in range(CLASSES)}
    columns["GPSLongitude"], columns["GPSLatitude"] = crs.transform(corner[0], crs.WGS84, points).T
    columns["GPSTrack"] = rng.normal(np.where(lane % 2, 0, 180), 5).round(2)
    columns["GPSRoll"], columns["GPSPitch"] = rng.normal(0, 4, (2, frames)).round(2)
    columns["GPSAltitude"] = -rng.uniform(1, 1.5, frames).round(2)
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    lines = [f"f_{n:06}.jpeg,{','.join(map(str, row))}" for n, row in enumerate(rows)]
    path.write_text("\n".join([f"FileName,{','.join(columns)}", *lines]))
    return path


def _write_ortho(path: Path, photo: Path) -> Path:
    """Repeat real imagery over the site, so that decoding it costs what it would."""
    side_px = round(SIDE_M / PIXEL_M)
    with rasterio.open(photo) as source:
        profile, pixels = source.profile, source.read()
    profile |= {"width": side_px, "height": side_px, "crs": UTM, "compress": "jpeg"}
    profile["transform"] = Affine(PIXEL_M, 0, WEST, 0, -PIXEL_M, NORTH)
    with rasterio.open(path, "w", **profile) as ortho:
        ortho.write(np.pad(pixels, [(0, 0), *((0, side_px - n) for n in pixels.shape[1:])], "wrap"))
    return path

"""A simulated reef lagoon: an orthomosaic, its true habitats and a boat survey of part of it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from affine import Affine
from scipy import ndimage

from ..about import DEMO_FOV_DEG
from .arrays import Array
from .classes import Legend
from .geo import crs
from .geo.grid import Grid
from .raster.dataset import open_dataset
from .raster.writing import class_writer
from .report.tables import write_csv
from .survey import geometry

FOV_ALONG, FOV_ACROSS = DEMO_FOV_DEG
PIXEL_M = 0.02
SURVEYED_SHARE = 0.6
LEGEND = Legend.of(
    {1: "Sand", 2: "Seagrass", 3: "Branching coral", 4: "Massive coral", 5: "Rubble"}
)
_SAND, _SEAGRASS, _BRANCHING, _MASSIVE, _RUBBLE = LEGEND.ids
_FRAME_SPACING_M, _TRANSECT_SPACING_M = 0.33, 0.7


class DemoFiles(NamedTuple):
    """The files of a simulated site."""

    ortho: Path
    survey: Path
    truth: Path


def write_demo(folder: Path, width: int = 1792, height: int = 1280, seed: int = 0) -> DemoFiles:
    """Simulate a site. The survey covers its western part."""
    rng = np.random.default_rng(seed)
    grid = Grid("EPSG:32740", Affine(PIXEL_M, 0, 318_000, 0, -PIXEL_M, 7_665_000), width, height)
    habitats, relief = _habitats(grid.shape, rng)
    depth_m = 1.1 + 0.12 * _noise(grid.shape, 200, rng) + np.linspace(0, 0.5, width)
    colours = _paint(habitats, relief, depth_m, rng)
    rows, cols = np.indices(grid.shape)
    # A flight's outline is never the image's rectangle.
    spread = np.abs(2 * cols / width - 1) ** 8 + np.abs(2 * rows / height - 1) ** 8
    flown = spread < 0.85 + 0.06 * _noise(grid.shape, 60, rng)

    folder.mkdir(parents=True, exist_ok=True)
    files = DemoFiles(folder / "ortho.tif", folder / "survey.csv", folder / "truth.tif")
    profile = {"crs": grid.crs, "transform": grid.transform, "width": width, "height": height}
    with open_dataset(
        files.ortho, "w", count=4, dtype="uint8", photometric="rgb", alpha="yes",
        tiled=True, compress="deflate", **profile,
    ) as ortho:  # fmt: skip
        ortho.write(np.concatenate([colours * flown, 255 * flown[None]]).astype(np.uint8))
    with class_writer(files.truth, grid, LEGEND) as truth:
        truth.write(grid.whole, habitats * flown)
    write_csv(files.survey, _survey(grid, habitats, depth_m, rng))
    return files


def _noise(shape: tuple[int, int], size_px: float, rng: np.random.Generator) -> Array:
    """Return smooth noise of unit variance, with features of about this size."""
    step = max(int(size_px / 3), 1)
    white = rng.standard_normal((shape[0] // step + 2, shape[1] // step + 2), np.float32)
    smooth = ndimage.gaussian_filter(white, size_px / step / 2)
    if step > 1:
        smooth = ndimage.zoom(smooth, step, order=1)
    smooth = smooth[: shape[0], : shape[1]]
    return (smooth - smooth.mean()) / smooth.std()


def _habitats(shape: tuple[int, int], rng: np.random.Generator) -> tuple[Array, Array]:
    """Return each pixel's class, and its height above the sand in pixels."""

    def beds(size_px: float) -> Array:
        fringe = 0.3 * _noise(shape, size_px / 4, rng) + 0.1 * _noise(shape, 6, rng)
        return _noise(shape, size_px, rng) + fringe

    habitats = np.full(shape, _SAND, np.uint8)
    reef = beds(110)
    habitats[(beds(150) > 0.75) & (reef < 0.2)] = _SEAGRASS
    habitats[reef + 0.5 * beds(80) > 0.65] = _RUBBLE
    habitats[reef > 0.95] = _BRANCHING
    relief = 7 * ndimage.gaussian_filter((habitats == _BRANCHING).astype(np.float32), 3)
    lumps = _noise(shape, 14, rng)
    for _ in range(shape[0] * shape[1] // 30_000):
        radius = rng.uniform(14, 42)
        row, col = rng.integers(shape)
        box = np.s_[max(row - 60, 0) : row + 60, max(col - 60, 0) : col + 60]
        rows, cols = np.ogrid[: shape[0], : shape[1]]
        distance = np.hypot(rows[box[0]] - row, cols[:, box[1]] - col) + 2.2 * lumps[box]
        dome = 0.6 * np.sqrt(np.maximum(radius**2 - distance**2, 0))
        habitats[box][dome > 0] = _MASSIVE
        relief[box] = np.maximum(relief[box], dome)
    return habitats, relief


def _paint(habitats: Array, relief: Array, depth_m: Array, rng: np.random.Generator) -> Array:
    """Render the seabed through water, in sunlight from the north-east."""
    shape = habitats.shape
    rows, cols = np.indices(shape)
    ripples = np.sin((rows + 0.5 * cols) / 2.2 + 3 * _noise(shape, 50, rng))
    blades = ndimage.gaussian_filter(_noise(shape, 1, rng), (2.5, 0.3))
    surfaces = {
        _SAND: ((238, 224, 186), 0.025 * ripples + 0.03 * _noise(shape, 40, rng)),
        _SEAGRASS: ((72, 98, 44), 0.4 * blades + 0.12 * _noise(shape, 20, rng)),
        _BRANCHING: ((138, 92, 52), 0.45 - 0.6 * np.abs(_noise(shape, 4, rng))),
        _MASSIVE: ((208, 160, 104), 0.06 * _noise(shape, 6, rng) + 0.1 * _noise(shape, 70, rng)),
        _RUBBLE: ((186, 168, 142), 0.17 * _noise(shape, 3, rng) + 0.07 * _noise(shape, 16, rng)),
    }
    seabed = np.zeros((3, *shape), np.float32)
    for class_id, (colour, texture) in surfaces.items():
        share = ndimage.gaussian_filter((habitats == class_id).astype(np.float32), 1)
        seabed += np.reshape(colour, (3, 1, 1)) * share * (1 + texture)
    down, across = np.gradient(ndimage.gaussian_filter(relief, 1.2))
    shadow = ndimage.gaussian_filter((np.roll(relief, (5, -5), (0, 1)) > relief + 4) * 1.0, 2)
    caustics = 0.07 * np.exp(-8 * _noise(shape, 12, rng) ** 2)
    seabed *= (1 + 0.25 * np.tanh(down - across)) * (1 - 0.4 * shadow) * (0.98 + caustics)
    # Water absorbs red first, and adds its own turquoise.
    passing = np.exp(-np.reshape((0.36, 0.13, 0.14), (3, 1, 1)) * depth_m)
    colours = seabed * passing + np.reshape((10, 150, 190), (3, 1, 1)) * (1 - passing)
    return (colours + rng.normal(0, 2, colours.shape)).clip(1, 255).astype(np.uint8)


def _survey(
    grid: Grid, habitats: Array, depth_m: Array, rng: np.random.Generator
) -> list[dict[str, object]]:
    """Mow transects, and score each frame as a noisy, unevenly calibrated classifier would."""
    along = np.arange(0.6, grid.height * PIXEL_M - 0.6, _FRAME_SPACING_M)
    lanes = np.arange(0.6, grid.width * PIXEL_M * SURVEYED_SHARE, _TRANSECT_SPACING_M)
    track = np.array([(x, y) for n, x in enumerate(lanes) for y in along[:: (-1) ** n]])
    count = len(track)
    pixels = (track + rng.normal(0, 0.03, track.shape)) / PIXEL_M
    yaw = np.repeat(180 * ((np.arange(len(lanes)) + 1) % 2), len(along)) + rng.normal(0, 6, count)
    roll, pitch = rng.normal(0, 4, (2, count))
    range_m = ndimage.map_coordinates(depth_m, pixels.T[::-1], order=0, mode="nearest")
    rotation = geometry.rotations(roll, pitch, yaw)
    corners = geometry.corner_offsets_m(rotation, range_m, FOV_ALONG, FOV_ACROSS, np.zeros(3))
    offsets_px = geometry.blend_weights(*np.tile(np.linspace(0, 1, 14), (2, 1))) @ corners / PIXEL_M
    at = (pixels[:, 1:] - offsets_px[..., 0], pixels[:, :1] + offsets_px[..., 1])
    seen = ndimage.map_coordinates(habitats, at, order=0, mode="nearest")

    def score(presence: Array | float, ceiling: float) -> Array:
        odds = (presence + 0.02) / (1.02 - presence) * rng.lognormal(0, 0.8, count)
        return (ceiling * odds / (1 + odds)).round(3)

    columns = {"FileName": np.array([f"frame_{n:05}.jpeg" for n in range(count)])}
    for habitat, ceiling in zip(LEGEND, (0.99, 0.9, 0.8, 0.62, 0.7), strict=True):
        columns[habitat.name] = score(1 - np.exp(-7 * (seen == habitat.id).mean(axis=1)), ceiling)
    # As in real surveys: a class that is absent, one that is no habitat, and spoilt frames.
    columns["Soft coral"] = score(0, 0.7)
    columns["Fish"] = score(rng.random(count) < 0.05, 0.9)
    columns["Useless"] = score(rng.random(count) < 0.01, 0.9)
    measured = grid.to_world(pixels) + rng.normal(0, 0.03, track.shape)
    longitude, latitude = crs.transform(grid.crs, crs.WGS84, measured).T
    columns |= {
        "GPSLatitude": latitude.round(9),
        "GPSLongitude": longitude.round(9),
        "GPSTrack": yaw.round(2),
        "GPSRoll": roll.round(2),
        "GPSPitch": pitch.round(2),
        "GPSAltitude": -range_m.round(2),
    }
    return [{name: values[n].item() for name, values in columns.items()} for n in range(count)]

"""Small files with known answers, and ways to read results back."""

import csv
import json
import resource
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyogrio.raw
import pyproj
import shapely
from affine import Affine

from habitrace.core.classes import Legend
from habitrace.core.geo.vector import read_features
from habitrace.core.raster.classmap import CLASSES_TAG
from habitrace.core.raster.dataset import open_dataset

CHECKOUT = Path(__file__).resolve().parents[1]
UTM = "EPSG:32740"
WEST, NORTH = 318_000, 7_665_000


def corner(pixel_m):
    return Affine(pixel_m, 0, WEST, 0, -pixel_m, NORTH)


def box(left, top, right, bottom):
    """A rectangle, in metres east and south of the corner."""
    return shapely.box(WEST + left, NORTH - bottom, WEST + right, NORTH - top)


def write_raster(path, values, transform=None, crs=UTM, names=None, **profile):
    values = values.reshape(-1, *values.shape[-2:])
    count, height, width = values.shape
    with open_dataset(
        path,
        "w",
        count=count,
        height=height,
        width=width,
        dtype=values.dtype,
        crs=crs,
        transform=transform or (corner(1) if crs else None),
        **profile,
    ) as dataset:
        dataset.write(values)
        if names:
            dataset.update_tags(**{CLASSES_TAG: Legend.of(names).to_json()})
    return path


def read_raster(path, band=1):
    with open_dataset(path) as dataset:
        return dataset.read(band)


def class_names(path):
    with open_dataset(path) as dataset:
        return {c.id: c.name for c in Legend.from_json(dataset.tags()[CLASSES_TAG])}


def write_layer(path, geometries, crs=UTM, **fields):
    columns = [np.array(v, object if isinstance(v[0], str) else None) for v in fields.values()]
    wkb = shapely.to_wkb(np.array(geometries))
    pyogrio.raw.write(path, wkb, columns, list(fields), geometry_type="Unknown", crs=crs)
    return path


def read_layer(path):
    return read_features(str(path))


def write_table(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = zip(*np.broadcast_arrays(*map(np.atleast_1d, columns.values())), strict=True)
        csv.writer(file).writerows([list(columns), *rows])
    return path


def read_columns(path):
    with path.open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, map(np.array, zip(*rows, strict=True)), strict=True))


def positions(east_m, south_m):
    """Seatizen's position columns, for points east and south of the corner."""
    to_degrees = pyproj.Transformer.from_crs(UTM, 4326, always_xy=True)
    longitude, latitude = to_degrees.transform(WEST + np.array(east_m), NORTH - np.array(south_m))
    return {"GPSLatitude": latitude, "GPSLongitude": longitude}


def transects(width_m=20, height_m=20, seed=0):
    """Metres east and south of frames 0.33 m apart, on lanes 0.75 m apart."""
    along = np.arange(0, height_m, 0.33)
    lanes = np.arange(0, width_m, 0.75)
    track = np.array([(x, y) for n, x in enumerate(lanes) for y in along[:: (-1) ** n]])
    return (track + np.random.default_rng(seed).normal(0, 0.03, track.shape)).T


@contextmanager
def full_disk(room_bytes):
    """Make writes fail once a file has grown to a size."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


class Log(list):
    """A listener that keeps the messages."""

    def __call__(self, kind, value):
        if kind != "progress":
            self.append(value)

    def __contains__(self, text):
        return any(text in message for message in self)


def qgis_process(algorithm, **parameters):
    command = [CHECKOUT / "scripts/qgis-process", "--json", "run", f"habitrace:{algorithm}", "--"]
    for name, value in parameters.items():
        command += [f"{name}={item}" for item in (value if isinstance(value, list) else [value])]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def results_of(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["results"]

"""Rasters and maps of the kinds that slow other tools down, beside the usual ones."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio
from harness import SCRIPTS, Bench, Result, qgis_process
from polygonize import beside_gdal
from scaling import afresh
from scipy.ndimage import gaussian_filter
from sklearn.cluster import KMeans
from workloads import Workloads

import habitrace

_CLASSES, _SPECK_PX, _NOISY_SIDE_PX = 31, 4, 4400
_KINDS = {
    "striped.tif": "-co COMPRESS=DEFLATE",
    "striped-jpeg.tif": "-co COMPRESS=JPEG",
    "linked.vrt": "",
    "sixteen-bit.tif": "-ot UInt16 -scale 0 255 0 65535 -co TILED=YES -co COMPRESS=LZW",
    "in-nine-times-the-nodata.tif": (
        "-srcwin -6000 -6000 18000 18000 -a_nodata 0 -co TILED=YES -co COMPRESS=LZW"
    ),
}


def run(bench: Bench) -> Iterator[Result]:
    """Each holds the same 36 Mpx as the usual input, which is tiled and JPEG-compressed."""
    inputs = Workloads(bench, "usual")
    kinds = {name: {"ORTHO": _translated(inputs, name)} for name in _KINDS}
    # The usual map is other benchmarks' input.
    apart = {name: inputs.folder / f"awkward-{name}.tif" for name in ("OUTPUT", "CONFIDENCE")}
    for step, outputs in (("segment", apart), ("coarselabels", {})):
        usual_s = afresh(qgis_process, step, inputs, **outputs).seconds
        others = {f"{_CLASSES} classes": {"MODEL": _model(inputs)}} if step == "segment" else {}
        for kind, changes in (kinds | others).items():
            seconds = afresh(qgis_process, step, inputs, **outputs, **changes).seconds
            yield Result(f"{step}, {kind}: times as long", seconds / usual_s, at_most=2)
    noisy, unsure = {"INPUT": _specks(inputs)}, {"CONFIDENCE": ""}
    yield from beside_gdal(noisy["INPUT"], inputs.folder / "specks.gpkg", rounds=1)
    for step, changes in (
        ("polygonize", noisy | unsure | {"MIN_AREA_M2": 0.01}),
        ("cover", noisy),
        ("evaluate", noisy),
        ("change", {"AFTER": noisy["INPUT"]}),
    ):
        own = afresh(qgis_process, step, inputs, **changes)
        yield Result(f"{step} {', '.join(changes)}, a million specks: seconds", own.seconds)
        yield Result(f"{step} {', '.join(changes)}, a million specks: peak GiB", own.peak_gib)


def _translated(inputs: Workloads, name: str) -> Path:
    if not (path := inputs.folder / name).exists():
        command = [SCRIPTS / "in-qgis", "gdal_translate", "-q", *_KINDS[name].split()]
        subprocess.run([*command, inputs.mosaic("ortho"), path], check=True)
    return path


def _model(inputs: Workloads) -> Path:
    """Train on kinds of blurred colour, which have far more borders than habitats do."""
    if not (path := inputs.folder / f"{_CLASSES}-colours.onnx").exists():
        with rasterio.open(ortho := inputs.mosaic("ortho", 1500)) as image:
            colours = gaussian_filter(image.read().astype(float), (0, 8, 8)).reshape(3, -1).T
            profile = {key: image.profile[key] for key in ("crs", "transform", "width", "height")}
        ids = KMeans(_CLASSES, random_state=0).fit(colours[::100]).predict(colours) + 1
        with rasterio.open(path.with_suffix(".tif"), "w", count=1, dtype="uint8", **profile) as out:
            out.write(ids.reshape(out.shape), 1)
        habitrace.train(ortho=ortho, labels=path.with_suffix(".tif"), output=path, steps=100)
    return path


def _specks(inputs: Workloads) -> Path:
    shape = [_NOISY_SIDE_PX // _SPECK_PX] * 2
    ids = np.random.default_rng(0).integers(1, _CLASSES + 1, shape, np.uint8)
    with rasterio.open(inputs.mosaic("truth")) as truth:
        profile = truth.profile | {"width": _NOISY_SIDE_PX, "height": _NOISY_SIDE_PX}
    with rasterio.open(path := inputs.folder / "specks.tif", "w", **profile) as raster:
        raster.write(ids.repeat(_SPECK_PX, 0).repeat(_SPECK_PX, 1), 1)
    return path

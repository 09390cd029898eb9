"""Outputs appear whole or not at all, and never over an input."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

import habitrace
from habitrace import UserError
from habitrace.worker import protocol
from habitrace.worker.environment import worker_python
from support import CHECKOUT, box, full_disk, read_layer, write_layer


def test_an_input_is_never_overwritten(site, model, tmp_path):
    ortho = shutil.copy(site.ortho, tmp_path / "classes.tif")
    (tmp_path / "link.tif").symlink_to(ortho)
    with pytest.raises(UserError, match="would overwrite ORTHO"):
        habitrace.segment(ortho=tmp_path / "link.tif", model=model, output=ortho)
    with pytest.raises(UserError, match="would overwrite ORTHO"):
        habitrace.mapfromsurvey(
            ortho=ortho, survey=site.survey, fov_along=45, fov_across=60, output_folder=tmp_path
        )
    assert ortho.read_bytes() == site.ortho.read_bytes()


def test_a_geopackage_with_other_layers_is_not_replaced(site, tmp_path):
    output = tmp_path / "patches.gpkg"
    for _ in range(2):
        habitrace.polygonize(input=site.truth, output=output)
    write_layer(tmp_path / "fieldwork.gpkg", [box(0, 0, 1, 1)]).replace(output)
    with pytest.raises(UserError, match=r"other layers \(fieldwork\)"):
        habitrace.polygonize(input=site.truth, output=output)


def test_a_failure_part_way_keeps_the_earlier_result(site, model, tmp_path):
    damaged, output = tmp_path / "damaged.tif", tmp_path / "map.tif"
    damaged.write_bytes(site.ortho.read_bytes()[:1_000_000])
    output.write_text("earlier")
    with pytest.raises(UserError, match=r"damaged\.tif"):
        habitrace.segment(ortho=damaged, model=model, output=output)
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {damaged, output}


def test_a_replaced_raster_loses_its_stale_overviews(site, tmp_path):
    stale = tmp_path / "scores.tif.ovr"
    stale.write_text("old")
    habitrace.interpolate(input=site.survey, output=tmp_path / "scores.tif")
    assert not stale.exists()


def test_a_worker_whose_client_dies_cleans_up_and_stops(site, tmp_path):
    values = {"ORTHO": site.ortho, "LABELS": site.truth, "OUTPUT": tmp_path / "model.onnx"}
    request = {"step": "train", "values": values, "variables": {}, "originals": []}
    command = [worker_python(), "-I", CHECKOUT / "worker/launch.py"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as worker:
        worker.stdin.write(protocol.encode("request", request))
        worker.stdin.flush()
        assert protocol.decode(worker.stdout.readline())[0] == "scratch"
        time.sleep(0.5)
        assert list(tmp_path.iterdir())
        worker.stdin.close()
        assert worker.wait(timeout=20) == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"output": "patches.csv"}, "must end in .gpkg"),
        ({"min_area_m2": -1}, "MIN_AREA_M2 must be a number"),
        ({"min_area": 1}, "no parameter MIN_AREA"),
        ({"input": None}, "INPUT is required"),
    ],
)
def test_parameter_error(site, tmp_path, values, message):
    with pytest.raises(UserError, match=message):
        habitrace.polygonize(**{"input": site.truth, "output": tmp_path / "p.gpkg"} | values)


def test_a_locked_geopackage_is_not_replaced(site, tmp_path):
    output = write_layer(tmp_path / "work.gpkg", [box(0, 0, 1, 1)]).replace(tmp_path / "p.gpkg")
    before = output.read_bytes()
    holder = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN EXCLUSIVE')"
    command = [sys.executable, "-c", f"{holder}; print(flush=True); input()", output]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(UserError, match="locked"):
            habitrace.polygonize(input=site.truth, output=output)
    assert output.read_bytes() == before


def test_results_that_cannot_take_their_place_are_kept(site, tmp_path):
    def block(kind, value):
        (tmp_path / "out/cover.html").mkdir(parents=True, exist_ok=True)

    with pytest.raises(UserError, match="They are in"):
        habitrace.cover(input=site.truth, output_folder=tmp_path / "out", listener=block)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["cover.html"]
    (kept,) = tmp_path.glob("habitrace-*")
    assert len(read_layer(kept / "individuals.gpkg")) > 10


@pytest.fixture
def writers(site, model):
    camera = {"fov_along": 45, "fov_across": 60}
    return {
        "tif": ("interpolate", {"input": site.survey}),
        "gpkg": ("polygonize", {"input": site.truth}),
        "shp": ("polygonize", {"input": site.truth}),
        "geojson": ("footprints", {"input": site.survey, **camera}),
        "fgb": ("polygonize", {"input": site.truth}),
        "html": ("evaluate", {"input": site.truth, "truth": site.truth}),
        "onnx": ("exportmodel", {"model": model}),
    }


KINDS = ["tif", "gpkg", "shp", "geojson", "fgb", "html", "onnx"]


@pytest.mark.parametrize("share", [0.3, 0.999])
@pytest.mark.parametrize("suffix", KINDS)
def test_a_disk_that_fills_keeps_the_earlier_result(writers, tmp_path, suffix, share):
    (step, inputs), output = writers[suffix], tmp_path / f"result.{suffix}"
    getattr(habitrace, step)(**inputs, output=output)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with full_disk(int(share * len(before[output]))), pytest.raises(UserError):
        getattr(habitrace, step)(**inputs, output=output)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("suffix", ["tif", "gpkg", "onnx"])
def test_a_kill_while_writing_leaves_nothing_in_sight(writers, tmp_path, suffix):
    (step, inputs), output = writers[suffix], tmp_path / f"result.{suffix}"
    output.write_text("earlier" * (suffix != "gpkg"))
    # The kernel ends the process as its file grows past the limit.
    script = (
        "import habitrace, json, resource, signal, sys;"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000));"
        f"habitrace.{step}(**json.loads(sys.argv[1]))"
    )
    values = json.dumps(inputs | {"output": output}, default=str)
    done = subprocess.run([sys.executable, "-B", "-c", script, values], check=False)
    assert done.returncode == -signal.SIGXFSZ
    assert output.read_text() == "earlier" * (suffix != "gpkg")
    (left,) = set(tmp_path.iterdir()) - {output}
    assert left.name.startswith(".") and any(left.iterdir())
    os.utime(left, (0, 0))
    getattr(habitrace, step)(**inputs, output=output)
    assert not left.exists()


def test_the_demo_replaces_only_an_earlier_demo(tmp_path):
    for _ in range(2):
        habitrace.demo(width_px=500, output_folder=tmp_path / "demo")
    (tmp_path / "ortho.tif").write_text("a real flight")
    with pytest.raises(UserError, match=r"would replace .*ortho\.tif"):
        habitrace.demo(output_folder=tmp_path)

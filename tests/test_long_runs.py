"""Resuming from finished blocks, running them on a real Dask cluster, and running out of room."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import habitrace
from habitrace import UserError
from habitrace.models.classifier import pseudolabels, tiles
from habitrace.models.inference.model import Model
from habitrace.timing import Clock
from habitrace.worker import blocks
from habitrace.worker.jobs import classifyphotos
from support import Log, corner, full_disk, read_columns, read_raster, write_raster, write_table


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch, tmp_path):
    monkeypatch.setenv("HABITRACE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(blocks, "KEEP_AFTER_S", 0)
    monkeypatch.setattr(Model, "tile_px", 256)
    monkeypatch.setattr(pseudolabels, "_BLOCK_INPUT_PX", 2**14)
    monkeypatch.setattr(tiles, "_BLOCK_TILES", 4)
    monkeypatch.setattr(classifyphotos, "_BLOCK_PHOTOS", 5)


@pytest.fixture
def part(site, tmp_path):
    pixels = read_raster(site.ortho, [1, 2, 3])[:, 200:350, 200:400]
    return write_raster(tmp_path / "part.tif", pixels, corner(0.02))


def interrupt(kind, value):
    if kind == "progress" and value > 0.5:
        raise KeyboardInterrupt


def test_an_interrupted_map_resumes_and_never_takes_stale_blocks(site, model, tmp_path):
    ortho = Path(shutil.copy(site.ortho, tmp_path))
    inputs = {
        "ortho": ortho,
        "model": model,
        "output": tmp_path / "a.tif",
        "confidence": tmp_path / "c.tif",
    }

    def mapped(**changes):
        habitrace.segment(**inputs | changes, listener=(log := Log()))
        return "Resuming" in log, np.stack(
            [read_raster(inputs[n]) for n in ("output", "confidence")]
        )

    with pytest.raises(KeyboardInterrupt):
        habitrace.segment(**inputs, listener=interrupt)
    assert not inputs["output"].exists()
    assert not mapped(bands="3, 2, 1")[0]
    damaged = next((tmp_path / "cache").rglob("3.zst"))
    damaged.write_bytes(damaged.read_bytes()[:-9])
    (did_resume, resumed), (did_again, whole) = mapped(), mapped()
    assert (did_resume, did_again) == (True, False)
    assert np.array_equal(resumed, whole, equal_nan=True)
    assert not list((tmp_path / "cache").rglob("*.zst"))

    with pytest.raises(KeyboardInterrupt):
        habitrace.segment(**inputs, listener=interrupt)
    ortho.write_bytes(site.ortho.read_bytes())
    assert not mapped()[0]


@pytest.mark.parametrize("step", ["pseudolabel", "classifytiles"])
def test_classifiers_resume_to_the_same_result(step, part, classifier, tmp_path, log):
    source = {"input": part} if step == "pseudolabel" else {"ortho": part, "tile_size": 1}
    inputs, run = (
        source | {"model": classifier, "output": tmp_path / "a.tif"},
        getattr(habitrace, step),
    )
    with pytest.raises(KeyboardInterrupt):
        run(**inputs, listener=interrupt)
    run(**inputs, listener=log)
    run(**inputs | {"output": tmp_path / "b.tif"})
    assert "Resuming" in log
    assert np.array_equal(*(read_raster(tmp_path / f"{n}.tif", None) for n in "ab"), equal_nan=True)


def test_a_killed_run_resumes_to_the_same_map(site, model, tmp_path, log):
    script = """
import os, sys, habitrace
from habitrace.models.inference.model import Model
from habitrace.worker import blocks
Model.tile_px, blocks.KEEP_AFTER_S = 256, 0
def kill(kind, value):
    if kind == "progress" and value > 0.5:
        os.kill(os.getpid(), 9)
habitrace.segment(ortho=sys.argv[1], model=sys.argv[2], output=sys.argv[3], listener=kill)
"""
    command = [sys.executable, "-c", script, site.ortho, model, tmp_path / "a.tif"]
    assert subprocess.run(command, check=False).returncode == -9
    assert not (tmp_path / "a.tif").exists()
    for name in "ab":
        habitrace.segment(
            ortho=site.ortho, model=model, output=tmp_path / f"{name}.tif", listener=log
        )
    assert sum("Resuming" in line for line in log) == 1
    assert (read_raster(tmp_path / "a.tif") == read_raster(tmp_path / "b.tif")).all()


def test_a_folder_of_photos_resumes(model, examples, tmp_path, log):
    inputs = {"ortho": examples / "Sand", "model": model}
    with pytest.raises(KeyboardInterrupt):
        habitrace.segment(**inputs, output=tmp_path / "a", listener=interrupt)
    for name in "ab":
        habitrace.segment(**inputs, output=tmp_path / name, listener=log)
    first, second = ({p.name: p.read_bytes() for p in (tmp_path / n).iterdir()} for n in "ab")
    assert sum("Resuming" in line for line in log) == 1 and len(first) == 48 and first == second


@pytest.mark.slow
def test_refinement_resumes(site, part, tmp_path, log):
    rough = write_raster(
        tmp_path / "r.tif", read_raster(site.truth)[204:354, 200:400], corner(0.02)
    )
    inputs = {"ortho": part, "input": rough, "tile_px": 128}
    with pytest.raises(KeyboardInterrupt):
        habitrace.refinelabels(**inputs, output=tmp_path / "a.tif", listener=interrupt)
    for name in "ab":
        habitrace.refinelabels(**inputs, output=tmp_path / f"{name}.tif", listener=log)
    assert sum("Resuming" in line for line in log) == 1
    assert (read_raster(tmp_path / "a.tif") == read_raster(tmp_path / "b.tif")).all()


@pytest.mark.parametrize("share", [0.3, 0.99])
def test_a_disk_that_fills_leaves_no_result_and_the_run_resumes(site, model, tmp_path, log, share):
    inputs = {
        "ortho": site.ortho,
        "model": model,
        "output": tmp_path / "a.tif",
        "confidence": tmp_path / "c.tif",
    }
    habitrace.segment(**inputs)
    whole = inputs["confidence"].read_bytes()
    with full_disk(int(share * len(whole))), pytest.raises(UserError, match="could not be"):
        habitrace.segment(**inputs)
    assert inputs["confidence"].read_bytes() == whole
    habitrace.segment(**inputs, listener=log)
    assert "Resuming" in log


def test_a_map_that_cannot_fit_is_refused_first(site, model, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**6))
    habitrace.segment(ortho=site.ortho, model=model, output=tmp_path / "a.tif")
    with pytest.raises(UserError, match="has 1 MB free"):
        habitrace.segment(
            ortho=site.ortho,
            model=model,
            output=tmp_path / "a.tif",
            probabilities=tmp_path / "p.tif",
        )


def test_the_time_left_follows_the_present_pace():
    said, now = [], [0]
    clock = Clock(said.append, lambda: now[0])
    clock.begin("Mapping", 0.9)
    clock.reach(0)
    for now[0] in range(1, 400):
        clock.reach(0.5 + now[0] / 1000)
    assert said[0] == "Mapping: about 6 min left" and said[-1] == "Mapping: about 10 s left"
    assert len(said) < 16


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    variables = os.environ | {
        "HABITRACE_CACHE": str(folder),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
    }
    started = []

    def dask(*arguments):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *shared, "--scheduler-file", "at.json"]
        started.append(
            subprocess.Popen(command, cwd=folder, env=variables, stderr=subprocess.DEVNULL)
        )
        return started[-1]

    import distributed

    try:
        dask("scheduler", "--port", "0")
        workers = [dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        with distributed.Client(scheduler_file=folder / "at.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield SimpleNamespace(address=client.scheduler.address, workers=workers, client=client)
    finally:
        for process in started:
            process.kill()
            process.wait()


def both_ways(step, cluster, output, listener, **inputs):
    there, here = (output.with_stem(name) for name in ("there", "here"))
    run = getattr(habitrace, step)
    run(**inputs, output=there, scheduler=cluster.address, listener=listener)
    run(**inputs, output=here)
    return there, here


@pytest.mark.slow
def test_classifiers_give_the_same_on_a_cluster(
    cluster, part, classifier, examples, tmp_path, log, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for step, inputs in {
        "pseudolabel": {"input": part.name},
        "classifytiles": {"ortho": part.name, "tile_size": 1},
    }.items():
        files = both_ways(step, cluster, tmp_path / "x.tif", log, model=classifier, **inputs)
        assert np.array_equal(*(read_raster(path, None) for path in files), equal_nan=True)
    photos = shutil.copytree(examples / "Sand", tmp_path / "photos")
    (photos / "torn.png").write_text("no picture")
    table = write_table(
        photos / "list.csv", {"FileName": sorted(path.name for path in photos.iterdir())}
    )
    files = both_ways(
        "classifyphotos", cluster, tmp_path / "x.csv", log, model=classifier, input=table
    )
    there, here = map(read_columns, files)
    assert len(set(there["Sand"])) > 8 and all((there[name] == here[name]).all() for name in here)
    assert "torn.png" in log and "blocks to 2 Dask workers" in log


def test_a_folder_of_photos_on_a_cluster(cluster, model, examples, tmp_path, log):
    there, here = both_ways(
        "segment", cluster, tmp_path / "x", log, ortho=examples / "Sand", model=model
    )
    contents = [{path.name: path.read_bytes() for path in own.iterdir()} for own in (there, here)]
    assert len(contents[0]) == 48 and contents[0] == contents[1]


def test_a_worker_that_is_killed_changes_nothing(cluster, site, model, tmp_path):
    def kill_one(kind, value):
        if kind == "progress" and value > 0.2 and cluster.workers[0].poll() is None:
            cluster.workers[0].kill()
            time.sleep(0.1)

    files = both_ways(
        "segment", cluster, tmp_path / "x.tif", kill_one, ortho=site.ortho, model=model
    )
    assert len(cluster.client.nthreads()) == 1
    assert (read_raster(files[0]) == read_raster(files[1])).all()


def test_a_scheduler_that_is_not_there_is_named(site, model, tmp_path):
    with pytest.raises(UserError, match="No Dask scheduler answers at nonsense"):
        habitrace.segment(
            ortho=site.ortho, model=model, output=tmp_path / "a.tif", scheduler="nonsense://"
        )

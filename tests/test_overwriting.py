"""A run replaces or removes only what the user named, or what an earlier run wrote."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import numpy as np
import pytest
import rasterio.shutil
from cameras import HERE, write_photo
from hypothesis import given, settings
from hypothesis import strategies as st

import habitrace
from habitrace import UserError
from habitrace.progress import Progress
from habitrace.steps.catalogue import STEPS
from habitrace.worker.manifest import MANIFEST_NAME
from habitrace.worker.outputs import output_files
from habitrace.worker.signatures import has_signature
from habitrace.worker.staging import Staging
from support import CHECKOUT, box, read_layer, write_layer, write_raster

STORED = CHECKOUT / "tests/stored/1"
MODEL = STORED / "network.onnx"
STRIPES = np.uint8([1, 2, 3]).repeat(10)[None].repeat(30, 0)
QGIS_STYLE = "<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>\n<qgis/>"


@pytest.fixture
def classes(tmp_path):
    return write_raster(tmp_path / "map.tif", STRIPES, names={1: "Sand", 2: "Coral", 3: "Rock"})


@pytest.fixture
def ortho(tmp_path):
    return write_raster(tmp_path / "ortho.tif", np.stack([STRIPES * 60] * 3))


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run_cover(classes, output_directory, log):
    def run_cover(**options):
        habitrace.cover(input=classes, output_folder=output_directory, listener=log, **options)
        return {path.name for path in output_directory.iterdir()}

    return run_cover


def execute_sql(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        # The triggers of the spatial index need these functions to exist.
        for name in ("IsEmpty", "MinX", "MaxX", "MinY", "MaxY"):
            connection.create_function(f"ST_{name}", 1, lambda geometry: 0)
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("content", ["ORTHO", "qgis_projects", "large_patches"])
def test_geopackage_with_other_content_is_not_replaced(classes, ortho, tmp_path, content):
    habitrace.polygonize(input=classes, output=(output := tmp_path / "site.gpkg"))
    if content == "ORTHO":
        rasterio.shutil.copy(ortho, output, "GPKG", RASTER_TABLE=content, APPEND_SUBDATASET="YES")
    else:
        kind = "TABLE" if content == "qgis_projects" else "VIEW"
        execute_sql(output, f"CREATE {kind} {content} AS SELECT 1")
    expected = read_files(tmp_path)
    with pytest.raises(UserError, match=rf"other layers \({content}\)"):
        habitrace.polygonize(input=classes, output=output)
    assert read_files(tmp_path) == expected


def test_raster_table_with_the_layer_name_is_not_replaced(classes, ortho, tmp_path):
    rasterio.shutil.copy(ortho, output := tmp_path / "site.gpkg", "GPKG")
    with pytest.raises(UserError, match=r"other layers \(site\)"):
        habitrace.polygonize(input=classes, output=output)


def test_transaction_opened_during_the_run_survives(classes, tmp_path):
    habitrace.polygonize(input=classes, output=(output := tmp_path / "site.gpkg"))
    script = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); input();"
        "db.execute('PRAGMA journal_mode=WAL'); db.execute('UPDATE layer_styles SET owner=1');"
        "print(flush=True); input(); db.commit(); db.close()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", script, output], **pipes) as writer:
        replies = []

        def begin_transaction(kind, value):
            if not replies:
                writer.stdin.write(b"\n")
                replies.append(writer.stdout.readline())

        with pytest.raises(UserError, match=r"locked.*They are in"):
            habitrace.polygonize(input=classes, output=output, listener=begin_transaction)
        writer.communicate(b"\n")
    assert execute_sql(output, "SELECT owner FROM layer_styles") == [("1",)]


@pytest.mark.parametrize("source", ["inner.vrt", "outer.vrt", "vrt://{}/outer.vrt?bands=1,2,3"])
def test_source_of_a_virtual_raster_is_not_replaced(ortho, tmp_path, source):
    rasterio.shutil.copy(ortho, inner := tmp_path / "inner.vrt", "VRT")
    (tmp_path / "outer.vrt").write_text(inner.read_text().replace("ortho.tif", "inner.vrt"))
    source = source.format(tmp_path) if "{}" in source else tmp_path / source
    with pytest.raises(UserError, match="would overwrite a source of ORTHO"):
        habitrace.segment(ortho=source, model=MODEL, output=ortho)


def test_style_stays_with_its_dataset(ortho, tmp_path, log):
    classes, style = tmp_path / "map.tif", tmp_path / "map.qml"
    habitrace.segment(ortho=ortho, model=MODEL, output=classes)
    expected = style.read_text()
    habitrace.polygonize(input=classes, output=tmp_path / "map.shp", listener=log)
    assert style.read_text() == expected and "map.qml" in log
    style.write_text(expected.replace("#", "#ff"))
    habitrace.segment(ortho=ortho, model=MODEL, output=classes)
    assert style.read_text() == expected


def test_users_zones_block_only_a_run_that_writes_zones(run_cover, output_directory):
    output_directory.mkdir()
    zones = write_layer(output_directory / "zones.gpkg", [box(0, 0, 9, 9)], name=["Reserve"])
    for _ in range(2):
        run_cover()
    with pytest.raises(UserError, match=r"ZONE_COVER would replace .*not from HabiTrace"):
        run_cover(cell_size_m=10)
    assert read_layer(zones).fields["name"].tolist() == ["Reserve"]


@pytest.mark.parametrize("has_manifest", [True, False])
def test_rerun_removes_only_its_optional_outputs(
    run_cover, classes, output_directory, has_manifest
):
    habitrace.change(before=classes, after=classes, output_folder=output_directory)
    (output_directory / "notes.txt").write_text("mine")
    first = run_cover(cell_size_m=10, sample_size=30)
    if not has_manifest:
        (output_directory / MANIFEST_NAME).unlink()
    assert first - run_cover() == {"zones.gpkg", "sample.gpkg"}
    habitrace.change(before=classes, after=classes, output_folder=output_directory)


@pytest.mark.parametrize("has_manifest", [True, False])
def test_edited_output_is_neither_replaced_nor_removed(run_cover, output_directory, has_manifest):
    run_cover(cell_size_m=10)
    zones = output_directory / "zones.gpkg"
    execute_sql(zones, "UPDATE zones SET class_name = 'Checked'")
    if not has_manifest:
        (output_directory / MANIFEST_NAME).unlink()
        # As GDAL does on an edit.
        execute_sql(zones, "UPDATE gpkg_contents SET last_change = datetime('now', '+1 hour')")
    run_cover()
    with pytest.raises(UserError, match="edited since"):
        run_cover(cell_size_m=10)
    assert set(read_layer(zones).fields["class_name"]) == {"Checked"}


def test_opening_restyling_and_copying_do_not_block_a_rerun(classes, output_directory, tmp_path):
    habitrace.change(before=classes, after=classes, output_folder=output_directory)
    (output_directory / "gains.tif.aux.xml").write_text("<PAMDataset/>")
    (output_directory / "gains.qml").write_text(QGIS_STYLE)
    restyling = ("PRAGMA journal_mode=WAL", "UPDATE layer_styles SET styleQML = ''", "VACUUM")
    execute_sql(output_directory / "events.gpkg", *restyling)
    copy = shutil.copytree(output_directory, tmp_path / "copy", copy_function=shutil.copy)
    habitrace.change(before=classes, after=classes, output_folder=copy)
    assert (copy / "gains.qml").read_text() == QGIS_STYLE
    assert "<CategoryNames>" in (copy / "gains.tif.aux.xml").read_text()


def test_output_named_later_does_not_block_a_rerun(run_cover, classes, output_directory):
    expected = run_cover()
    habitrace.polygonize(input=classes, output=output_directory / "individuals.gpkg")
    assert run_cover() == expected


def test_manifest_removes_nothing_outside_its_directory(run_cover, output_directory, tmp_path):
    run_cover()
    shutil.copy(output_directory / "cover.csv", outside := tmp_path / "cover.csv")
    content = json.loads((output_directory / MANIFEST_NAME).read_text())
    content["files"]["../cover.csv"] = content["files"]["cover.csv"]
    (output_directory / MANIFEST_NAME).write_text(json.dumps(content))
    run_cover()
    assert outside.exists()


def publish_products(step_name, names, **values):
    """Publish placeholder files as a step's job would, without its training."""
    step, staging = STEPS[step_name].bind(values), Staging()
    files = output_files(staging.redirect(step))
    for name in names:
        files[name].write_text(name)
    staging.publish(step, Progress())
    staging.discard()


def test_workflow_supersedes_the_one_whose_model_it_replaces(ortho, output_directory, tmp_path):
    values = {"ortho": ortho, "output_folder": output_directory}
    publish_products("mapfromphotos", ["MODEL", "WEIGHTS", "CLASSIFIER"], photos=tmp_path, **values)
    publish_products("mapfromsurvey", ["MODEL"], **values)
    assert {path.name for path in output_directory.iterdir()} == {MANIFEST_NAME, "model.onnx"}


def test_model_without_weights_removes_the_earlier_weights(ortho, classes, tmp_path):
    from safetensors.numpy import save_file

    weights, output = tmp_path / "model.safetensors", shutil.copy(MODEL, tmp_path / "model.onnx")
    save_file({"weight": np.ones(1)}, weights, {"habitrace": "{}"})
    publish_products("train", ["OUTPUT"], ortho=ortho, labels=classes, output=output)
    assert not weights.exists()


@pytest.mark.parametrize("name", ["classes.tif", "patches.gpkg", "network.onnx", "forest.onnx"])
def test_released_outputs_are_recognised(name, tmp_path):
    assert has_signature(shutil.copy(STORED / name, tmp_path / name))


def test_labels_beside_photos_are_not_replaced_by_maps(ortho, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    shutil.copy(ortho, photos / "a.tif")
    labels = write_raster(photos / "a_classes.tif", STRIPES)
    expected = labels.read_bytes()
    with pytest.raises(UserError, match=r"a_classes\.tif, which is not from HabiTrace"):
        habitrace.segment(ortho=photos, model=MODEL, output=photos)
    assert labels.read_bytes() == expected


USER_FILES = ["zones.gpkg", "individuals.gpkg", "events.gpkg", "tiles.gpkg", "sample.gpkg"]
USER_FILES += ["cover.csv", "adjusted.csv", "classes.csv", "change.html", "coco.json", "gains.tif"]
USER_FILES += ["change.qml", "map.qml", "result.qml", "result.dbf", "result.prj", "result.txt"]
CALLS = [
    ("cover", {"input": "map.tif", "output_folder": "."}),
    ("cover", {"input": "map.tif", "cell_size_m": 10, "sample_size": 30, "output_folder": "."}),
    ("change", {"before": "map.tif", "after": "map.tif", "output_folder": "."}),
    ("exporttiles", {"ortho": "mosaic.vrt", "labels": "map.tif", "output_folder": "."}),
    ("evaluate", {"input": "map.tif", "truth": "map.tif", "output": "result.html"}),
    ("importphotos", {"photos": "photos", "output": "result.shp"}),
    ("exportmodel", {"model": MODEL, "output": "result.onnx"}),
    *(("polygonize", {"input": "map.tif", "output": n}) for n in ("map.fgb", "result.shp")),
    *(
        ("segment", {"ortho": "mosaic.vrt", "model": MODEL, "output": name})
        for name in ("result.tif", "ortho.tif")
    ),
]


@settings(max_examples=40)
@given(
    st.sets(st.sampled_from(USER_FILES), max_size=5),
    st.lists(st.sampled_from(CALLS), min_size=1, max_size=3),
)
def test_no_algorithm_changes_a_file_that_it_was_not_asked_to_write(
    classes, ortho, tmp_path_factory, monkeypatch, names, calls
):
    monkeypatch.chdir(directory := tmp_path_factory.mktemp("project"))
    shutil.copy(classes, directory)
    rasterio.shutil.copy(shutil.copy(ortho, directory), directory / "mosaic.vrt", "VRT")
    write_photo(directory / "photos/a.jpg", 0, **HERE)
    for path in map(directory.joinpath, names):
        if path.suffix == ".gpkg":
            write_layer(path, [box(0, 0, 9, 9)], class_name=["Mine"])
        elif path.suffix == ".tif":
            write_raster(path, STRIPES)
        else:
            path.write_text(QGIS_STYLE)
    expected = read_files(directory)
    for step_name, values in calls:
        with suppress(UserError):
            getattr(habitrace, step_name)(**values)
    actual = read_files(directory)
    assert [path.name for path in expected if actual.get(path) != expected[path]] == []

"""The scene is simulated. The drone sees the western 60%; sonar tells two classes by texture."""

from types import SimpleNamespace

import numpy as np
import pytest
import rasterio.warp
import shapely
from scipy import ndimage

import habitrace
from habitrace.core.classes import Legend
from habitrace.core.raster.dataset import open_dataset
from habitrace.core.sensors import fitting
from habitrace.core.sensors.examples import Examples, block_folds, block_side_m
from habitrace.core.sensors.familiarity import Familiarity
from habitrace.core.sensors.forests import Search
from habitrace.errors import UserError
from habitrace.models.card import ModelCard
from habitrace.models.forest.export import save_forest
from habitrace.models.inference.model import ModelFile
from habitrace.progress import Progress
from support import (
    NORTH,
    UTM,
    WEST,
    Log,
    class_names,
    corner,
    positions,
    read_columns,
    read_raster,
    write_layer,
    write_raster,
    write_table,
)

NAMES = {1: "<b>Matte</b>", 2: "=Sand", 3: "Seagrass"}


def seabed(seed):
    rng = np.random.default_rng(seed)
    truth = ndimage.gaussian_filter(rng.normal(size=(3, 70, 100)), (0, 3, 3)).argmax(axis=0)
    sonar = rng.normal(np.take([-22, -30, -22], truth), np.take([1, 1, 4], truth))
    return (truth + 1).astype(np.uint8), sonar.astype(np.float32)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder, rng, (truth, sonar) = (
        tmp_path_factory.mktemp("seabed"),
        np.random.default_rng(1),
        seabed(0),
    )
    fine = truth[:, :60].repeat(3, 0).repeat(3, 1)
    colours = np.array([[0, 120, 220, 30], [0, 90, 200, 110], [0, 60, 150, 60]])[:, fine]
    with open_dataset(
        write_raster(
            folder / "utm.tif",
            (colours + rng.normal(0, 6, colours.shape)).astype("u1"),
            corner(1 / 3),
        )
    ) as utm:
        transform, *size = rasterio.warp.calculate_default_transform(
            UTM, 4326, *utm.shape[::-1], *utm.bounds
        )
        warped = np.zeros((3, *size[::-1]), np.uint8)
        rasterio.warp.reproject(
            rasterio.band(utm, [1, 2, 3]), warped, dst_transform=transform, dst_crs=4326
        )
    sonar[:6, 90:] = np.nan
    rows, cols = rng.integers(1, (69, 59), (90, 2)).T
    columns = positions(cols + 0.5, rows + 0.5) | {"Habitat": [NAMES[n] for n in truth[rows, cols]]}
    inputs = {
        "teacher_raster": write_raster(
            folder / "drone.tif", warped, transform, "EPSG:4326", nodata=0
        ),
        "student_raster": write_raster(folder / "sonar.tif", sonar, nodata=np.nan),
        "points": write_table(folder / "dives.csv", columns),
    }
    return SimpleNamespace(folder=folder, truth=truth, sonar=sonar, inputs=inputs, at=(rows, cols))


@pytest.fixture(scope="module")
def done(scene):
    log = Log()
    results = habitrace.sensortransfer(
        **scene.inputs, output_folder=scene.folder / "out", listener=log
    )
    return SimpleNamespace(log=log, **results)


def test_the_student_maps_beyond_the_drone_better_than_the_others(scene, done):
    student, direct, clusters = (
        (read_raster(path) == scene.truth)[6:, 62:].mean()
        for path in (done.STUDENT, done.DIRECT, done.CLUSTERS)
    )
    assert student > 0.85
    assert student > direct > clusters > 1 / 3
    assert class_names(done.STUDENT) == NAMES
    assert ((read_raster(done.STUDENT) == 0) == np.isnan(scene.sonar)).all()
    assert read_raster(done.TEACHER).shape == read_raster(scene.inputs["teacher_raster"]).shape


def test_cells_near_points_are_not_learnt(scene, done):
    marked = np.zeros(scene.truth.shape, bool)
    marked[scene.at] = True
    near = ndimage.binary_dilation(marked).sum()
    assert f"Another {near} lie near a point" in done.log


def test_tables_and_the_report(done):
    scores = read_columns(done.SCORES)
    of_student = scores["accuracy"][
        (scores["model"] == "student") & (scores["against"] == "teacher")
    ]
    by_blocks, by_split = of_student.astype(float)
    assert by_blocks == pytest.approx(done.AGREEMENT) and by_split > 0.85
    areas = read_columns(done.AREAS)
    assert areas["class_name"][1] == "'=Sand"
    assert areas["area_m2"].astype(float).reshape(4, 3).sum(axis=1) == pytest.approx(4200, rel=0.02)
    assert (areas["overlap"][:3] == "1").all()
    assert len(read_columns(done.CURVE)["points"]) == 25
    assert "<b>Matte" not in done.REPORT.read_text() and "&lt;b&gt;Matte" in done.REPORT.read_text()


def test_the_saved_student_maps_a_new_survey_and_flags_another_gain(scene, done, tmp_path, log):
    def mapped(source):
        outputs = {"output": tmp_path / "map.tif", "unfamiliar": tmp_path / "odd.tif"}
        habitrace.segment(ortho=source, model=done.MODEL, listener=log, **outputs)
        return read_raster(outputs["output"]), read_raster(outputs["unfamiliar"]) == 2

    assert (mapped(scene.inputs["student_raster"])[0] == read_raster(done.STUDENT)).all()
    truth, sonar = seabed(5)
    classes, is_odd = mapped(write_raster(tmp_path / "new.tif", sonar))
    assert (classes == truth).mean() > 0.85 and is_odd.mean() < 0.05
    assert "Check that the sensor's gain" not in log
    sonar[:, 50:] += 15
    _, is_odd = mapped(write_raster(tmp_path / "new.tif", sonar))
    assert is_odd[:, 55:].mean() > 0.9
    assert "Check that the sensor's gain" in log


def test_a_map_teaches_by_its_confidence_and_depth_stays_out(scene, tmp_path, log):
    wrong = np.random.default_rng(0).random(scene.truth.shape) < 0.6
    labels = np.where(wrong, scene.truth % 3 + 1, scene.truth)
    write_raster(tmp_path / "confidence.tif", np.where(wrong, 0.01, 1).astype(np.float32))
    both = write_raster(tmp_path / "both.tif", np.stack([scene.sonar, scene.truth]), nodata=np.nan)
    with open_dataset(both, "r+") as dataset:
        dataset.descriptions = "backscatter", "Depth (m)"
    results = habitrace.sensortransfer(
        teacher_raster=write_raster(tmp_path / "classes.tif", labels, names=NAMES),
        student_raster=both,
        output_folder=tmp_path / "out",
        listener=log,
    )
    assert (read_raster(results["STUDENT"]) == scene.truth).mean() > 0.75
    assert ModelFile(results["MODEL"]).card.bands == ["backscatter"]
    assert "DIRECT" not in results and "Left out as depth" in log


def test_the_papers_method_with_its_search_and_depth(scene, tmp_path, monkeypatch):
    monkeypatch.setitem(fitting.SEARCHES, "full", Search((1, 10), (1,), (2, 6), 2**31))
    depth = write_raster(
        tmp_path / "depth.tif", scene.truth.repeat(2, 0).repeat(2, 1) * 3.0, corner(0.5)
    )
    results = habitrace.sensortransfer(
        **scene.inputs, method="paper", search="full", depth=depth, output_folder=tmp_path
    )
    assert len(ModelFile(results["TEACHER_MODEL"]).card.features["names"]) == 3
    assert len(ModelFile(results["MODEL"]).card.features["names"]) == 2 * 19
    again = {
        "ortho": scene.inputs["student_raster"],
        "model": results["MODEL"],
        "output": tmp_path / "a.tif",
    }
    with pytest.raises(UserError, match="needs 2 bands"):
        habitrace.segment(**again)
    habitrace.segment(**again, extra_bands=[depth])
    assert (read_raster(tmp_path / "a.tif") == read_raster(results["STUDENT"])).all()


def test_the_saved_forest_gives_the_trees_own_probabilities(tmp_path):
    rng = np.random.default_rng(0)
    values = (1 + 1e-7 * rng.integers(0, 40, (300, 1))).astype(np.float32)
    values[::17] = np.nan
    examples = Examples(values, rng.choice([2, 5, 9], 300), np.ones(300), rng.random((300, 2)))
    fitted = fitting.fit(
        examples,
        [2, 5, 9],
        ["a"],
        [],
        1,
        fitting.Habits(),
        fitting.Method("paper", "quick", None, 0),
        Progress(),
    )
    card = ModelCard(Legend.of({2: "a", 5: "b", 9: "c"}), ["a"], {}, None, 1, 1, 1)
    save_forest(tmp_path / "f.onnx", fitted.forest, Familiarity.of(fitted, 0), card)
    *_, votes = fitted.forest.growing_votes(values)
    found, _ = ModelFile(tmp_path / "f.onnx").graph([values])
    assert found == pytest.approx(votes / len(fitted.forest.trees), abs=1e-5)


def test_a_random_split_flatters_a_forest_that_can_only_learn_places():
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 200, (1500, 2))
    ids = rng.integers(1, 3, (10, 10))[*(places // 20).astype(int).T]
    examples = Examples(places.astype(np.float32), ids, np.ones(1500), places)
    method = fitting.Method("default", "quick", None, 0)
    fitted = fitting.fit(examples, [1, 2], "xy", [], 40, fitting.Habits(), method, Progress())
    assert fitted.by_random_split.overall()["accuracy"] > 0.8
    assert fitted.by_blocks.overall()["accuracy"] < 0.65


def test_blocks_keep_neighbours_together_and_shrink_on_a_small_site():
    places = np.random.default_rng(0).uniform(0, 200, (2000, 2))
    folds = block_folds(places, block_side_m(places, 40), np.random.default_rng(0))
    assert len(set(folds[(places < 39).all(axis=1)])) == 1 and len(set(folds)) == 5
    assert 3 < block_side_m(places / 10, 40) < 7


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("far raster", "do not overlap"),
        ("far points", "No point of far.gpkg lies on drone.tif"),
        ("rare class", r"Too few points .* Reef \(2\)"),
        ("no points", "needs POINTS"),
    ],
)
def test_bad_inputs_are_named(scene, tmp_path, fault, cause):
    points = shapely.points(WEST + np.arange(5, 53, 4) + 9000 * (fault == "far points"), NORTH - 30)
    changed = {
        "points": write_layer(tmp_path / "far.gpkg", points, label=["a", "b"] * 5 + ["Reef"] * 2)
    }
    if fault == "far raster":
        far = corner(1) @ corner(1).translation(5000, 0)
        changed = {"student_raster": write_raster(tmp_path / "far.tif", scene.sonar, far)}
    if fault == "no points":
        changed = {"points": None}
    with pytest.raises(UserError, match=cause):
        habitrace.sensortransfer(**scene.inputs | changed, output_folder=tmp_path / "out")
    assert not (tmp_path / "out").exists()

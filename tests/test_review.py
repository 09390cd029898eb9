"""`reviewtiers`, `mergelabels`, and training on what they give."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rasterio.features import rasterize
from scipy import ndimage

import habitrace
from habitrace import UserError
from habitrace.core.classes import Legend
from habitrace.core.labels.sampling import CropSource
from habitrace.core.labels.sites import LabelSources, assemble_sites
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.imagery import Imagery
from habitrace.progress import Progress
from support import (
    box,
    class_names,
    corner,
    qgis_process,
    read_columns,
    read_layer,
    read_raster,
    results_of,
    write_layer,
    write_raster,
)

NAMES = {1: "Sand", 2: "Coral"}
CORALS = {0.95: box(10, 10, 40, 40), 0.8: box(60, 10, 90, 40), 0.55: box(10, 60, 40, 90)}


@pytest.fixture
def mapped(tmp_path):
    ids = rasterize([(shape, 2) for shape in CORALS.values()], (120, 120), 1, transform=corner(1))
    pairs = [(shape, value) for value, shape in CORALS.items()]
    sure = rasterize(pairs, ids.shape, 0.99, transform=corner(1), dtype="float32")
    coral = np.where(ids == 2, sure, 1 - sure)
    return {
        "input": write_raster(tmp_path / "map.tif", ids.astype(np.uint8), names=NAMES),
        "probabilities": write_raster(tmp_path / "p.tif", np.stack([1 - coral, coral])),
    }


def queue(mapped, folder, **options):
    habitrace.reviewtiers(**mapped, output=folder / "queue.gpkg", **options)
    return read_layer(folder / "queue.gpkg")


def decisions(path, *rows):
    shapes, names, verdicts, new = zip(*rows, strict=True)
    return write_layer(path, shapes, class_name=names, verdict=verdicts, new_class=new)


def test_tiers_order_and_candidates_through_qgis_process(mapped, tmp_path):
    labels = write_layer(tmp_path / "labels.gpkg", [box(0, 95, 120, 120)], habitat=["sand"])
    values = {name.upper(): path for name, path in mapped.items()}
    done = qgis_process("reviewtiers", **values, LABELS=labels, OUTPUT=tmp_path / "q.gpkg")
    counts = [
        results_of(done)[f"{name}_COUNT"] for name in ("HIGH", "MODERATE", "LOW", "CANDIDATE")
    ]
    assert counts == [2, 1, 1, 1]
    found = read_layer(tmp_path / "q.gpkg")
    assert list(found.fields["rank"]) == [1, 2, 3, 4]
    assert found.geometries[0].equals(CORALS[0.55])
    assert found.geometries[found.fields["candidate"]][0].equals(CORALS[0.95])
    assert sorted(found.fields["confidence"]) == pytest.approx([0.55, 0.8, 0.95, 0.99], abs=1e-4)
    assert list(queue(mapped, tmp_path, high=0.8, moderate=0.5).fields["tier"]).count("high") == 3


def test_decisions_survive_a_new_map(mapped, tmp_path):
    decided = decisions(
        tmp_path / "d.gpkg",
        (CORALS[0.55], "Coral", "Rejected", ""),
        (CORALS[0.8], "Coral", "field visit", ""),
        (box(10, 10, 25, 40), "Coral", "confirmed", ""),
    )
    left = queue(mapped, tmp_path, decisions=decided)
    (coral,) = left.geometries[left.fields["class_name"] == "Coral"]
    assert coral.equals(box(25, 10, 40, 40))
    write_raster(mapped["input"], np.ones((120, 120), np.uint8), names=NAMES)
    ground = shapely.union_all(queue(mapped, tmp_path, decisions=decided).geometries)
    assert ground.contains(CORALS[0.55]), "rejected as coral, it may be asked about as sand"
    assert not ground.overlaps(CORALS[0.8])


@given(
    arrays(np.uint8, (6, 7), elements=st.integers(0, 3)),
    arrays(np.float32, (3, 3), elements=st.sampled_from([0.25, 0.75, 1.0])),
    st.integers(16, 40),
)
def test_patches_tile_the_map_and_none_is_too_wide(tmp_path, blocks, sureness, side):
    ids = blocks.repeat(15, 0).repeat(15, 1)
    rasters = {
        "input": write_raster(tmp_path / "map.tif", ids),
        "probabilities": write_raster(tmp_path / "c.tif", sureness.repeat(30, 0).repeat(35, 1)),
    }
    found = queue(rasters, tmp_path, min_area_m2=0, patch_size_m=side)
    assert shapely.is_valid(found.geometries).all()
    assert found.fields["area_m2"].sum() == pytest.approx(np.count_nonzero(ids))
    if len(found):
        pairs = zip(found.geometries, found.fields["class_id"].tolist(), strict=True)
        assert (rasterize(pairs, ids.shape, transform=corner(1)) == ids).all()
        assert (
            np.ptp(shapely.bounds(found.geometries).reshape(-1, 2, 2), axis=1).max()
            <= 1.5 * side + 1
        )


def test_merging_keeps_ids_appends_classes_and_records_rejections(mapped, tmp_path):
    decided = decisions(
        tmp_path / "d.gpkg",
        (CORALS[0.95], "Coral", "rejected", ""),
        (CORALS[0.8], "Coral", "changed", "sand"),
        (box(60, 60, 90, 90), "Sand", "field visit", ""),
    )
    drawn = write_layer(tmp_path / "a.gpkg", [box(20, 20, 30, 30)], class_name=["Cucumber"])
    output = tmp_path / "merged.tif"
    values = {"LABELS": mapped["input"], "CONFIDENCE": mapped["probabilities"], "OUTPUT": output}
    results_of(
        qgis_process(
            "mergelabels", ORTHO=mapped["input"], ANNOTATIONS=drawn, DECISIONS=decided, **values
        )
    )
    assert class_names(output) == NAMES | {3: "Cucumber"}
    bands = read_raster(output, None)
    assert bands[:, 12, 12].tolist() == [0, 2, 0], "rejected"
    assert bands[:, 25, 25].tolist() == [3, 2, 100], "annotated"
    assert bands[:, 20, 70].tolist() == [1, 0, 100], "changed"
    assert bands[:, 70, 20].tolist() == [0, 0, 0], "doubtful"
    assert bands[:, 70, 70].tolist() == [1, 0, 20], "existing"


def test_training_sees_a_few_decisions_on_a_large_map(tmp_path):
    ids = np.ones((3000, 3000), np.uint8)
    ids[:, 1500:] = 2
    labels = write_raster(tmp_path / "map.tif", ids, names=NAMES)
    image = write_raster(tmp_path / "image.tif", np.stack([ids * 80] * 3))
    decided = decisions(tmp_path / "d.gpkg", (box(2000, 900, 2030, 930), "Coral", "rejected", ""))
    habitrace.mergelabels(ortho=image, labels=labels, decisions=decided, output=tmp_path / "m.tif")
    with Imagery(image) as imagery, ClassRaster(tmp_path / "m.tif") as merged:
        sites, legend = assemble_sites(
            [imagery], [None], Legend(), LabelSources([merged]), Progress()
        )
        source = CropSource(sites, legend, None, (4, 16), 0, Progress())
        crops = [source.draw(hold_out=False) for _ in range(40)]
    rejecting = [crop for crop in crops if crop.rejected_weights.any()]
    assert len(rejecting) > 10
    assert set(rejecting[0].rejected[rejecting[0].rejected_weights > 0]) == {1}
    assert rejecting[0].weights.max() == pytest.approx(0.2)


def test_retrain_starts_from_the_model_and_accounts_for_every_change(site, model, tmp_path):
    before, confidence = tmp_path / "before.tif", tmp_path / "confidence.tif"
    habitrace.segment(ortho=site.ortho, model=model, output=before, confidence=confidence)
    drawn = write_layer(tmp_path / "a.gpkg", [box(8, 8, 8.3, 8.3)], class_name=["Urchin"])
    results = habitrace.retrain(
        labels=write_layer(tmp_path / "l.gpkg", [box(5, 5, 6, 6)], class_name=["Seagrass"]),
        ortho=site.ortho,
        input=before,
        confidence=confidence,
        annotations=drawn,
        start_model=model,
        steps=2,
        output_folder=tmp_path / "new",
    )
    assert class_names(results["MAP"]) == class_names(before) | {6: "Urchin"}
    old, new = read_raster(before), read_raster(results["MAP"])
    assert results["CHANGED_SHARE"] == pytest.approx((old != new)[old > 0].mean())
    assert 0 < results["CHANGED_SHARE"] < 0.3, "two steps from scratch would change nearly all"
    assert (read_raster(results["CHANGES"]) == new * (old != new)).all()
    areas = read_columns(results["AREAS"])["after_m2"].astype(float)
    assert areas == pytest.approx(np.bincount(new.ravel(), minlength=7)[1:] * 0.02**2)


def test_refusals_name_the_cause(mapped, model, site, tmp_path):
    percent = write_raster(tmp_path / "percent.tif", np.full((120, 120), 80, np.uint8))
    small = write_raster(tmp_path / "small.tif", np.ones((60, 60), np.float32))
    odd = decisions(tmp_path / "d.gpkg", (CORALS[0.8], "Coral", "maybe", ""))
    for options, message in (
        ({"probabilities": percent}, "outside 0 to 1"),
        ({"probabilities": small}, "not on the grid"),
        ({"moderate": 0.95}, "above HIGH"),
        ({"decisions": odd}, "'maybe' in d.gpkg is not a verdict"),
    ):
        with pytest.raises(UserError, match=message):
            queue(mapped | options, tmp_path)
    with pytest.raises(UserError, match="nothing to merge"):
        habitrace.mergelabels(ortho=small, labels=mapped["input"], output=tmp_path / "m.tif")
    (lone := tmp_path / "lone.onnx").write_bytes(model.read_bytes())
    with pytest.raises(UserError, match=r"lone\.safetensors"):
        habitrace.train(
            ortho=site.ortho, labels=site.truth, start_model=lone, output=tmp_path / "m.onnx"
        )


def test_the_queue_is_the_same_when_a_map_is_taken_in_bands(tmp_path, monkeypatch):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(4, 300, 90)), (0, 4, 4))
    inputs = {
        "input": write_raster(tmp_path / "map.tif", noise[:3].argmax(axis=0).astype("u1") + 1),
        "probabilities": write_raster(
            tmp_path / "c.tif", (0.8 + 2 * noise[3]).clip(0, 1).astype("f4")
        ),
    }

    def queue():
        habitrace.reviewtiers(**inputs, patch_size_m=16, min_area_m2=5, output=tmp_path / "q.gpkg")
        found = read_layer(tmp_path / "q.gpkg")
        assert found.fields["rank"].tolist() == list(range(1, len(found) + 1))
        return sorted(
            zip(shapely.to_wkt(found.geometries), found.fields["confidence"].round(5), strict=True)
        )

    whole = queue()
    monkeypatch.setattr("habitrace.core.review.pieces._BAND_PX", 1)
    monkeypatch.setattr("habitrace.core.review.pieces._FEWEST_MARGINS", 1)
    monkeypatch.setattr("habitrace.core.review.tiers._BATCH_BYTES", 20_000)
    assert len(whole) > 100 and queue() == whole

import numpy as np
import pytest
from affine import Affine

import habitrace
from habitrace import UserError
from support import (
    box,
    class_names,
    corner,
    qgis_process,
    read_layer,
    read_raster,
    results_of,
    write_layer,
    write_raster,
)


def grey_ground(seed):
    return np.random.default_rng(seed).integers(110, 150, (3, 256, 256)).astype(np.uint8)


@pytest.mark.slow
def test_a_rare_class_on_one_site_is_found_on_both(tmp_path):
    """The shrub outside the complete zone has no label, and must not be learnt as background."""
    sites = []
    for number, folder in enumerate((tmp_path / "a", tmp_path / "b")):
        folder.mkdir()
        pixels = grey_ground(number)
        for top in (30, 170):
            pixels[[0, 2], top : top + 40, 60:100] //= 4
        place = Affine.translation(1000 * number, 0) @ corner(1)
        sites.append(write_raster(folder / "odm_orthophoto.tif", pixels, place))
    results = results_of(
        qgis_process(
            "mapfromlabels",
            ORTHO=sites[0],
            OTHER_SITES=sites[1],
            LABELS=write_layer(tmp_path / "labels.gpkg", [box(60, 30, 100, 70)], label=["Shrub"]),
            COMPLETE_ZONES=write_layer(tmp_path / "zones.gpkg", [box(0, 0, 256, 120)]),
            OUTPUT_FOLDER=tmp_path / "out",
            STEPS=25,
        )
    )
    assert class_names(results["MAP"]) == {1: "Shrub", 2: "Background"}
    for folder in (tmp_path / "out", tmp_path / "out/odm_orthophoto"):
        patches = read_layer(folder / "patches.gpkg").fields
        assert patches["area_m2"][patches["class_id"] == 1] == pytest.approx([1600] * 2, rel=0.25)
        assert (folder / "report.html").is_file()


@pytest.mark.slow
def test_a_surface_model_on_another_grid_and_datum_tells_classes_apart(tmp_path):
    def heights(name, datum_m, left):
        values = np.random.default_rng(0).normal(datum_m, 0.05, (140, 140)).astype(np.float32)
        values[:, left + 5 : left + 45] += 2
        values[:3] = -9999
        place = Affine.translation(-10, 10) @ corner(2)
        return write_raster(tmp_path / name, values, place, nodata=-9999)

    ortho, model = (
        write_raster(tmp_path / "ortho.tif", grey_ground(0)[:1] * 0 + 99),
        tmp_path / "m.onnx",
    )
    ids = np.ones((256, 256), np.uint8)
    ids[:, 40:120] = 2
    labels = write_raster(tmp_path / "labels.tif", ids)
    habitrace.train(
        ortho=ortho, labels=labels, extra_bands=heights("a.tif", 3, 20), steps=25, output=model
    )
    mapping = {"ortho": ortho, "model": model, "output": tmp_path / "map.tif"}
    habitrace.segment(**mapping, extra_bands=heights("b.tif", 850, 70))
    assert np.mean(read_raster(tmp_path / "map.tif") == np.roll(ids, 100, axis=1)) > 0.9
    with pytest.raises(UserError, match=r"needs 2 bands.*EXTRA_BANDS"):
        habitrace.segment(**mapping)
    far = write_raster(tmp_path / "far.tif", ids, Affine.translation(900, 0) @ corner(1))
    with pytest.raises(UserError, match=r"far\.tif in EXTRA_BANDS covers under half"):
        habitrace.segment(**mapping, extra_bands=far)

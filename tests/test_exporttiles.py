import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from rasterio.features import rasterize

import habitrace
from habitrace import UserError
from habitrace.core.export.coco import annotations_of
from support import box, read_columns, read_layer, read_raster, write_layer, write_raster


def get_pixel_boxes(mask):
    rows, cols = np.nonzero(mask)
    return shapely.box(cols, rows, cols + 1, rows + 1)


def drawn(annotations, shape):
    ids = np.zeros(shape, np.uint8)
    for own in annotations:
        (outline,) = own["segmentation"]
        polygon = shapely.Polygon(np.reshape(outline, (-1, 2)))
        mask = rasterize([polygon], shape)
        assert polygon.area == own["area"]
        # Renderers that draw the outline too must not paint outside the patch.
        assert shapely.union_all(get_pixel_boxes(mask)).covers(polygon.exterior)
        rows, cols = np.nonzero(mask)
        assert own["bbox"] == [cols.min(), rows.min(), np.ptp(cols) + 1, np.ptp(rows) + 1]
        assert own["area"] == mask.sum()
        ids += np.uint8(own["category_id"] * mask)
    return ids


@given(
    arrays(np.uint8, st.tuples(st.integers(1, 12), st.integers(1, 12)), elements=st.integers(0, 2))
)
def test_annotations_draw_their_mask(ids):
    assert (drawn(annotations_of(ids), ids.shape) == ids).all()


@pytest.mark.parametrize("hole_share", [0.05, 0.3])
def test_a_patch_with_many_holes_is_one_polygon(hole_share):
    ids = np.uint8(np.random.default_rng(0).random((48, 48)) > hole_share)
    assert (drawn(annotations_of(ids), ids.shape) == ids).all()


def test_tiles_masks_and_coco_agree_with_the_labels(tmp_path):
    pixels = np.random.default_rng(0).integers(1, 255, (3, 50, 70), np.uint8)
    pixels[:, :4] = 0
    ortho = write_raster(tmp_path / "ortho.tif", pixels, nodata=0)
    shapes = [box(2, 2, 20, 20) - box(8, 8, 12, 12), box(60, 40, 90, 60), box(500, 0, 510, 5)]
    labels = write_layer(tmp_path / "labels.gpkg", shapes, habitat=["Récif", "Sand", "Unused"])
    inputs = {"ortho": ortho, "labels": labels, "tile_px": 32, "output_folder": tmp_path / "out"}
    results = habitrace.exporttiles(**inputs)
    coco, expected = json.loads(results["COCO"].read_text()), np.zeros((64, 96), np.uint8)
    expected[4:20, 2:20], expected[8:12, 8:12], expected[40:50, 60:70] = 1, 0, 2
    assert [own["name"] for own in coco["categories"]] == ["Récif", "Sand", "Unused"]
    assert read_columns(results["CLASSES"])["id"].tolist() == ["1", "2", "3"]
    corners = [(0, 0), (32, 32), (32, 64)]
    for image, (row, col) in zip(coco["images"], corners, strict=True):
        mask = np.array(
            Image.open(tmp_path / "out" / image["file_name"].replace("images", "masks"))
        )
        own = [one for one in coco["annotations"] if one["image_id"] == image["id"]]
        assert (mask == expected[row : row + 32, col : col + 32]).all()
        assert (drawn(own, mask.shape) == mask).all()
    middle = read_raster(tmp_path / "out" / coco["images"][1]["file_name"], None)
    assert (middle[:, :18] == pixels[:, 32:, 32:64]).all()
    assert read_layer(results["INDEX"]).geometries[1].equals(box(32, 32, 64, 64))
    with pytest.raises(UserError, match="already holds files"):
        habitrace.exporttiles(**inputs)


def test_five_bands_at_another_resolution(tmp_path):
    ortho = write_raster(tmp_path / "ortho.tif", np.full((5, 64, 64), 32896, np.uint16))
    labels = write_raster(tmp_path / "labels.tif", np.full((64, 64), 3, np.uint8))
    settings = {"tile_px": 32, "resolution_m": 2, "output_folder": tmp_path / "out"}
    assert habitrace.exporttiles(ortho=ortho, labels=labels, **settings)["TILES"] == 1
    tile = read_raster(tmp_path / "out/images/r0000_c0000.tif", None)
    assert tile.shape == (5, 32, 32) and (tile == 128).all()

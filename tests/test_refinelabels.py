import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import habitrace
from habitrace import UserError
from habitrace.core.outlining.colours import FileColours
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.imagery import Imagery
from habitrace.core.refining.groups import split_then_merge
from habitrace.core.refining.mosaic import Opinions, settle, write_refined
from habitrace.core.refining.prompts import excavate, similar_cells
from habitrace.core.refining.refiner import RefinerSettings
from habitrace.progress import Progress
from support import class_names, qgis_process, read_raster, results_of, write_raster


def cells(*boxes):
    mask = np.zeros((256, 256), bool)
    for left, top, right, bottom in boxes:
        mask[top:bottom, left:right] = True
    return mask


def test_near_parts_merge_and_far_ones_and_specks_do_not():
    near, far = [(10, 10, 30, 30), (33, 10, 50, 30)], (200, 200, 220, 220)
    groups = list(split_then_merge(cells(*near, far, (100, 100, 102, 102)), 5))
    assert [group.tolist() for group in groups] == [cells(*near).tolist(), cells(far).tolist()]


def test_prompts_are_the_deepest_point_the_farthest_gap_the_box_and_a_gaussian():
    mask = cells((10, 20, 31, 41), (10, 20, 60, 23))
    prompt, logits = excavate(mask)
    assert prompt.included.tolist() == [[4 * 20.5, 4 * 30.5]]
    assert prompt.excluded.tolist() == [[4 * 48.5, 4 * 40.5]]
    assert prompt.box.tolist() == [[40, 80], [240, 164]]
    assert (logits[~mask] == -30).all()
    assert logits[30, [20, 10]] == pytest.approx([30, 30 * np.exp(-(10**2) / (mask.sum() / 4))])


def test_the_box_grows_only_towards_similar_ground():
    embedding = np.zeros((2, 64, 64), np.float32)
    embedding[0, 10:20, 10:30], embedding[1] = 1, 0.01
    mask = cells((44, 44, 76, 76))
    prompt, logits = excavate(mask, similar_cells(embedding, mask) & ~cells((0, 0, 44, 256)), 0.5)
    assert prompt.box.tolist() == [[176, 166], [314, 314]]
    assert logits.max() == 1


def test_overlaps_and_released_pixels_follow_the_rule():
    rough = np.uint8([[1, 1, 1, 2, 3, 3, 0, 1]])
    logits = np.float32([[[1, -1, -1, 3, 1, 1, 4, -1]], [[3, 2, -1, 1, 2, -1, 4, -1]]])
    assert settle(rough, logits, [1, 2], reach_px=1.5).tolist() == [[1, 2, 1, 2, 2, 1, 0, 1]]
    assert settle(rough, logits, [1, 2], reach_px=2).tolist() == [[1, 2, 3, 2, 2, 1, 0, 3]]


class Echo:
    """Answers with the mask that it was given, so any change is the tiling's own."""

    encodings = 0

    def encode(self, pixels):
        self.encodings += 1
        return []

    def redraw(self, features, at, kinds, logits):
        return np.where(logits >= 0, 9.0, -9.0)[None], np.ones(1)


@given(
    width=st.integers(150, 1300),
    height=st.integers(150, 400),
    tile_px=st.sampled_from([400, 512, 1024]),
)
@settings(max_examples=6)
def test_each_tile_is_encoded_once_and_no_seam_shows(tmp_path, width, height, tile_px):
    ids = np.where(np.arange(height)[:, None] < 70 + np.arange(width) / 30, 1, 2).astype(np.uint8)
    sam, path = Echo(), tmp_path / "refined.tif"
    with (
        Imagery(write_raster(tmp_path / "ortho.tif", np.stack([ids] * 3) * 99)) as imagery,
        ClassRaster(write_raster(tmp_path / "ids.tif", ids)) as labels,
    ):
        colours = FileColours(imagery)
        opinions = Opinions(sam, colours, labels, [1, 2], RefinerSettings(tile_px, 5, 0, 0.5))
        write_refined(path, labels, colours, opinions, Progress())
    assert (read_raster(path) != ids).sum(axis=0).max() <= tile_px / 256 + 1
    assert sam.encodings == np.prod(np.ceil((np.array(opinions.cells.shape) - 32) / 224))


def test_sam_snaps_a_rough_patch_across_a_tile_border_and_leaves_the_rest(tmp_path):
    rows, cols = np.indices((400, 800))
    coral = np.hypot(rows - 200, cols - 470) < 90
    colours = np.where(coral, np.c_[[90, 60, 40]][..., None], np.c_[[220, 210, 170]][..., None])
    pixels = (colours + np.random.default_rng(0).integers(-12, 12, colours.shape)).astype(np.uint8)
    rough = np.where(
        ndimage.maximum_filter(np.hypot(rows - 210, cols - 460) < 50, 75), 2, 1
    ).astype(np.uint8)
    rough[:20], rough[340:, :100] = 0, 3
    names = {1: "Sand", 2: "Coral", 3: "Rubble"}
    inputs = {
        "ORTHO": write_raster(tmp_path / "ortho.tif", pixels),
        "INPUT": write_raster(tmp_path / "rough.tif", rough, names=names),
        "OUTPUT": tmp_path / "refined.tif",
    }
    results = results_of(qgis_process("refinelabels", **inputs, REFINE_CLASSES="coral"))
    refined = read_raster(inputs["OUTPUT"])
    assert ((refined == 2) != coral).sum() < 0.3 * ((rough == 2) != coral).sum()
    assert ((refined == 0) == (rough == 0)).all() and ((refined == 3) == (rough == 3)).all()
    assert results["CHANGED_SHARE"] == pytest.approx(np.mean((refined != rough)[20:]))
    assert class_names(inputs["OUTPUT"]) == names
    with pytest.raises(UserError, match="'Kelp', but the classes are Sand, Coral, Rubble"):
        habitrace.refinelabels(**inputs, refine_classes="Kelp")

import numpy as np
import pytest
import torch

from habitrace.core.classes import Legend
from habitrace.core.labels.crop import Crop, Turn
from habitrace.core.labels.sampling import CropSource
from habitrace.core.labels.sites import LabelSources, assemble_sites
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.imagery import Imagery
from habitrace.models.training.batch import Batch
from habitrace.models.training.losses import footprint_loss, lenient_on_new_classes, student_loss
from habitrace.progress import Progress
from support import write_raster

CPU = torch.device("cpu")


@pytest.fixture
def crops(tmp_path):
    """A 2048 px site. Its first two bands give each pixel's block, and the third its class."""
    rows, cols = np.indices((2048, 2048))
    ids = np.where(cols < 1024, 1, 2).astype(np.uint8)
    ids[1500:1540, 300:340] = 3
    pixels = np.stack([cols // 256 + 1, rows // 256 + 1, ids]).astype(np.uint8)
    with (
        Imagery(write_raster(tmp_path / "ortho.tif", pixels, tiled=True)) as imagery,
        ClassRaster(write_raster(tmp_path / "labels.tif", ids, tiled=True)) as labels,
    ):
        sites, legend = assemble_sites(
            [imagery], [None], Legend(), LabelSources([labels]), Progress()
        )
        yield CropSource(sites, legend, None, (4, 16), 0, Progress())


def cell_values(crop):
    return np.rint(crop.pixels[:, 2::4, 2::4] * 255).astype(int)


def blocks_used(crops):
    return {
        block
        for crop in crops
        for block in zip(*cell_values(crop)[:2, crop.weights > 0].tolist(), strict=True)
    }


def test_a_rare_class_is_sampled_far_more_than_its_share(crops):
    hits = [(crops.draw(hold_out=True).labels == 2).any() for _ in range(200)]
    assert np.mean(hits) > 0.1, "uniform crops would meet it 2% of the time"


def test_labels_turn_with_their_pixels(crops):
    for crop in (crops.draw(hold_out=False) for _ in range(40)):
        labelled = crop.weights > 0
        assert np.mean(cell_values(crop)[2][labelled] == crop.labels[labelled] + 1) > 0.96


def test_validation_blocks_stay_out_of_training(crops):
    held = blocks_used(crops.validation_crops())
    assert 4 <= len(held) <= 12
    for crop in (crops.draw(hold_out=True) for _ in range(150)):
        # The centre of each cell is the same four pixels, whichever way the crop was turned.
        corners = [crop.pixels[:2, r::4, c::4] for r in (1, 2) for c in (1, 2)]
        inner = (np.ptp(corners, axis=0) == 0).all(axis=0)
        assert not held & blocks_used([crop._replace(weights=crop.weights * inner)])
    assert held & blocks_used(crops.draw(hold_out=False) for _ in range(60))


def blank_crop(**fields):
    none, zeros = np.full((8, 8), -1), np.zeros((8, 8), np.float32)
    crop = Crop(
        np.zeros((3, 32, 32), np.float32),
        np.ones((8, 8), bool),
        none,
        zeros,
        none,
        zeros,
        np.zeros((2, 8, 8), np.float32),
        np.zeros((2, 8, 8), np.float32),
        np.zeros((0, 1, 2), np.float32),
        np.zeros((0, 2), np.float32),
    )
    return crop._replace(**fields)


def test_unlabelled_cells_play_no_part_in_the_loss():
    labels = np.full((8, 8), -1)
    labels[:2], labels[2:4] = 0, 1
    batch = Batch.of([blank_crop(labels=labels, weights=np.float32(labels >= 0))], CPU)
    logits = torch.zeros(1, 2, 8, 8, requires_grad=True)
    student_loss(logits, batch, student_votes=True).backward()
    assert logits.grad[0, :, :4].all()
    assert not logits.grad[0, :, 4:].any()


@pytest.mark.parametrize("seed", range(8))
def test_the_footprint_loss_follows_the_presence_curve_through_any_turn(seed):
    second = np.zeros((8, 8), np.float32)
    second[0, 5] = 1
    centres = np.float32([[[5.5, 0.5], [4.5, 0.5], [5.5, 1.5], [4.5, 1.5]]]) / 4 - 1
    crop = blank_crop(
        prior=np.stack([1 - second, second]), points=centres, scores=np.float32([[np.nan, 0.8]])
    )
    batch = Batch.of([crop.turned(Turn.random(np.random.default_rng(seed)))], CPU)
    presence = 0.03 + 0.94 * (1 - np.exp(-6 * 0.25))
    expected = -(0.8 * np.log(presence) + 0.2 * np.log(1 - presence))
    assert footprint_loss(batch.prior, batch).item() == pytest.approx(expected, rel=1e-4)


def test_only_weak_labels_give_way_and_only_to_a_new_class():
    weights = np.full((8, 8), 0.25, np.float32)
    weights[0] = 1
    batch = Batch.of([blank_crop(labels=np.zeros((8, 8), int), weights=weights)], CPU)
    logits = torch.zeros(1, 3, 8, 8)
    logits[0, 2, :, 0], logits[0, 1, :, 1] = 1, 1
    eased = lenient_on_new_classes(batch, logits, torch.tensor([False, False, True])).weights[0]
    assert eased[1:, 0].tolist() == pytest.approx([0.025] * 7)
    assert torch.equal(eased[0], batch.weights[0, 0])
    assert torch.equal(eased[:, 1:], batch.weights[0, :, 1:])

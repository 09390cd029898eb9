"""The papers' recipes, on small tiles and, for the transformers, thin random checkpoints."""

import numpy as np
import pytest
import safetensors.torch
import torch
from affine import Affine
from torch.nn import functional

import habitrace
from habitrace import UserError
from habitrace.core.classes import Legend
from habitrace.core.labels.sampling import CropSource
from habitrace.core.labels.sites import LabelSources, assemble_sites
from habitrace.core.labels.tiles import TileSet
from habitrace.core.raster.classmap import ClassRaster
from habitrace.core.raster.imagery import Imagery
from habitrace.models.inference.model import Model
from habitrace.models.inference.reduced import reduced_runtimes
from habitrace.models.recipes import epochs
from habitrace.models.recipes.objectives import composite_loss, tile_dice_loss
from habitrace.models.recipes.unet import UNet
from habitrace.models.training import resuming
from habitrace.models.training.batch import Batch
from habitrace.progress import Progress
from habitrace.worker.jobs.recipes import class_weights
from support import Log, corner, read_raster, write_raster

NAMES = {1: "Background", 2: "Shrub"}
SMALL = {"window_px": 64, "batch_size": 4}


def shrubs(folder, name="site", side_px=256, shrub_px=40, count=6, bands=3, east_m=0):
    """Green squares on grey ground, in 2 cm pixels."""
    rng = np.random.default_rng(east_m)
    ids = np.ones((side_px, side_px), np.uint8)
    for row, col in rng.integers(0, side_px - shrub_px, (count, 2)):
        ids[row : row + shrub_px, col : col + shrub_px] = 2
    colours = np.array([[0, 150, 40], [0, 140, 150], [0, 130, 50], [0, 20, 200]])[:bands]
    pixels = (colours[:, ids] + rng.integers(0, 40, (bands, *ids.shape))).astype(np.uint8)
    place = Affine.translation(east_m, 0) @ corner(0.02)
    return {
        "ortho": write_raster(folder / f"{name}.tif", pixels, place, photometric="minisblack"),
        "labels": write_raster(folder / f"{name}_labels.tif", ids, place, names=NAMES),
    }


def shrub_iou(site, model):
    path = model.with_suffix(".tif")
    habitrace.segment(ortho=site["ortho"], model=model, output=path)
    mapped, actual = read_raster(path) == 2, read_raster(site["labels"]) == 2
    return (mapped & actual).sum() / (mapped | actual).sum()


def tile_set(sites, named=None, log=None):
    images, labels = [Imagery(s["ortho"]) for s in sites], [ClassRaster(s["labels"]) for s in sites]
    progress = Progress(Log() if log is None else log)
    placed, legend = assemble_sites(
        images, [None] * len(sites), Legend(), LabelSources(labels), progress
    )
    crops = CropSource(placed, legend, None, (1, 8), 0, progress, side_px=64)
    return TileSet(crops, True, named, progress)


@pytest.fixture(scope="module")
def tiny_unet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    site, model = shrubs(folder), folder / "tiny.onnx"
    habitrace.train(**site, **SMALL, recipe="tiny-unet", steps=40, output=model)
    return site, model


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    import transformers as hf

    folder = tmp_path_factory.mktemp("checkpoints")
    thin = hf.SegformerConfig(hidden_sizes=[8, 16, 40, 32], depths=[1] * 4, decoder_hidden_size=16)
    encoder = hf.SegformerForImageClassification(thin)
    encoder.save_pretrained(folder / "segformer")
    # As NVIDIA publishes it.
    weights = folder / "segformer/model.safetensors"
    torch.save(safetensors.torch.load_file(weights), weights.with_name("pytorch_model.bin"))
    weights.unlink()
    stages = [f"stage{n}" for n in range(1, 5)]
    swin = hf.SwinConfig(
        embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_features=stages
    )
    sizes = dict.fromkeys(
        ("feature_size", "mask_feature_size", "hidden_dim", "dim_feedforward"), 32
    )
    counts = {"encoder_layers": 1, "decoder_layers": 3, "num_queries": 6, "train_num_points": 256}
    whole = hf.Mask2FormerConfig(backbone_config=swin, **sizes, **counts)
    hf.Mask2FormerForUniversalSegmentation(whole).save_pretrained(folder / "mask2former")
    return folder


def test_the_u_nets_have_the_papers_sizes():
    with torch.device("meta"):
        sizes = [
            sum(p.numel() for p in UNet(n, 3, 2, True).parameters()) for n in ("tiny-unet", "unet")
        ]
    assert sizes == pytest.approx([1.9e6, 31.4e6], rel=0.02)


def test_tiny_unet_maps_another_site_and_says_how_it_must_be_run(tiny_unet, tmp_path):
    _, model = tiny_unet
    assert shrub_iou(shrubs(tmp_path, side_px=300, east_m=50), model) > 0.85
    card = Model(model).card
    assert (card.window_px, card.min_area_m2) == (64, 0.2)
    assert card.thresholds["Shrub"] in (0.3, 0.4, 0.5, 0.6, 0.7)


def test_patches_under_a_fifth_of_a_square_metre_are_removed(tiny_unet, tmp_path):
    specks = shrubs(tmp_path, shrub_px=20, count=1)  # 0.16 m²
    outputs = {"output": tmp_path / "map.tif", "probabilities": tmp_path / "p.tif"}
    habitrace.segment(ortho=specks["ortho"], model=tiny_unet[1], **outputs)
    assert (read_raster(outputs["probabilities"], 2) > 0.7).sum() > 200
    assert (read_raster(outputs["output"]) == 1).all()


def test_windows_are_averaged_as_a_plain_loop_does_across_tiles(tiny_unet, tmp_path, monkeypatch):
    site, model = shrubs(tmp_path, side_px=320), Model(tiny_unet[1])
    pixels, sums, counts = read_raster(site["ortho"], [1, 2, 3]), *np.zeros((2, 320, 320))
    for row, col in np.ndindex(9, 9):
        window = np.s_[32 * row : 32 * row + 64, 32 * col : 32 * col + 64]
        sums[window] += model(pixels[:, *window])[1]
        counts[window] += 1
    monkeypatch.setattr(Model, "tile_px", 150)
    outputs = {"output": tmp_path / "map.tif", "probabilities": tmp_path / "p.tif"}
    habitrace.segment(ortho=site["ortho"], model=tiny_unet[1], **outputs)
    assert np.abs(read_raster(outputs["probabilities"], 2) - sums / counts).max() < 0.001


def test_reduced_precision_follows_float32(tiny_unet):
    pytest.importorskip("openvino")
    model, pixels = Model(tiny_unet[1]), read_raster(tiny_unet[0]["ortho"], [1, 2, 3])
    windows = [pixels[:, n : n + 64, n : n + 64] for n in range(0, 192, 32)]
    for runtime in reduced_runtimes(model):
        assert np.mean([runtime(w).argmax(0) == model(w).argmax(0) for w in windows]) > 0.99


def test_an_epoch_has_five_negatives_for_each_tile_over_a_fifth_target(tmp_path):
    tiles = tile_set([shrubs(tmp_path, side_px=640, count=3)])
    for negatives in (5, 1):
        epoch = tiles.epoch(negatives, 1, np.random.default_rng(0))
        crops = map(tiles.read, epoch)
        positive = sum(np.mean((c.labels == 1) & (c.weights > 0)) > 0.2 for c in crops)
        assert len(epoch) / positive == pytest.approx(1 + negatives, rel=0.15)
    assert {tile.window.col % 64 for tile in tiles.training} == {0, 32}


def test_sites_are_split_whole(tmp_path):
    sites = [shrubs(tmp_path, name, east_m=100 * n) for n, name in enumerate(("a", "b", "Ilgwa"))]
    chosen, named = tile_set(sites), tile_set(sites, "ilgwa")
    assert {tile.site for tile in named.validation} == {2}
    for tiles in (chosen, named):
        trained, judged = ({t.site for t in part} for part in (tiles.training, tiles.validation))
        assert (len(trained), trained | judged) == (2, {0, 1, 2})
    with pytest.raises(UserError, match=r"'Hado'.*a\.tif"):
        tile_set(sites, "Hado")


@pytest.mark.slow
def test_a_target_that_fills_no_fifth_of_a_tile_still_trains(tmp_path, log):
    site, model = shrubs(tmp_path, shrub_px=24, count=1), tmp_path / "model.onnx"
    habitrace.train(
        **site,
        **SMALL,
        recipe="tiny-unet",
        steps=40,
        fixed_scaling=True,
        output=model,
        listener=log,
    )
    assert "tiles with half of that count as positive" in log
    assert Model(model).card.window_px is None
    assert shrub_iou(site, model) > 0.7


def batch_of(labels):
    return Batch(
        **dict.fromkeys(Batch._fields) | {"labels": labels, "weights": (labels >= 0).float()}
    )


def test_the_composite_loss_is_the_papers_binary_one():
    torch.manual_seed(0)
    logit, labels = torch.randn(2, 40, 40), torch.randint(-1, 2, (2, 40, 40))
    p, y = logit.sigmoid()[labels >= 0], labels[labels >= 0].float()
    entropy = functional.binary_cross_entropy(p, y, reduction="none")
    focal = (p - y) ** 2 * entropy
    tversky = 1 - (p * y).sum() / (p * y + 0.6 * p * (1 - y) + 0.4 * (1 - p) * y).sum()
    found = composite_loss(torch.stack([0 * logit, logit], dim=1), batch_of(labels), [1])
    assert abs(found - (0.4 * entropy.mean() + 0.2 * focal.mean() + 0.4 * tversky)) < 1e-3


def test_weighted_dice_counts_a_class_by_its_weight():
    labels = torch.tensor([[[0, 0, 0, 1]]])
    all_first = torch.tensor([30.0, 0]).reshape(1, 2, 1, 1).expand(1, 2, 1, 4)
    weights = torch.tensor(class_weights("shrub = 7", Legend.of(NAMES)))
    assert tile_dice_loss(all_first, batch_of(labels), weights) == pytest.approx(
        1 - 6 / 7 / 8, abs=1e-4
    )
    assert class_weights("1=0,5; Shrub=7", Legend.of(NAMES)) == (0.5, 7)


def test_segformer_learns_from_a_checkpoint_with_a_fourth_band_and_goes_on(checkpoints, tmp_path):
    site, first, second = shrubs(tmp_path, bands=4), tmp_path / "1.onnx", tmp_path / "2.onnx"
    start = {"recipe": "segformer", "pretrained": checkpoints / "segformer"}
    habitrace.train(**site, **SMALL, **start, learning_rate=0.01, steps=40, output=first)
    habitrace.train(**site, start_model=first, steps=1, batch_size=2, output=second)
    assert shrub_iou(site, second) > 0.75
    assert Model(second).card.origin["architecture"] == "segformer"
    assert str(checkpoints) not in Model(second).card.to_json()


def test_pretrained_weights_arrive_whole(checkpoints):
    from habitrace.models.recipes.attention import Mask2Former

    folder = checkpoints / "mask2former"
    network = Mask2Former(Mask2Former.settings_in(folder), 4, 2)
    network.load_pretrained(folder)
    stored = safetensors.torch.load_file(folder / "model.safetensors")
    name = "model.transformer_module.queries_features.weight"
    assert torch.equal(network.model.state_dict()[name], stored[name])


@pytest.mark.slow
def test_mask2former_learns_from_partial_labels(checkpoints, tmp_path):
    site, model = shrubs(tmp_path, shrub_px=70), tmp_path / "model.onnx"
    ids = read_raster(site["labels"])
    ids[np.indices(ids.shape).sum(axis=0) // 16 % 3 > 0] = 0
    labels = write_raster(tmp_path / "partial.tif", ids, corner(0.02), names=NAMES)
    start = {"recipe": "mask2former", "pretrained": checkpoints / "mask2former"}
    habitrace.train(
        ortho=site["ortho"],
        labels=labels,
        **SMALL,
        **start,
        learning_rate=0.005,
        steps=50,
        output=model,
    )
    assert shrub_iou(site, model) > 0.7


@pytest.mark.slow
def test_a_plateau_cuts_the_rate_after_five_epochs_and_stops_after_ten(
    checkpoints, tmp_path, monkeypatch
):
    rates = []
    monkeypatch.setattr(epochs, "validate", lambda *_: (0.5, 0.5))
    monkeypatch.setattr(
        torch.optim.Adam, "step", lambda own: rates.append(own.param_groups[0]["lr"])
    )
    site = shrubs(tmp_path, side_px=64, shrub_px=30, count=1)
    start = {"recipe": "segformer", "pretrained": checkpoints / "segformer"}
    habitrace.train(**site, **start, window_px=64, batch_size=1, output=tmp_path / "model.onnx")
    assert rates[::5] == pytest.approx([1e-5] * 6 + [1e-6] * 5)


@pytest.mark.parametrize("settings", [{"recipe": "tiny-unet", **SMALL}, {}])
@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(resuming, "SAVE_EVERY_S", 0)
    monkeypatch.setattr(resuming, "_MOST_TIME_SHARE", np.inf)
    monkeypatch.setenv("HABITRACE_CACHE", str(tmp_path / "cache"))
    settings = settings | shrubs(tmp_path) | {"steps": 3, "output": tmp_path / "model.onnx"}

    def train(**changes):
        log = Log()
        habitrace.train(**settings | changes, listener=log)
        return "Resuming" in log, safetensors.torch.load(
            (tmp_path / "model.safetensors").read_bytes()
        )

    def interrupt(kind, value):
        if kind == "progress" and value > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        habitrace.train(**settings, listener=interrupt)
    assert not train(steps=1)[0], "another run must not take up the state"
    (did_resume, resumed), (did_again, whole) = train(), train()
    assert (did_resume, did_again) == (True, False)
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)
    assert not list((tmp_path / "cache").rglob("*.pt"))


def test_a_bad_model_is_never_handed_over_quietly(tmp_path, log, monkeypatch):
    site, model = shrubs(tmp_path), tmp_path / "model.onnx"
    settings = site | SMALL | {"recipe": "tiny-unet", "steps": 2, "output": model}
    habitrace.train(**settings, learning_rate=1e-8, listener=log)
    assert "almost never finds" in log
    model.unlink()
    monkeypatch.setattr(
        UNet,
        "forward",
        lambda own, pixels: own.head(pixels.new_full((len(pixels), 32, 64, 64), np.inf)),
    )
    with pytest.raises(UserError, match="diverged at step 1"):
        habitrace.train(**settings)
    assert not model.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_epochs": 3}, "MAX_EPOCHS is for RECIPE=tiny-unet"),
        ({"recipe": "unet", "window_px": 100}, "multiple of 64"),
        ({"recipe": "unet", "negatives": "many"}, "NEGATIVES must list"),
        ({"recipe": "segformer", "class_weights": "Tree=2"}, "'Tree', but the classes are"),
        ({"recipe": "segformer", "class_weights": "Shrub"}, "a number above 0"),
    ],
)
def test_bad_settings_error(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        habitrace.train(**shrubs(tmp_path), **settings, output=tmp_path / "model.onnx")


def test_another_recipe_cannot_start_from_a_model(tiny_unet, tmp_path):
    with pytest.raises(UserError, match="is a tiny-unet, which RECIPE=unet cannot"):
        habitrace.train(
            **tiny_unet[0], recipe="unet", start_model=tiny_unet[1], output=tmp_path / "m.onnx"
        )

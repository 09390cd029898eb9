"""What only a survey brings to training: its offset, the guide's hints, and the paper's chain."""

from contextlib import ExitStack

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

import habitrace
from habitrace.core import demo
from habitrace.core.geo.grid import Window
from habitrace.core.labels.hints import Hints
from habitrace.core.labels.sites import LabelSources
from habitrace.core.raster.imagery import Imagery
from habitrace.models.inference.model import Model
from habitrace.models.training.flights import as_other_flights
from habitrace.models.training.hardware import Hardware
from habitrace.models.training.losses import targets
from habitrace.models.training.network import Student
from habitrace.models.training.offset import compute_p_value, correct_offsets, report_offsets
from habitrace.progress import Progress
from habitrace.steps.mapping import Train
from habitrace.worker.jobs.evidence import crop_source
from support import Log, read_columns, read_raster, write_table

CAMERA = {"fov_along": demo.FOV_ALONG, "fov_across": demo.FOV_ACROSS}
METRES_PER_DEGREE = 110_700


def crops_of(site, survey):
    step = Train.bind({"ortho": site.ortho, "survey": survey, "output": "unused.onnx", **CAMERA})
    images, unused = [Imagery(site.ortho)], (survey.parent, ExitStack(), Progress())
    return crop_source(step, images, LabelSources(), None, "default", None, *unused)


def test_a_shifted_survey_is_moved_back_and_reported(site, model, tmp_path, log):
    student = Student(3, len(demo.LEGEND))
    student.load_state_dict(safetensors.torch.load_file(model.with_suffix(".safetensors")))
    columns = read_columns(site.survey)
    columns["GPSLatitude"] = columns["GPSLatitude"].astype(float) + 0.2 / METRES_PER_DEGREE
    true, shifted = (
        crops_of(site, site.survey),
        crops_of(site, write_table(tmp_path / "s.csv", columns)),
    )
    for crops in (true, shifted):
        correct_offsets(student, crops, Hardware(torch.device("cpu"), bfloat16=False))
    assert np.abs(true.offsets_px).max() < 2
    assert shifted.offsets_px[0] == pytest.approx([0, 0.2 / demo.PIXEL_M], abs=2)
    report_offsets(shifted, Progress(log))
    assert "cm south" in log

    true.offsets_px[:], shifted.offsets_px[:] = 0, [0, 0.2 / demo.PIXEL_M]
    first, second = (crops.read(0, Window(200, 300, 256, 256)) for crops in (true, shifted))
    assert np.abs(first.prior - second.prior).mean() < 0.003


def test_the_offset_test_passes_noise_at_its_stated_rate():
    slopes = np.random.default_rng(0).normal(0, (1, 3), (2000, 16, 2))
    assert np.mean([compute_p_value(noise) < 0.05 for noise in slopes]) == pytest.approx(
        0.05, abs=0.015
    )
    assert compute_p_value(slopes[0] + (3, 0)) < 1e-4


def test_a_student_that_has_hardly_trained_moves_no_survey(site, tmp_path, log):
    inputs = {"ortho": site.ortho, "survey": site.survey, "output": tmp_path / "m.onnx", **CAMERA}
    habitrace.train(**inputs, steps=3, listener=log)
    assert "No offset was found" in log


@given(col=st.integers(-20, 40), row=st.integers(-20, 40))
def test_hints_are_cut_from_their_blocks_and_are_0_elsewhere(col, row):
    ground = np.random.default_rng(0).random((2, 30, 30), np.float32)
    ground[:, 10:20, :10] = 0
    blocks = {
        (0, c, r): ground[:, 10 * r : 10 * r + 10, 10 * c : 10 * c + 10]
        for c, r in np.ndindex(3, 3)
    }
    del blocks[0, 0, 1]
    found = Hints(blocks, 4).over(0, Window(4 * col, 4 * row, 64, 64))
    padded = np.pad(ground, ((0, 0), (20, 40), (20, 40)))
    assert (found.transpose(2, 0, 1) == padded[:, row + 20 : row + 36, col + 20 : col + 36]).all()


def test_hints_label_the_ground_beyond_the_survey(site):
    crops, says_rubble = crops_of(site, site.survey), np.zeros((5, 56, 56), np.float16)
    says_rubble[4] = 1
    crops.take_hints(Hints({(0, col, 1): says_rubble for col in range(5)}, 4))
    batch = Hardware.best().batch([crops.draw_hinted(hold_out=False) for _ in range(8)])
    labels, weights = targets(batch)
    beyond = (batch.prior.amax(dim=1) == 0) & (weights > 0)
    assert beyond.flatten(1).any(dim=1).all()
    assert (labels[beyond] == 4).all()


@pytest.mark.slow
def test_best_distils_three_students_and_resumes_to_the_same_model(site, tmp_path, monkeypatch):
    monkeypatch.setattr("habitrace.worker.jobs.student.FEWEST_GUIDED_STEPS", 0)
    monkeypatch.setattr("habitrace.models.training.loop._CHECKPOINTS", 1)
    inputs = {"ortho": site.ortho, "survey": site.survey, "output": tmp_path / "m.onnx", **CAMERA}

    def weights(listener):
        habitrace.train(**inputs, quality="best", steps=3, listener=listener)
        return safetensors.torch.load((tmp_path / "m.safetensors").read_bytes())

    def interrupt(kind, value):
        if kind == "progress" and value > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weights(interrupt)
    resumed, whole = weights(log := Log()), weights(Log())
    assert "Training for 12 steps" in log and "Resuming" in log
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)


def test_other_flights_vary_the_colours_and_leave_a_fourth_band():
    pixels = torch.rand(8, 4, 32, 32)
    varied = as_other_flights(pixels, np.random.default_rng(0))
    assert torch.equal(varied[:, 3], pixels[:, 3])
    assert (varied - pixels)[:, :3].mean(dim=(2, 3)).std(dim=0).min() > 0.03


@pytest.mark.slow
def test_segformer_runs_the_papers_whole_chain(tmp_path, log):
    site = demo.write_demo(tmp_path, width=500, height=400)
    small = {
        "window_px": 128,
        "batch_size": 2,
        "steps": 8,
        "tile_px": 1024,
        "refine_classes": "Sand",
    }
    results = habitrace.mapfromsurvey(
        ortho=site.ortho,
        survey=site.survey,
        **CAMERA,
        **small,
        recipe="segformer",
        output_folder=tmp_path / "out",
        listener=log,
    )
    assert [line for line in log if line in ("Training", "Mapping", "Refining")] == [
        *("Training", "Mapping", "Refining", "Training", "Mapping")
    ]
    assert "starts from random weights" in log
    assert Model(results["MODEL"]).card.origin["architecture"] == "segformer"
    assert ((read_raster(results["MAP"]) > 0) == (read_raster(site.truth) > 0)).all()

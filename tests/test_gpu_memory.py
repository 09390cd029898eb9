"""Making do with less memory. The tests that need a GPU skip without one."""

import pytest
import torch

import habitrace
from habitrace import UserError
from habitrace.models.training.hardware import Hardware
from habitrace.progress import Progress


def test_batches_are_halved_until_they_fit(log):
    def step(most, size):
        if size > most:
            raise torch.OutOfMemoryError
        return "done"

    hardware = Hardware.best()
    assert hardware.fitting(lambda size: step(5, size), 16, Progress(log)) == ("done", 4)
    assert "shrink to 4" in log
    with pytest.raises(UserError, match="too little free memory"):
        hardware.fitting(lambda size: step(0, size), 16, Progress())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_a_recipe_trains_on_a_gpu_that_is_nearly_full(site, tmp_path, log):
    torch.cuda.set_per_process_memory_fraction(0.9 * 2**30 / torch.cuda.mem_get_info()[1])
    try:
        inputs = {"ortho": site.ortho, "labels": site.truth, "output": tmp_path / "a.onnx"}
        habitrace.train(**inputs, recipe="tiny-unet", steps=2, listener=log)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "batches shrink" in log and inputs["output"].is_file()
